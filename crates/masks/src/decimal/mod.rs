//! Java's `BigDecimal`.

mod arithmetic;
mod encoding;
mod short;
mod text;
mod unscaled;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use bigdecimal::num_bigint::BigInt;

use crate::digits::{EXACT_POWERS, MAX_EXACT_INTEGER};
use crate::{DecimalError, java};
pub use short::Short;
use unscaled::Unscaled::{self, Big, Small};

/// A decimal number with the semantics of Java's `BigDecimal`: an integer of any size, divided by
/// ten to the power of a scale that each value carries. Up to 38 digits need no allocation.
///
/// Equality, order and hashing go by value, like `compareTo`: `2.0` equals `2.00`.
///
/// # Limits
///
/// Neither the number of digits nor the magnitude of the scale may pass [`Decimal::MAX_DIGITS`].
#[derive(Clone)]
pub struct Decimal {
    unscaled: Unscaled,
    scale: i32,
}

impl Decimal {
    pub const MAX_DIGITS: u32 = 100_000;
    pub const ZERO: Self = Self { unscaled: Small(0), scale: 0 };
    pub const ONE: Self = Self { unscaled: Small(1), scale: 0 };

    /// `unscaled` divided by ten to the power of `scale`.
    #[inline]
    pub fn new(unscaled: i128, scale: i32) -> Result<Self, DecimalError> {
        Self::checked(Small(unscaled), scale.into())
    }

    /// Like [`Decimal::new`], from a big-endian two's complement integer of any length.
    pub fn from_be_bytes(unscaled: &[u8], scale: i32) -> Result<Self, DecimalError> {
        Self::checked(BigInt::from_signed_bytes_be(unscaled).into(), scale.into())
    }

    /// The number that these digit values spell, divided by ten to the power of `scale`.
    pub(crate) fn from_digits(
        negative: bool,
        digits: impl Iterator<Item = u8> + Clone,
        scale: i64,
    ) -> Result<Self, DecimalError> {
        let digits = digits.skip_while(|digit| *digit == 0);
        if digits.clone().nth(Self::MAX_DIGITS as usize).is_some() {
            return Err(DecimalError::TooLarge);
        }
        let magnitude = Unscaled::from_digits(digits).ok_or(DecimalError::Malformed)?;
        Self::checked(if negative { magnitude.negated() } else { magnitude }, scale)
    }

    #[inline]
    fn checked(unscaled: Unscaled, scale: i64) -> Result<Self, DecimalError> {
        // A digit takes over three bits, so few values need their digits counted.
        let too_long = matches!(&unscaled, Big(value) if value.bits() > 3 * u64::from(Self::MAX_DIGITS))
            && unscaled.digit_count() > Self::MAX_DIGITS;
        if too_long {
            return Err(DecimalError::TooLarge);
        }
        Ok(Self { unscaled, scale: Self::within_limit(scale)? })
    }

    #[inline]
    fn within_limit(count: i64) -> Result<i32, DecimalError> {
        if count.unsigned_abs() <= Self::MAX_DIGITS.into() {
            Ok(count as i32)
        } else {
            Err(DecimalError::TooLarge)
        }
    }

    /// `BigDecimal.valueOf(double)`: the digits that the double prints with, so 0.1 is `0.1`.
    pub fn from_f64(value: f64) -> Result<Self, DecimalError> {
        if !value.is_finite() {
            return Err(DecimalError::NotFinite);
        }
        let digits = java::double_digits(value);
        let count = digits.as_slice().len() as i32;
        // Java prints at least one decimal, in plain and in scientific notation.
        let printed = if (-2..=7).contains(&digits.point) {
            count.max(digits.point + 1)
        } else {
            count.max(2)
        };
        let values = digits.as_slice().iter().map(|digit| digit - b'0').chain(std::iter::repeat(0));
        Self::from_digits(
            value < 0.0,
            values.take(printed as usize),
            (printed - digits.point).into(),
        )
    }

