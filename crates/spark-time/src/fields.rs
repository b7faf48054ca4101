//! The parts of dates, timestamps and intervals.

use arrow::array::ArrayRef;
use arrow::datatypes::IntervalMonthDayNano;
use penstock_core::{Error, Result, quoted};
use penstock_spark_values::calendar::{
    self, Date, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND,
};
use penstock_spark_values::{Arguments, Expr, IntervalUnit, Rowwise, ScalarTable, Type};

use crate::{Moment, Pattern, TIMESTAMPS, zone_of};

pub const FUNCTIONS: ScalarTable = &[
    (&["year"], |call| only(call, Part::Year)),
    (&["quarter"], |call| only(call, Part::Quarter)),
    (&["month"], |call| only(call, Part::Month)),
    (&["weekofyear"], |call| only(call, Part::Week)),
    (&["day", "dayofmonth"], |call| only(call, Part::Day)),
    (&["dayofweek"], |call| only(call, Part::DayOfWeek)),
    (&["weekday"], |call| only(call, Part::Weekday)),
    (&["dayofyear"], |call| only(call, Part::DayOfYear)),
    (&["hour"], |call| only(call, Part::Hour)),
    (&["minute"], |call| only(call, Part::Minute)),
    (&["second"], |call| only(call, Part::Second)),
    (&["dayname"], |call| name(call, "E")),
    (&["monthname"], |call| name(call, "MMM")),
    (&["extract", "date_part", "datepart"], extract),
];

#[derive(Clone, Copy, Debug)]
enum Part {
    Year,
    YearOfWeek,
    Quarter,
    Month,
    Week,
    Day,
    /// 1 for a Sunday.
    DayOfWeek,
    /// 1 for a Monday.
    IsoDayOfWeek,
    /// 0 for a Monday.
    Weekday,
    DayOfYear,
    Hour,
    Minute,
    Second,
    FractionalSecond,
}

const SECONDS: Type = Type::Decimal(8, 6);

