//! Reading a date's fields from text, under any mask.

use super::DateMask;
use super::fields::{Field, Fields, Offset};
use super::pattern::{Letter, Token};
use crate::Civil;
use crate::digits::digit_value;
use crate::java::fold_char;

/// What has been read so far.
struct Reading {
    fields: Fields,
    nanos: u32,
    /// The year had two digits, and is the one in which the hundred years both start and end.
    ambiguous_year: bool,
}

impl DateMask {
    /// The instant, the nanoseconds of a [`Letter::Fraction`], and the number of bytes read.
    pub(super) fn read(&self, text: &str) -> Option<(i64, u32, usize)> {
        let mut reading =
            Reading { fields: Fields::new(self.zone), nanos: 0, ambiguous_year: false };
        let mut rest = text;
        for (index, token) in self.tokens.iter().enumerate() {
            rest = match *token {
                Token::Literal(ref literal) => rest.strip_prefix(literal.as_str())?,
                Token::Field(letter, count) if letter.is_numeric(count) => {
                    let abuts = matches!(self.tokens.get(index + 1), Some(Token::Field(next, count)) if next.is_numeric(*count));
                    // Only a field with another number right after it is held to its width.
                    let available = if abuts { first_chars(rest, count)? } else { rest };
                    let unread =
                        self.read_numeric(skip_blanks(available), letter, count, &mut reading)?;
                    &rest[available.len() - unread.len()..]
                }
                Token::Field(letter, count) => {
                    self.read_word(rest, letter, count, &mut reading.fields)?
                }
            };
        }
        let mut millis = reading.fields.resolve(self.week, self.lenient)?;
        if reading.ambiguous_year && millis < self.century_start {
            reading.fields.add_century();
            millis = reading.fields.resolve(self.week, self.lenient)?;
        }
        Some((millis, reading.nanos, text.len() - rest.len()))
    }

    fn read_numeric<'a>(
        &self,
        text: &'a str,
        letter: Letter,
        count: usize,
        reading: &mut Reading,
    ) -> Option<&'a str> {
        let unsigned = text.strip_prefix(self.minus).filter(|_| letter != Letter::Fraction);
        let (digits, rest) = split_digits(unsigned.unwrap_or(text))?;
        let values = digits.chars().filter_map(digit_value);
        if letter == Letter::Fraction {
            reading.nanos = values
                .chain(std::iter::repeat(0))
                .take(9)
                .fold(0, |nanos, digit| nanos * 10 + u32::from(digit));
            return Some(rest);
        }
        let value = java_int(unsigned.is_some(), values.clone());
        let clock_hour = |top: i32| {
            (self.lenient || (1..=top).contains(&value)).then_some(if value == top {
                0
            } else {
                value
            })
        };
        let mut year = || {
            if count > 2 || unsigned.is_some() || values.clone().count() != 2 {
                return value;
            }
            let first = Civil::at(self.century_start, self.zone).year;
            reading.ambiguous_year = value == first % 100;
            first + (value - first).rem_euclid(100)
        };
        let (field, value) = match letter {
            Letter::Year => (Field::Year, year()),
            Letter::WeekYear => (Field::WeekYear, year()),
            Letter::Month | Letter::StandaloneMonth => (Field::Month, value),
            Letter::WeekOfYear => (Field::WeekOfYear, value),
            Letter::WeekOfMonth => (Field::WeekOfMonth, value),
            Letter::DayOfYear => (Field::DayOfYear, value),
            Letter::Day => (Field::Day, value),
            Letter::WeekdayInMonth => (Field::WeekdayInMonth, value),
            Letter::WeekdayNumber => {
                (Field::Weekday, if (1..=7).contains(&value) { value % 7 + 1 } else { value })
            }
            Letter::Hour0To23 => (Field::HourOfDay, value),
            Letter::Hour1To24 => (Field::HourOfDay, clock_hour(24)?),
            Letter::Hour0To11 => (Field::Hour, value),
            Letter::Hour1To12 => (Field::Hour, clock_hour(12)?),
            Letter::Minute => (Field::Minute, value),
            Letter::Second => (Field::Second, value),
            _ => (Field::Millisecond, value),
        };
        reading.fields.set(field, value);
        Some(rest)
    }

    fn read_word<'a>(
        &self,
        text: &'a str,
        letter: Letter,
        count: usize,
        fields: &mut Fields,
    ) -> Option<&'a str> {
        let names = &self.names;
        let among = |list: &[&str]| longest_name(text, list);
        let (field, first_value, (index, rest)) = match letter {
            Letter::Era => (Field::Era, 0, among(&names.eras)?),
            Letter::AmPm => (Field::AmPm, 0, among(&names.am_pm)?),
            Letter::WeekdayName => (
                Field::Weekday,
                1,
                among(&names.weekdays).or_else(|| among(&names.short_weekdays))?,
            ),
            Letter::Month => {
                (Field::Month, 1, among(&names.months).or_else(|| among(&names.short_months))?)
            }
            Letter::StandaloneMonth => {
                let lists = [
                    &names.standalone_months,
                    &names.short_standalone_months,
                    &names.months,
                    &names.short_months,
                ];
                (
                    Field::Month,
                    1,
                    lists
                        .into_iter()
                        .filter_map(|list| among(list))
                        .min_by_key(|(_, rest)| rest.len())?,
                )
            }
            Letter::IsoOffset => return read_iso_offset(skip_blanks(text), count, fields),
            _ => return self.read_zone(skip_blanks(text), fields),
        };
        fields.set(field, first_value + index as i32);
        Some(rest)
    }

    /// `z` and `Z` both read `+0100`, `GMT+1:00` and names.
    fn read_zone<'a>(&self, text: &'a str, fields: &mut Fields) -> Option<&'a str> {
        let is_signed = |text: &str| text.starts_with(['+', '-']);
        let (offset, rest) = match strip_ignoring_case(text, "GMT") {
            Some(rest) if is_signed(rest) => read_offset(rest, 1, Some(":"))?,
            Some(rest) => (0, rest),
            None if is_signed(text) => read_offset(text, 2, Some(""))?,
            None => return self.read_zone_name(text, fields),
        };
        fields.offset = Offset::Given(offset);
        Some(rest)
    }

    fn read_zone_name<'a>(&self, text: &'a str, fields: &mut Fields) -> Option<&'a str> {
        self.zones.search_order.iter().find_map(|(zone, names)| {
            let (name, daylight, rest) = names.iter().find_map(|(name, daylight)| {
                Some((name, daylight, strip_ignoring_case(text, name)?))
            })?;
            let saving = if daylight { zone.current_daylight_saving() } else { 0 };
            let serves_all_year =
                names.iter().any(|(other, is_daylight)| is_daylight != daylight && other == name);
            fields.zone = *zone;
            if !serves_all_year && (!daylight || saving != 0) {
                fields.offset = Offset::StandardPlus(saving);
            }
            Some(rest)
        })
    }
}

