//! Hop's arithmetic on each of its three kinds of number.

use penstock_hop_values::{Decimal, Rounding, Short, ValueType, round_half_up};

use crate::rows::{Computed, Operand, Outcome};

pub trait Numeric: for<'a> Operand<'a> + Computed + Clone + 'static {
    const KIND: ValueType;

    fn hundred() -> Self;
    fn plus(self, other: Self) -> Outcome<Self>;
    fn minus(self, other: Self) -> Outcome<Self>;
    fn times(self, other: Self) -> Outcome<Self>;
    fn over(self, divisor: Self) -> Outcome<Self>;
    fn remainder(self, divisor: Self) -> Outcome<Self>;
    fn magnitude(self) -> Self;
    fn to_double(self) -> f64;
    fn from_double(value: f64) -> Outcome<Self>;
    fn is_negative(&self) -> bool;
    /// Takes halves towards positive infinity.
    fn nearest(self) -> Outcome<Self>;
    fn ceiling(self) -> Outcome<Self>;
    fn floor(self) -> Outcome<Self>;
    fn to_decimals(self, decimals: i32, rounding: Rounding) -> Outcome<Self>;
}

/// Wraps around, as Java's `long` does.
impl Numeric for i64 {
    const KIND: ValueType = ValueType::Integer;

    fn hundred() -> Self {
        100
    }

    fn plus(self, other: Self) -> Outcome<Self> {
        Ok(self.wrapping_add(other))
    }

    fn minus(self, other: Self) -> Outcome<Self> {
        Ok(self.wrapping_sub(other))
    }

    fn times(self, other: Self) -> Outcome<Self> {
        Ok(self.wrapping_mul(other))
    }

    fn over(self, divisor: Self) -> Outcome<Self> {
        Ok(self.wrapping_div(not_zero(divisor)?))
    }

    fn remainder(self, divisor: Self) -> Outcome<Self> {
        Ok(self.wrapping_rem(not_zero(divisor)?))
    }

    fn magnitude(self) -> Self {
        self.wrapping_abs()
    }

    fn to_double(self) -> f64 {
        self as f64
    }

    fn from_double(value: f64) -> Outcome<Self> {
        Ok(round_half_up(value))
    }

    fn is_negative(&self) -> bool {
        *self < 0
    }

    fn nearest(self) -> Outcome<Self> {
        Ok(self)
    }

    fn ceiling(self) -> Outcome<Self> {
        Ok(self)
    }

    fn floor(self) -> Outcome<Self> {
        Ok(self)
    }

    fn to_decimals(self, decimals: i32, rounding: Rounding) -> Outcome<Self> {
        Ok(if decimals >= 0 {
            self
        } else {
            Decimal::from(self).set_scale(decimals, rounding)?.to_i64()
        })
    }
}

fn not_zero(divisor: i64) -> Outcome<i64> {
    if divisor == 0 { Err("division by zero".into()) } else { Ok(divisor) }
}

impl Numeric for f64 {
    const KIND: ValueType = ValueType::Number;

    fn hundred() -> Self {
        100.0
    }

    fn plus(self, other: Self) -> Outcome<Self> {
        Ok(self + other)
    }

    fn minus(self, other: Self) -> Outcome<Self> {
        Ok(self - other)
    }

    fn times(self, other: Self) -> Outcome<Self> {
        Ok(self * other)
    }

    fn over(self, divisor: Self) -> Outcome<Self> {
        Ok(self / divisor)
    }

    fn remainder(self, divisor: Self) -> Outcome<Self> {
        Ok(self % divisor)
    }

    fn magnitude(self) -> Self {
        self.abs()
    }

    fn to_double(self) -> f64 {
        self
    }

    fn from_double(value: f64) -> Outcome<Self> {
        Ok(value)
    }

    fn is_negative(&self) -> bool {
        *self < 0.0
    }

    fn nearest(self) -> Outcome<Self> {
        Ok(round_half_up(self) as f64)
    }

    fn ceiling(self) -> Outcome<Self> {
        Ok(self.ceil())
    }

    fn floor(self) -> Outcome<Self> {
        Ok(f64::floor(self))
    }

    /// Rounds the digits that the number is written with, not its binary value.
    fn to_decimals(self, decimals: i32, rounding: Rounding) -> Outcome<Self> {
        if !self.is_finite() {
            return Ok(self);
        }
        if let Some(rounded) = round_clear_of_half(self, decimals, rounding) {
            return Ok(rounded);
        }
        let digits = Decimal::from_f64(self)?;
        Ok(digits.set_scale(decimals.min(digits.scale()), rounding)?.to_f64())
    }
}

