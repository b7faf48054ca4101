//! A decimal as bytes: one form to store it, one to sort and hash it.

use bigdecimal::num_bigint::BigInt;

use super::Decimal;
use super::unscaled::Unscaled::{Big, Small};
use crate::digits::without_trailing_zeros;

/// In place of a one-byte scale: four bytes of scale follow.
const WIDE_SCALE: i8 = i8::MIN;

const NEGATIVE_KEY: u8 = 1;
const ZERO_KEY: u8 = 2;
const POSITIVE_KEY: u8 = 3;

impl Decimal {
    /// Appends the scale and then the unscaled value, in little-endian two's complement. Up to 26
    /// digits take at most 12 bytes.
    #[inline]
    pub fn encode(&self, out: &mut Vec<u8>) {
        match i8::try_from(self.scale) {
            Ok(scale) if scale != WIDE_SCALE => out.push(scale as u8),
            _ => {
                out.push(WIDE_SCALE as u8);
                out.extend_from_slice(&self.scale.to_le_bytes());
            }
        }
        match &self.unscaled {
            Small(value) => {
                let sign_bits = (value ^ (value >> 127)).leading_zeros() as usize;
                let end = out.len() + (128 - sign_bits) / 8 + 1;
                out.extend_from_slice(&value.to_le_bytes());
                out.truncate(end);
            }
            Big(value) => out.extend_from_slice(&value.to_signed_bytes_le()),
        }
    }

    /// Reads what [`Decimal::encode`] wrote; `None` for bytes that it cannot have written.
    #[inline]
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (first, rest) = bytes.split_first()?;
        let (scale, bytes) = match *first as i8 {
            WIDE_SCALE => {
                rest.split_first_chunk().map(|(scale, rest)| (i32::from_le_bytes(*scale), rest))?
            }
            scale => (scale.into(), rest),
        };
        let (top, lower) = bytes.split_last()?;
        let unscaled = if bytes.len() <= size_of::<i128>() {
            Small(
                lower
                    .iter()
                    .rev()
                    .fold((*top as i8).into(), |value: i128, byte| value << 8 | i128::from(*byte)),
            )
        } else {
            BigInt::from_signed_bytes_le(bytes).into()
        };
        Self::checked(unscaled, scale.into()).ok()
    }

    /// Appends bytes that compare as the values do, whatever their scales. No key is the start of
    /// another, so keys can be joined.
    pub fn write_key(&self, out: &mut Vec<u8>) {
        if self.is_zero() {
            return out.push(ZERO_KEY);
        }
        let (tag, flip) =
            if self.signum() < 0 { (NEGATIVE_KEY, u8::MAX) } else { (POSITIVE_KEY, 0) };
        out.push(tag);
        self.with_digits(|digits| {
            let [_, biased_point @ ..] =
                (digits.len() as i32 - self.scale + (1 << 23)).to_be_bytes();
            out.extend(biased_point.map(|byte| byte ^ flip));
            // Each digit is a half byte from 1 to 10, and a half byte of 0 ends them.
            let digits = without_trailing_zeros(digits);
            let half = |index: usize| digits.get(index).map_or(0, |digit| digit - b'0' + 1);
            out.extend(
                (0..=digits.len())
                    .step_by(2)
                    .map(|index| (half(index) << 4 | half(index + 1)) ^ flip),
            );
        });
    }
}
