//! Dates and timestamps as numbers since 1970.

use penstock_core::{Error, Result};
use penstock_spark_values::calendar::MICROS_PER_SECOND;
use penstock_spark_values::{Arguments, Expr, ScalarTable, Type, decimal};

use crate::{TIMESTAMPS, exactly, in_range};

pub const FUNCTIONS: ScalarTable = &[
    (&["unix_date"], unix_date),
    (&["date_from_unix_date"], date_from_unix_date),
    (&["unix_seconds"], |call| count(call, MICROS_PER_SECOND)),
    (&["unix_millis"], |call| count(call, 1000)),
    (&["unix_micros"], |call| count(call, 1)),
    (&["timestamp_seconds"], timestamp_seconds),
    (&["timestamp_millis"], |call| from_count(call, 1000)),
    (&["timestamp_micros"], |call| from_count(call, 1)),
];

fn same_days(name: &str, days: Expr, output: Type) -> Expr {
    Expr::rowwise(name, vec![days], output, |rows| rows.map(|days: i32| Ok(Some(days))))
}

fn unix_date(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=1)?;
    Ok(same_days(call.name, exactly(&call, 0, &[Type::Date], "a date")?, Type::Int))
}

fn date_from_unix_date(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=1)?;
    Ok(same_days(call.name, call.to(0, &Type::Int)?, Type::Date))
}

fn count(call: Arguments<'_>, unit: i64) -> Result<Expr> {
    call.expect(1..=1)?;
    let time = exactly(&call, 0, TIMESTAMPS, "a timestamp")?;
    Ok(Expr::rowwise(call.name, vec![time], Type::Long, move |rows| {
        rows.map(|micros: i64| Ok(Some(micros.div_euclid(unit))))
    }))
}

fn from_count(call: Arguments<'_>, unit: i64) -> Result<Expr> {
    call.expect(1..=1)?;
    exactly(&call, 0, &[Type::Long, Type::Int, Type::Short, Type::Byte], "a whole number")?;
    Ok(Expr::rowwise(call.name, vec![call.to(0, &Type::Long)?], Type::Timestamp, move |rows| {
        rows.map(|count: i64| in_range(count.checked_mul(unit)))
    }))
}

fn timestamp_seconds(call: Arguments<'_>) -> Result<Expr> {
    call.expect(1..=1)?;
    let seconds = call.get(0)?;
    Ok(match seconds.data_type {
        Type::Decimal(_, scale) => {
            Expr::rowwise(call.name, vec![seconds.clone()], Type::Timestamp, move |rows| {
                rows.map(|seconds: i128| exact_micros(seconds, scale))
            })
        }
        Type::Float | Type::Double => {
            Expr::rowwise(call.name, vec![call.to(0, &Type::Double)?], Type::Timestamp, |rows| {
                rows.map(|seconds: f64| Ok(seconds.is_finite().then_some((seconds * 1e6) as i64)))
            })
        }
        _ => return from_count(call, MICROS_PER_SECOND),
    })
}

fn exact_micros(seconds: i128, scale: u8) -> Result<Option<i64>> {
    if seconds % decimal::power_of_ten(scale.saturating_sub(6)) != 0 {
        return Err(Error::bad_value("timestamp_seconds got a fraction of a microsecond")
            .hint("round the seconds to 6 decimals"));
    }
    let micros = decimal::rescale(seconds, scale, Type::MAX_PRECISION, 6);
    in_range(micros.and_then(|micros| micros.try_into().ok()))
}
