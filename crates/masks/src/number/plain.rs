//! The fast paths: ordinary numbers under ordinary masks, in machine integers.

use super::NumberMask;
use super::pattern::Pattern;
use crate::digits::{EXACT_POWERS, MAX_EXACT_INTEGER, SHORT_LIMIT, Word, push_short};
use crate::{Decimal, DecimalError, Spelling};

/// Any number of this many digits fits an `i64`.
const MAX_DIGITS: usize = 18;
/// No two decimals of this many digits are the same double.
const DOUBLE_DIGITS: usize = 15;
/// The most positions that a mask may ask for on either side of the point.
const MAX_POSITIONS: usize = 20;

/// Which fast paths a mask allows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shortcuts {
    /// It reads `-12.5` with no other sign or text around.
    reads: bool,
    /// It writes an integer just as Rust does.
    writes_bare_integers: bool,
    /// It writes the digits as they are, with one-byte separators.
    writes: bool,
    point: u8,
    grouping: u8,
}

impl Shortcuts {
    pub fn choose(pattern: &Pattern, decimal: char, grouping: char) -> Self {
        let (positive, negative) = (&pattern.positive, &pattern.negative);
        let bare = positive.prefix.is_empty()
            && positive.suffix.is_empty()
            && negative.prefix == "-"
            && negative.suffix.is_empty();
        let simple =
            pattern.shift == 0 && decimal.is_ascii() && !decimal.is_ascii_digit() && decimal != '-';
        let writes = simple
            && pattern.exponent_digits.is_none()
            && !pattern.always_show_point
            && pattern.min_integer.max(pattern.min_fraction) <= MAX_POSITIONS
            && (pattern.group_size.is_none() || grouping.is_ascii());
        Self {
            reads: bare && simple,
            writes_bare_integers: bare
                && writes
                && pattern.min_integer <= 1
                && pattern.min_fraction == 0
                && pattern.group_size.is_none(),
            writes,
            point: decimal as u8,
            grouping: grouping as u8,
        }
    }
}

/// A number written as an optional minus, digits, and perhaps a point with more digits.
struct Plain {
    negative: bool,
    /// Meaningless if there are more than [`MAX_DIGITS`] digits.
    unscaled: u64,
    digits: usize,
    scale: usize,
}

#[inline]
fn split_minus(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        _ => (false, text),
    }
}

/// Appends the digits at the start of `text` to `value`, and returns what follows them.
#[inline]
fn take_digits<'a>(mut text: &'a [u8], value: &mut u64) -> &'a [u8] {
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        *value = value.wrapping_mul(10).wrapping_add((digit - b'0').into());
        text = rest;
    }
    text
}

impl NumberMask {
    /// The value of a text that is wholly an ordinary integer, which [`NumberMask::parse`] would read
    /// alike. `None` says nothing about the text: ask `parse`.
    #[inline(always)]
    pub fn parse_plain_i64(&self, text: &[u8]) -> Option<i64> {
        match Word::of(text).and_then(Word::value) {
            Some(value) if self.shortcuts.reads => Some(value as i64),
            _ => self.parse_long_i64(text),
        }
    }

    /// The commonest case of [`NumberMask::parse_plain_i64`]: up to eight digits.
    #[inline(always)]
    pub fn parse_short_i64(&self, text: Spelling) -> Option<i64> {
        Word::loaded(text)?.value().filter(|_| self.shortcuts.reads).map(|value| value as i64)
    }

    /// The same for [`NumberMask::parse_plain_f64`]: up to eight digits, or seven and a point.
    #[inline(always)]
    pub fn parse_short_f64(&self, text: Spelling) -> Option<f64> {
        let word = Word::loaded(text).filter(|_| self.shortcuts.reads)?;
        let (word, scale) = match word.is_digits() {
            true => (word, 0),
            false => word.without_point(self.shortcuts.point).filter(|_| text.len() > 1)?,
        };
        Some(word.value()? as i64 as f64 / EXACT_POWERS[scale & 7])
    }

