//! Makes arrays and structs out of values, and out of other arrays.

use std::iter::repeat_n;

use arrow::array::{ArrayRef, new_null_array};
use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Datum, Expr, Field, Function, Type, operators, unify};

use super::binding::{array_and_element, array_argument, index_argument, zero_index};
use super::lists::{Lists, Picked, check_elements, from_source, pick, structs};
use crate::scalar;

pub fn functions() -> Vec<Function> {
    vec![
        scalar(&["array"], |arguments| {
            let (values, element) =
                unify(arguments.exprs()?, "the elements of an array", arguments.settings)?;
            Ok(array(values, element))
        }),
        scalar(&["struct"], structure),
        scalar(&["named_struct"], named_struct),
        scalar(&["concat"], concat),
        scalar(&["flatten"], flatten),
        scalar(&["array_repeat"], array_repeat),
        scalar(&["array_append"], |arguments| insert_at(&arguments, -1)),
        scalar(&["array_prepend"], |arguments| insert_at(&arguments, 1)),
        scalar(&["array_insert"], |arguments| {
            arguments.expect(3..=3)?;
            Ok(insert(array_and_element(&arguments, 2)?, index_argument(&arguments, 1)?))
        }),
        scalar(&["arrays_zip"], arrays_zip),
    ]
}

/// All `values` have the type `element`.
pub fn array(values: Vec<Expr>, element: Type) -> Expr {
    let none = new_null_array(&element.arrow(), 0);
    Expr::call("array", values, Type::array(element), move |values, len| {
        let picked = Picked::new(len, &mut |row, picks| {
            picks.extend(values.iter().map(|value| value.index(row)).enumerate());
            Ok(true)
        })?;
        match values {
            [] => picked.shape.arrays(none.clone()),
            _ => picked.arrays(&Vec::from_iter(values.iter().map(Datum::values))),
        }
    })
}

fn structure(arguments: Arguments<'_>) -> Result<Expr> {
    let name = |index: usize| {
        arguments.all[index].label.clone().unwrap_or_else(|| format!("col{}", index + 1))
    };
    Ok(operators::structure(
        (0..).map(name).take(arguments.len()).zip(arguments.exprs()?).collect(),
    ))
}

fn named_struct(arguments: Arguments<'_>) -> Result<Expr> {
    let all = arguments.exprs()?;
    let (pairs, []) = all.as_chunks() else {
        let message = "named_struct takes a name and a value for each field";
        return Err(Error::invalid(message).condition("WRONG_NUM_ARGS"));
    };
    let field =
        |[name, value]: &[Expr; 2]| match name.constant()?.as_ref().and_then(|own| own.as_str()) {
            Some(name) => Ok((name.to_owned(), value.clone())),
            None => Err(Error::invalid("the names in named_struct must be constant text")
                .condition("DATATYPE_MISMATCH.CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING")),
        };
    Ok(operators::structure(pairs.iter().map(field).collect::<Result<_>>()?))
}

fn concat(arguments: Arguments<'_>) -> Result<Expr> {
    let parts = arguments.exprs()?;
    if parts.iter().any(|part| matches!(part.data_type, Type::Array(_))) {
        let (arrays, result) = unify(parts, "the arguments of concat", arguments.settings)?;
        return Ok(concat_arrays(arrays, result));
    }
    let is_binary = !parts.is_empty() && parts.iter().all(|part| part.data_type == Type::Binary);
    let result = if is_binary { Type::Binary } else { Type::String };
    let parts =
        (0..parts.len()).map(|index| arguments.to(index, &result)).collect::<Result<_>>()?;
    Ok(Expr::rowwise("concat", parts, result, |rows| {
        let readers = (0..rows.arguments.len()).map(|index| rows.reader::<Option<&[u8]>>(index));
        let readers = readers.collect::<Result<Vec<_>>>()?;
        rows.write_rows(&mut |row, out| {
            Ok(readers
                .iter()
                .all(|own| own.get(row).map(|part| out.extend_from_slice(part)).is_some()))
        })
    }))
}

/// All `arrays` have the type `result`.
pub fn concat_arrays(arrays: Vec<Expr>, result: Type) -> Expr {
    Expr::call("concat", arrays, result, |values, len| {
        let all = Vec::from_iter(values.iter().map(Lists::new));
        Picked::chained(&all, len)?.arrays(&Vec::from_iter(all.iter().map(|own| &own.elements)))
    })
}