    /// `new BigDecimal(double)`: the exact binary value, so 0.1 has 55 decimals.
    pub fn from_f64_exact(value: f64) -> Result<Self, DecimalError> {
        if !value.is_finite() {
            return Err(DecimalError::NotFinite);
        }
        if value == 0.0 {
            return Ok(Self::ZERO);
        }
        let (mantissa, exponent, sign) = bigdecimal::num_traits::Float::integer_decode(value);
        let odd = BigInt::from(mantissa >> mantissa.trailing_zeros()) * sign;
        let exponent = i32::from(exponent) + mantissa.trailing_zeros() as i32;
        let factor = BigInt::from(if exponent < 0 { 5 } else { 2 }).pow(exponent.unsigned_abs());
        Self::checked((odd * factor).into(), (-exponent).max(0).into())
    }

    /// The nearest double.
    pub fn to_f64(&self) -> f64 {
        if let Small(value) = self.unscaled
            && value.unsigned_abs() <= MAX_EXACT_INTEGER.into()
            && let Some(power) = EXACT_POWERS.get(self.scale.unsigned_abs() as usize)
        {
            let value = value as i64 as f64;
            return if self.scale < 0 { value * power } else { value / power };
        }
        self.to_string().parse().unwrap_or(f64::NAN)
    }

    /// `longValue`: drops the fraction and keeps the low 64 bits of the rest.
    pub fn to_i64(&self) -> i64 {
        match self.integer_part() {
            Small(value) => value as i64,
            big => {
                let low = big.big().iter_u64_digits().next().unwrap_or(0) as i64;
                low.wrapping_mul(big.signum().into())
            }
        }
    }

    fn integer_part(&self) -> Unscaled {
        match self.scale {
            ..=0 => self.unscaled.shifted(self.scale.unsigned_abs()),
            scale => self.unscaled.div_rem(&Unscaled::power_of_ten(scale.unsigned_abs())).0,
        }
    }

    /// The value without its decimal point, if that fits.
    #[inline]
    pub fn unscaled(&self) -> Option<i128> {
        match self.unscaled {
            Small(value) => Some(value),
            Big(_) => None,
        }
    }

    /// Lends the ASCII digits of the unscaled magnitude.
    pub(crate) fn with_digits<T>(&self, reader: impl FnOnce(&[u8]) -> T) -> T {
        self.unscaled.with_digits(reader)
    }

    /// The number of decimals; negative for a value such as `1E+3`.
    #[inline]
    pub fn scale(&self) -> i32 {
        self.scale
    }

    /// The number of digits of the unscaled value.
    pub fn precision(&self) -> u32 {
        self.unscaled.digit_count()
    }

    /// The position of the decimal point, counted from the first digit.
    fn point(&self) -> i64 {
        i64::from(self.precision()) - i64::from(self.scale)
    }

    #[inline]
    pub fn signum(&self) -> i32 {
        self.unscaled.signum()
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.unscaled.is_zero()
    }

    /// Java's `hashCode`, which depends on the scale.
    pub fn hash_code(&self) -> i32 {
        let words = self.unscaled.big();
        let magnitude = words
            .iter_u32_digits()
            .rev()
            .fold(0_i32, |hash, word| hash.wrapping_mul(31).wrapping_add(word as i32));
        magnitude.wrapping_mul(self.signum()).wrapping_mul(31).wrapping_add(self.scale)
    }

    /// Both unscaled values at the larger of the two scales.
    #[inline]
    fn aligned(&self, other: &Self) -> (Unscaled, Unscaled, i32) {
        let scale = self.scale.max(other.scale);
        let at_scale = |value: &Self| value.unscaled.shifted(scale.abs_diff(value.scale));
        (at_scale(self), at_scale(other), scale)
    }
}

impl Default for Decimal {
    fn default() -> Self {
        Self::ZERO
    }
}

impl From<i64> for Decimal {
    #[inline]
    fn from(value: i64) -> Self {
        Self { unscaled: Small(value.into()), scale: 0 }
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.scale == other.scale {
            return self.unscaled.compare(&other.unscaled);
        }
        let signed_point =
            |value: &Self| (value.signum(), value.point() * i64::from(value.signum()));
        signed_point(self).cmp(&signed_point(other)).then_with(|| {
            let (a, b, _) = self.aligned(other);
            a.compare(&b)
        })
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl Hash for Decimal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if !self.is_zero() {
            self.with_digits(|digits| {
                (self.signum(), self.point(), crate::digits::without_trailing_zeros(digits))
                    .hash(state)
            });
        }
    }
}
