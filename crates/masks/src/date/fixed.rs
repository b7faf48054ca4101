//! The fast path: masks such as `yyyy-MM-dd HH:mm:ss`, where every digit has a fixed place.

use super::pattern::{Letter, Token};
use crate::calendar::{DAY, gregorian_epoch_day, last_day_of_month};
use crate::digits::TOP_BITS;
use crate::{Civil, Spelling};

const MAX_LEN: usize = 32;
/// Four digits, and wholly Gregorian.
const YEARS: std::ops::RangeInclusive<u32> = 1583..=9999;
/// By month, from 1.
const LEAST_DAYS: [u32; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/// The two digits of each number. Its length makes a check of bounds cheap.
static PAIRS: [[u8; 2]; 128] = {
    let (mut pairs, mut number) = ([[0; 2]; 128], 0);
    while number < 100 {
        pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    pairs
};

/// Where each field starts in the text.
#[derive(Clone, Debug, Default)]
pub(super) struct FixedLayout {
    len: usize,
    /// The text with its literals in place, and a zero for each digit.
    template: [u8; MAX_LEN],
    /// Added to a byte's difference from the template, it sets the top bit if the byte is wrong.
    headroom: [u8; MAX_LEN],
    /// The largest difference from the template that each byte may have.
    limits: [u8; MAX_LEN],
    has_time: bool,
    year: Option<u8>,
    month: Option<u8>,
    day: Option<u8>,
    hour: Option<u8>,
    minute: Option<u8>,
    second: Option<u8>,
    millisecond: Option<u8>,
    fraction: Option<u8>,
    fraction_digits: usize,
}

impl FixedLayout {
    pub fn of(tokens: &[Token]) -> Option<Self> {
        let mut layout = Self::default();
        for token in tokens {
            match token {
                Token::Literal(text) => {
                    text.bytes().try_for_each(|byte| layout.push_literal(byte))?
                }
                Token::Field(letter, count) => layout.push_field(*letter, *count)?,
            }
        }
        layout.limits =
            std::array::from_fn(
                |at| if at < layout.len { 0x7F - layout.headroom[at] } else { u8::MAX },
            );
        layout.has_time =
            [layout.hour, layout.minute, layout.second, layout.millisecond, layout.fraction]
                != [None; 5];
        Some(layout)
    }

    fn push_literal(&mut self, byte: u8) -> Option<()> {
        // A digit would be read as part of the field before it.
        if !byte.is_ascii() || byte.is_ascii_digit() {
            return None;
        }
        *self.template.get_mut(self.len)? = byte;
        self.headroom[self.len] = 0x7F;
        self.len += 1;
        Some(())
    }

    fn push_field(&mut self, letter: Letter, count: usize) -> Option<()> {
        let start = match (letter, count) {
            (Letter::Year, 4) => &mut self.year,
            (Letter::Month, 2) => &mut self.month,
            (Letter::Day, 2) => &mut self.day,
            (Letter::Hour0To23, 2) => &mut self.hour,
            (Letter::Minute, 2) => &mut self.minute,
            (Letter::Second, 2) => &mut self.second,
            (Letter::Millisecond, 3) => &mut self.millisecond,
            (Letter::Fraction, ..=9) => {
                self.fraction_digits = count;
                &mut self.fraction
            }
            _ => return None,
        };
        let is_first = start.replace(self.len as u8).is_none();
        let places = self.len..self.len + count;
        self.template.get_mut(places.clone())?.fill(b'0');
        self.headroom[places].fill(0x7F - 9);
        self.len += count;
        is_first.then_some(())
    }

    /// Whether `text` has the literals, and digits between them. Compares eight bytes at a time.
    #[inline(always)]
    fn fits(&self, text: &[u8]) -> bool {
        let faults = |at: usize| {
            let word = |bytes: &[u8]| Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
            let difference = word(text)? ^ word(&self.template)?;
            Some((difference.wrapping_add(word(&self.headroom)?) | difference) & TOP_BITS)
        };
        let is_right = |at: usize| text[at] ^ self.template[at] <= 0x7F - self.headroom[at];
        match text.len() {
            len if len != self.len => false,
            len @ ..8 => (0..len).all(is_right),
            len @ ..=16 => faults(0) == Some(0) && faults(len - 8) == Some(0),
            len => [0, 8, 16.min(len - 8), len - 8].into_iter().all(|at| faults(at) == Some(0)),
        }
    }

    /// The local time and the fraction's nanoseconds, if the text fits and every field is in range.
    #[inline(always)]
    pub fn read(&self, text: &[u8]) -> Option<(i64, u32)> {
        self.fits(text).then(|| self.read_fields(text))?
    }

    /// Like [`FixedLayout::read`], with all bytes compared at once and no check of bounds.
    #[inline(always)]
    pub fn read_window(&self, text: Spelling) -> Option<(i64, u32)> {
        let window = text.window::<{ MAX_LEN + 9 }>().filter(|_| text.len() == self.len)?;
        let excess = |at: usize| (window[at] ^ self.template[at]).saturating_sub(self.limits[at]);
        let fits = (0..MAX_LEN).fold(0, |all, at| all | excess(at)) == 0;
        if fits { self.read_fields(window) } else { None }
    }

    #[inline(always)]
    fn read_fields(&self, text: &[u8]) -> Option<(i64, u32)> {
        let field = |start: Option<u8>, count, absent| {
            start.map_or(Some(absent), |start| {
                read_digits(text, usize::from(start) % MAX_LEN, count)
            })
        };
        let (year, month, day) =
            (field(self.year, 4, 1970)?, field(self.month, 2, 1)?, field(self.day, 2, 1)?);
        let is_date = YEARS.contains(&year)
            && (1..=12).contains(&month)
            && ((1..=LEAST_DAYS[month as usize]).contains(&day)
                || (1..=last_day_of_month(year.into(), month.into())).contains(&(day as i32)));
        if !is_date {
            return None;
        }
        let midnight = gregorian_epoch_day(year, month, day) * 86_400;
        if !self.has_time {
            return Some((midnight * 1000, 0));
        }
        let (hour, minute, second) =
            (field(self.hour, 2, 0)?, field(self.minute, 2, 0)?, field(self.second, 2, 0)?);
        if hour > 23 || minute > 59 || second > 59 {
            return None;
        }
        let seconds = midnight + i64::from((hour * 60 + minute) * 60 + second);
        let nanos = match self.fraction {
            Some(start) => {
                read_digits(text, start.into(), self.fraction_digits)? * self.fraction_unit()
            }
            None => 0,
        };
        Some((seconds * 1000 + i64::from(field(self.millisecond, 3, 0)?), nanos))
    }

    /// Appends a local time, unless its year does not fit.
    #[inline]
    pub fn write(&self, local: i64, nanos: u32, out: &mut Vec<u8>) -> bool {
        let date = Civil::from_epoch_day(local.div_euclid(DAY));
        if !YEARS.contains(&(date.year as u32)) {
            return false;
        }
        // Copying a constant length is faster than copying just what is needed.
        let base = out.len();
        out.extend_from_slice(&self.template);
        out.truncate(base + self.len);
        let text = &mut out[base..];
        let mut pair = |start: Option<u8>, value: i32| {
            if let Some(digits) =
                start.and_then(|start| text.get_mut(start.into()..)?.first_chunk_mut())
            {
                *digits = PAIRS[value as usize % PAIRS.len()];
            }
        };
        pair(self.year, date.year / 100);
        pair(self.year.map(|start| start + 2), date.year % 100);
        pair(self.month, date.month);
        pair(self.day, date.day);
        if !self.has_time {
            return true;
        }
        let time = local.rem_euclid(DAY) as i32;
        pair(self.hour, time / 3_600_000);
        pair(self.minute, time / 60_000 % 60);
        pair(self.second, time / 1000 % 60);
        if let Some(start) = self.millisecond {
            write_digits(text, start.into(), 3, time as u32 % 1000);
        }
        if let Some(start) = self.fraction {
            write_digits(text, start.into(), self.fraction_digits, nanos / self.fraction_unit());
        }
        true
    }

    /// The nanoseconds that the fraction's last digit stands for.
    fn fraction_unit(&self) -> u32 {
        10_u32.pow(9 - self.fraction_digits as u32)
    }
}

#[inline(always)]
fn read_digits(text: &[u8], start: usize, count: usize) -> Option<u32> {
    let digits = text.get(start..start + count)?;
    Some(digits.iter().fold(0, |value, byte| value * 10 + u32::from(byte & 0x0F)))
}

#[inline(always)]
fn write_digits(text: &mut [u8], start: usize, count: usize, mut value: u32) {
    if let Some(digits) = text.get_mut(start..start + count) {
        for digit in digits.iter_mut().rev() {
            *digit = b'0' + (value % 10) as u8;
            value /= 10;
        }
    }
}