/// Away from a half, the binary value and its digits have the same nearest neighbour.
fn round_clear_of_half(value: f64, decimals: i32, rounding: Rounding) -> Option<f64> {
    const UNITS: [f64; 10] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
    let unit = UNITS.get(usize::try_from(decimals).ok()?)?;
    let scaled = value * unit;
    let nearest = scaled.round();
    // Below 1e12, `scaled` is off by less than 0.001.
    let is_clear = scaled.abs() < 1e12 && (scaled - nearest).abs() < 0.499;
    let is_nearest = matches!(rounding, Rounding::HalfUp | Rounding::HalfDown | Rounding::HalfEven);
    // Adding zero drops the sign of a zero, which a decimal does not have.
    (is_clear && is_nearest).then(|| nearest / unit + 0.0)
}

/// Products and quotients keep as many digits as the longer operand has.
impl Numeric for Decimal {
    const KIND: ValueType = ValueType::BigNumber;

    fn hundred() -> Self {
        100.into()
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Outcome<Self> {
        in_short(self, other, Short::plus, |a, b| Ok(a.add(&b)?))
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Outcome<Self> {
        in_short(self, other, Short::minus, |a, b| Ok(a.sub(&b)?))
    }

    #[inline(always)]
    fn times(self, other: Self) -> Outcome<Self> {
        let short = |a: Short, b: Short| {
            let product =
                a.times(b)?.round(a.precision().max(b.precision()), Rounding::HalfEven)?;
            product.set_scale(
                if product.is_whole()? { 0 } else { a.scale().max(b.scale()) },
                Rounding::HalfEven,
            )
        };
        in_short(self, other, short, |a, b| {
            let product = a.mul(&b)?.round(a.precision().max(b.precision()), Rounding::HalfEven)?;
            whole_or_to_scale(&product, a.scale().max(b.scale()))
        })
    }

    fn over(self, divisor: Self) -> Outcome<Self> {
        let digits = self.precision().max(divisor.precision());
        let quotient = self.div(&divisor, digits, Rounding::HalfEven)?;
        whole_or_to_scale(&quotient, quotient.scale())
    }

    fn remainder(self, divisor: Self) -> Outcome<Self> {
        let rest = self.rem(&divisor)?;
        whole_or_to_scale(&rest, rest.scale())
    }

    fn magnitude(self) -> Self {
        spelled_as_double(self.abs())
    }

    fn to_double(self) -> f64 {
        self.to_f64()
    }

    fn from_double(value: f64) -> Outcome<Self> {
        Ok(Decimal::from_f64(value)?)
    }

    fn is_negative(&self) -> bool {
        self.signum() < 0
    }

    fn nearest(self) -> Outcome<Self> {
        Ok(self.set_scale(0, half_ceiling(&self))?)
    }

    fn ceiling(self) -> Outcome<Self> {
        Ok(spelled_as_double(self.set_scale(0, Rounding::Ceiling)?))
    }

    fn floor(self) -> Outcome<Self> {
        Ok(spelled_as_double(self.set_scale(0, Rounding::Floor)?))
    }

    fn to_decimals(self, decimals: i32, rounding: Rounding) -> Outcome<Self> {
        Ok(self.set_scale(decimals, rounding)?)
    }
}

/// The mode that takes a half of this sign towards positive infinity.
pub fn half_ceiling(value: &impl Numeric) -> Rounding {
    if value.is_negative() { Rounding::HalfDown } else { Rounding::HalfUp }
}

#[inline(always)]
fn in_short(
    a: Decimal,
    b: Decimal,
    short: impl Fn(Short, Short) -> Option<Short>,
    general: fn(Decimal, Decimal) -> Outcome<Decimal>,
) -> Outcome<Decimal> {
    match Short::of(&a).zip(Short::of(&b)).and_then(|(a, b)| short(a, b)) {
        Some(result) => Ok(result.into()),
        None => general(a, b),
    }
}

fn whole_or_to_scale(value: &Decimal, scale: i32) -> Outcome<Decimal> {
    Ok(value
        .set_scale(0, Rounding::Unnecessary)
        .or_else(|_| value.set_scale(scale, Rounding::HalfEven))?)
}

/// Hop takes these results through a double, which sets their digits and so the precision of later
/// products. We follow it wherever that loses nothing.
fn spelled_as_double(exact: Decimal) -> Decimal {
    Decimal::from_f64(exact.to_f64())
        .ok()
        .filter(|double| double.cmp(&exact).is_eq())
        .unwrap_or(exact)
}
