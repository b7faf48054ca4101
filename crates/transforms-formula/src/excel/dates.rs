//! Functions of day numbers.

use penstock_hop_values::Zone;
use penstock_masks::{Civil, WeekRule};

use super::cell::{WRONG_NUMBER, WRONG_VALUE};
use super::serial::{self, from_civil, from_local, to_civil, to_local};
use super::{Function, function, numeric};
use crate::code::{Row, now};
use crate::value::{Outcome, Value};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "NOW" => numeric(0..=0, |row| Ok(from_local(row.space.zone.to_local(now())))),
        "TODAY" => numeric(0..=0, |row| Ok(from_local(row.space.zone.to_local(now())).floor())),
        "DATE" => numeric(3..=3, |row| {
            let part = |index| row.number(index).map(|part| part.clamp(-1e7, 1e7) as i32);
            let year = match part(0)? {
                ..0 => return Err(WRONG_VALUE),
                year @ ..1900 => year + 1900,
                year => year,
            };
            from_civil(Civil::date(year, part(1)?, part(2)?))
        }),
        "TIME" => numeric(3..=3, |row| {
            let part = |index| row.whole(index).map(i64::from);
            let seconds = part(0)? * 3600 + part(1)? * 60 + part(2)?;
            if seconds < 0 { Err(WRONG_VALUE) } else { Ok((seconds % 86_400) as f64 / 86_400.0) }
        }),
        "DATEVALUE" => reading(|text| serial::parse(text).filter(|d| *d >= 1.0).map(f64::floor)),
        "TIMEVALUE" => reading(|text| serial::parse(text).map(f64::fract)),
        "YEAR" => part(|civil| civil.year.max(1900)),
        "MONTH" => part(|civil| if civil.year < 1900 { 1 } else { civil.month }),
        "DAY" => part(|civil| if civil.year < 1900 { 0 } else { civil.day }),
        "HOUR" => part(|civil| civil.hour),
        "MINUTE" => part(|civil| civil.minute),
        "SECOND" => part(|civil| civil.second),
        "WEEKDAY" => numeric(1..=2, |row| {
            let (day, style) = (date(row, 0)?.day_of_week(), row.number_or(1, 1.0)? as i32);
            let first = if style == 3 { 2 } else { first_day(style)? };
            Ok(f64::from((day - first).rem_euclid(7) + i32::from(style != 3)))
        }),
        "WEEKNUM" => numeric(1..=2, |row| {
            let (day, style) = (date(row, 0)?, row.number_or(1, 1.0)? as i32);
            if style == 21 {
                return Ok(day.week_of_year(WeekRule::ISO).into());
            }
            let lead =
                (Civil::date(day.year, 1, 1).day_of_week() - first_day(style)?).rem_euclid(7);
            Ok(f64::from((day.day_of_year() - 1 + lead) / 7 + 1))
        }),
        "DAYS" => numeric(2..=2, |row| Ok(row.number(0)?.floor() - row.number(1)?.floor())),
        "EDATE" => numeric(2..=2, |row| {
            let months = row.number(1)? as i32;
            Ok(from_local(Zone::UTC.add_months(to_local(row.number(0)?)?, months.into())))
        }),
        "EOMONTH" => numeric(2..=2, |row| {
            let (day, months) = (date(row, 0)?, row.number(1)?.clamp(-1e7, 1e7) as i32);
            from_civil(Civil::date(day.year, day.month + months + 1, 0))
        }),
        "NETWORKDAYS" => numeric(2..=3, |row| {
            let (first, last, holiday) = (day_number(row, 0)?, day_number(row, 1)?, row.whole(2)?);
            let span = row.number(1)? - row.number(0)?;
            if span < 0.0 {
                return Err("#NAME?");
            }
            let is_off = (first..=last).contains(&holiday) && is_weekday(holiday);
            let days = weekdays_before(last + 1) - weekdays_before(first) - i32::from(is_off);
            // POI loses a day where the end has an earlier time of day than the start.
            Ok(f64::from(days - (last - first)) + span.floor())
        }),
        "WORKDAY" => numeric(2..=3, workday),
        "DAYS360" => {
            numeric(2..=3, |row| Ok(days_360(date(row, 0)?, date(row, 1)?, row.truth(2)?)))
        }
        "YEARFRAC" => numeric(2..=3, year_fraction),
        _ => return None,
    })
}

