//! Makes maps, and takes them apart.

use arrow::array::ArrayRef;
use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{
    Arguments, Column, Expr, Field, Function, Settings, Type, Value, Zone, comparable, format,
    unify,
};

use super::binding::{array_argument, convert, map_argument, widened};
use super::construct::array;
use super::lambdas::transformed;
use super::lists::{Lists, Notes, Picked, Shape, from_source, identify, pick, structs};
use super::search::contains;
use crate::scalar;

pub fn functions() -> Vec<Function> {
    vec![
        scalar(&["map"], map),
        scalar(&["map_from_arrays"], |arguments| {
            arguments.expect(2..=2)?;
            from_arrays(
                array_argument(&arguments, 0)?,
                array_argument(&arguments, 1)?,
                arguments.settings,
            )
        }),
        scalar(&["map_from_entries"], from_entries),
        scalar(&["map_concat"], concat),
        scalar(&["str_to_map"], from_text),
        scalar(&["map_keys", "map_values"], |arguments| {
            arguments.expect(1..=1)?;
            let (map, key, value) = map_argument(&arguments, 0)?;
            Ok(if arguments.name == "map_keys" { side(map, 0, key) } else { side(map, 1, value) })
        }),
        scalar(&["map_entries"], |arguments| {
            arguments.expect(1..=1)?;
            Ok(entries(map_argument(&arguments, 0)?))
        }),
        scalar(&["map_contains_key"], |arguments| {
            arguments.expect(2..=2)?;
            let [map, key] = map_and_key(&arguments)?;
            Ok(contains([side(map, 0, key.data_type.clone()), key]))
        }),
    ]
}

/// Checks the keys of new maps.
pub struct KeyRules {
    key: Type,
    last_wins: bool,
    zone: Zone,
}

impl KeyRules {
    pub fn new(key: &Type, settings: &Settings) -> Result<Self> {
        if key.contains(&|own| matches!(own, Type::Map(..))) {
            return Err(Error::invalid(format!("a map cannot have keys of type {key}"))
                .condition("DATATYPE_MISMATCH.INVALID_MAP_KEY_TYPE"));
        }
        let policy = settings.get("spark.sql.mapKeyDedupPolicy");
        let last_wins = policy.is_some_and(|own| own.trim().eq_ignore_ascii_case("LAST_WIN"));
        Ok(Self { key: key.clone(), last_wins, zone: settings.zone })
    }

    /// For a call that these rules are part of.
    pub fn name(&self, function: &str) -> String {
        format!("{function}{}", if self.last_wins { "[last wins]" } else { "" })
    }

    pub fn maps(&self, shape: &Shape, keys: &ArrayRef, values: &ArrayRef) -> Result<ArrayRef> {
        let (([numbers], count), nulls) = (identify([keys])?, keys.logical_nulls());
        let (mut places, mut winners) = (Notes::new(count), Vec::new());
        let kept = Picked::new(shape.rows(), &mut |row, picks| {
            let Some(range) = shape.range(row) else { return Ok(false) };
            for index in range {
                if nulls.as_ref().is_some_and(|nulls| nulls.is_null(index)) {
                    return Err(
                        Error::bad_value("a map's key cannot be null").condition("NULL_MAP_KEY")
                    );
                }
                match places.add(numbers[index], row, picks.len()) {
                    Some(place) if self.last_wins => winners[place] = Some(index),
                    Some(_) => return Err(self.duplicate(&Value::at(keys, &self.key, index))),
                    None => {
                        picks.push((0, index));
                        winners.push(Some(index));
                    }
                }
            }
            Ok(true)
        })?;
        let keys = if self.key.is_floating() { comparable(keys)? } else { keys.clone() };
        kept.shape.maps(kept.fetch(&[&keys])?, pick(values, winners)?)
    }

    fn duplicate(&self, key: &Value) -> Error {
        let key = quoted(&format::to_string(key, &self.key, self.zone));
        Error::bad_value(format!("a map has the key {key} twice"))
            .condition("DUPLICATED_MAP_KEY")
            .hint("to keep the last value, set spark.sql.mapKeyDedupPolicy to LAST_WIN")
    }
}

/// The first two arguments: a map, and a value of the type of its keys.
pub fn map_and_key(arguments: &Arguments<'_>) -> Result<[Expr; 2]> {
    let ((map, key, value), sought) = (map_argument(arguments, 0)?, arguments.get(1)?.clone());
    let key = widened(arguments, &key, &sought.data_type, "MAP_FUNCTION_DIFF_TYPES")?;
    key.check_orderable(arguments.name)?;
    let sought = convert(arguments, sought, &key)?;
    Ok([convert(arguments, map, &Type::map(key, value))?, sought])
}

fn map(arguments: Arguments<'_>) -> Result<Expr> {
    let all = arguments.exprs()?;
    if all.len() % 2 == 1 {
        return Err(Error::invalid("map takes a value for each key").condition("WRONG_NUM_ARGS"));
    }
    let side = |first: usize, what: &str| -> Result<_> {
        let side = all.iter().skip(first).step_by(2).cloned().collect();
        let (side, element) = unify(side, what, arguments.settings)?;
        Ok((array(side, element.clone()), element))
    };
    from_arrays(side(0, "the keys of a map")?, side(1, "the values of a map")?, arguments.settings)
}