    #[inline]
    fn parse_long_i64(&self, text: &[u8]) -> Option<i64> {
        let (negative, digits) = split_minus(text);
        let mut magnitude = 0;
        if !self.shortcuts.reads
            || !(1..=MAX_DIGITS).contains(&digits.len())
            || !take_digits(digits, &mut magnitude).is_empty()
        {
            return None;
        }
        // Java reads `-0` as a double.
        if negative {
            (magnitude != 0).then(|| -(magnitude as i64))
        } else {
            Some(magnitude as i64)
        }
    }

    /// Like [`NumberMask::parse_plain_i64`], for a number that may have decimals.
    #[inline(always)]
    pub fn parse_plain_f64(&self, text: &[u8]) -> Option<f64> {
        let plain = self.scan_plain(text)?;
        if plain.digits > MAX_DIGITS || plain.unscaled > MAX_EXACT_INTEGER {
            return parse_long_f64(text, self.shortcuts.point);
        }
        let magnitude = plain.unscaled as i64 as f64 / EXACT_POWERS.get(plain.scale)?;
        Some(if plain.negative { -magnitude } else { magnitude })
    }

    /// Like [`NumberMask::parse_plain_f64`], but standing in for [`NumberMask::parse_big`].
    #[inline]
    pub fn parse_plain_decimal(&self, text: &[u8]) -> Option<Decimal> {
        let plain = self.scan_plain(text).filter(|plain| plain.digits <= MAX_DIGITS)?;
        let magnitude = i128::from(plain.unscaled);
        Decimal::new(if plain.negative { -magnitude } else { magnitude }, plain.scale as i32).ok()
    }

    #[inline(always)]
    fn scan_plain(&self, text: &[u8]) -> Option<Plain> {
        if !self.shortcuts.reads {
            return None;
        }
        let (negative, unsigned) = split_minus(text);
        if let Some(word) = Word::of(unsigned) {
            let (word, scale, digits) = match word.without_point(self.shortcuts.point) {
                Some((word, scale)) => (word, scale, unsigned.len() - 1),
                None => (word, 0, unsigned.len()),
            };
            let unscaled = word.value().filter(|_| digits > 0)?;
            return Some(Plain { negative, unscaled, digits, scale });
        }
        let mut unscaled = 0;
        let (digits, scale) = match take_digits(unsigned, &mut unscaled) {
            [] => (unsigned.len(), 0),
            [point, fraction @ ..]
                if *point == self.shortcuts.point
                    && take_digits(fraction, &mut unscaled).is_empty() =>
            {
                (unsigned.len() - 1, fraction.len())
            }
            _ => return None,
        };
        (digits > 0).then_some(Plain { negative, unscaled, digits, scale })
    }

    #[inline]
    pub fn format_i64(&self, value: i64, out: &mut Vec<u8>) -> Result<(), DecimalError> {
        if self.shortcuts.writes_bare_integers && (value as u64) < SHORT_LIMIT {
            push_short(value as u64, 1, out);
        } else if self.shortcuts.writes_bare_integers {
            out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
        } else if self.shortcuts.writes {
            self.write_scaled(value < 0, value.unsigned_abs(), 0, out);
        } else {
            return self.format_any_decimal(&value.into(), out);
        }
        Ok(())
    }

    #[inline]
    pub fn format_f64(&self, value: f64, out: &mut Vec<u8>) -> Result<(), DecimalError> {
        let Some((unscaled, scale)) = self.scale_f64(value.abs()) else {
            return self.format_any_f64(value, out);
        };
        self.write_scaled(value.is_sign_negative(), unscaled, scale, out);
        Ok(())
    }

    #[inline]
    pub fn format_decimal(&self, value: &Decimal, out: &mut Vec<u8>) -> Result<(), DecimalError> {
        if self.shortcuts.writes
            && let Some(Ok(unscaled)) = value.unscaled().map(i64::try_from)
            && let Ok(scale) = usize::try_from(value.scale())
            && scale <= self.pattern.max_fraction.min(MAX_POSITIONS)
        {
            self.write_scaled(unscaled < 0, unscaled.unsigned_abs(), scale, out);
            return Ok(());
        }
        self.format_any_decimal(value, out)
    }