fn flatten(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(1..=1)?;
    let (arrays, result @ Type::Array(_)) = array_argument(&arguments, 0)? else {
        return Err(arguments.mismatch(0, "an array of arrays"));
    };
    Ok(Expr::call("flatten", vec![arrays], result, |values, len| {
        let outer = Lists::new(&values[0]);
        let inner = Lists::of(&outer.elements);
        let picked = Picked::new(len, &mut |row, picks| {
            let append = |index| inner.range(index).map(|own| picks.extend(from_source(0, own)));
            Ok(outer.range(row).and_then(|mut range| range.try_for_each(append)).is_some())
        })?;
        picked.arrays(&[&inner.elements])
    }))
}

fn array_repeat(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(2..=2)?;
    let value = arguments.get(0)?.clone();
    let result = Type::array(value.data_type.clone());
    Ok(Expr::rowwise("array_repeat", vec![value, index_argument(&arguments, 1)?], result, |rows| {
        let (value, counts) = (&rows.arguments[0], rows.reader::<Option<i32>>(1)?);
        let count = |row| counts.get(row).map(|count| count.max(0) as usize);
        check_elements((0..rows.len).filter_map(count).sum())?;
        let picked = Picked::new(rows.len, &mut |row, picks| {
            Ok(count(row)
                .map(|count| picks.extend(repeat_n((0, value.index(row)), count)))
                .is_some())
        })?;
        picked.arrays(&[value.values()])
    }))
}

fn insert_at(arguments: &Arguments<'_>, position: i32) -> Result<Expr> {
    arguments.expect(2..=2)?;
    Ok(insert(array_and_element(arguments, 1)?, Expr::int(position)))
}

fn insert([array, value]: [Expr; 2], position: Expr) -> Expr {
    const NULL: (usize, usize) = (2, 0);
    let result = array.data_type.clone();
    Expr::rowwise("array_insert", vec![array, value, position], result, |rows| {
        let (lists, value) = (Lists::new(&rows.arguments[0]), &rows.arguments[1]);
        let positions = rows.reader::<Option<i32>>(2)?;
        let picked = Picked::new(rows.len, &mut |row, picks| {
            let Some((range, position)) = lists.range(row).zip(positions.get(row)) else {
                return Ok(false);
            };
            // How many elements lie between the new one and the end that it is counted from.
            let distance = (position.unsigned_abs() as usize).checked_sub(1);
            let distance = distance.ok_or_else(|| zero_index("array_insert"))?;
            check_elements(picks.len() + distance)?;
            let (passed, gap) = (distance.min(range.len()), distance.saturating_sub(range.len()));
            let (split, gaps) = match position > 0 {
                true => (range.start + passed, [gap, 0]),
                false => (range.end - passed, [0, gap]),
            };
            picks.extend(from_source(0, range.start..split).chain(repeat_n(NULL, gaps[0])));
            picks.push((1, value.index(row)));
            picks.extend(repeat_n(NULL, gaps[1]).chain(from_source(0, split..range.end)));
            Ok(true)
        })?;
        picked.arrays(&[
            &lists.elements,
            value.values(),
            &new_null_array(lists.elements.data_type(), 1),
        ])
    })
}

fn arrays_zip(arguments: Arguments<'_>) -> Result<Expr> {
    let (mut arrays, mut fields) = (Vec::new(), Vec::new());
    for (index, argument) in arguments.all.iter().enumerate() {
        let (array, element) = array_argument(&arguments, index)?;
        arrays.push(array);
        fields
            .push(Field::new(argument.label.clone().unwrap_or_else(|| index.to_string()), element));
    }
    let result = Type::array(Type::structure(fields.clone()));
    Ok(Expr::call("arrays_zip", arrays, result, move |values, len| {
        let (zipped, columns) = zip(&Vec::from_iter(values.iter().map(Lists::new)), len)?;
        let named = fields.iter().map(|field| field.name.as_str()).zip(columns);
        zipped.shape.arrays(structs(named.collect(), zipped.picks.len())?)
    }))
}

/// Pads each row's lists with nulls to the longest. Gives the elements of each.
pub fn zip(all: &[Lists], rows: usize) -> Result<(Picked, Vec<ArrayRef>)> {
    let zipped = Picked::new(rows, &mut |row, picks| {
        let longest = all.iter().try_fold(0, |most, own| Some(own.range(row)?.len().max(most)));
        Ok(longest.map(|longest| picks.extend(from_source(row, 0..longest))).is_some())
    })?;
    let column = |lists: &Lists| {
        pick(&lists.elements, zipped.picks.iter().map(|&(row, index)| lists.range(row)?.nth(index)))
    };
    let columns = all.iter().map(column).collect::<Result<_>>()?;
    Ok((zipped, columns))
}
