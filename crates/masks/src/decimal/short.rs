//! The fast path: decimals of up to 18 digits, in machine integers.
//!
//! Each operation gives what [`Decimal`]'s does, or `None` to leave it to that.

use super::Decimal;
use super::unscaled::Unscaled::Small;
use crate::Rounding;

const POWERS: [u64; 19] = {
    let (mut powers, mut exponent) = ([1; 19], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Its scale is one that [`Decimal::encode`] stores in a byte.
#[derive(Clone, Copy)]
pub struct Short {
    unscaled: i64,
    scale: i8,
}

impl Short {
    #[inline(always)]
    fn new(unscaled: i64, scale: i32) -> Option<Self> {
        Some(Self { unscaled, scale: i8::try_from(scale).ok().filter(|own| *own != i8::MIN)? })
    }

    #[inline(always)]
    pub fn of(value: &Decimal) -> Option<Self> {
        let Small(unscaled) = value.unscaled else { return None };
        Self::new(unscaled.try_into().ok()?, value.scale)
    }

    /// From the `length` bytes that [`Decimal::encode`] wrote, in a little-endian word.
    #[inline(always)]
    pub fn decode(word: u128, length: u32) -> Option<Self> {
        let spare = 8 * 9_u32.checked_sub(length).filter(|spare| *spare < 8)?;
        Self::new(((word >> 8) as i64) << spare >> spare, (word as i8).into())
    }

    /// The reverse.
    #[inline(always)]
    pub fn encode(self) -> (u128, u32) {
        let bytes = (64 - (self.unscaled ^ (self.unscaled >> 63)).leading_zeros()) / 8 + 1;
        let kept = self.unscaled as u64 & u64::MAX >> (64 - 8 * bytes);
        (u128::from(kept) << 8 | u128::from(self.scale as u8), bytes + 1)
    }

    #[inline(always)]
    pub fn scale(self) -> i32 {
        self.scale.into()
    }

    #[inline(always)]
    pub fn precision(self) -> u32 {
        self.unscaled.unsigned_abs().checked_ilog10().map_or(1, |log| log + 1)
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Option<Self> {
        let scale = self.scale().max(other.scale());
        Self::new(self.widened(scale)?.checked_add(other.widened(scale)?)?, scale)
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Option<Self> {
        self.plus(Self { unscaled: other.unscaled.checked_neg()?, ..other })
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Option<Self> {
        Self::new(self.unscaled.checked_mul(other.unscaled)?, self.scale() + other.scale())
    }

    #[inline(always)]
    fn widened(self, scale: i32) -> Option<i64> {
        self.unscaled.checked_mul(*POWERS.get((scale - self.scale()) as usize)? as i64)
    }

    /// Also `None` where `rounding` allows none.
    #[inline(always)]
    pub fn set_scale(self, scale: i32, rounding: Rounding) -> Option<Self> {
        if scale >= self.scale() {
            return Self::new(self.widened(scale)?, scale);
        }
        let (unit, magnitude) =
            (*POWERS.get(self.scale().abs_diff(scale) as usize)?, self.unscaled.unsigned_abs());
        let (kept, rest) = (magnitude / unit, magnitude % unit);
        let raises = rest != 0
            && rounding.raises(self.unscaled < 0, kept & 1 == 1, (2 * rest).cmp(&unit)).ok()?;
        Self::new((kept + u64::from(raises)) as i64 * self.unscaled.signum(), scale)
    }

    /// `precision` must not be 0.
    #[inline(always)]
    pub fn round(mut self, precision: u32, rounding: Rounding) -> Option<Self> {
        // A carry, as from 999 to 1000, leaves one digit too many again.
        while let excess @ 1.. = self.precision().saturating_sub(precision) {
            self = self.set_scale(self.scale() - excess as i32, rounding)?;
        }
        Some(self)
    }

    #[inline(always)]
    pub fn is_whole(self) -> Option<bool> {
        Some(self.unscaled.unsigned_abs().is_multiple_of(*POWERS.get(self.scale.max(0) as usize)?))
    }
}

impl From<Short> for Decimal {
    #[inline(always)]
    fn from(value: Short) -> Self {
        Self { unscaled: Small(value.unscaled.into()), scale: value.scale.into() }
    }
}

#[test]
fn it_agrees_with_the_general_path() {
    let spelled = |value: &Decimal| (value.unscaled(), value.scale());
    let magnitudes = [0, 1, 5, 15, 25, 127, 128, 999, 1000, 99_950, 123_456_789_012, i64::MAX];
    let unscaled = magnitudes.into_iter().flat_map(|own| [own, -own, -own - 1]);
    let all = Vec::from_iter(
        unscaled.flat_map(|own| [-2, 0, 1, 3, 19].map(|scale| Short::new(own, scale).unwrap())),
    );
    let mut agreed = 0;
    let mut check = |short: Option<Short>, general: Result<Decimal, _>| {
        short
            .iter()
            .for_each(|&own| assert_eq!(Ok(spelled(&own.into())), general.as_ref().map(spelled)));
        agreed += usize::from(short.is_some());
    };
    for &short in &all {
        let (value, mut bytes, (word, length)) = (Decimal::from(short), Vec::new(), short.encode());
        value.encode(&mut bytes);
        assert_eq!(bytes, word.to_le_bytes()[..length as usize]);
        check(Some(Short::decode(word, length).unwrap()), Ok(value.clone()));
        for (digits, rounding) in
            (1..5).flat_map(|own| [(own, Rounding::HalfEven), (own, Rounding::Floor)])
        {
            check(short.round(digits, rounding), value.round(digits, rounding));
            check(
                short.set_scale(digits as i32 - 2, rounding),
                value.set_scale(digits as i32 - 2, rounding),
            );
        }
        for &other in &all {
            check(short.plus(other), value.add(&other.into()));
            check(short.minus(other), value.sub(&other.into()));
            check(short.times(other), value.mul(&other.into()));
        }
    }
    assert!(agreed > 50_000);
}
