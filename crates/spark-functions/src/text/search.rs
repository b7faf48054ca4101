//! Finds one string in another.

use std::sync::Arc;

use arrow::array::{BooleanArray, Datum};
use arrow::compute::kernels::comparison;
use arrow::error::ArrowError;
use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Effort, Expr, ScalarTable, Type};

use super::slice::{matches_back, matches_from};
use super::unit::Unit;
use super::with_defaults;

pub const FUNCTIONS: ScalarTable = &[
    (&["contains"], |call| test(call, comparison::contains)),
    (&["startswith"], |call| test(call, comparison::starts_with)),
    (&["endswith"], |call| test(call, comparison::ends_with)),
    (&["locate", "position"], locate),
    (&["instr"], instr),
    (&["find_in_set"], find_in_set),
];

type Test = fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray, ArrowError>;

fn test(call: Arguments<'_>, kernel: Test) -> Result<Expr> {
    let is_binary = call.all.iter().all(|own| own.expr.data_type == Type::Binary);
    let operand = if is_binary { Type::Binary } else { Type::String };
    let arguments = call.typed(2, &[operand.clone(), operand])?;
    let test = Expr::call(call.name, arguments, Type::Boolean, move |values, _| {
        Ok(Arc::new(kernel(&values[0], &values[1])?))
    });
    Ok(test.with_effort(Effort::Total))
}

/// The position of a match, or 0. A negative `start` counts from the end, and searches backwards.
fn position(text: &[u8], needle: &[u8], start: i32, skipped: usize) -> i32 {
    let (unit, distance) = (Unit::Character, start.unsigned_abs() as usize);
    let found = match start {
        _ if needle.is_empty() => Some(0),
        0 => None,
        1.. => matches_from(text, needle, unit.offset(text, distance - 1)).nth(skipped),
        _ => (unit.count(text).checked_sub(distance))
            .and_then(|last| matches_back(text, needle, unit.offset(text, last)).nth(skipped)),
    };
    found.map_or(0, |at| unit.count(&text[..at]) as i32 + 1)
}

fn locate(call: Arguments<'_>) -> Result<Expr> {
    let arguments =
        with_defaults(&call, &[Type::String, Type::String, Type::Int], &[Expr::int(1)])?;
    Ok(Expr::rowwise("locate", arguments, Type::Int, |rows| {
        rows.map(|(needle, text, start): (Option<&[u8]>, Option<&[u8]>, Option<i32>)| {
            let Some(start) = start else { return Ok(Some(0)) };
            let find =
                |(text, needle)| if start > 0 { position(text, needle, start, 0) } else { 0 };
            Ok(text.zip(needle).map(find))
        })
    }))
}

fn instr(call: Arguments<'_>) -> Result<Expr> {
    let types = [Type::String, Type::String, Type::Int, Type::Int];
    let arguments = with_defaults(&call, &types, &[Expr::int(1), Expr::int(1)])?;
    Ok(Expr::rowwise("instr", arguments, Type::Int, |rows| {
        rows.map(|(text, needle, start, occurrence): (&[u8], &[u8], i32, i32)| match occurrence {
            1.. => Ok(Some(position(text, needle, start, occurrence as usize - 1))),
            _ => {
                Err(Error::bad_value(format!("instr counts occurrences from 1, not {occurrence}"))
                    .condition("INVALID_PARAMETER_VALUE.OCCURRENCE"))
            }
        })
    }))
}

fn find_in_set(call: Arguments<'_>) -> Result<Expr> {
    let arguments = call.typed(2, &[Type::String, Type::String])?;
    Ok(Expr::rowwise("find_in_set", arguments, Type::Int, |rows| {
        rows.map(|(wanted, set): (&str, &str)| {
            Ok(Some(set.split(',').position(|own| own == wanted).map_or(0, |at| at as i32 + 1)))
        })
    }))
}
