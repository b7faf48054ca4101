//! Offsets, ids and names of time zones within patterns.

use std::sync::LazyLock;

use penstock_masks::{DateMask, Locale};
use penstock_spark_values::{Zone, format};

use super::parse::strip_any_case;

/// The zones whose names are read. Other names are ambiguous, such as `IST`, or rare.
const NAMED_ZONES: [&str; 13] = [
    "America/Los_Angeles",
    "America/Denver",
    "America/Chicago",
    "America/New_York",
    "America/Anchorage",
    "Pacific/Honolulu",
    "Europe/Paris",
    "Europe/Bucharest",
    "Atlantic/Canary",
    "Asia/Tokyo",
    "Asia/Seoul",
    "Australia/Sydney",
    "Pacific/Auckland",
];

/// In January and in July 2020.
const WINTER_AND_SUMMER: [i64; 2] = [1_579_000_000_000_000, 1_594_000_000_000_000];

const LONGEST_ID: usize = 40;

#[derive(Clone, Copy, Debug)]
pub struct OffsetStyle {
    prefix: &'static str,
    /// What follows the prefix where there is no offset.
    zero: &'static str,
    separator: &'static str,
    hour_digits: usize,
    /// How many of hours, minutes and seconds are always there, and how many may be.
    least: usize,
    most: usize,
}

impl OffsetStyle {
    pub fn of(letter: char, count: usize) -> Option<Self> {
        let (separator, zero, least, most) = match (letter, count) {
            ('X' | 'x', 1) => ("", "+00", 1, 2),
            ('X' | 'x', 2) | ('Z', 1..=3) => ("", "+0000", 2, 2),
            ('X' | 'x', 3) => (":", "+00:00", 2, 2),
            ('X' | 'x', 4) => ("", "+0000", 2, 3),
            ('X' | 'x' | 'Z', 5) => (":", "+00:00", 2, 3),
            ('O', 1) => (":", "", 1, 3),
            ('O' | 'Z', 4) => (":", "", 2, 3),
            _ => return None,
        };
        Some(Self {
            prefix: if zero.is_empty() { "GMT" } else { "" },
            zero: if letter == 'X' || (letter, count) == ('Z', 5) { "Z" } else { zero },
            separator,
            hour_digits: if (letter, count) == ('O', 1) { 1 } else { 2 },
            least,
            most,
        })
    }

    pub fn write(&self, offset: i32, out: &mut Vec<u8>) {
        let size = u64::from(offset.unsigned_abs());
        let parts = &[size / 3600, size / 60 % 60, size % 60][..self.most];
        out.extend_from_slice(self.prefix.as_bytes());
        let Some(last) = parts.iter().rposition(|&part| part > 0) else {
            return out.extend_from_slice(self.zero.as_bytes());
        };
        out.push(if offset < 0 { b'-' } else { b'+' });
        format::padded(parts[0], self.hour_digits, out);
        for &part in &parts[1..self.least.max(last + 1)] {
            out.extend_from_slice(self.separator.as_bytes());
            format::padded(part, 2, out);
        }
    }

    pub fn read<'a>(&self, text: &'a str) -> Option<(Zone, &'a str)> {
        let text = strip_any_case(text, self.prefix)?;
        let Some(unsigned) = text.strip_prefix(['+', '-']) else {
            return Some((Zone::fixed(0)?, strip_any_case(text, self.zero)?));
        };
        let part = |text: &'a str, least: usize| {
            let length = text.bytes().take(2).take_while(u8::is_ascii_digit).count();
            let value = text[..length].parse::<i32>().ok().filter(|&value| value < 60)?;
            (length >= least).then(|| (value, &text[length..]))
        };
        let (hours, mut rest) = part(unsigned, self.hour_digits)?;
        let mut size = hours * 3600;
        for (index, seconds) in (1..self.most).zip([60, 1]) {
            match rest.strip_prefix(self.separator).and_then(|text| part(text, 2)) {
                Some((value, after)) => (size, rest) = (size + value * seconds, after),
                None if index < self.least => return None,
                None => break,
            }
        }
        Some((Zone::fixed(if text.starts_with('-') { -size } else { size })?, rest))
    }
}

pub fn write_name(zone: Zone, instant: i64, is_long: bool, out: &mut Vec<u8>) {
    let id = zone.to_string();
    let named = zone.rules().or_else(|| penstock_masks::Zone::parse(&id).ok());
    let mask = |named| DateMask::new(if is_long { "zzzz" } else { "z" }, Locale::US, named, false);
    match named.filter(|named| named.name().is_some()).map(mask) {
        Some(Ok(mask)) => mask.format(instant.div_euclid(1000), out),
        _ => out.extend_from_slice(id.as_bytes()),
    }
}

/// The zone that `text` starts with, and the rest. If it may be a name, `long_name` says which.
pub fn read_zone(text: &str, long_name: Option<bool>) -> Option<(Zone, &str)> {
    static NAMES: LazyLock<Vec<(String, bool, Zone)>> = LazyLock::new(|| {
        let mut names = Vec::new();
        for zone in NAMED_ZONES.into_iter().filter_map(Zone::find) {
            for (instant, is_long) in
                WINTER_AND_SUMMER.into_iter().flat_map(|at| [(at, false), (at, true)])
            {
                let mut name = Vec::new();
                write_name(zone, instant, is_long, &mut name);
                names.push((String::from_utf8_lossy(&name).into_owned(), is_long, zone));
            }
        }
        names
    });
    let by_name = || {
        let mut names = NAMES.iter().filter(|(_, is_long, _)| long_name == Some(*is_long));
        names.find_map(|(name, _, zone)| Some((*zone, strip_any_case(text, name)?)))
    };
    let by_id = || {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"/_+-:".contains(byte);
        let longest = text.bytes().take(LONGEST_ID).take_while(is_part).count();
        // Three letters are an abbreviation, and most of those are no id to `java.time`.
        let is_id = |id: &&str| {
            id.len() != 3 || ["UTC", "GMT", "UCT", "CET", "EET", "MET", "WET"].contains(id)
        };
        let mut ids = (1..=longest).rev().map(|length| &text[..length]).filter(is_id);
        ids.find_map(|id| Some((Zone::find(id)?, &text[id.len()..])))
    };
    let found = [by_id(), long_name.and_then(|_| by_name())];
    found.into_iter().flatten().min_by_key(|(_, rest)| rest.len())
}
