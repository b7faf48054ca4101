//! Arrays as sets. Results keep the order in which their elements first occur.

use std::sync::Arc;

use arrow::array::BooleanArray;
use penstock_core::Result;
use penstock_spark_values::{Arguments, Expr, Function, Type, comparable};

use super::binding::{array_argument, convert, widened};
use super::construct::concat_arrays;
use super::lists::{Lists, Notes, Picked, from_source, identify};
use crate::scalar;

pub fn functions() -> Vec<Function> {
    vec![
        scalar(&["array_distinct"], |arguments| {
            arguments.expect(1..=1)?;
            let (array, element) = array_argument(&arguments, 0)?;
            element.check_orderable(arguments.name)?;
            Ok(distinct(array))
        }),
        scalar(&["array_union"], |arguments| {
            let (arrays, result) = two_arrays(&arguments)?;
            Ok(distinct(concat_arrays(arrays, result)))
        }),
        scalar(&["array_intersect"], |arguments| by_membership(&arguments, true)),
        scalar(&["array_except"], |arguments| by_membership(&arguments, false)),
        scalar(&["arrays_overlap"], overlap),
    ]
}

fn two_arrays(arguments: &Arguments<'_>) -> Result<(Vec<Expr>, Type)> {
    arguments.expect(2..=2)?;
    let (left, right) = (array_argument(arguments, 0)?, array_argument(arguments, 1)?);
    let common = Type::array(widened(arguments, &left.1, &right.1, "BINARY_ARRAY_DIFF_TYPES")?);
    common.check_orderable(arguments.name)?;
    Ok((vec![convert(arguments, left.0, &common)?, convert(arguments, right.0, &common)?], common))
}

fn distinct(array: Expr) -> Expr {
    let result = array.data_type.clone();
    Expr::call("array_distinct", vec![array], result, |values, len| {
        let lists = Lists::new(&values[0]);
        let ([numbers], count) = identify([&lists.elements])?;
        let mut seen = Notes::new(count);
        let picked = Picked::new(len, &mut |row, picks| {
            let Some(range) = lists.range(row) else { return Ok(false) };
            picks.extend(from_source(
                0,
                range.filter(|&own| seen.add(numbers[own], row, 0).is_none()),
            ));
            Ok(true)
        })?;
        picked.arrays(&[&comparable(&lists.elements)?])
    })
}

/// The distinct elements of `left` that are, or are not, in `right`.
fn members(left: &Lists, right: &Lists, len: usize, wanted: bool) -> Result<Picked> {
    let ([lefts, rights], count) = identify([&left.elements, &right.elements])?;
    let (mut present, mut seen) = (Notes::new(count), Notes::new(count));
    Picked::new(len, &mut |row, picks| {
        let Some((range, others)) = left.range(row).zip(right.range(row)) else { return Ok(false) };
        for &number in &rights[others] {
            present.add(number, row, 0);
        }
        let is_kept = |&index: &usize| {
            let number = lefts[index];
            present.get(number, row).is_some() == wanted && seen.add(number, row, 0).is_none()
        };
        picks.extend(from_source(0, range.filter(is_kept)));
        Ok(true)
    })
}

fn by_membership(arguments: &Arguments<'_>, wanted: bool) -> Result<Expr> {
    let (arrays, result) = two_arrays(arguments)?;
    Ok(Expr::call(arguments.name, arrays, result, move |values, len| {
        let (left, right) = (Lists::new(&values[0]), Lists::new(&values[1]));
        members(&left, &right, len, wanted)?.arrays(&[&comparable(&left.elements)?])
    }))
}

fn overlap(arguments: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::call("arrays_overlap", two_arrays(&arguments)?.0, Type::Boolean, |values, len| {
        let (left, right) = (Lists::new(&values[0]), Lists::new(&values[1]));
        let shared = members(&left, &right, len, true)?;
        let (is_left_null, is_right_null) = (left.null_test(), right.null_test());
        let overlaps = |row| {
            if shared.picks[shared.shape.range(row)?].iter().any(|own| !is_left_null(own.1)) {
                return Some(true);
            }
            let (mut own, mut others) = (left.range(row)?, right.range(row)?);
            let is_either_empty = own.is_empty() || others.is_empty();
            (is_either_empty || !(own.any(&is_left_null) || others.any(&is_right_null)))
                .then_some(false)
        };
        Ok(Arc::new(BooleanArray::from_iter((0..len).map(overlaps))))
    }))
}
