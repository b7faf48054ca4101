//! Makes dates, timestamps and intervals of their parts.

use arrow::datatypes::IntervalMonthDayNano;
use penstock_core::{Error, Result};
use penstock_spark_values::calendar::{
    self, Date, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE,
};
use penstock_spark_values::{
    Arguments, CastMode, Expr, OnError, Prepared, ScalarTable, Type, Value, Zone, cast,
};

use crate::zones::session_zone;
use crate::{exactly, in_range};

pub const FUNCTIONS: ScalarTable = &[
    (&["make_date"], make_date),
    (&["make_timestamp", "try_make_timestamp"], make_timestamp),
    (&["make_timestamp_ltz", "try_make_timestamp_ltz"], make_timestamp),
    (&["make_timestamp_ntz", "try_make_timestamp_ntz"], make_timestamp),
    (&["make_interval", "try_make_interval"], make_interval),
    (&["make_dt_interval"], make_dt_interval),
    (&["make_ym_interval"], make_ym_interval),
];

const INTERVAL_SECONDS: Type = Type::Decimal(18, 6);

pub fn on_error(call: &Arguments<'_>) -> OnError {
    OnError::fail_if(call.settings.ansi && !call.name.starts_with("try_"))
}

fn out_of_bounds(what: String) -> Error {
    Error::bad_value(format!("there is no {what}")).condition("DATETIME_FIELD_OUT_OF_BOUNDS")
}

fn days_of(year: i32, month: i32, day: i32, on_error: OnError) -> Result<Option<i32>> {
    let days = Date { year, month: month as u32, day: day as u32 }.to_days();
    on_error.check(days, || out_of_bounds(format!("day {day} in month {month} of {year}")))
}

fn make_date(call: Arguments<'_>) -> Result<Expr> {
    let (arguments, on_error) = (call.typed(3, &[const { Type::Int }; 3])?, on_error(&call));
    Ok(Expr::rowwise(call.name, arguments, Type::Date, move |rows| {
        rows.map(|(year, month, day): (i32, i32, i32)| days_of(year, month, day, on_error))
    }))
}

/// Second 60 is the start of the next minute.
fn time_of(hour: i32, minute: i32, micros: i128, on_error: OnError) -> Result<Option<i64>> {
    let minute_long = i128::from(MICROS_PER_MINUTE);
    let exists =
        (0..24).contains(&hour) && (0..60).contains(&minute) && (0..=minute_long).contains(&micros);
    let time = || i64::from(hour * 60 + minute) * MICROS_PER_MINUTE + micros as i64;
    on_error.check(exists.then(time), || match micros / 1_000_000 {
        60 if micros > minute_long => Error::bad_value("second 60 cannot have a fraction")
            .condition("INVALID_FRACTION_OF_SECOND"),
        second => out_of_bounds(format!("time {hour}:{minute:02}:{second:02}")),
    })
}

fn make_timestamp(call: Arguments<'_>) -> Result<Expr> {
    let is_local = call.name.ends_with("_ntz");
    match call.len() {
        1 if call.name.ends_with("timestamp") => {
            let date = exactly(&call, 0, &[Type::Date], "a date")?;
            return cast(date, &Type::Timestamp, CastMode::Explicit, call.settings);
        }
        2 | 3 => return Err(Error::unsupported(format!("{} of a date and a TIME", call.name))),
        _ => call.expect(6..=if is_local { 6 } else { 7 })?,
    }
    let mut types = vec![Type::Int; 5];
    types.extend([Type::Decimal(16, 6), Type::String]);
    let mut arguments = call.typed(6, &types)?;
    arguments.resize(7, if is_local { Expr::string("UTC") } else { session_zone(call.settings) });
    let (zones, on_error) = (Prepared::new(&arguments[6], Zone::parse), on_error(&call));
    let output = if is_local { Type::TimestampNtz } else { Type::Timestamp };
    Ok(Expr::rowwise(call.name, arguments, output, move |rows| {
        let mut zones = zones.cursor();
        rows.map(|parts: (i32, i32, i32, i32, i32, i128, &str)| {
            let (year, month, day, hour, minute, micros, zone) = parts;
            let zone = zones.get(zone)?;
            let days = days_of(year, month, day, on_error)?;
            let Some((days, time)) = days.zip(time_of(hour, minute, micros, on_error)?) else {
                return Ok(None);
            };
            in_range(calendar::join(days, time).and_then(|local| zone.to_instant(local)))
        })
    }))
}

/// So many ints and perhaps the seconds, which are zero where they are left out.
fn interval_parts(call: &Arguments<'_>, ints: usize, has_seconds: bool) -> Result<Vec<Expr>> {
    let mut types = vec![Type::Int; ints];
    types.extend(has_seconds.then_some(INTERVAL_SECONDS));
    let mut parts = call.typed(0, &types)?;
    parts.resize(parts.len().max(ints), Expr::int(0));
    parts.resize(types.len(), Expr::literal(Value::Decimal(0), INTERVAL_SECONDS));
    Ok(parts)
}

fn sum_micros(days: i32, hours: i32, minutes: i32, micros: i128) -> Option<i64> {
    let parts = [(days, MICROS_PER_DAY), (hours, MICROS_PER_HOUR), (minutes, MICROS_PER_MINUTE)];
    let add =
        |sum: i64, (count, unit): (i32, i64)| sum.checked_add(unit.checked_mul(count.into())?);
    parts.into_iter().try_fold(micros.try_into().ok()?, add)
}

fn too_long(condition: &str) -> Error {
    Error::bad_value("the interval is too long").condition(condition)
}

fn make_interval(call: Arguments<'_>) -> Result<Expr> {
    let (parts, on_error) = (interval_parts(&call, 6, true)?, on_error(&call));
    Ok(Expr::rowwise(call.name, parts, Type::CalendarInterval, move |rows| {
        rows.map(|parts: (i32, i32, i32, i32, i32, i32, i128)| {
            let (years, months, weeks, days, hours, minutes, micros) = parts;
            let months = years.checked_mul(12).and_then(|own| own.checked_add(months));
            let days = weeks.checked_mul(7).and_then(|own| own.checked_add(days));
            let all = months.zip(days).zip(sum_micros(0, hours, minutes, micros));
            let all = on_error.check(all, || too_long("ARITHMETIC_OVERFLOW"))?;
            let Some(((months, days), micros)) = all else { return Ok(None) };
            let nanos = micros.checked_mul(1000).ok_or_else(|| {
                Error::unsupported("an interval with more than 292 years in its hours")
            })?;
            Ok(Some(IntervalMonthDayNano::new(months, days, nanos)))
        })
    }))
}

const OVERFLOW: &str = "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION";

fn make_dt_interval(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, interval_parts(&call, 3, true)?, Type::DAY_TIME, |rows| {
        rows.map(|(days, hours, minutes, micros): (i32, i32, i32, i128)| {
            OnError::Fail.check(sum_micros(days, hours, minutes, micros), || too_long(OVERFLOW))
        })
    }))
}

fn make_ym_interval(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, interval_parts(&call, 2, false)?, Type::YEAR_MONTH, |rows| {
        rows.map(|(years, months): (i32, i32)| {
            let all = i32::try_from(i64::from(years) * 12 + i64::from(months));
            OnError::Fail.check(all.ok(), || too_long(OVERFLOW))
        })
    }))
}
