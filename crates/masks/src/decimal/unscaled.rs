//! The integer inside a decimal: 128 bits while it fits, any size beyond.

use std::borrow::Cow;
use std::cmp::Ordering;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{Signed, ToPrimitive};

use crate::{DecimalError, Rounding};

const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// `Big` never holds a value that fits `Small`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Unscaled {
    Small(i128),
    Big(Box<BigInt>),
}

use Unscaled::{Big, Small};

impl From<BigInt> for Unscaled {
    fn from(value: BigInt) -> Self {
        value.to_i128().map_or_else(|| Big(Box::new(value)), Small)
    }
}

impl Unscaled {
    #[inline]
    pub fn power_of_ten(exponent: u32) -> Self {
        match POWERS_OF_TEN.get(exponent as usize) {
            Some(power) => Small(*power),
            None => BigInt::from(10).pow(exponent).into(),
        }
    }

    /// The number that these digit values spell.
    pub fn from_digits(digits: impl Iterator<Item = u8> + Clone) -> Option<Self> {
        match digits
            .clone()
            .try_fold(0_i128, |value, digit| value.checked_mul(10)?.checked_add(digit.into()))
        {
            Some(value) => Some(Small(value)),
            None => BigInt::from_radix_be(
                bigdecimal::num_bigint::Sign::Plus,
                &digits.collect::<Vec<_>>(),
                10,
            )
            .map(Self::from),
        }
    }

    pub fn big(&self) -> Cow<'_, BigInt> {
        match self {
            Small(value) => Cow::Owned((*value).into()),
            Big(value) => Cow::Borrowed(value),
        }
    }

    #[inline]
    fn combine(
        &self,
        other: &Self,
        small: impl Fn(i128, i128) -> Option<i128>,
        big: impl Fn(&BigInt, &BigInt) -> BigInt,
    ) -> Self {
        if let (Small(a), Small(b)) = (self, other)
            && let Some(result) = small(*a, *b)
        {
            return Small(result);
        }
        big(&self.big(), &other.big()).into()
    }

    #[inline]
    pub fn plus(&self, other: &Self) -> Self {
        self.combine(other, i128::checked_add, |a, b| a + b)
    }

    #[inline]
    pub fn minus(&self, other: &Self) -> Self {
        self.combine(other, i128::checked_sub, |a, b| a - b)
    }

    #[inline]
    pub fn times(&self, other: &Self) -> Self {
        self.combine(other, i128::checked_mul, |a, b| a * b)
    }

    /// With `zeros` zeros appended.
    #[inline]
    pub fn shifted(&self, zeros: u32) -> Self {
        if zeros == 0 || self.is_zero() {
            self.clone()
        } else {
            self.times(&Self::power_of_ten(zeros))
        }
    }

    pub fn negated(&self) -> Self {
        Small(0).minus(self)
    }

    pub fn magnitude(&self) -> Self {
        if self.signum() < 0 { self.negated() } else { self.clone() }
    }

    /// The quotient towards zero, and the rest. The divisor must not be zero.
    pub fn div_rem(&self, divisor: &Self) -> (Self, Self) {
        let quotient = self.combine(divisor, i128::checked_div, |a, b| a / b);
        let rest = self.minus(&quotient.times(divisor));
        (quotient, rest)
    }

    /// The rounded quotient, and whether it is exact.
    pub fn div_rounded(
        &self,
        divisor: &Self,
        rounding: Rounding,
    ) -> Result<(Self, bool), DecimalError> {
        if divisor.is_zero() {
            return Err(DecimalError::DivisionByZero);
        }
        let (quotient, rest) = self.div_rem(divisor);
        if rest.is_zero() {
            return Ok((quotient, true));
        }
        let sign = self.signum() * divisor.signum();
        let rest_to_half = rest.plus(&rest).magnitude().compare(&divisor.magnitude());
        let raise = rounding.raises(sign < 0, quotient.is_odd(), rest_to_half)?;
        Ok((if raise { quotient.plus(&Small(sign.into())) } else { quotient }, false))
    }

    #[inline]
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Small(a), Small(b)) => a.cmp(b),
            _ => self.big().cmp(&other.big()),
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self, Small(0))
    }

    fn is_odd(&self) -> bool {
        match self {
            Small(value) => value & 1 == 1,
            Big(value) => value.bit(0),
        }
    }

    #[inline]
    pub fn signum(&self) -> i32 {
        match self {
            Small(value) => value.signum() as i32,
            Big(value) if value.is_negative() => -1,
            Big(_) => 1,
        }
    }

    /// Zero has one digit.
    pub fn digit_count(&self) -> u32 {
        match self {
            Small(value) => match u64::try_from(value.unsigned_abs()) {
                Ok(short) => short.checked_ilog10().map_or(1, |log| log + 1),
                Err(_) => value.unsigned_abs().ilog10() + 1,
            },
            Big(_) => self.with_digits(|digits| digits.len() as u32),
        }
    }

    /// Lends the magnitude as ASCII digits.
    #[inline]
    pub fn with_digits<T>(&self, reader: impl FnOnce(&[u8]) -> T) -> T {
        match self {
            Small(value) => match u64::try_from(value.unsigned_abs()) {
                Ok(short) => reader(itoa::Buffer::new().format(short).as_bytes()),
                Err(_) => reader(itoa::Buffer::new().format(value.unsigned_abs()).as_bytes()),
            },
            Big(value) => reader(value.magnitude().to_string().as_bytes()),
        }
    }
}
