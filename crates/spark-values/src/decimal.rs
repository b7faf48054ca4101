//! Spark's decimals: unscaled values of up to 38 digits.

use arrow::datatypes::i256;
use penstock_core::Error;
use penstock_masks::java::text_of;
use penstock_masks::{Decimal, Rounding};

use crate::{Type, format, parse};

const POWERS: [i128; 39] = {
    let (mut powers, mut exponent) = ([1; 39], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The scale that a result keeps, however many digits it has before the point.
const KEPT_SCALE: i32 = 6;

/// An `exponent` past 38 counts as 38.
#[inline]
pub fn power_of_ten(exponent: u8) -> i128 {
    POWERS[usize::from(exponent.min(Type::MAX_PRECISION))]
}

#[inline]
pub fn fits(value: i128, precision: u8) -> bool {
    value.unsigned_abs() < power_of_ten(precision) as u128
}

/// Zero has one digit.
pub fn digits(value: i128) -> u8 {
    value.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1
}

/// The decimal type with each part cut to 38.
pub fn bounded(precision: i32, scale: i32) -> Type {
    let cut = |digits: i32| digits.clamp(0, Type::MAX_PRECISION.into()) as u8;
    Type::Decimal(cut(precision), cut(scale))
}

/// The type of a result that needs these digits: past 38, decimals are given up, down to six.
pub fn adjusted(precision: i32, scale: i32) -> Type {
    let excess = (precision - i32::from(Type::MAX_PRECISION)).max(0);
    bounded(precision, (scale - excess).max(scale.min(KEPT_SCALE)))
}

impl Type {
    /// The precision and scale of the decimal that Spark takes a number of this type as.
    pub fn as_decimal(&self) -> Option<(u8, u8)> {
        match *self {
            Self::Byte => Some((3, 0)),
            Self::Short => Some((5, 0)),
            Self::Int => Some((10, 0)),
            Self::Long => Some((20, 0)),
            Self::Float => Some((14, 7)),
            Self::Double => Some((30, 15)),
            Self::Decimal(precision, scale) => Some((precision, scale)),
            _ => None,
        }
    }
}

/// Rounds half away from zero. `None` for a division by zero.
#[inline]
pub fn divide_half_up(value: i128, divisor: i128) -> Option<i128> {
    // A division of 128 bits takes several times as long as one of 64.
    let quotient = match (i64::try_from(value), i64::try_from(divisor)) {
        (Ok(value), Ok(divisor @ 1..)) => (value / divisor).into(),
        _ => value.checked_div(divisor)?,
    };
    let rest = (value - quotient * divisor).unsigned_abs();
    let away = if (value < 0) == (divisor < 0) { 1 } else { -1 };
    Some(if rest >= divisor.unsigned_abs() - rest { quotient + away } else { quotient })
}

/// Moves a value from the scale `from` to the type decimal(`precision`, `scale`), rounding half up.
/// `None` if it does not fit.
#[inline]
pub fn rescale(value: i128, from: u8, precision: u8, scale: u8) -> Option<i128> {
    if scale >= from {
        let zeros = scale - from;
        fits(value, precision.saturating_sub(zeros)).then(|| value * power_of_ten(zeros))
    } else {
        divide_half_up(value, power_of_ten(from - scale)).filter(|own| fits(*own, precision))
    }
}

/// As [`rescale`], for a value of up to 76 digits.
pub fn rescale_wide(value: i256, from: u8, precision: u8, scale: u8) -> Option<i128> {
    if let Some(value) = value.to_i128().filter(|_| from <= Type::MAX_PRECISION) {
        return rescale(value, from, precision, scale);
    }
    let divisor = i256::from_i128(10).checked_pow(from.checked_sub(scale)?.into())?;
    let (quotient, rest) = (value.checked_div(divisor)?, value.checked_rem(divisor)?);
    let rest = rest.wrapping_abs();
    let rounded = if rest >= divisor - rest { quotient + value.signum() } else { quotient };
    rounded.to_i128().filter(|own| fits(*own, precision))
}

/// The quotient of two values, each with its scale, as decimal(`precision`, `scale`). `None` if it
/// does not fit, or for a division by zero.
#[inline]
pub fn divide(left: (i128, u8), right: (i128, u8), precision: u8, scale: u8) -> Option<i128> {
    let zeros = (scale + right.1).checked_sub(left.1);
    let quotient = match zeros {
        Some(zeros @ ..38) if fits(left.0, Type::MAX_PRECISION - zeros) => {
            divide_half_up(left.0 * power_of_ten(zeros), right.0)
        }
        _ => {
            let big = |(value, scale): (i128, u8)| Decimal::new(value, scale.into()).ok();
            big(left)?.div_to_scale(&big(right)?, scale.into(), Rounding::HalfUp).ok()?.unscaled()
        }
    };
    quotient.filter(|own| fits(*own, precision))
}

/// Takes the digits that the double prints with. `None` if it does not fit or is not finite.
pub fn from_double(value: f64, precision: u8, scale: u8) -> Option<i128> {
    let mut buffer = ryu::Buffer::new();
    parse::decimal(buffer.format(value).as_bytes(), precision, scale).ok()
}

/// The nearest double.
#[inline]
pub fn to_double(value: i128, scale: u8) -> f64 {
    const EXACT_POWERS: [f64; 23] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
        1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
    ];
    match EXACT_POWERS.get(usize::from(scale)) {
        Some(power) if value.unsigned_abs() < 1 << 53 => value as i64 as f64 / power,
        _ => format!("{value}e-{scale}").parse().unwrap_or(f64::NAN),
    }
}

/// Says that `value`, of the scale `from`, does not fit `to`.
pub fn out_of_range(value: i128, from: u8, to: &Type) -> Error {
    too_large(&text_of(|out| format::decimal(value, from, out)), to)
}

pub(crate) fn too_large(value: &str, to: &Type) -> Error {
    Error::bad_value(format!("{value} does not fit {to}"))
        .condition("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION")
        .hint("use a wider decimal, or a try_ function to get a null")
}
