//! Day numbers: 1 is 1900-01-01, and 60 is a leap day that never was.

use penstock_hop_values::Zone;
use penstock_masks::Civil;

use super::cell::{WRONG_NUMBER, WRONG_VALUE};
use crate::code::now;
use crate::value::Outcome;

const DAY: i64 = 86_400_000;
/// The day number of 1970-01-01.
const EPOCH: i64 = 25_569;
const AFTER_FALSE_LEAP_DAY: i64 = 61;
/// The day number of 10000-01-01.
const END: f64 = 2_958_466.0;
const MONTHS: &str =
    "january february march april may june july august september october november december";

/// From milliseconds on the wall clock.
pub fn from_local(local: i64) -> f64 {
    let days = local.div_euclid(DAY) + EPOCH;
    let days = days - i64::from(days < AFTER_FALSE_LEAP_DAY);
    days as f64 + local.rem_euclid(DAY) as f64 / DAY as f64
}

pub fn to_local(serial: f64) -> Outcome<'static, i64> {
    if !(0.0..END).contains(&serial) {
        return Err(WRONG_NUMBER);
    }
    let days = serial as i64;
    let time = (serial.fract() * DAY as f64 + 0.5) as i64;
    Ok((days + i64::from(days < AFTER_FALSE_LEAP_DAY) - EPOCH) * DAY + time)
}

pub fn to_civil(serial: f64) -> Outcome<'static, Civil> {
    Ok(Civil::at(to_local(serial)?, Zone::UTC))
}

pub fn from_civil(civil: Civil) -> Outcome<'static, f64> {
    Some(from_local(civil.to_millis(Zone::UTC))).filter(|days| *days >= 0.0).ok_or(WRONG_VALUE)
}

/// A date, a time of day, or both.
pub fn parse(text: &str) -> Option<f64> {
    let Some(colon) = text.find(':') else { return parse_date(text) };
    match text[..colon].rfind([' ', 'T']) {
        Some(gap) => Some(parse_date(&text[..gap])? + parse_time(&text[gap + 1..])?),
        None => parse_time(text),
    }
}

/// With dashes or spaces the day comes before the month, and with slashes after it.
pub fn parse_date(text: &str) -> Option<f64> {
    let mut parts = text.trim().split(['-', '/', ' ']);
    let (first, second) = (parts.next()?, parts.next()?);
    let is_day_first = !text.contains('/');
    let (year, month, day) = match parts.next() {
        Some(third) if first.len() == 4 => (first.parse().ok()?, second, third),
        Some(third) if third.len() != 4 => return None,
        Some(third) if is_day_first => (third.parse().ok()?, second, first),
        Some(third) => (third.parse().ok()?, first, second),
        None if second.starts_with(char::is_alphabetic) => (this_year(), second, first),
        None => (this_year(), first, second),
    };
    let (month, day) = (parse_month(month)?, day.parse().ok()?);
    let is_real = (1..=Civil::date(year, month, 1).days_in_month()).contains(&day);
    is_real.then(|| from_civil(Civil::date(year, month, day)).ok())?
}

fn this_year() -> i32 {
    Civil::at(now(), Zone::UTC).year
}

fn parse_month(text: &str) -> Option<i32> {
    let starts = |name: &str| name.get(..text.len()).is_some_and(|s| s.eq_ignore_ascii_case(text));
    match text.parse() {
        Ok(month) => (1..=12).contains(&month).then_some(month),
        Err(_) if text.len() < 3 => None,
        Err(_) => MONTHS.split(' ').position(starts).map(|index| index as i32 + 1),
    }
}

fn parse_time(text: &str) -> Option<f64> {
    let clock = text.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == ' ');
    let mut parts = clock.split(':');
    let (hour, minute): (u32, u32) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    let second: f64 = parts.next().map_or(Ok(0.0), str::parse).ok()?;
    let hour = match text[clock.len()..].trim() {
        "" => hour,
        half if half.eq_ignore_ascii_case("am") => hour % 12,
        half if half.eq_ignore_ascii_case("pm") => hour % 12 + 12,
        _ => return None,
    };
    let is_real = hour < 24 && minute < 60 && (0.0..60.0).contains(&second);
    is_real.then(|| (f64::from(hour * 3600 + minute * 60) + second) / 86_400.0)
}