fn date<'a>(row: &Row<'_, 'a>, index: usize) -> Outcome<'a, Civil> {
    to_civil(row.number(index)?)
}

fn day_number<'a>(row: &Row<'_, 'a>, index: usize) -> Outcome<'a, i32> {
    to_local(row.number(index)?).and(row.whole(index))
}

fn part(of: fn(Civil) -> i32) -> Function {
    // To the nearest second.
    numeric(1..=1, move |row| Ok(of(Civil::at(to_local(row.number(0)?)? + 500, Zone::UTC)).into()))
}

fn reading(parse: fn(&str) -> Option<f64>) -> Function {
    function(1..=1, move |row| match row.text(0)? {
        "" => Ok(Value::Null),
        text => parse(text.trim()).map(Value::Double).ok_or(WRONG_VALUE),
    })
}

/// The day on which a style of numbering starts the week, where 1 is Sunday.
fn first_day(style: i32) -> Outcome<'static, i32> {
    match style {
        1 | 2 => Ok(style),
        11..=17 => Ok((style - 10) % 7 + 1),
        _ => Err(WRONG_NUMBER),
    }
}

/// Day number 0 is a Saturday.
fn is_weekday(day: i32) -> bool {
    day.rem_euclid(7) > 1
}

fn weekdays_before(day: i32) -> i32 {
    day.div_euclid(7) * 5 + (day.rem_euclid(7) - 2).max(0)
}

fn workday<'a>(row: &Row<'_, 'a>) -> Outcome<'a, f64> {
    let (start, holiday) = (day_number(row, 0)?, row.whole(2)?);
    let days = row.whole(1)?.clamp(-10_000_000, 10_000_000);
    let after = |days: i32| {
        let rank = weekdays_before(start + i32::from(days > 0)) + days - i32::from(days > 0);
        if days == 0 { start } else { rank.div_euclid(5) * 7 + rank.rem_euclid(5) + 2 }
    };
    let end = after(days);
    let is_passed = holiday != start && (start.min(end)..=start.max(end)).contains(&holiday);
    let end = if is_passed && is_weekday(holiday) { after(days + days.signum()) } else { end };
    to_local(end.into()).map(|_| end.into())
}

fn days_360(start: Civil, end: Civil, is_european: bool) -> f64 {
    let ends_month = !is_european && start.day == start.days_in_month();
    let first = if ends_month { 30 } else { start.day.min(30) };
    let last = if is_european || first == 30 { end.day.min(30) } else { end.day };
    f64::from((end.year - start.year) * 360 + (end.month - start.month) * 30 + last - first)
}

fn year_fraction<'a>(row: &Row<'_, 'a>) -> Outcome<'a, f64> {
    let (a, b) = (day_number(row, 0)?, day_number(row, 1)?);
    let (start, end) = (to_civil(a.min(b).into())?, to_civil(a.max(b).into())?);
    let days = f64::from((a - b).abs());
    let ends_february = |day: Civil| day.month == 2 && day.day == day.days_in_month();
    Ok(match row.whole(2)? {
        0 if ends_february(start) && ends_february(end) => f64::from(end.year - start.year),
        0 if ends_february(start) && end.day == 31 => (days_360(start, end, false) + 1.0) / 360.0,
        0 => days_360(start, end, false) / 360.0,
        1 => days / year_length(start, end),
        2 => days / 360.0,
        3 => days / 365.0,
        4 => days_360(start, end, true) / 360.0,
        _ => return Err(WRONG_NUMBER),
    })
}

fn year_length(start: Civil, end: Civil) -> f64 {
    let years = end.year - start.year + 1;
    if years == 1 || end > (Civil { year: start.year + 1, ..start }) {
        let first_day = |year| Civil::date(year, 1, 1).epoch_day();
        return (first_day(end.year + 1) - first_day(start.year)) as f64 / f64::from(years);
    }
    let mut leap_days = [start.year, end.year].map(|year| Civil::date(year, 2, 29)).into_iter();
    let is_spanned =
        |day: Civil| Civil { day: 1, ..day }.days_in_month() == 29 && (start..=end).contains(&day);
    if leap_days.any(is_spanned) { 366.0 } else { 365.0 }
}
