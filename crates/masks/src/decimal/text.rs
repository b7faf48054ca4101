//! A decimal as Java reads and prints it without a mask.

use std::fmt;
use std::str::FromStr;

use super::Decimal;
use crate::DecimalError;
use crate::digits::{digit_value, push_padded, push_zeros};

impl Decimal {
    /// `new BigDecimal(text)`: a sign, digits with a point, and an exponent. No spaces.
    pub fn parse(text: &str) -> Result<Self, DecimalError> {
        let (negative, unsigned) = split_sign(text);
        let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => {
                (mantissa, parse_exponent(exponent).ok_or(DecimalError::Malformed)?)
            }
            None => (unsigned, 0),
        };
        let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = integer.chars().chain(fraction.chars()).map(digit_value);
        if integer.len() + fraction.len() == 0 || digits.clone().any(|digit| digit.is_none()) {
            return Err(DecimalError::Malformed);
        }
        Self::from_digits(
            negative,
            digits.flatten(),
            (fraction.chars().count() as i64).saturating_sub(exponent),
        )
    }

    /// `toString`: scientific for a negative scale, or below 0.000001.
    pub fn write(&self, out: &mut Vec<u8>) {
        let exponent = self.point() - 1;
        if self.scale >= 0 && exponent >= -6 {
            return self.write_plain(out);
        }
        self.write_with_decimals(self.precision() as usize - 1, out);
        out.extend_from_slice(if exponent < 0 { b"E-" } else { b"E+" });
        push_padded(exponent.unsigned_abs(), 1, out);
    }

    /// `toPlainString`: never an exponent.
    pub fn write_plain(&self, out: &mut Vec<u8>) {
        self.write_with_decimals(self.scale.max(0) as usize, out);
        if self.scale < 0 && !self.is_zero() {
            push_zeros(self.scale.unsigned_abs() as usize, out);
        }
    }

    pub fn to_plain_string(&self) -> String {
        crate::java::text_of(|out| self.write_plain(out))
    }

    fn write_with_decimals(&self, decimals: usize, out: &mut Vec<u8>) {
        if self.signum() < 0 {
            out.push(b'-');
        }
        self.with_digits(|digits| {
            let (integer, fraction) = digits.split_at(digits.len().saturating_sub(decimals));
            out.extend_from_slice(if integer.is_empty() { b"0" } else { integer });
            if decimals > 0 {
                out.push(b'.');
                push_zeros(decimals - fraction.len(), out);
                out.extend_from_slice(fraction);
            }
        });
    }
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

fn parse_exponent(text: &str) -> Option<i64> {
    let (negative, digits) = split_sign(text);
    let magnitude = digits.chars().try_fold(0_i64, |value, c| {
        Some(value.saturating_mul(10).saturating_add(digit_value(c)?.into()))
    })?;
    (!digits.is_empty()).then_some(if negative { -magnitude } else { magnitude })
}

impl FromStr for Decimal {
    type Err = DecimalError;

    fn from_str(text: &str) -> Result<Self, DecimalError> {
        Self::parse(text)
    }
}

/// Java's `toString`.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::java::text_of(|out| self.write(out)))
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
