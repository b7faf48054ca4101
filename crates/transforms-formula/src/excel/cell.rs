//! How a cell is read as a number, a text or a truth value, and how two compare.

use std::cmp::Ordering;

use penstock_hop_values::text::{fold_char, java_trim};

use super::{digits, serial};
use crate::code::Row;
use crate::value::{Outcome, Value};

pub const DIVISION_BY_ZERO: &str = "#DIV/0!";
pub const WRONG_VALUE: &str = "#VALUE!";
pub const WRONG_NUMBER: &str = "#NUM!";
pub const NOT_AVAILABLE: &str = "#N/A";
/// In the order of `ERROR.TYPE`.
pub const ERRORS: [&str; 7] =
    ["#NULL!", DIVISION_BY_ZERO, WRONG_VALUE, "#REF!", "#NAME?", WRONG_NUMBER, NOT_AVAILABLE];

#[inline]
pub fn finite(number: f64) -> Outcome<'static> {
    // Adding zero drops the sign of a negative zero.
    if number.is_finite() { Ok(Value::Double(number + 0.0)) } else { Err(WRONG_NUMBER) }
}

pub fn parse_number(text: &str) -> Option<f64> {
    let text = java_trim(text);
    text.parse().ok().filter(|number: &f64| number.is_finite()).or_else(|| serial::parse(text))
}

pub fn push_text<'a>(cell: Value<'a>, out: &mut String) -> Outcome<'a, ()> {
    match cell {
        Value::Text(text) => out.push_str(text),
        Value::Double(number) => digits::push_number(number, out),
        Value::Boolean(truth) => out.push_str(if truth { "TRUE" } else { "FALSE" }),
        Value::Error(error) => return Err(error),
        _ => {}
    }
    Ok(())
}

impl<'a> Row<'_, 'a> {
    #[inline]
    pub(super) fn number(&self, index: usize) -> Outcome<'a, f64> {
        match self.value(index)? {
            Value::Double(number) => Ok(number),
            Value::Boolean(truth) => Ok(f64::from(truth)),
            Value::Text(text) => parse_number(text).ok_or(WRONG_VALUE),
            _ => Ok(0.0),
        }
    }

    pub(super) fn number_or(&self, index: usize, absent: f64) -> Outcome<'a, f64> {
        if index < self.count() { self.number(index) } else { Ok(absent) }
    }

    /// Rounded down.
    pub(super) fn whole(&self, index: usize) -> Outcome<'a, i32> {
        Ok(self.number(index)?.floor() as i32)
    }

    #[inline]
    pub(super) fn text(&self, index: usize) -> Outcome<'a, &'a str> {
        let cell = match self.raw(index) {
            text @ Value::Text(_) => text,
            other => self.space.write(|out| push_text(other, out))?,
        };
        Ok(if let Value::Text(text) = cell { text } else { "" })
    }

    #[inline]
    pub(super) fn truth(&self, index: usize) -> Outcome<'a, bool> {
        match self.value(index)? {
            Value::Boolean(truth) => Ok(truth),
            Value::Double(number) => Ok(number != 0.0),
            Value::Text(text) if text.eq_ignore_ascii_case("true") => Ok(true),
            Value::Text(text) if text.eq_ignore_ascii_case("false") => Ok(false),
            Value::Text(_) => Err(WRONG_VALUE),
            _ => Ok(false),
        }
    }
}

/// Numbers come before texts, and those before truth values. A blank is the least of any kind.
#[inline]
pub fn compare(left: Value, right: Value) -> Ordering {
    let unblank = |cell, other| match (cell, other) {
        (Value::Null, Value::Text(_)) => Value::Text(""),
        (Value::Null, Value::Boolean(_)) => Value::Boolean(false),
        (Value::Null, _) => Value::Double(0.0),
        _ => cell,
    };
    match (unblank(left, right), unblank(right, left)) {
        (Value::Double(a), Value::Double(b)) => digits::compare(a, b),
        (Value::Text(a), Value::Text(b)) => a.chars().map(fold_char).cmp(b.chars().map(fold_char)),
        (Value::Boolean(a), Value::Boolean(b)) => a.cmp(&b),
        (Value::Boolean(_), _) | (Value::Text(_), Value::Double(_)) => Ordering::Greater,
        _ => Ordering::Less,
    }
}
