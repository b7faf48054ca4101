//! The texts that Java itself gives and takes for doubles, dates and timestamps, and how it trims
//! text and changes letter case.
//!
//! Dates are milliseconds since 1970 and timestamps are nanoseconds since 1970.

use crate::date::{join_nanos, split_nanos};
use crate::digits::{FloatDigits, push_padded, push_zeros, without_trailing_zeros};
use crate::{Civil, Zone, zone_names};

/// Collects what one of this crate's writers appends.
pub fn text_of(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes);
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// `Double.toString`.
pub fn write_double(value: f64, out: &mut Vec<u8>) {
    write_floating(value, || double_digits(value), out);
}

/// `Float.toString`.
pub fn write_float(value: f32, out: &mut Vec<u8>) {
    write_floating(value.into(), || printed_digits(value, value.is_subnormal()), out);
}

/// `Double.toString`.
pub fn double_to_string(value: f64) -> String {
    text_of(|out| write_double(value, out))
}

pub(crate) fn double_digits(value: f64) -> FloatDigits {
    printed_digits(value, value.is_subnormal())
}

/// Java prints two digits at least, and takes the nearest two. Only for the tiniest values is the
/// second one not zero when one digit would do.
fn printed_digits<F: ryu::Float + std::fmt::LowerExp>(value: F, subnormal: bool) -> FloatDigits {
    let digits = FloatDigits::shortest(value);
    if subnormal && digits.as_slice().len() == 1 {
        FloatDigits::from_text(&format!("{value:.1e}"))
    } else {
        digits
    }
}

fn write_floating(value: f64, digits: impl FnOnce() -> FloatDigits, out: &mut Vec<u8>) {
    if value.is_nan() {
        return out.extend_from_slice(b"NaN");
    }
    if value.is_sign_negative() {
        out.push(b'-');
    }
    if value.is_infinite() {
        return out.extend_from_slice(b"Infinity");
    }
    let digits = digits();
    let plain = (-2..=7).contains(&digits.point);
    let point = if plain { digits.point } else { 1 };
    let integer_len = point.max(0) as usize;
    let (integer, fraction) = digits.as_slice().split_at(integer_len.min(digits.as_slice().len()));
    out.extend_from_slice(integer);
    push_zeros(integer_len.max(1) - integer.len(), out);
    out.push(b'.');
    push_zeros((-point).max(0) as usize, out);
    out.extend_from_slice(if fraction.is_empty() { b"0" } else { fraction });
    if !plain {
        out.push(b'E');
        out.extend_from_slice(itoa::Buffer::new().format(digits.point - 1).as_bytes());
    }
}

/// Java's `String.trim`, which removes spaces and control characters.
#[inline]
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}

/// Java's `Character.toUpperCase`, which never makes two characters of one.
#[inline]
pub fn upper_char(c: char) -> char {
    let mut upper = c.to_uppercase();
    upper.next().filter(|_| upper.len() == 0).unwrap_or(c)
}

/// Java's `Character.toLowerCase`.
#[inline]
pub fn lower_char(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// The character that Java compares when it ignores case.
#[inline]
pub fn fold_char(c: char) -> char {
    if c.is_ascii() { c.to_ascii_lowercase() } else { lower_char(upper_char(c)) }
}

/// `Double.parseDouble`, except for hexadecimal notation.
pub fn parse_double(text: &str) -> Option<f64> {
    let text = trim(text);
    match text.strip_prefix(['+', '-']).unwrap_or(text) {
        "NaN" | "Infinity" => text.parse().ok(),
        unsigned if unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') => {
            text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text).parse().ok()
        }
        _ => None,
    }
}

/// `Date.toString`, such as `Fri Mar 01 00:00:00 UTC 2024`.
pub fn write_date(millis: i64, zone: Zone, out: &mut Vec<u8>) {
    const DAYS: [&str; 7] = ["Sun ", "Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat "];
    const MONTHS: [&str; 12] = [
        "Jan ", "Feb ", "Mar ", "Apr ", "May ", "Jun ", "Jul ", "Aug ", "Sep ", "Oct ", "Nov ",
        "Dec ",
    ];
    let civil = Civil::at(millis, zone);
    out.extend_from_slice(DAYS[civil.day_of_week() as usize - 1].as_bytes());
    out.extend_from_slice(MONTHS[civil.month as usize - 1].as_bytes());
    write_pairs(
        [(civil.day, b' '), (civil.hour, b':'), (civil.minute, b':'), (civil.second, b' ')],
        out,
    );
    zone_names::write(zone, zone_names::english(zone), millis, false, out);
    out.push(b' ');
    push_padded(civil.year_of_era() as u64, 1, out);
}

/// `Timestamp.toString`, such as `2024-03-01 12:00:00.5`.
pub fn write_timestamp(nanos: i128, zone: Zone, out: &mut Vec<u8>) {
    let (millis, nano_of_second) = split_nanos(nanos);
    let civil = Civil::at(millis, zone);
    push_padded(civil.year_of_era() as u64, 4, out);
    out.push(b'-');
    write_pairs(
        [
            (civil.month, b'-'),
            (civil.day, b' '),
            (civil.hour, b':'),
            (civil.minute, b':'),
            (civil.second, b'.'),
        ],
        out,
    );
    let fraction_start = out.len();
    push_padded(nano_of_second.into(), 9, out);
    out.truncate(without_trailing_zeros(out).len().max(fraction_start + 1));
}

fn write_pairs<const N: usize>(fields: [(i32, u8); N], out: &mut Vec<u8>) {
    for (value, separator) in fields {
        out.extend_from_slice(&[b'0' + (value / 10) as u8, b'0' + (value % 10) as u8, separator]);
    }
}

/// `Timestamp.valueOf`: `yyyy-[m]m-[d]d hh:mm:ss[.f...]`. As in Java, 30 February and hour 25 roll over.
pub fn parse_timestamp(text: &str, zone: Zone) -> Option<i128> {
    let (year, rest) = split_at_byte(trim(text), b'-')?;
    let (month, rest) = split_at_byte(rest, b'-')?;
    let (day, rest) = split_at_byte(rest, b' ')?;
    let (hour, rest) = split_at_byte(rest, b':')?;
    let (minute, rest) = split_at_byte(rest, b':')?;
    let (second, fraction) = split_at_byte(rest, b'.').unwrap_or((rest, "0"));
    if year.len() != 4 || month.len() > 2 || day.len() > 2 || fraction.len() > 9 {
        return None;
    }
    let civil = Civil {
        year: year.parse().ok()?,
        month: month.parse().ok().filter(|month| (1..=12).contains(month))?,
        day: day.parse().ok().filter(|day| (1..=31).contains(day))?,
        hour: hour.parse().ok()?,
        minute: minute.parse().ok()?,
        second: second.parse().ok()?,
        millisecond: 0,
    };
    let nano_of_second = fraction.parse::<u32>().ok()? * 10_u32.pow(9 - fraction.len() as u32);
    Some(join_nanos(civil.to_millis(zone), nano_of_second))
}

/// `split_once` without the set-up cost of a search, for a separator a few bytes away.
#[inline]
fn split_at_byte(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == separator)?;
    Some((text.get(..at)?, text.get(at + 1..)?))
}
