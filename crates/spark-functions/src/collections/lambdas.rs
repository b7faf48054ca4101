//! Functions that apply a lambda to every element. Its body is evaluated once, on all of them.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, UInt32Array};
use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Datum, Expr, ExprKind, Function, Rows, Type, coerce};

use super::binding::{array_argument, convert, map_argument, widened};
use super::construct::zip;
use super::lists::{Lists, Notes, Picked, Shape, identify, pick};
use super::maps::KeyRules;
use crate::scalar;

pub fn functions() -> Vec<Function> {
    vec![
        scalar(&["transform"], |mut arguments| {
            let (array, lambda) = over_elements(&mut arguments)?;
            Ok(transformed(array, lambda))
        }),
        scalar(&["filter"], filter),
        scalar(&["zip_with"], zip_with),
        scalar(&["map_filter"], map_filter),
        scalar(&["transform_keys"], transform_keys),
        scalar(&["transform_values"], transform_values),
        scalar(&["map_zip_with"], map_zip_with),
    ]
}

/// Evaluates a lambda for each of `parameters`' rows. `owners` says which of `rows` each is from.
pub fn apply(
    lambda: &Expr,
    rows: &Rows,
    owners: &UInt32Array,
    parameters: Vec<ArrayRef>,
) -> Result<ArrayRef> {
    let ExprKind::Lambda(own) = &lambda.kind else {
        return Err(Error::internal("a lambda is missing"));
    };
    let ids = own.parameters.iter().map(|parameter| parameter.id);
    own.body.array(&rows.take_for(lambda, owners)?.with(ids.zip(parameters)))
}

pub fn owners(shape: &Shape) -> UInt32Array {
    UInt32Array::from_iter_values(shape.places().map(|(row, _)| row as u32))
}

/// The same lambda, with another body.
pub fn with_body(mut lambda: Expr, change: impl FnOnce(Expr) -> Result<Expr>) -> Result<Expr> {
    if let ExprKind::Lambda(own) = &mut lambda.kind {
        *own.body = change((*own.body).clone())?;
        lambda.data_type = own.body.data_type.clone();
    }
    Ok(lambda)
}

pub fn predicate(arguments: &Arguments<'_>, lambda: Expr) -> Result<Expr> {
    with_body(lambda, |body| {
        let message =
            format!("the lambda of {} must give a boolean, not {}", arguments.name, body.data_type);
        coerce(body, &Type::Boolean, arguments.settings).ok_or_else(|| {
            Error::invalid(message).condition("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")
        })
    })
}

/// The elements of an array or the entries of a map, for each row, with none hidden under a null.
pub fn flattened(collection: &Expr, rows: &Rows) -> Result<(Shape, ArrayRef)> {
    let lists = Lists::new(&collection.evaluate(rows)?);
    let picked = Picked::filtered(&lists, rows.len(), |_| true)?;
    let elements = picked.fetch(&[&lists.elements])?;
    Ok((picked.shape, elements))
}