#[inline]
pub fn day_of_year(days: i32) -> i32 {
    const DAYS_BEFORE: [u32; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
    let Date { year, month, day } = Date::from_days(days);
    let leap_day = u32::from(month > 2 && calendar::is_leap_year(year));
    (DAYS_BEFORE[month as usize - 1] + leap_day + day) as i32
}

/// It decides which year a week belongs to.
#[inline]
fn thursday(days: i32) -> i32 {
    days.saturating_add(3 - calendar::weekday(days) as i32)
}

fn only(call: Arguments<'_>, part: Part) -> Result<Expr> {
    call.expect(1..=1)?;
    of_time(&call, 0, part)
}

fn of_time(call: &Arguments<'_>, index: usize, part: Part) -> Result<Expr> {
    fn each(rows: Rowwise<'_>, part: impl Fn(i32) -> i32) -> Result<ArrayRef> {
        rows.map(|days: i32| Ok(Some(part(days))))
    }
    let name = format!("{part:?}").to_lowercase();
    if let Part::Hour | Part::Minute | Part::Second | Part::FractionalSecond = part {
        return of_clock(name, call.any_of(index, TIMESTAMPS)?, part, call);
    }
    let month = |days| Date::from_days(days).month as i32;
    let weekday = |days| calendar::weekday(days) as i32;
    Ok(Expr::rowwise(name, vec![call.to(index, &Type::Date)?], Type::Int, move |rows| match part {
        Part::Year => each(rows, |days| Date::from_days(days).year),
        Part::YearOfWeek => each(rows, |days| Date::from_days(thursday(days)).year),
        Part::Quarter => each(rows, |days| (month(days) + 2) / 3),
        Part::Month => each(rows, month),
        Part::Week => each(rows, |days| (day_of_year(thursday(days)) + 6) / 7),
        Part::DayOfWeek => each(rows, |days| (weekday(days) + 1) % 7 + 1),
        Part::IsoDayOfWeek => each(rows, |days| weekday(days) + 1),
        Part::Weekday => each(rows, weekday),
        Part::DayOfYear => each(rows, day_of_year),
        _ => each(rows, |days| Date::from_days(days).day as i32),
    }))
}

fn of_clock(name: String, time: Expr, part: Part, call: &Arguments<'_>) -> Result<Expr> {
    let zone = zone_of(&time, call.settings);
    let micros = move |instant: i64| calendar::split(zone.to_local(instant)).1;
    let output = if matches!(part, Part::FractionalSecond) { SECONDS } else { Type::Int };
    Ok(Expr::rowwise(name, vec![time], output, move |rows| match part {
        Part::Hour => rows.map(|at: i64| Ok(Some((micros(at) / MICROS_PER_HOUR) as i32))),
        Part::Minute => rows.map(|at: i64| Ok(Some((micros(at) / MICROS_PER_MINUTE % 60) as i32))),
        Part::Second => rows.map(|at: i64| Ok(Some((micros(at) / MICROS_PER_SECOND % 60) as i32))),
        _ => rows.map(|at: i64| Ok(Some(i128::from(micros(at) % MICROS_PER_MINUTE)))),
    }))
}

fn name(call: Arguments<'_>, pattern: &str) -> Result<Expr> {
    let pattern = Pattern::for_formatting(pattern)?;
    Ok(Expr::rowwise(call.name, call.typed(1, &[Type::Date])?, Type::String, move |rows| {
        rows.write(|days: i32, out| pattern.write(&Moment::date(days), out).map(|()| true))
    }))
}

fn extract(call: Arguments<'_>) -> Result<Expr> {
    call.expect(2..=2)?;
    let field = call.get(0)?;
    let is_text = matches!(field.data_type, Type::String | Type::Null);
    let Some(field) = field.constant()?.filter(|_| is_text) else {
        let message = format!("the field of {} must be a constant string", call.name);
        return Err(Error::invalid(message).condition("NON_FOLDABLE_ARGUMENT"));
    };
    let Some(field) = field.as_str() else { return Ok(Expr::null(Type::Double)) };
    let source = call.get(1)?;
    let unknown = || {
        Error::invalid(format!("{} has no field {}", source.data_type, quoted(field)))
            .condition("INVALID_EXTRACT_FIELD")
            .hint(
                "the fields are YEAR, QUARTER, MONTH, WEEK, DAY, DOW, DOY, HOUR, MINUTE and SECOND",
            )
    };
    let (part, unit) = match field.to_uppercase().as_str() {
        "YEAR" | "Y" | "YEARS" | "YR" | "YRS" => (Part::Year, Some(IntervalUnit::Year)),
        "YEAROFWEEK" => (Part::YearOfWeek, None),
        "QUARTER" | "QTR" => (Part::Quarter, None),
        "MONTH" | "MON" | "MONS" | "MONTHS" => (Part::Month, Some(IntervalUnit::Month)),
        "WEEK" | "W" | "WEEKS" => (Part::Week, None),
        "DAY" | "D" | "DAYS" => (Part::Day, Some(IntervalUnit::Day)),
        "DAYOFWEEK" | "DOW" => (Part::DayOfWeek, None),
        "DAYOFWEEK_ISO" | "DOW_ISO" => (Part::IsoDayOfWeek, None),
        "DOY" => (Part::DayOfYear, None),
        "HOUR" | "H" | "HOURS" | "HR" | "HRS" => (Part::Hour, Some(IntervalUnit::Hour)),
        "MINUTE" | "M" | "MIN" | "MINS" | "MINUTES" => (Part::Minute, Some(IntervalUnit::Minute)),
        "SECOND" | "S" | "SEC" | "SECONDS" | "SECS" => {
            (Part::FractionalSecond, Some(IntervalUnit::Second))
        }
        _ => return Err(unknown()),
    };
    let units = match source.data_type {
        Type::YearMonth(from, to) | Type::DayTime(from, to) => from..=to,
        Type::CalendarInterval => IntervalUnit::Year..=IntervalUnit::Second,
        _ => return of_time(&call, 1, part),
    };
    Ok(of_interval(source.clone(), unit.filter(|unit| units.contains(unit)).ok_or_else(unknown)?))
}

fn of_interval(interval: Expr, unit: IntervalUnit) -> Expr {
    let output = match unit {
        IntervalUnit::Year | IntervalUnit::Day => Type::Int,
        IntervalUnit::Second => SECONDS,
        _ => Type::Byte,
    };
    let part = move |months: i32, days: i32, micros: i64| match unit {
        IntervalUnit::Year => i64::from(months / 12),
        IntervalUnit::Month => i64::from(months % 12),
        IntervalUnit::Day => i64::from(days) + micros / MICROS_PER_DAY,
        IntervalUnit::Hour => micros % MICROS_PER_DAY / MICROS_PER_HOUR,
        IntervalUnit::Minute => micros % MICROS_PER_HOUR / MICROS_PER_MINUTE,
        IntervalUnit::Second => micros % MICROS_PER_MINUTE,
    };
    let name = format!("extract[{unit}]");
    let parts = Expr::rowwise(name, vec![interval], Type::Long, move |rows| match rows.types[0] {
        Type::YearMonth(..) => rows.map(|months: i32| Ok(Some(part(months, 0, 0)))),
        Type::DayTime(..) => rows.map(|micros: i64| Ok(Some(part(0, 0, micros)))),
        _ => rows.map(|own: IntervalMonthDayNano| {
            Ok(Some(part(own.months, own.days, own.nanoseconds / 1000)))
        }),
    });
    Expr::rowwise("interval_part", vec![parts], output, |rows| match rows.output {
        Type::Int => rows.map(|part: i64| Ok(Some(part as i32))),
        Type::Byte => rows.map(|part: i64| Ok(Some(part as i8))),
        _ => rows.map(|part: i64| Ok(Some(i128::from(part)))),
    })
}