fn from_arrays(keys: (Expr, Type), values: (Expr, Type), settings: &Settings) -> Result<Expr> {
    let rules = KeyRules::new(&keys.1, settings)?;
    let (name, result) = (rules.name("map_from_arrays"), Type::map(keys.1, values.1));
    Ok(Expr::call(name, vec![keys.0, values.0], result, move |arguments, len| {
        let (keys, values) = (Lists::new(&arguments[0]), Lists::new(&arguments[1]));
        let aligned = |own: &Lists, other: &Lists| {
            Picked::new(len, &mut |row, picks| match own.range(row).zip(other.range(row)) {
                Some((own, other)) if own.len() != other.len() => {
                    let message =
                        format!("a map cannot have {} keys and {} values", own.len(), other.len());
                    Err(Error::bad_value(message))
                }
                both => Ok(both.map(|(own, _)| picks.extend(from_source(0, own))).is_some()),
            })
        };
        let picked = aligned(&keys, &values)?;
        let values = aligned(&values, &keys)?.fetch(&[&values.elements])?;
        rules.maps(&picked.shape, &picked.fetch(&[&keys.elements])?, &values)
    }))
}

fn from_entries(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(1..=1)?;
    let (entries, element) = array_argument(&arguments, 0)?;
    let fields: &[Field] = if let Type::Struct(fields) = &element { fields } else { &[] };
    let [key, value] = fields else { return Err(arguments.mismatch(0, "an array of pairs")) };
    let rules = KeyRules::new(&key.data_type, arguments.settings)?;
    let result = Type::map(key.data_type.clone(), value.data_type.clone());
    Ok(Expr::call(rules.name("map_from_entries"), vec![entries], result, move |values, len| {
        let lists = Lists::new(&values[0]);
        let ([keys, values], is_null) = (lists.sides(), lists.null_test());
        let picked = Picked::new(len, &mut |row, picks| {
            let whole = lists.range(row).filter(|range| !range.clone().any(&is_null));
            Ok(whole.map(|range| picks.extend(from_source(0, range))).is_some())
        })?;
        rules.maps(&picked.shape, &picked.fetch(&[&keys])?, &picked.fetch(&[&values])?)
    }))
}

fn concat(arguments: Arguments<'_>) -> Result<Expr> {
    if arguments.is_empty() {
        return Ok(Expr::literal(Value::Map(Vec::new()), Type::map(Type::String, Type::String)));
    }
    let (maps, result) =
        unify(arguments.exprs()?, "the arguments of map_concat", arguments.settings)?;
    let Type::Map(key, _) = &result else { return Err(arguments.mismatch(0, "a map")) };
    let rules = KeyRules::new(key, arguments.settings)?;
    Ok(Expr::call(rules.name("map_concat"), maps, result, move |values, len| {
        let all = Vec::from_iter(values.iter().map(Lists::new));
        let (picked, sides) =
            (Picked::chained(&all, len)?, Vec::from_iter(all.iter().map(Lists::sides)));
        let side = |side: usize| picked.fetch(&Vec::from_iter(sides.iter().map(|own| &own[side])));
        rules.maps(&picked.shape, &side(0)?, &side(1)?)
    }))
}

fn from_text(arguments: Arguments<'_>) -> Result<Expr> {
    let given = arguments.typed(1, &[Type::String, Type::String, Type::String])?;
    let separator =
        |index: usize, default| given.get(index).cloned().unwrap_or(Expr::string(default));
    let split = |text: Expr, separator: Expr, limit: i32| {
        let all = vec![text, separator, Expr::int(limit)];
        crate::text::split(Arguments::new("split", all, arguments.settings))
    };
    let entry = Column::new("entry", Type::String);
    let halves = split(entry.expr(), separator(2, ":"), 2)?;
    let halve = Expr::lambda(vec![entry], halves);
    let entries = transformed(split(given[0].clone(), separator(1, ","), -1)?, halve);
    let (rules, result) =
        (KeyRules::new(&Type::String, arguments.settings)?, Type::map(Type::String, Type::String));
    Ok(Expr::call(rules.name("str_to_map"), vec![entries], result, move |values, len| {
        let entries = Lists::new(&values[0]);
        let halves = Lists::of(&entries.elements);
        let picked = Picked::new(len, &mut |row, picks| {
            let whole =
                entries.range(row).filter(|own| own.clone().all(|own| halves.range(own).is_some()));
            Ok(whole.map(|range| picks.extend(from_source(0, range))).is_some())
        })?;
        let half = |half: usize| {
            pick(
                &halves.elements,
                picked.picks.iter().map(|&(_, entry)| halves.range(entry)?.nth(half)),
            )
        };
        rules.maps(&picked.shape, &half(0)?, &half(1)?)
    }))
}

fn side(map: Expr, side: usize, element: Type) -> Expr {
    Expr::call(
        ["map_keys", "map_values"][side],
        vec![map],
        Type::array(element),
        move |values, _| {
            let maps = Lists::new(&values[0]);
            maps.shape().arrays(maps.sides()[side].clone())
        },
    )
}

pub fn entries((map, key, value): (Expr, Type, Type)) -> Expr {
    let entry = Type::structure([Field::new("key", key), Field::new("value", value)]);
    Expr::call("map_entries", vec![map], Type::array(entry), |values, _| {
        let maps = Lists::new(&values[0]);
        let [keys, values] = maps.sides();
        maps.shape().arrays(structs(vec![("key", keys), ("value", values)], maps.elements.len())?)
    })
}