fn read_iso_offset<'a>(text: &'a str, count: usize, fields: &mut Fields) -> Option<&'a str> {
    let (offset, rest) = match (text.strip_prefix('Z'), count) {
        (Some(rest), _) => (0, rest),
        (None, 1) => read_offset(text, 2, None)?,
        (None, 2) => read_offset(text, 2, Some(""))?,
        (None, _) => read_offset(text, 2, Some(":"))?,
    };
    fields.offset = Offset::Given(offset);
    Some(rest)
}

/// Reads a sign and hours, and with a separator also minutes.
fn read_offset<'a>(
    text: &'a str,
    min_hour_digits: usize,
    separator: Option<&str>,
) -> Option<(i32, &'a str)> {
    let number = |text: &'a str, min_digits: usize, limit: i32| {
        let (digits, rest) =
            text.split_at(text.bytes().take(2).take_while(u8::is_ascii_digit).count());
        digits
            .parse()
            .ok()
            .filter(|value| digits.len() >= min_digits && *value < limit)
            .map(|value: i32| (value, rest))
    };
    let (hours, rest) = number(text.strip_prefix(['+', '-'])?, min_hour_digits, 24)?;
    let (minutes, rest) = match separator {
        Some(separator) => number(rest.strip_prefix(separator)?, 2, 60)?,
        None => (0, rest),
    };
    Some(((hours * 60 + minutes) * if text.starts_with('-') { -60_000 } else { 60_000 }, rest))
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

fn first_chars(text: &str, count: usize) -> Option<&str> {
    let (at, last) = text.char_indices().nth(count.checked_sub(1)?)?;
    text.get(..at + last.len_utf8())
}

fn split_digits(text: &str) -> Option<(&str, &str)> {
    let len = text.find(|c| digit_value(c).is_none()).unwrap_or(text.len());
    (len > 0).then(|| text.split_at(len))
}

/// `intValue` of the number that Java reads: a long wraps around, and anything larger saturates.
fn java_int(negative: bool, mut digits: impl Iterator<Item = u8>) -> i32 {
    let sign = if negative { -1 } else { 1 };
    match digits
        .try_fold(0_i64, |value, digit| value.checked_mul(10)?.checked_add(sign * i64::from(digit)))
    {
        Some(long) => long as i32,
        None if negative => i32::MIN,
        None => i32::MAX,
    }
}

/// The index of the longest name that `text` starts with, and the text after it.
fn longest_name<'a>(text: &'a str, names: &[&str]) -> Option<(usize, &'a str)> {
    let matches = names
        .iter()
        .enumerate()
        .filter_map(|(index, name)| Some((index, strip_ignoring_case(text, name)?)));
    matches.min_by_key(|(_, rest)| rest.len())
}

fn strip_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let mut rest = text.chars();
    let matches = prefix
        .chars()
        .all(|wanted| rest.next().is_some_and(|found| fold_char(found) == fold_char(wanted)));
    (matches && !prefix.is_empty()).then_some(rest.as_str())
}
