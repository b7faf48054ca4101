//! Reads intervals.

use penstock_core::{Error, Result, quoted};

use super::time::fraction_micros;
use super::{integer, split_digits, split_sign, trim};
use crate::calendar::{MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::{IntervalUnit, format};

/// The most decimals that seconds may be written with.
const MAX_DECIMALS: usize = 9;

fn malformed(text: &str, problem: &str, kind: &str) -> Error {
    Error::bad_value(format!("{} is no interval: {problem}", quoted(text)))
        .condition(&format!("INVALID_INTERVAL_FORMAT.{kind}"))
}

fn out_of_range(text: &str) -> Error {
    malformed(text, "a part is out of range", "INTERVAL_PARSING")
}

/// The months of `1-2`, or of `INTERVAL '1-2' YEAR TO MONTH`, for a type with these units.
pub fn year_month_interval(text: &str, from: IntervalUnit, to: IntervalUnit) -> Result<i32> {
    day_time_interval(text, from, to)?.try_into().map_err(|_| out_of_range(text))
}

/// The microseconds of `1 2:03`, or of `INTERVAL '1 2:03' DAY TO MINUTE`, likewise.
pub fn day_time_interval(text: &str, from: IntervalUnit, to: IntervalUnit) -> Result<i64> {
    let lower = text.to_ascii_lowercase();
    let parts = unwrapped(&lower, from, to).and_then(|(is_negated, body)| {
        let (is_negative, body) = split_sign(body);
        Some((is_negated != is_negative, fields(body, from, to)?))
    });
    let Some((is_negative, count)) = parts else {
        let mut example = Vec::new();
        format::interval(from.size(), from, to, &mut example);
        let problem = format!("it is not written as in {}", String::from_utf8_lossy(&example));
        return Err(malformed(text, &problem, "UNMATCHED_FORMAT_STRING"));
    };
    let signed = count.map(|count| if is_negative { -count } else { count });
    signed.and_then(|count| count.try_into().ok()).ok_or_else(|| out_of_range(text))
}

/// Whether a minus stands before the quotes, and what stands within them.
fn unwrapped(text: &str, from: IntervalUnit, to: IntervalUnit) -> Option<(bool, &[u8])> {
    let text = trim(text.as_bytes());
    let Some(rest) = text.strip_prefix(b"interval") else { return Some((false, text)) };
    let [sign, body, units] = Vec::from_iter(rest.split(|byte| *byte == b'\''))[..] else {
        return None;
    };
    let wanted = if from == to { from.to_string() } else { format!("{from} to {to}") };
    let is_spaced = sign.first()?.is_ascii_whitespace() && units.first()?.is_ascii_whitespace();
    let has_units = str::from_utf8(units).ok()?.split_whitespace().eq(wanted.split(' '));
    match split_sign(sign.trim_ascii_start()) {
        (is_negated, []) if is_spaced && has_units => Some((is_negated, body)),
        _ => None,
    }
}

/// `None` if the text has another shape, and `Some(None)` if a field is out of range.
fn fields(mut text: &[u8], from: IntervalUnit, to: IntervalUnit) -> Option<Option<i128>> {
    let (mut count, mut above) = (Some(0), i128::MAX);
    for (unit, separator) in from.through(to) {
        if unit != from {
            text = text.strip_prefix(&[separator])?;
        }
        let (digits, rest) = split_digits(text);
        if digits.is_empty() || unit != from && unit > IntervalUnit::Month && digits.len() > 2 {
            return None;
        }
        let size = i128::from(unit.size());
        let part = integer(digits).map(|own| i128::from(own) * size).filter(|own| *own < above);
        count = count.zip(part).map(|(count, part)| count + part);
        (text, above) = (rest, size);
    }
    match text.strip_prefix(b".").map(split_digits) {
        None if text.is_empty() => Some(count),
        Some((digits @ [_, ..], []))
            if to == IntervalUnit::Second && digits.len() <= MAX_DECIMALS =>
        {
            Some(count.map(|count| count + i128::from(fraction_micros(digits))))
        }
        _ => None,
    }
}

/// The months, days and microseconds of `[interval] 1 year -2 weeks 3.5 seconds`.
pub fn calendar_interval(text: &str) -> Result<(i32, i32, i64)> {
    let lower = text.to_lowercase();
    let mut words = lower.split(|c| c <= ' ').filter(|word| !word.is_empty()).peekable();
    words.next_if_eq(&"interval");
    if words.peek().is_none() {
        return Err(malformed(text, "it is empty", "INPUT_IS_EMPTY"));
    }
    let too_large = || malformed(text, "it is too large", "ARITHMETIC_EXCEPTION");
    let mut totals = [0_i64; 3];
    while let Some(word) = words.next() {
        let (is_negative, mut number) = split_sign(word.as_bytes());
        if number.is_empty() {
            let next = words.next();
            let missing = || malformed(text, "a number is missing", "MISSING_NUMBER");
            number = next.ok_or_else(missing)?.as_bytes();
        }
        let (whole, rest) = split_digits(number);
        let fraction = match rest.strip_prefix(b".").map(split_digits) {
            None if rest.is_empty() => None,
            Some((digits, [])) if digits.len() <= MAX_DECIMALS && number != b"." => Some(digits),
            _ => return Err(malformed(text, "a number cannot be read", "INVALID_VALUE")),
        };
        let unit =
            words.next().ok_or_else(|| malformed(text, "it lacks a unit", "MISSING_UNIT"))?;
        let unknown = || malformed(text, &format!("{} is no unit", quoted(unit)), "INVALID_UNIT");
        let (place, size) = unit_of(unit).ok_or_else(unknown)?;
        if fraction.is_some() && size != MICROS_PER_SECOND {
            return Err(malformed(text, "only seconds can have decimals", "INVALID_FRACTION"));
        }
        let whole = if whole.is_empty() { 0 } else { integer(whole).ok_or_else(too_large)? };
        let part = i128::from(whole) * i128::from(size);
        let part = part + i128::from(fraction.map_or(0, fraction_micros));
        let total = i128::from(totals[place]) + if is_negative { -part } else { part };
        totals[place] = total.try_into().map_err(|_| too_large())?;
    }
    let narrow = |count: i64| i32::try_from(count).map_err(|_| too_large());
    Ok((narrow(totals[0])?, narrow(totals[1])?, totals[2]))
}

/// Whether it counts months, days or microseconds, and how many.
fn unit_of(word: &str) -> Option<(usize, i64)> {
    Some(match word.strip_suffix('s').unwrap_or(word) {
        "year" => (0, 12),
        "month" => (0, 1),
        "week" => (1, 7),
        "day" => (1, 1),
        "hour" => (2, MICROS_PER_HOUR),
        "minute" => (2, MICROS_PER_MINUTE),
        "second" => (2, MICROS_PER_SECOND),
        "millisecond" => (2, 1000),
        "microsecond" => (2, 1),
        _ => return None,
    })
}
