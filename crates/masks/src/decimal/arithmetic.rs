//! Arithmetic and rounding, with the result scales that Java gives.

use super::Decimal;
use super::unscaled::Unscaled;
use crate::digits::without_trailing_zeros;
use crate::{DecimalError, Rounding};

type Outcome = Result<Decimal, DecimalError>;

impl Decimal {
    #[inline]
    pub fn add(&self, other: &Self) -> Outcome {
        let (a, b, scale) = self.aligned(other);
        Self::checked(a.plus(&b), scale.into())
    }

    #[inline]
    pub fn sub(&self, other: &Self) -> Outcome {
        let (a, b, scale) = self.aligned(other);
        Self::checked(a.minus(&b), scale.into())
    }

    #[inline]
    pub fn mul(&self, other: &Self) -> Outcome {
        Self::checked(
            self.unscaled.times(&other.unscaled),
            i64::from(self.scale) + i64::from(other.scale),
        )
    }

    /// `divide(divisor, new MathContext(precision, rounding))`. Precision 0 asks for the exact quotient.
    pub fn div(&self, divisor: &Self, precision: u32, rounding: Rounding) -> Outcome {
        if precision == 0 {
            return self.div_exact(divisor);
        }
        if divisor.is_zero() {
            return Err(DecimalError::DivisionByZero);
        }
        let preferred_scale = self.quotient_scale(divisor);
        if self.is_zero() {
            return Self::checked(self.unscaled.clone(), preferred_scale);
        }
        let mantissa = |value: &Self| Self {
            unscaled: value.unscaled.magnitude(),
            scale: value.precision() as i32,
        };
        let point = self.point() - divisor.point() + i64::from(mantissa(self) >= mantissa(divisor));
        let (quotient, exact) =
            self.quotient_at(divisor, i64::from(precision) - point, rounding)?;
        if exact {
            Ok(quotient.stripped_down_to(preferred_scale))
        } else {
            quotient.round(precision, rounding)
        }
    }

    fn div_exact(&self, divisor: &Self) -> Outcome {
        // A quotient that ends has no more digits than this.
        let precision = self.precision() + (10 * divisor.precision()).div_ceil(3);
        self.div(divisor, precision, Rounding::Unnecessary).map_err(|error| match error {
            DecimalError::RoundingNeeded => DecimalError::NonTerminating,
            other => other,
        })
    }

    /// `divide(divisor, scale, rounding)`.
    pub fn div_to_scale(&self, divisor: &Self, scale: i32, rounding: Rounding) -> Outcome {
        Ok(self.quotient_at(divisor, scale.into(), rounding)?.0)
    }

    fn quotient_scale(&self, divisor: &Self) -> i64 {
        i64::from(self.scale) - i64::from(divisor.scale)
    }

    /// The quotient at `scale`, and whether it is exact.
    fn quotient_at(
        &self,
        divisor: &Self,
        scale: i64,
        rounding: Rounding,
    ) -> Result<(Self, bool), DecimalError> {
        let shift = i64::from(Self::within_limit(scale)?) - self.quotient_scale(divisor);
        let dividend = self.unscaled.shifted(shift.max(0) as u32);
        let (quotient, exact) =
            dividend.div_rounded(&divisor.unscaled.shifted((-shift).max(0) as u32), rounding)?;
        Ok((Self::checked(quotient, scale)?, exact))
    }

    /// `remainder`: has the sign of `self`.
    pub fn rem(&self, divisor: &Self) -> Outcome {
        let preferred_scale = Self::within_limit(self.quotient_scale(divisor))?;
        let whole = self.div_to_scale(divisor, 0, Rounding::Down)?;
        let whole = if preferred_scale >= 0 || whole.is_zero() {
            whole.set_scale(preferred_scale, Rounding::Down)?
        } else {
            whole.stripped_down_to(preferred_scale.into())
        };
        self.sub(&whole.mul(divisor)?)
    }

    pub fn pow(&self, exponent: u32) -> Outcome {
        let base = self.unscaled.big();
        // Each factor adds this many bits at least, and a digit takes under four.
        Self::within_limit((base.bits().saturating_sub(1) * u64::from(exponent) / 4) as i64)?;
        Self::checked(base.pow(exponent).into(), i64::from(self.scale) * i64::from(exponent))
    }

    /// `round(new MathContext(precision, rounding))`. Precision 0 keeps every digit.
    pub fn round(&self, precision: u32, rounding: Rounding) -> Outcome {
        let excess = self.precision().saturating_sub(precision);
        if precision == 0 || excess == 0 {
            return Ok(self.clone());
        }
        // A carry, as from 999 to 1000, leaves one digit too many again.
        self.set_scale(self.scale - excess as i32, rounding)?.round(precision, rounding)
    }

    /// `setScale(scale, rounding)`.
    pub fn set_scale(&self, scale: i32, rounding: Rounding) -> Outcome {
        let shift = Self::within_limit(scale.into())?.abs_diff(self.scale);
        let unscaled = if scale >= self.scale {
            self.unscaled.shifted(shift)
        } else {
            self.unscaled.div_rounded(&Unscaled::power_of_ten(shift), rounding)?.0
        };
        Self::checked(unscaled, scale.into())
    }

    /// `scaleByPowerOfTen`: moves the point to the right and keeps the digits.
    pub fn scale_by_power_of_ten(&self, exponent: i32) -> Outcome {
        Self::checked(self.unscaled.clone(), i64::from(self.scale) - i64::from(exponent))
    }

    pub fn strip_trailing_zeros(&self) -> Self {
        if self.is_zero() { Self::ZERO } else { self.stripped_down_to(i64::MIN) }
    }

    /// Drops trailing zeros as long as the scale stays at or above `lowest_scale`.
    fn stripped_down_to(&self, lowest_scale: i64) -> Self {
        let zeros =
            self.with_digits(|digits| digits.len() - without_trailing_zeros(digits).len()) as i64;
        let spare = i64::from(self.scale) - lowest_scale.max(-i64::from(Self::MAX_DIGITS));
        match zeros.min(spare) {
            ..=0 => self.clone(),
            dropped => Self {
                unscaled: self.unscaled.div_rem(&Unscaled::power_of_ten(dropped as u32)).0,
                scale: self.scale - dropped as i32,
            },
        }
    }

    pub fn abs(&self) -> Self {
        Self { unscaled: self.unscaled.magnitude(), scale: self.scale }
    }

    pub fn neg(&self) -> Self {
        Self { unscaled: self.unscaled.negated(), scale: self.scale }
    }
}
