//! Moves dates and timestamps, and measures between them.

use penstock_core::{Error, Result, quoted};
use penstock_spark_values::calendar::{
    self, Date, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND,
};
use penstock_spark_values::{Arguments, Expr, OnError, ScalarTable, Type, Zone};

use crate::{TIMESTAMPS, exactly, in_range, zone_of};

pub const FUNCTIONS: ScalarTable = &[
    (&["date_add", "dateadd"], |call| add_days(call, 1)),
    (&["date_sub"], |call| add_days(call, -1)),
    (&["datediff", "date_diff"], date_diff),
    (&["add_months"], add_months),
    (&["last_day"], last_day),
    (&["next_day"], next_day),
    (&["months_between"], months_between),
    (&["timestampadd"], timestamp_add),
    (&["timestampdiff"], timestamp_diff),
];

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

fn add_days(call: Arguments<'_>, sign: i32) -> Result<Expr> {
    call.expect(2..=2)?;
    exactly(&call, 1, &[Type::Int, Type::Short, Type::Byte, Type::String], "an int")?;
    let name = if sign > 0 { "date_add" } else { "date_sub" };
    Ok(Expr::rowwise(name, call.typed(2, &[Type::Date, Type::Int])?, Type::Date, move |rows| {
        rows.map(|(date, days): (i32, i32)| Ok(Some(date.wrapping_add(days.wrapping_mul(sign)))))
    }))
}

fn date_diff(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise("datediff", call.typed(2, &[Type::Date, Type::Date])?, Type::Int, |rows| {
        rows.map(|(end, start): (i32, i32)| Ok(Some(end.wrapping_sub(start))))
    }))
}

fn add_months(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, call.typed(2, &[Type::Date, Type::Int])?, Type::Date, |rows| {
        rows.map(|(date, months): (i32, i32)| in_range(calendar::add_months(date, months.into())))
    }))
}

fn days_to_month_end(date: Date) -> i32 {
    (calendar::days_in_month(date.year, date.month) - date.day) as i32
}

fn last_day(call: Arguments<'_>) -> Result<Expr> {
    Ok(Expr::rowwise(call.name, call.typed(1, &[Type::Date])?, Type::Date, |rows| {
        rows.map(|days: i32| Ok(Some(days.wrapping_add(days_to_month_end(Date::from_days(days))))))
    }))
}

fn next_day(call: Arguments<'_>) -> Result<Expr> {
    let on_error = OnError::of(call.settings);
    let next = move |(days, name): (i32, &str)| {
        let is_named = |day: &&str| {
            [&day[..2], &day[..3], day].iter().any(|own| own.eq_ignore_ascii_case(name))
        };
        let wanted = on_error.check(WEEKDAYS.iter().position(is_named), || {
            Error::bad_value(format!("{} is no day of the week", quoted(name)))
                .condition("ILLEGAL_DAY_OF_WEEK")
                .hint("write it as MO, MON or MONDAY")
        })?;
        let today = calendar::weekday(days) as i32;
        Ok(wanted.map(|wanted| days.wrapping_add((wanted as i32 + 6 - today) % 7 + 1)))
    };
    let arguments = call.typed(2, &[Type::Date, Type::String])?;
    Ok(Expr::rowwise(call.name, arguments, Type::Date, move |rows| rows.map(next)))
}

pub fn month_number(date: Date) -> i64 {
    i64::from(date.year) * 12 + i64::from(date.month)
}

fn months_between(call: Arguments<'_>) -> Result<Expr> {
    let mut arguments = call.typed(2, &[Type::Timestamp, Type::Timestamp, Type::Boolean])?;
    arguments.resize(3, Expr::boolean(true));
    let zone = call.settings.zone;
    Ok(Expr::rowwise(call.name, arguments, Type::Double, move |rows| {
        rows.map(|(end, start, rounds): (i64, i64, bool)| {
            let months = fractional_months(end, start, zone);
            in_range(months.map(|all| if rounds { (all * 1e8 + 0.5).floor() / 1e8 } else { all }))
        })
    }))
}

