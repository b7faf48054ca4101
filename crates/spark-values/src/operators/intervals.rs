//! Multiplies and divides intervals, and adds calendar intervals.

use arrow::datatypes::i256;
use penstock_core::{Error, Result};

use super::arithmetic::Arithmetic;
use super::{Binary, mismatch};
use crate::calendar::MICROS_PER_DAY;
use crate::decimal::{self, rescale_wide};
use crate::{Expr, OnError, Type, Value};

fn overflow() -> Error {
    Error::bad_value("the interval is too large").condition("INTERVAL_ARITHMETIC_OVERFLOW")
}

fn by_zero() -> Error {
    Error::bad_value("an interval is divided by zero")
        .condition("INTERVAL_DIVIDED_BY_ZERO")
        .hint("try_divide gives a null instead")
}

impl Arithmetic<'_> {
    pub(super) fn scale_interval(self, interval: Expr, number: Expr) -> Result<Expr> {
        let is_calendar = interval.data_type == Type::CalendarInterval;
        let number = match &number.data_type {
            own if own.is_numeric() && !is_calendar => number,
            own if own.is_numeric() || matches!(own, Type::String | Type::Null) => {
                self.cast(number, &Type::Double)?
            }
            other => return Err(mismatch(self.operator, &interval.data_type, other)),
        };
        let output = match interval.data_type {
            Type::YearMonth(..) => Type::YEAR_MONTH,
            Type::DayTime(..) => Type::DAY_TIME,
            _ => Type::CalendarInterval,
        };
        let (divides, is_strict) = (self.operator == Binary::Divide, self.is_strict());
        let on_error = if is_calendar && !is_strict { OnError::Null } else { self.on_error() };
        Ok(Expr::rowwise(self.name(), vec![interval, number], output, move |rows| {
            rows.on_error(on_error).values(|values| match *values {
                [_, Value::Integer(0) | Value::Decimal(0) | Value::Double(0.0)] if divides => {
                    Err(by_zero())
                }
                [Value::CalendarInterval { months, days, micros }, Value::Double(number)] => {
                    let parts = [months.into(), days.into(), micros as f64];
                    from_doubles(parts.map(|own| apply(own, number, divides)), is_strict)
                }
                [Value::Integer(count), ref number] => {
                    scaled(count, number, &rows.types[1], divides)
                        .and_then(|count| i64::try_from(count).ok())
                        .filter(|count| rows.output.wrap(*count) == *count)
                        .map(Value::Integer)
                        .ok_or_else(overflow)
                }
                _ => Ok(Value::Null),
            })
        }))
    }

    pub(super) fn sum_calendar(self, left: Expr, right: Expr) -> Expr {
        let sign = if self.operator == Binary::Subtract { -1 } else { 1 };
        let (is_strict, on_error) = (self.is_strict(), self.on_error());
        Expr::rowwise(self.name(), vec![left, right], Type::CalendarInterval, move |rows| {
            let sum = |left: i32, right: i32| match i64::from(left) + sign * i64::from(right) {
                sum if is_strict => i32::try_from(sum).map_err(|_| overflow()),
                sum => Ok(sum as i32),
            };
            rows.on_error(on_error).values(|values| match *values {
                [
                    Value::CalendarInterval { months, days, micros },
                    Value::CalendarInterval { months: m, days: d, micros: u },
                ] => Ok(Value::CalendarInterval {
                    months: sum(months, m)?,
                    days: sum(days, d)?,
                    micros: micros + sign * u,
                }),
                _ => Ok(Value::Null),
            })
        })
    }
}

fn apply(count: f64, number: f64, divides: bool) -> f64 {
    if divides { count / number } else { count * number }
}

/// Rounds half up.
fn scaled(count: i64, number: &Value, number_type: &Type, divides: bool) -> Option<i128> {
    let (digits, scale) = match (number, number_type) {
        (&Value::Decimal(digits), &Type::Decimal(_, scale)) => (digits, scale),
        (&Value::Integer(number), _) => (number.into(), 0),
        _ => {
            let result = apply(count as f64, number.as_double()?, divides).round();
            return result.is_finite().then_some(result as i128);
        }
    };
    match divides {
        true => decimal::divide((count.into(), 0), (digits, scale), Type::MAX_PRECISION, 0),
        false => {
            rescale_wide(i256::from(count) * i256::from_i128(digits), scale, Type::MAX_PRECISION, 0)
        }
    }
}

/// A fraction of a month is dropped, and one of a day becomes time.
fn from_doubles([months, days, micros]: [f64; 3], is_strict: bool) -> Result<Value> {
    if is_strict && [months, days].iter().any(|count| i32::try_from(*count as i64).is_err()) {
        return Err(overflow());
    }
    let micros = micros + MICROS_PER_DAY as f64 * (days - f64::from(days as i32));
    let micros = (micros + 0.5).floor() as i64;
    Ok(Value::CalendarInterval { months: months as i32, days: days as i32, micros })
}
