//! Spark's date and time patterns and functions.

mod arithmetic;
mod epoch;
mod fields;
mod make;
mod pattern;
mod text;
mod truncate;
mod zones;

use penstock_core::{Error, Result};
use penstock_spark_values::{Arguments, Expr, Function, Settings, Type, Zone};

pub use self::pattern::{Moment, Parsed, Pattern};
pub use self::text::date_format;

const TIMESTAMPS: &[Type] = &[Type::Timestamp, Type::TimestampNtz];

pub fn functions() -> Vec<Function> {
    Function::scalars(&[
        arithmetic::FUNCTIONS,
        epoch::FUNCTIONS,
        fields::FUNCTIONS,
        make::FUNCTIONS,
        text::FUNCTIONS,
        truncate::FUNCTIONS,
        zones::FUNCTIONS,
    ])
}

/// The zone in which a value of either timestamp type has its calendar.
fn zone_of(timestamp: &Expr, settings: &Settings) -> Zone {
    if timestamp.data_type == Type::TimestampNtz { Zone::UTC } else { settings.zone }
}

/// An argument that Spark does not cast, unless it is a null. `wanted` describes the `types`.
fn exactly(call: &Arguments<'_>, index: usize, types: &[Type], wanted: &str) -> Result<Expr> {
    match &call.get(index)?.data_type {
        own if *own == Type::Null || types.contains(own) => call.any_of(index, types),
        _ => Err(call.mismatch(index, wanted)),
    }
}

/// Fails where a date or a time has left its range.
#[inline]
fn in_range<T>(value: Option<T>) -> Result<Option<T>> {
    match value {
        Some(_) => Ok(value),
        None => {
            Err(Error::failed("the date or time is out of range").condition("DATETIME_OVERFLOW"))
        }
    }
}
