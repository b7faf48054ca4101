//! Reads dates and timestamps.

use std::ops::RangeInclusive;

use super::{split_digits, split_sign, trim};
use crate::Zone;
use crate::calendar::{self, Date, MICROS_PER_SECOND};

/// Takes a number with so many digits off the front.
#[inline]
fn number(text: &mut &[u8], lengths: RangeInclusive<usize>) -> Option<u32> {
    let (digits, rest) = split_digits(text);
    *text = rest;
    let value = || digits.iter().fold(0, |value, byte| value * 10 + u32::from(byte - b'0'));
    lengths.contains(&digits.len()).then(value)
}

/// Takes `separator` and a number off the front. At the end of the text, it is `default`.
#[inline]
fn part(text: &mut &[u8], separator: u8, default: u32) -> Option<u32> {
    match text.split_off_first() {
        None => Some(default),
        Some(first) if *first == separator => number(text, 1..=2),
        Some(_) => None,
    }
}

/// The days of the date that it starts with, and the time that follows, if any.
#[inline]
fn split_date(text: &[u8], year_digits: usize) -> Option<(i32, Option<&[u8]>)> {
    let (is_negative, mut text) = split_sign(text);
    let year = number(&mut text, 4..=year_digits)? as i32;
    let (month, day) = (part(&mut text, b'-', 1)?, part(&mut text, b'-', 1)?);
    let days = Date { year: if is_negative { -year } else { year }, month, day }.to_days()?;
    match text {
        [] => Some((days, None)),
        [b' ' | b'T', time @ ..] => Some((days, Some(time))),
        _ => None,
    }
}

/// `yyyy[-m[-d]]`. After a whole date, a space or a `T` may be followed by anything.
#[inline]
pub fn date(text: &[u8]) -> Option<i32> {
    Some(split_date(trim(text), 7)?.0)
}

/// What a timestamp's text says.
#[derive(Clone, Copy, Debug)]
pub struct TimestampText {
    /// `None` if it is only a time.
    pub days: Option<i32>,
    /// Since midnight.
    pub micros: i64,
    pub zone: Option<Zone>,
}

impl TimestampText {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let trimmed = trim(text);
        let (days, mut time) = match split_digits(trimmed) {
            ([], [b'T', time @ ..]) if text.starts_with(b"T") => (None, time),
            (_, [b':', ..]) => (None, trimmed),
            _ => match split_date(trimmed, 6)? {
                (days, Some(time)) => (Some(days), time),
                (days, None) => return Some(Self { days: Some(days), micros: 0, zone: None }),
            },
        };
        let hour = number(&mut time, 1..=2).filter(|hour| *hour < 24)?;
        let minute = part(&mut time, b':', 0).filter(|minute| *minute < 60)?;
        let second = part(&mut time, b':', 0).filter(|second| *second < 60)?;
        let (fraction, zone) = time.strip_prefix(b".").map_or((&[][..], time), split_digits);
        let seconds = i64::from(hour * 3600 + minute * 60 + second);
        let zone = match zone {
            [] => None,
            id => Some(Zone::find(str::from_utf8(trim(id)).ok()?)?),
        };
        Some(Self { days, micros: seconds * MICROS_PER_SECOND + fraction_micros(fraction), zone })
    }
}

/// The microseconds that the digits after a point stand for.
#[inline]
pub(super) fn fraction_micros(digits: &[u8]) -> i64 {
    let digit = |place| digits.get(place).map_or(0, |byte: &u8| i64::from(byte - b'0'));
    (0..6).fold(0, |micros, place| micros * 10 + digit(place))
}

/// An instant. The text's own zone overrides `zone`, and a time alone is on the day of `now`.
pub fn timestamp(text: &[u8], zone: Zone, now: i64) -> Option<i64> {
    let text = TimestampText::parse(text)?;
    let zone = text.zone.unwrap_or(zone);
    zone.to_instant(calendar::join(text.days.unwrap_or_else(|| zone.date_of(now)), text.micros)?)
}

/// A local time. A zone in the text is ignored.
pub fn timestamp_ntz(text: &[u8]) -> Option<i64> {
    let text = TimestampText::parse(text)?;
    calendar::join(text.days?, text.micros)
}

/// The word, if it is followed by nothing or by a zone that it may have.
fn special_word(text: &str) -> Option<String> {
    let text = text.trim();
    let (word, zone) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    let word = word.to_lowercase();
    (zone.is_empty() || word != "now" && Zone::find(zone.trim()).is_some()).then_some(word)
}

/// `epoch`, `now`, `today`, `yesterday` and `tomorrow`, which only a constant may be.
pub fn special_date(text: &str, zone: Zone, now: i64) -> Option<i32> {
    match special_word(text)?.as_str() {
        "epoch" => Some(0),
        "now" | "today" => Some(zone.date_of(now)),
        "yesterday" => Some(zone.date_of(now) - 1),
        "tomorrow" => Some(zone.date_of(now) + 1),
        _ => None,
    }
}

/// As [`special_date`]. With `is_local` it gives a local time, and otherwise an instant.
pub fn special_timestamp(text: &str, zone: Zone, now: i64, is_local: bool) -> Option<i64> {
    match special_word(text)?.as_str() {
        "epoch" => Some(0),
        "now" => Some(if is_local { zone.to_local(now) } else { now }),
        _ if is_local => calendar::join(special_date(text, zone, now)?, 0),
        _ => zone.start_of_day(special_date(text, zone, now)?),
    }
}