/// Every month counts as 31 days.
fn fractional_months(end: i64, start: i64, zone: Zone) -> Option<f64> {
    let place = |instant: i64| {
        let days = zone.date_of(instant);
        let date = Date::from_days(days);
        let since_midnight = instant.checked_sub(zone.start_of_day(days)?)? / MICROS_PER_SECOND;
        Some((date, i64::from(date.day) * 86_400 + since_midnight))
    };
    let ((end, end_seconds), (start, start_seconds)) = (place(end)?, place(start)?);
    let months = (month_number(end) - month_number(start)) as f64;
    if end.day == start.day || (days_to_month_end(end), days_to_month_end(start)) == (0, 0) {
        return Some(months);
    }
    Some(months + (end_seconds - start_seconds) as f64 / (31.0 * 86_400.0))
}

#[derive(Clone, Copy)]
enum Step {
    Months(i64),
    Days(i64),
    Micros(i64),
}

/// The unit in the first argument, and the name of a call with it.
fn step(call: &Arguments<'_>) -> Result<(Step, String)> {
    call.expect(3..=3)?;
    let unit = call.constant(0, &Type::String)?.as_str().unwrap_or_default().to_uppercase();
    let step = match unit.as_str() {
        "YEAR" => Step::Months(12),
        "QUARTER" => Step::Months(3),
        "MONTH" => Step::Months(1),
        "WEEK" => Step::Days(7),
        "DAY" => Step::Days(1),
        "DAYOFYEAR" if call.name == "timestampadd" => Step::Days(1),
        "HOUR" => Step::Micros(MICROS_PER_HOUR),
        "MINUTE" => Step::Micros(MICROS_PER_MINUTE),
        "SECOND" => Step::Micros(MICROS_PER_SECOND),
        "MILLISECOND" => Step::Micros(1000),
        "MICROSECOND" => Step::Micros(1),
        _ => {
            return Err(Error::invalid(format!("{} has no unit {}", call.name, quoted(&unit)))
                .condition("INVALID_PARAMETER_VALUE.DATETIME_UNIT")
                .hint("the units go from YEAR, QUARTER, MONTH and WEEK down to MICROSECOND"));
        }
    };
    Ok((step, format!("{}[{unit}]", call.name)))
}

fn timestamp_add(call: Arguments<'_>) -> Result<Expr> {
    let (step, name) = step(&call)?;
    let time = call.any_of(2, TIMESTAMPS)?;
    let (zone, output) = (zone_of(&time, call.settings), time.data_type.clone());
    let add = move |count: i64, time: i64| match step {
        Step::Months(size) => zone.add(time, count.checked_mul(size)?, 0, 0),
        Step::Days(size) => zone.add(time, 0, count.checked_mul(size)?, 0),
        Step::Micros(size) => time.checked_add(count.checked_mul(size)?),
    };
    Ok(Expr::rowwise(name, vec![call.to(1, &Type::Long)?, time], output, move |rows| {
        rows.map(|(count, time): (i64, i64)| in_range(add(count, time)))
    }))
}

/// Whole units, as the local clock and calendar count them.
fn timestamp_diff(call: Arguments<'_>) -> Result<Expr> {
    let ((step, name), zone) = (step(&call)?, call.settings.zone);
    let between = move |start: i64, end: i64| match step {
        Step::Months(size) => Some(whole_months(start, end) / size),
        Step::Days(size) => Some(end.checked_sub(start)? / (size * MICROS_PER_DAY)),
        Step::Micros(size) => Some(end.checked_sub(start)? / size),
    };
    let arguments = vec![call.to(1, &Type::Timestamp)?, call.to(2, &Type::Timestamp)?];
    Ok(Expr::rowwise(name, arguments, Type::Long, move |rows| {
        rows.map(|(start, end): (i64, i64)| {
            in_range(between(zone.to_local(start), zone.to_local(end)))
        })
    }))
}

fn whole_months(start: i64, end: i64) -> i64 {
    let ((first, first_time), (mut last, last_time)) =
        (calendar::split(start), calendar::split(end));
    if last > first && last_time < first_time {
        last -= 1;
    } else if last < first && last_time > first_time {
        last += 1;
    }
    let packed = |date: Date| month_number(date) * 32 + i64::from(date.day);
    (packed(Date::from_days(last)) - packed(Date::from_days(first))) / 32
}
