//! array_sort with a lambda: a merge sort in which all merges of a round advance together, so that
//! the lambda is evaluated on many pairs at once.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use arrow::datatypes::Int32Type;
use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Datum, Expr, Rows, Type};

use super::binding::array_argument;
use super::lambdas::{apply, flattened};
use super::lists::{Shape, pick};

pub fn sort_by_lambda(mut arguments: Arguments<'_>) -> Result<Expr> {
    let (array, element) = array_argument(&arguments, 0)?;
    let lambda = arguments.lambda(1, &[element.clone(), element.clone()])?;
    if lambda.data_type != Type::Int {
        let message =
            format!("the lambda of array_sort must give an int, not {}", lambda.data_type);
        return Err(Error::invalid(message).condition("DATATYPE_MISMATCH.UNEXPECTED_RETURN_TYPE"));
    }
    Ok(Expr::lazy_call(
        "array_sort",
        vec![array, lambda],
        Type::array(element),
        |arguments, rows| {
            let (shape, elements) = flattened(&arguments[0], rows)?;
            let order = sorted(&arguments[1], rows, &shape, &elements)?;
            shape.arrays(pick(&elements, order.into_iter().map(Some))?).map(Datum::Array)
        },
    ))
}

/// What is left of two neighbouring sorted runs.
struct Merge {
    row: u32,
    runs: [Range<usize>; 2],
    /// Where the next element goes.
    next: usize,
}

fn merges(shape: &Shape, width: usize) -> Vec<Merge> {
    let mut all = Vec::new();
    for (row, range) in (0..shape.rows()).filter_map(|row| Some((row as u32, shape.range(row)?))) {
        for start in range.clone().step_by(2 * width).filter(|start| start + width < range.end) {
            let runs = [start..start + width, start + width..range.end.min(start + 2 * width)];
            all.push(Merge { row, runs, next: start });
        }
    }
    all
}

fn sorted(lambda: &Expr, rows: &Rows, shape: &Shape, elements: &ArrayRef) -> Result<Vec<usize>> {
    let mut order = Vec::from_iter(0..elements.len());
    let rounds = (0..).map(|round| merges(shape, 1 << round));
    for mut open in rounds.take_while(|round| !round.is_empty()) {
        let before = order.clone();
        while !open.is_empty() {
            let owners = UInt32Array::from_iter_values(open.iter().map(|merge| merge.row));
            let heads = |side: usize| {
                pick(elements, open.iter().map(|own| Some(before[own.runs[side].start])))
            };
            // The later one goes first only if it is less, which keeps the sort stable.
            let signs = apply(lambda, rows, &owners, vec![heads(1)?, heads(0)?])?;
            if signs.null_count() > 0 {
                return Err(Error::bad_value("the lambda of array_sort gave null")
                    .condition("COMPARATOR_RETURNS_NULL")
                    .hint("give 0 for elements that are equal"));
            }
            let mut signs = signs.as_primitive::<Int32Type>().values().iter();
            open.retain_mut(|Merge { runs, next, .. }| {
                let side = usize::from(signs.next().is_some_and(|&sign| sign < 0));
                order[*next] = before[runs[side].start];
                (*next, runs[side].start) = (*next + 1, runs[side].start + 1);
                let rest = &before[runs[1 - side].clone()];
                let is_done = runs[side].is_empty();
                if is_done {
                    order[*next..][..rest.len()].copy_from_slice(rest);
                }
                !is_done
            });
        }
    }
    Ok(order)
}
