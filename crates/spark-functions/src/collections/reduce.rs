//! Functions that walk along an array: all rows take their first step at once, then their second.

use std::cmp::Reverse;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, UInt32Array, new_null_array};
use arrow::compute::{interleave, take};
use penstock_core::{Code, Error, Result};
use penstock_spark_values::{Arguments, Datum, Expr, Function, Rows, Type};

use super::binding::{array_argument, convert};
use super::lambdas::{apply, flattened, owners, predicate, with_body};
use super::lists::{Shape, pick};
use crate::scalar;

pub fn functions() -> Vec<Function> {
    vec![
        scalar(&["aggregate", "reduce"], aggregate),
        scalar(&["exists"], |arguments| quantifier(arguments, true)),
        scalar(&["forall"], |arguments| quantifier(arguments, false)),
    ]
}

/// `decisive` is the value of the lambda that settles a row.
fn quantifier(mut arguments: Arguments<'_>, decisive: bool) -> Result<Expr> {
    arguments.expect(2..=2)?;
    let (array, element) = array_argument(&arguments, 0)?;
    let lambda = arguments.lambda(1, &[element])?;
    let all = vec![array, predicate(&arguments, lambda)?];
    Ok(Expr::lazy_call(arguments.name, all, Type::Boolean, move |arguments, rows| {
        let (shape, elements) = flattened(&arguments[0], rows)?;
        let truths = match apply(&arguments[1], rows, &owners(&shape), vec![elements.clone()]) {
            Ok(truths) => Vec::from_iter(truths.as_boolean()),
            // It may have failed on an element after the one that settles its row.
            Err(error) if error.code == Code::BadValue => {
                until_settled(&arguments[1], rows, &shape, &elements, decisive)?
            }
            Err(error) => return Err(error),
        };
        let verdict = |row| match &truths[shape.range(row)?] {
            own if own.contains(&Some(decisive)) => Some(decisive),
            own => (!own.contains(&None)).then_some(!decisive),
        };
        Ok(Datum::Array(Arc::new(BooleanArray::from_iter((0..rows.len()).map(verdict)))))
    }))
}

/// The lambda's value for each element, but for those after a decisive one.
fn until_settled(
    lambda: &Expr,
    rows: &Rows,
    shape: &Shape,
    elements: &ArrayRef,
    decisive: bool,
) -> Result<Vec<Option<bool>>> {
    let mut truths = vec![None; elements.len()];
    let mut open = Vec::from_iter((0..rows.len()).filter_map(|row| Some((row, shape.range(row)?))));
    open.retain(|(_, rest)| !rest.is_empty());
    while !open.is_empty() {
        let owners = UInt32Array::from_iter_values(open.iter().map(|&(row, _)| row as u32));
        let next = pick(elements, open.iter().map(|(_, rest)| Some(rest.start)))?;
        let results = apply(lambda, rows, &owners, vec![next])?;
        let mut results = results.as_boolean().iter();
        open.retain_mut(|(_, rest)| {
            let truth = results.next().flatten();
            truths[rest.start] = truth;
            rest.start += 1;
            truth != Some(decisive) && rest.start < rest.end
        });
    }
    Ok(truths)
}

/// Whether they differ at most in the names of fields, or in what is left open by a null.
fn fits(found: &Type, wanted: &Type) -> bool {
    match (found, wanted) {
        (Type::Null, _) => true,
        (Type::Array(found), Type::Array(wanted)) => fits(found, wanted),
        (Type::Map(key, value), Type::Map(wanted_key, wanted_value)) => {
            fits(key, wanted_key) && fits(value, wanted_value)
        }
        (Type::Struct(found), Type::Struct(wanted)) => {
            let mut pairs = found.iter().zip(wanted.iter());
            found.len() == wanted.len() && pairs.all(|(a, b)| fits(&a.data_type, &b.data_type))
        }
        _ => found == wanted,
    }
}

fn aggregate(mut arguments: Arguments<'_>) -> Result<Expr> {
    arguments.expect(3..=4)?;
    let ((array, element), start) = (array_argument(&arguments, 0)?, arguments.get(1)?.clone());
    let state = start.data_type.clone();
    let merge = with_body(arguments.lambda(2, &[state.clone(), element])?, |body| {
        if fits(&body.data_type, &state) {
            return convert(&arguments, body, &state);
        }
        let (name, found) = (arguments.name, &body.data_type);
        Err(Error::invalid(format!("{name} starts with {state}, but its lambda gives {found}"))
            .condition("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")
            .hint("cast the start value and the lambda's result to one type"))
    })?;
    let finish = (arguments.len() == 4)
        .then(|| arguments.lambda(3, std::slice::from_ref(&state)))
        .transpose()?;
    let result = finish.as_ref().map_or(state, |finish| finish.data_type.clone());
    let all = [array, start, merge].into_iter().chain(finish).collect();
    Ok(Expr::lazy_call("aggregate", all, result, |arguments, rows| {
        fold(arguments, rows).map(Datum::Array)
    }))
}

fn fold(arguments: &[Expr], rows: &Rows) -> Result<ArrayRef> {
    let (shape, elements) = flattened(&arguments[0], rows)?;
    // The longest first, so that the rows that are still under way are always the first ones.
    let mut arrays =
        Vec::from_iter((0..rows.len()).filter_map(|row| Some((row, shape.range(row)?))));
    arrays.sort_by_key(|(_, range)| Reverse(range.len()));
    let owners = UInt32Array::from_iter_values(arrays.iter().map(|&(row, _)| row as u32));
    let mut states = arguments[1].array(&rows.take_for(&arguments[1], &owners)?)?;
    let result = &arguments.get(3).unwrap_or(&arguments[1]).data_type;
    let (mut results, mut sources) =
        (vec![new_null_array(&result.arrow(), 1)], vec![(0, 0); rows.len()]);
    for step in 0.. {
        let open = arrays.partition_point(|(_, range)| range.len() > step);
        if open < states.len() {
            let ended = take(
                &states,
                &UInt32Array::from_iter_values(open as u32..states.len() as u32),
                None,
            )?;
            for (index, &(row, _)) in arrays[open..states.len()].iter().enumerate() {
                sources[row] = (results.len(), index);
            }
            results.push(match arguments.get(3) {
                Some(finish) => apply(finish, rows, &owners.slice(open, ended.len()), vec![ended])?,
                None => ended,
            });
        }
        if open == 0 {
            break;
        }
        let next =
            pick(&elements, arrays[..open].iter().map(|(_, range)| Some(range.start + step)))?;
        states =
            apply(&arguments[2], rows, &owners.slice(0, open), vec![states.slice(0, open), next])?;
    }
    Ok(interleave(&Vec::from_iter(results.iter().map(|own| own.as_ref())), &sources)?)
}
