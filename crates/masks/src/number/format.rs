//! Writing any number under any mask.

use std::cmp::Ordering;

use super::{NumberMask, double};
use crate::digits::{push_char, push_padded, without_trailing_zeros};
use crate::{Decimal, DecimalError, Rounding};

/// `0.DIGITS` times ten to the power of `point`. Zero has no digits.
#[derive(Clone, Copy)]
struct Magnitude<'a> {
    digits: &'a [u8],
    point: i64,
}

impl Magnitude<'_> {
    const ZERO: Self = Self { digits: &[], point: 0 };

    /// The digit that counts `index` places from the first one; zero outside the digits.
    fn digit(&self, index: i64) -> u8 {
        usize::try_from(index)
            .ok()
            .and_then(|index| self.digits.get(index))
            .copied()
            .unwrap_or(b'0')
    }
}

impl NumberMask {
    pub(super) fn format_any_f64(&self, value: f64, out: &mut Vec<u8>) -> Result<(), DecimalError> {
        if value.is_nan() {
            out.extend_from_slice(self.symbols.nan.as_bytes());
            return Ok(());
        }
        let negative = value.is_sign_negative();
        let magnitude = value.abs() * f64::from(10_u32.pow(self.pattern.shift));
        if magnitude.is_infinite() {
            let affixes = self.pattern.affixes(negative);
            out.extend(
                [&affixes.prefix, self.symbols.infinity, &affixes.suffix]
                    .into_iter()
                    .flat_map(str::bytes),
            );
            return Ok(());
        }
        let mut digits = double::digits(magnitude);
        let point = digits.point;
        if digits.as_slice() == b"5" && point < -2 {
            // Java rounds from the text `5.0E-4`, and the zero in it makes a difference.
            let tie = |_: &[u8]| double::compare_with_digits(magnitude, b"5", point);
            return self.round_and_write(negative, &mut [b'5', b'0'], point.into(), tie, out);
        }
        let tie = |digits: &[u8]| double::compare_with_digits(magnitude, digits, point);
        self.round_and_write(negative, digits.as_mut_slice(), point.into(), tie, out)
    }

    pub(super) fn format_any_decimal(
        &self,
        value: &Decimal,
        out: &mut Vec<u8>,
    ) -> Result<(), DecimalError> {
        value.with_digits(|digits| {
            // Multiplying for a per cent or per mille sign appends zeros.
            let len = digits.len() + self.pattern.shift as usize;
            let (mut short, mut long) = ([b'0'; 48], Vec::new());
            let copy = match short.get_mut(..len) {
                Some(copy) => copy,
                None => {
                    long.resize(len, b'0');
                    &mut long
                }
            };
            copy[..digits.len()].copy_from_slice(digits);
            let point = len as i64 - i64::from(value.scale());
            self.round_and_write(value.signum() < 0, copy, point, |_| Ordering::Equal, out)
        })
    }

    /// `tie` says how the true value compares with digits that end exactly halfway.
    fn round_and_write(
        &self,
        negative: bool,
        digits: &mut [u8],
        point: i64,
        tie: impl FnOnce(&[u8]) -> Ordering,
        out: &mut Vec<u8>,
    ) -> Result<(), DecimalError> {
        let magnitude = self.round(negative, digits, point, tie)?;
        let affixes = self.pattern.affixes(negative);
        out.extend_from_slice(affixes.prefix.as_bytes());
        match self.pattern.exponent_digits {
            Some(exponent_digits) => self.write_scientific(magnitude, exponent_digits, out),
            None => self.write_positional(magnitude, out),
        }
        out.extend_from_slice(affixes.suffix.as_bytes());
        Ok(())
    }

    fn round<'a>(
        &self,
        negative: bool,
        digits: &'a mut [u8],
        point: i64,
        tie: impl FnOnce(&[u8]) -> Ordering,
    ) -> Result<Magnitude<'a>, DecimalError> {
        let positional = self.pattern.exponent_digits.is_none();
        let integer_digits = if positional { point } else { self.pattern.integer_positions as i64 };
        let significant = without_trailing_zeros(digits).len();
        // In Java 21 a value far below the last position is zero under every rounding mode.
        let (Ok(kept), 1..) =
            (usize::try_from(integer_digits + self.pattern.max_fraction as i64), significant)
        else {
            return Ok(Magnitude::ZERO);
        };
        if kept >= significant {
            return Ok(Magnitude { digits: &digits[..significant], point });
        }
        let rest_to_half = match &digits[kept..significant] {
            // When no digit is kept, Java misreads trailing zeros: as more than half, or under
            // half-even as exactly half.
            b"5" if kept == 0 && digits.len() > 1 && self.rounding == Rounding::HalfEven => {
                Ordering::Equal
            }
            b"5" if kept == 0 && digits.len() > 1 => Ordering::Greater,
            b"5" => tie(&digits[..significant]),
            rest => rest.cmp(b"5"),
        };
        let kept = &mut digits[..kept];
        if !self.rounding.raises(
            negative,
            kept.last().is_some_and(|digit| digit % 2 == 1),
            rest_to_half,
        )? {
            let digits = without_trailing_zeros(kept);
            return Ok(if digits.is_empty() {
                Magnitude::ZERO
            } else {
                Magnitude { digits, point }
            });
        }
        Ok(match kept.iter().rposition(|digit| *digit != b'9') {
            Some(last) => {
                kept[last] += 1;
                Magnitude { digits: &kept[..=last], point }
            }
            None => Magnitude { digits: b"1", point: point + 1 },
        })
    }

    fn write_positional(&self, magnitude: Magnitude, out: &mut Vec<u8>) {
        let pattern = &self.pattern;
        let fraction_len =
            (magnitude.digits.len() as i64 - magnitude.point).max(pattern.min_fraction as i64);
        let integer_len =
            magnitude.point.max(pattern.min_integer as i64).max((fraction_len == 0).into());
        for remaining in (0..integer_len).rev() {
            out.push(magnitude.digit(magnitude.point - 1 - remaining));
            if remaining > 0
                && pattern.group_size.is_some_and(|size| remaining as usize % size == 0)
            {
                push_char(self.grouping, out);
            }
        }
        if fraction_len > 0 || pattern.always_show_point {
            push_char(self.decimal, out);
        }
        out.extend((0..fraction_len).map(|index| magnitude.digit(magnitude.point + index)));
    }

    fn write_scientific(&self, magnitude: Magnitude, exponent_digits: usize, out: &mut Vec<u8>) {
        let (positions, min_integer) =
            (self.pattern.integer_positions as i64, self.pattern.min_integer as i64);
        // With optional positions, as in `##0.#E0`, the exponent is a multiple of their number.
        let integer_len = match (positions > 1 && positions > min_integer, magnitude.digits) {
            (true, []) => 1,
            (true, _) => (magnitude.point - 1).rem_euclid(positions) + 1,
            (false, _) => min_integer,
        };
        let len = integer_len
            .max(min_integer + self.pattern.min_fraction as i64)
            .max(magnitude.digits.len() as i64);
        out.extend((0..integer_len).map(|index| magnitude.digit(index)));
        if len > integer_len || self.pattern.always_show_point {
            push_char(self.decimal, out);
        }
        out.extend((integer_len..len).map(|index| magnitude.digit(index)));

        let exponent = if magnitude.digits.is_empty() { 0 } else { magnitude.point - integer_len };
        out.extend_from_slice(self.symbols.exponent.as_bytes());
        if exponent < 0 {
            out.extend_from_slice(self.symbols.minus.as_bytes());
        }
        push_padded(exponent.unsigned_abs(), exponent_digits, out);
    }
}
