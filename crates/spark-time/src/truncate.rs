//! Rounds dates and timestamps down, to a unit or to a bucket.

use penstock_core::{Error, Result};
use penstock_spark_values::calendar::{
    self, Date, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND,
};
use penstock_spark_values::{Arguments, Expr, Prepared, ScalarTable, Type, Value, Zone};

use crate::arithmetic::month_number;
use crate::{TIMESTAMPS, exactly, in_range, zone_of};

pub const FUNCTIONS: ScalarTable =
    &[(&["trunc"], trunc), (&["date_trunc"], date_trunc), (&["time_bucket"], time_bucket)];

#[derive(Clone, Copy)]
enum Level {
    /// A day, or a part of one.
    Micros(i64),
    Week,
    Months(u32),
    /// It makes every result null.
    Unknown,
}

fn level(name: &str) -> Result<Level> {
    Ok(match name.to_uppercase().as_str() {
        "MICROSECOND" => Level::Micros(1),
        "MILLISECOND" => Level::Micros(1000),
        "SECOND" => Level::Micros(MICROS_PER_SECOND),
        "MINUTE" => Level::Micros(MICROS_PER_MINUTE),
        "HOUR" => Level::Micros(MICROS_PER_HOUR),
        "DAY" | "DD" => Level::Micros(MICROS_PER_DAY),
        "WEEK" => Level::Week,
        "MON" | "MONTH" | "MM" => Level::Months(1),
        "QUARTER" => Level::Months(3),
        "YEAR" | "YYYY" | "YY" => Level::Months(12),
        _ => Level::Unknown,
    })
}

#[inline]
fn first_day(days: i32, level: Level) -> Option<i32> {
    match level {
        Level::Week => days.checked_sub(calendar::weekday(days) as i32),
        Level::Months(1) => days.checked_sub(Date::from_days(days).day as i32 - 1),
        Level::Months(months) => {
            let date = Date::from_days(days);
            Date { month: date.month - (date.month - 1) % months, day: 1, ..date }.to_days()
        }
        Level::Micros(_) | Level::Unknown => None,
    }
}

fn trunc(call: Arguments<'_>) -> Result<Expr> {
    let arguments = call.typed(2, &[Type::Date, Type::String])?;
    let levels = Prepared::new(&arguments[1], level);
    Ok(Expr::rowwise(call.name, arguments, Type::Date, move |rows| {
        let mut levels = levels.cursor();
        rows.map(|(days, name): (i32, &str)| Ok(first_day(days, *levels.get(name)?)))
    }))
}

fn date_trunc(call: Arguments<'_>) -> Result<Expr> {
    let arguments = call.typed(2, &[Type::String, Type::Timestamp])?;
    let (levels, zone) = (Prepared::new(&arguments[0], level), call.settings.zone);
    Ok(Expr::rowwise(call.name, arguments, Type::Timestamp, move |rows| {
        let mut levels = levels.cursor();
        rows.map(|(name, instant): (&str, i64)| match *levels.get(name)? {
            Level::Unknown => Ok(None),
            Level::Micros(size) => {
                let local = zone.to_local(instant);
                let start = local.checked_sub(local.rem_euclid(size));
                in_range(start.and_then(|at| zone.to_instant_near(at, zone.offset_at(instant))))
            }
            level => {
                let first = first_day(zone.date_of(instant), level);
                in_range(first.and_then(|days| zone.start_of_day(days)))
            }
        })
    }))
}

fn time_bucket(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=3)?;
    let size_type = call.get(0)?.data_type.clone();
    if !matches!(size_type, Type::YearMonth(..) | Type::DayTime(..) | Type::Null) {
        return Err(call.mismatch(0, "an interval"));
    }
    let time = exactly(&call, 1, TIMESTAMPS, "a timestamp")?;
    let (zone, output) = (zone_of(&time, call.settings), time.data_type.clone());
    let origin = match call.len() {
        2 => zone.start_of_day(0),
        _ => {
            exactly(&call, 2, std::slice::from_ref(&output), &output.to_string())?;
            call.constant(2, &output)?.as_integer()
        }
    };
    let (Value::Integer(size), Some(origin)) = (call.constant(0, &size_type)?, origin) else {
        return Ok(Expr::null(output));
    };
    if size <= 0 {
        return Err(Error::invalid("the buckets of time_bucket must be longer than zero")
            .condition("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE"));
    }
    let name = format!("time_bucket[{size} {size_type} from {origin}]");
    let bucket = if matches!(size_type, Type::YearMonth(..)) { by_months } else { by_micros };
    Ok(Expr::rowwise(name, vec![time], output, move |rows| {
        rows.map(|time: i64| in_range(bucket(time, size, origin, zone)))
    }))
}

fn by_months(time: i64, size: i64, origin: i64, zone: Zone) -> Option<i64> {
    let month = |instant| month_number(Date::from_days(zone.date_of(instant)));
    let start = |bucket: i64| zone.add(origin, bucket * size, 0, 0);
    let bucket = (month(time) - month(origin)).div_euclid(size);
    start(bucket).filter(|start| *start <= time).or_else(|| start(bucket - 1))
}

/// Buckets of a day or more follow the local calendar.
fn by_micros(time: i64, size: i64, origin: i64, zone: Zone) -> Option<i64> {
    let bucket = time.checked_sub(origin)?.div_euclid(size);
    if size < MICROS_PER_DAY {
        return origin.checked_add(bucket.checked_mul(size)?);
    }
    let start = |bucket: i64| {
        let micros = bucket.checked_mul(size)?;
        zone.add(origin, 0, micros / MICROS_PER_DAY, micros % MICROS_PER_DAY)
    };
    match start(bucket)? {
        later if later > time => start(bucket - 1),
        own => Some(start(bucket + 1).filter(|next| *next <= time).unwrap_or(own)),
    }
}
