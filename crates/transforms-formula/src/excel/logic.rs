//! Functions that choose between cells or say what a cell holds.

use super::cell::{ERRORS, NOT_AVAILABLE, WRONG_VALUE, compare};
use super::{Function, MANY, function, numeric};
use crate::value::Value;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "IF" => function(2..=3, |row| match row.truth(0)? {
            true => row.value(1),
            false if row.count() == 2 => Ok(Value::Boolean(false)),
            false => row.value(2),
        }),
        "IFERROR" => function(2..=2, |row| row.value(0).or_else(|_| row.value(1))),
        "IFNA" => function(2..=2, |row| match row.value(0) {
            Err(NOT_AVAILABLE) => row.value(1),
            other => other,
        }),
        "IFS" => function(2..=MANY, |row| {
            if row.count() % 2 == 1 {
                return Err(WRONG_VALUE);
            }
            for index in (0..row.count()).step_by(2) {
                if row.truth(index)? {
                    return row.value(index + 1);
                }
            }
            Err(NOT_AVAILABLE)
        }),
        "SWITCH" => function(3..=MANY, |row| {
            let (wanted, last) = (row.value(0)?, row.count() - 1);
            for index in (1..last).step_by(2) {
                if compare(wanted, row.value(index)?).is_eq() {
                    return row.value(index + 1);
                }
            }
            if last % 2 == 1 { row.value(last) } else { Err(NOT_AVAILABLE) }
        }),
        "CHOOSE" => function(2..=MANY, |row| match row.whole(0)? as usize {
            index if (1..row.count()).contains(&index) => row.value(index),
            _ => Err(WRONG_VALUE),
        }),
        "NOT" => function(1..=1, |row| Ok(Value::Boolean(!row.truth(0)?))),
        "TRUE" => function(0..=0, |_| Ok(Value::Boolean(true))),
        "FALSE" => function(0..=0, |_| Ok(Value::Boolean(false))),
        "NA" => function(0..=0, |_| Err(NOT_AVAILABLE)),
        "ISBLANK" => test(|cell| cell == Value::Null),
        "ISERROR" => test(|cell| matches!(cell, Value::Error(_))),
        "ISERR" => test(|cell| matches!(cell, Value::Error(error) if error != NOT_AVAILABLE)),
        "ISNA" => test(|cell| cell == Value::Error(NOT_AVAILABLE)),
        "ISLOGICAL" => test(|cell| matches!(cell, Value::Boolean(_))),
        "ISNUMBER" => test(|cell| matches!(cell, Value::Double(_))),
        "ISTEXT" => test(|cell| matches!(cell, Value::Text(_))),
        "ISNONTEXT" => test(|cell| !matches!(cell, Value::Text(_))),
        "ISEVEN" => function(1..=1, |row| Ok(Value::Boolean(row.number(0)?.trunc() % 2.0 == 0.0))),
        "ISODD" => function(1..=1, |row| Ok(Value::Boolean(row.number(0)?.trunc() % 2.0 != 0.0))),
        "ERROR.TYPE" => numeric(1..=1, |row| {
            let index = ERRORS.iter().position(|error| row.raw(0) == Value::Error(error));
            Ok(index.ok_or(NOT_AVAILABLE)? as f64 + 1.0)
        }),
        _ => return None,
    })
}

fn test(holds: fn(Value) -> bool) -> Function {
    function(1..=1, move |row| Ok(Value::Boolean(holds(row.raw(0)))))
}