/// A call of a collection and a lambda. `finish` gets the lambda's parameters and its results.
fn elementwise(
    name: impl Into<Arc<str>>,
    [collection, lambda]: [Expr; 2],
    result: Type,
    finish: impl Fn(&Shape, &[ArrayRef], ArrayRef) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Expr {
    Expr::lazy_call(name, vec![collection, lambda], result, move |arguments, rows| {
        let (shape, elements) = flattened(&arguments[0], rows)?;
        let parameters = match arguments[0].data_type {
            Type::Map(..) => elements.as_struct().columns().to_vec(),
            _ => {
                let indices = Int32Array::from_iter_values(shape.places().map(|own| own.1 as i32));
                vec![elements, Arc::new(indices)]
            }
        };
        let results = apply(&arguments[1], rows, &owners(&shape), parameters.clone())?;
        finish(&shape, &parameters, results).map(Datum::Array)
    })
}

/// An array, and a lambda of an element and perhaps its index.
fn over_elements(arguments: &mut Arguments<'_>) -> Result<(Expr, Expr)> {
    arguments.expect(2..=2)?;
    let (array, element) = array_argument(arguments, 0)?;
    let count = if arguments.all[1].lambda_parameters == Some(2) { 2 } else { 1 };
    Ok((array, arguments.lambda(1, &[element, Type::Int][..count])?))
}

/// A map, the types of its keys and values, and a lambda of both.
fn over_entries(arguments: &mut Arguments<'_>) -> Result<(Expr, [Type; 2], Expr)> {
    arguments.expect(2..=2)?;
    let (map, key, value) = map_argument(arguments, 0)?;
    let types = [key, value];
    let lambda = arguments.lambda(1, &types)?;
    Ok((map, types, lambda))
}

pub fn transformed(array: Expr, lambda: Expr) -> Expr {
    let result = Type::array(lambda.data_type.clone());
    elementwise("transform", [array, lambda], result, |shape, _, results| shape.arrays(results))
}

fn passing(shape: &Shape, truths: ArrayRef) -> Result<Picked> {
    let lists = Lists::of(&shape.arrays(truths)?);
    let truths = lists.elements.as_boolean();
    Picked::filtered(&lists, shape.rows(), |index| truths.is_valid(index) && truths.value(index))
}

fn filter(mut arguments: Arguments<'_>) -> Result<Expr> {
    let (array, lambda) = over_elements(&mut arguments)?;
    let result = array.data_type.clone();
    Ok(elementwise(
        "filter",
        [array, predicate(&arguments, lambda)?],
        result,
        |shape, own, truths| passing(shape, truths)?.arrays(&[&own[0]]),
    ))
}

fn map_filter(mut arguments: Arguments<'_>) -> Result<Expr> {
    let (map, _, lambda) = over_entries(&mut arguments)?;
    let result = map.data_type.clone();
    Ok(elementwise(
        "map_filter",
        [map, predicate(&arguments, lambda)?],
        result,
        |shape, own, truths| {
            let kept = passing(shape, truths)?;
            kept.shape.maps(kept.fetch(&[&own[0]])?, kept.fetch(&[&own[1]])?)
        },
    ))
}

fn transform_keys(mut arguments: Arguments<'_>) -> Result<Expr> {
    let (map, [_, value], lambda) = over_entries(&mut arguments)?;
    let rules = KeyRules::new(&lambda.data_type, arguments.settings)?;
    let result = Type::map(lambda.data_type.clone(), value);
    Ok(elementwise(rules.name("transform_keys"), [map, lambda], result, move |shape, own, keys| {
        rules.maps(shape, &keys, &own[1])
    }))
}

fn transform_values(mut arguments: Arguments<'_>) -> Result<Expr> {
    let (map, [key, _], lambda) = over_entries(&mut arguments)?;
    let result = Type::map(key, lambda.data_type.clone());
    Ok(elementwise("transform_values", [map, lambda], result, |shape, own, values| {
        shape.maps(own[0].clone(), values)
    }))
}

fn both(arguments: &[Expr], rows: &Rows) -> Result<[Lists; 2]> {
    Ok([Lists::new(&arguments[0].evaluate(rows)?), Lists::new(&arguments[1].evaluate(rows)?)])
}

fn zip_with(mut arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(3..=3)?;
    let (left, right) = (array_argument(&arguments, 0)?, array_argument(&arguments, 1)?);
    let lambda = arguments.lambda(2, &[left.1, right.1])?;
    let result = Type::array(lambda.data_type.clone());
    Ok(Expr::lazy_call("zip_with", vec![left.0, right.0, lambda], result, |arguments, rows| {
        let (Picked { shape, .. }, pairs) = zip(&both(arguments, rows)?, rows.len())?;
        shape.arrays(apply(&arguments[2], rows, &owners(&shape), pairs)?).map(Datum::Array)
    }))
}

fn map_zip_with(mut arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(3..=3)?;
    let (left, right) = (map_argument(&arguments, 0)?, map_argument(&arguments, 1)?);
    let key = widened(&arguments, &left.1, &right.1, "MAP_ZIP_WITH_DIFF_TYPES")?;
    key.check_orderable(arguments.name)?;
    let lambda = arguments.lambda(2, &[key.clone(), left.2.clone(), right.2.clone()])?;
    let keyed = |(map, _, value): (Expr, Type, Type)| {
        convert(&arguments, map, &Type::map(key.clone(), value))
    };
    let result = Type::map(key.clone(), lambda.data_type.clone());
    let all = vec![keyed(left)?, keyed(right)?, lambda];
    Ok(Expr::lazy_call("map_zip_with", all, result, |arguments, rows| {
        let maps = both(arguments, rows)?;
        let [[left_keys, lefts], [right_keys, rights]] = maps.each_ref().map(Lists::sides);
        let (numbers, count) = identify([&left_keys, &right_keys])?;
        // For each key of the result, its entry on either side.
        let (mut places, mut entries) = (Notes::new(count), Vec::new());
        let picked = Picked::new(rows.len(), &mut |row, picks| {
            let Some((left, right)) = maps[0].range(row).zip(maps[1].range(row)) else {
                return Ok(false);
            };
            for (side, index) in left.map(|own| (0, own)).chain(right.map(|own| (1, own))) {
                let place =
                    places.add(numbers[side][index], row, picks.len()).unwrap_or_else(|| {
                        picks.push((side, index));
                        entries.push([None; 2]);
                        picks.len() - 1
                    });
                entries[place][side].get_or_insert(index);
            }
            Ok(true)
        })?;
        let keys = picked.fetch(&[&left_keys, &right_keys])?;
        let values = |side: usize, all| pick(all, entries.iter().map(|own| own[side]));
        let parameters = vec![keys.clone(), values(0, &lefts)?, values(1, &rights)?];
        let results = apply(&arguments[2], rows, &owners(&picked.shape), parameters)?;
        picked.shape.maps(keys, results).map(Datum::Array)
    }))
}
