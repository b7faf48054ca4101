//! Finds elements of an array, by their place or their value.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, DynComparator, Int32Array, Int64Array};
use arrow::buffer::NullBuffer;
use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Datum, Expr, Function, Type, comparator, operators};

use super::binding::{array_and_element, array_argument, index_argument, zero_index};
use super::lists::{Lists, Picked, from_source, pick};
use super::maps::map_and_key;
use crate::scalar;

pub fn functions() -> Vec<Function> {
    vec![
        scalar(&["size", "cardinality", "array_size"], size),
        scalar(&["element_at", "try_element_at"], element_at),
        scalar(&["get"], get),
        scalar(&["array_contains"], |arguments| Ok(contains(sought(&arguments)?))),
        scalar(&["array_position"], position),
        scalar(&["array_remove"], remove),
        scalar(&["array_min"], |arguments| extreme(&arguments, Ordering::Less)),
        scalar(&["array_max"], |arguments| extreme(&arguments, Ordering::Greater)),
    ]
}

fn size(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(1..=1)?;
    let takes_maps = arguments.name != "array_size";
    let value = match arguments.get(0)? {
        map @ Expr { data_type: Type::Map(..), .. } if takes_maps => map.clone(),
        _ => array_argument(&arguments, 0)?.0,
    };
    let of_null = (takes_maps && !arguments.settings.ansi).then_some(-1);
    let name = if of_null.is_some() { "size[-1]" } else { "size" };
    Ok(Expr::call(name, vec![value], Type::Int, move |values, len| {
        let lists = Lists::new(&values[0]);
        let size = |row| lists.range(row).map(|range| range.len() as i32).or(of_null);
        Ok(Arc::new(Int32Array::from_iter((0..len).map(size))))
    }))
}

/// `locate` gets an index and the array's length, and counts from 0.
fn at_index(
    name: &str,
    (array, element): (Expr, Type),
    index: Expr,
    locate: impl Fn(i32, usize) -> Result<Option<usize>> + Send + Sync + 'static,
) -> Expr {
    Expr::rowwise(name, vec![array, index], element, move |rows| {
        let (lists, indices) = (Lists::new(&rows.arguments[0]), rows.reader::<Option<i32>>(1)?);
        let place = |row| match lists.range(row).zip(indices.get(row)) {
            Some((mut range, index)) => {
                Ok(locate(index, range.len())?.and_then(|own| range.nth(own)))
            }
            None => Ok(None),
        };
        pick(&lists.elements, (0..rows.len).map(place).collect::<Result<Vec<_>>>()?)
    })
}

fn element_at(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(2..=2)?;
    if let Type::Map(..) = arguments.get(0)?.data_type {
        let [map, key] = map_and_key(&arguments)?;
        return operators::subscript(map, key, arguments.settings);
    }
    let array =
        array_argument(&arguments, 0).map_err(|_| arguments.mismatch(0, "an array or a map"))?;
    let fails = arguments.settings.ansi && arguments.name == "element_at";
    let name = if fails { "element_at" } else { "try_element_at" };
    Ok(at_index(name, array, index_argument(&arguments, 1)?, move |index, length| {
        match index.unsigned_abs() as usize {
            0 => Err(zero_index(name)),
            count if count <= length => {
                Ok(Some(if index > 0 { count - 1 } else { length - count }))
            }
            _ if !fails => Ok(None),
            _ => Err(Error::bad_value(format!("an array of {length} has no element {index}"))
                .condition("INVALID_ARRAY_INDEX_IN_ELEMENT_AT")
                .hint("try_element_at gives null instead")),
        }
    }))
}

fn get(arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(2..=2)?;
    let (array, index) = (array_argument(&arguments, 0)?, arguments.to(1, &Type::Int)?);
    Ok(at_index("get", array, index, |index, _| Ok(index.try_into().ok())))
}

fn sought(arguments: &Arguments<'_>) -> Result<[Expr; 2]> {
    arguments.expect(2..=2)?;
    let pair = array_and_element(arguments, 1)?;
    pair[1].data_type.check_orderable(arguments.name)?;
    Ok(pair)
}

/// Arrays, and a value to look for in each.
struct Search<'a> {
    lists: Lists,
    value: &'a Datum,
    value_nulls: Option<NullBuffer>,
    compare: DynComparator,
}

impl<'a> Search<'a> {
    fn new(values: &'a [Datum]) -> Result<Self> {
        let (lists, value) = (Lists::new(&values[0]), &values[1]);
        let compare = comparator(&lists.elements, value.values())?;
        Ok(Self { lists, value, value_nulls: value.values().logical_nulls(), compare })
    }

    /// Each element of a row, with whether it is the value. `None` if either argument is null.
    fn matches(&self, row: usize) -> Option<impl Iterator<Item = (usize, bool)> + '_> {
        let value = self.value.index(row);
        let is_known = self.value_nulls.as_ref().is_none_or(|nulls| nulls.is_valid(value));
        let range = self.lists.range(row).filter(|_| is_known)?;
        Some(range.map(move |index| (index, (self.compare)(index, value).is_eq())))
    }
}

/// `pair` is an array, and a value of the type of its elements.
pub fn contains(pair: [Expr; 2]) -> Expr {
    Expr::call("array_contains", pair.into(), Type::Boolean, |values, len| {
        let search = Search::new(values)?;
        let is_null = search.lists.null_test();
        let contains = |row| match search.matches(row)?.any(|(_, is_match)| is_match) {
            false if search.lists.range(row)?.any(&is_null) => None,
            is_found => Some(is_found),
        };
        Ok(Arc::new(BooleanArray::from_iter((0..len).map(contains))) as ArrayRef)
    })
}

fn position(arguments: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::call("array_position", sought(&arguments)?.into(), Type::Long, |values, len| {
        let search = Search::new(values)?;
        let position = |row| {
            let found = search.matches(row)?.position(|(_, is_match)| is_match);
            Some(found.map_or(0, |index| index as i64 + 1))
        };
        Ok(Arc::new(Int64Array::from_iter((0..len).map(position))))
    }))
}

fn remove(arguments: Arguments<'_>) -> Result<Expr> {
    let pair = sought(&arguments)?;
    let result = pair[0].data_type.clone();
    Ok(Expr::call("array_remove", pair.into(), result, |values, len| {
        let search = Search::new(values)?;
        let picked = Picked::new(len, &mut |row, picks| {
            let Some(matches) = search.matches(row) else { return Ok(false) };
            picks.extend(from_source(0, matches.filter(|own| !own.1).map(|own| own.0)));
            Ok(true)
        })?;
        picked.arrays(&[&search.lists.elements])
    }))
}

fn extreme(arguments: &Arguments<'_>, wanted: Ordering) -> Result<Expr> {
    arguments.expect(1..=1)?;
    let (array, element) = array_argument(arguments, 0)?;
    element.check_orderable(arguments.name)?;
    Ok(Expr::call(arguments.name, vec![array], element, move |values, len| {
        let lists = Lists::new(&values[0]);
        let (compare, is_null) = (comparator(&lists.elements, &lists.elements)?, lists.null_test());
        let better = |best, next| if compare(next, best) == wanted { next } else { best };
        let best = |row| lists.range(row)?.filter(|&index| !is_null(index)).reduce(better);
        pick(&lists.elements, (0..len).map(best))
    }))
}
