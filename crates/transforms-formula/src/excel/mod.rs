//! Excel's formulas, as Apache POI evaluates them for Hop.

mod cell;
mod dates;
mod digits;
mod formats;
mod lists;
mod logic;
mod math;
mod parser;
mod serial;
mod texts;

use std::ops::RangeInclusive;

use penstock_core::{Failure, Failures, Result};
use penstock_hop_values::{Field, ValueType};

use self::cell::{NOT_AVAILABLE, push_text};
use crate::assignment::{Expression, Scope};
use crate::code::{Kernel, Row};
use crate::value::{Outcome, Value};
use crate::workspace::Workspace;

const MANY: usize = 255;

struct Function {
    arguments: RangeInclusive<usize>,
    kernel: Kernel,
}

fn function(
    arguments: RangeInclusive<usize>,
    body: impl for<'a> Fn(&Row<'_, 'a>) -> Outcome<'a> + Send + Sync + 'static,
) -> Function {
    Function { arguments, kernel: Kernel::new(body) }
}

fn numeric(
    arguments: RangeInclusive<usize>,
    body: impl for<'a> Fn(&Row<'_, 'a>) -> Outcome<'a, f64> + Send + Sync + 'static,
) -> Function {
    function(arguments, move |row| cell::finite(body(row)?))
}

/// `aliases` lead from the name of a formula to the field that it replaces.
pub fn compile(
    text: &str,
    mut scope: Scope,
    aliases: &[(&str, &str)],
    null_is_na: bool,
) -> Result<Expression> {
    let code = parser::parse(text, &mut scope, aliases)?;
    Ok(scope.finish(code, text, if null_is_na { admit::<true> } else { admit::<false> }))
}

fn admit<const NULL_IS_NA: bool>(
    column: &mut [Value],
    field: &Field,
    space: &Workspace,
    failures: &mut Failures,
) {
    for (row, cell) in column.iter_mut().enumerate() {
        match *cell {
            Value::Null if NULL_IS_NA => *cell = Value::Error(NOT_AVAILABLE),
            Value::Double(number) => *cell = cell::finite(number).unwrap_or_else(Value::Error),
            Value::Date(millis) => {
                let days = serial::from_local(space.zone.to_local(millis));
                if days < 0.0 {
                    let reason = "is before 1899-12-31, the first day that a formula can hold";
                    failures.push(Failure::new(row, format!("{:?} {reason}", field.name)));
                }
                *cell = Value::Double(days);
            }
            _ => {}
        }
    }
}

pub fn result_kinds(declared: ValueType) -> Vec<ValueType> {
    let number = if declared.is_date() { ValueType::Date } else { ValueType::Number };
    vec![number, ValueType::String, ValueType::Boolean]
}

pub fn settle<'a>(value: Value<'a>, declared: ValueType, space: &'a Workspace) -> Outcome<'a> {
    let number = match value {
        Value::Error(NOT_AVAILABLE) => return Ok(Value::Null),
        Value::Error(error) => return Err(error),
        Value::Null if declared == ValueType::String => return Ok(Value::Null),
        Value::Null if declared == ValueType::Boolean => return Ok(Value::Null),
        Value::Null => 0.0,
        Value::Double(number) => number,
        _ => return Ok(value),
    };
    match declared {
        ValueType::String => space.write(|out| push_text(value, out)),
        ValueType::Date | ValueType::Timestamp if number < 0.0 => Ok(Value::Null),
        ValueType::Date | ValueType::Timestamp => {
            Ok(Value::Date(space.zone.to_instant(serial::to_local(number)?)))
        }
        _ => Ok(Value::Double(number)),
    }
}