    /// The magnitude as the mask rounds it, with its number of decimals, if floating-point
    /// arithmetic can tell for certain.
    #[inline]
    fn scale_f64(&self, magnitude: f64) -> Option<(u64, usize)> {
        if !self.shortcuts.writes {
            return None;
        }
        let max_fraction = self.pattern.max_fraction;
        let attempt = |scale: usize| {
            let power = EXACT_POWERS[scale];
            let product = magnitude * power;
            let nearest = (product + 0.5) as i64;
            let is_exact = nearest as f64 / power == magnitude;
            // The product and the double's own digits are each off by one part in 2^53 at most.
            let is_clear_of_ties =
                || (product - nearest as f64).abs() < 0.5 - product * 2.0 * f64::EPSILON;
            let certain = is_exact
                || (scale == max_fraction && self.rounding.is_to_nearest() && is_clear_of_ties());
            (product < EXACT_POWERS[DOUBLE_DIGITS] && certain).then_some((nearest as u64, scale))
        };
        // Most values have two decimals at most, and then no long run of zeros has to be dropped.
        attempt(max_fraction.min(2)).or_else(|| {
            let integer_digits =
                (magnitude as u64).checked_ilog10().map_or(0, |log| log as usize + 1);
            attempt(max_fraction.min(DOUBLE_DIGITS.checked_sub(integer_digits)?))
        })
    }

    /// Writes `unscaled` with `scale` decimals, no more than the mask allows and [`MAX_POSITIONS`].
    #[inline]
    fn write_scaled(&self, negative: bool, mut unscaled: u64, mut scale: usize, out: &mut Vec<u8>) {
        let pattern = &self.pattern;
        while scale > pattern.min_fraction && unscaled.is_multiple_of(10) {
            unscaled /= 10;
            scale -= 1;
        }
        let has_fraction = scale.max(pattern.min_fraction) > 0;
        let (min_integer, affixes) =
            (pattern.min_integer.max((!has_fraction).into()), pattern.affixes(negative));
        push_affix(&affixes.prefix, out);
        let unit = EXACT_POWERS[scale.min(8)] as u64;
        if pattern.group_size.is_none()
            && scale.max(min_integer) <= 8
            && unscaled / unit < SHORT_LIMIT
        {
            push_short(unscaled / unit, min_integer, out);
            out.extend(has_fraction.then_some(self.shortcuts.point));
            push_short(unscaled % unit, scale, out);
            (scale..pattern.min_fraction).for_each(|_| out.push(b'0'));
        } else {
            self.write_long(unscaled, scale, min_integer, out);
        }
        push_affix(&affixes.suffix, out);
    }

    fn write_long(&self, mut unscaled: u64, scale: usize, min_integer: usize, out: &mut Vec<u8>) {
        let pattern = &self.pattern;
        // Filled from the end. Each integer position may have a separator.
        let mut buffer = [b'0'; 3 * MAX_POSITIONS + 4];
        let mut start = buffer.len() - pattern.min_fraction.saturating_sub(scale);
        let mut push = |byte: u8| {
            start -= 1;
            buffer[start] = byte;
        };
        for _ in 0..scale {
            push(b'0' + (unscaled % 10) as u8);
            unscaled /= 10;
        }
        if scale.max(pattern.min_fraction) > 0 {
            push(self.shortcuts.point);
        }
        let group_size = pattern.group_size.map_or(usize::MAX, usize::from);
        let (mut written, mut group_end) = (0, group_size);
        while unscaled > 0 || written < min_integer {
            if written == group_end {
                push(self.shortcuts.grouping);
                group_end += group_size;
            }
            push(b'0' + (unscaled % 10) as u8);
            unscaled /= 10;
            written += 1;
        }
        out.extend_from_slice(&buffer[start..]);
    }
}

/// Most affixes are empty or one byte, which is not worth a call to copy memory.
#[inline]
fn push_affix(affix: &str, out: &mut Vec<u8>) {
    match affix.as_bytes() {
        [] => {}
        [byte] => out.push(*byte),
        bytes => out.extend_from_slice(bytes),
    }
}

/// A plain number with more digits than a double holds exactly.
fn parse_long_f64(text: &[u8], point: u8) -> Option<f64> {
    if point == b'.' { str::from_utf8(text).ok()?.parse().ok() } else { None }
}
