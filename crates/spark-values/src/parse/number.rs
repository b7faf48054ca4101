//! Reads numbers.

use std::str::FromStr;

use num_traits::Float;

use super::{is_any_of, split_digits, split_sign, trim, trim_by};
use crate::Type;
use crate::decimal::{fits, power_of_ten};

/// A sign and digits.
#[inline]
pub fn integer(text: &[u8]) -> Option<i64> {
    let (is_negative, digits) = split_sign(trim(text));
    if digits.is_empty() { None } else { signed(is_negative, digits) }
}

/// As outside ANSI mode, where a fraction is dropped.
pub fn truncated_integer(text: &[u8]) -> Option<i64> {
    let (is_negative, unsigned) = split_sign(trim(text));
    match split_digits(unsigned) {
        (digits @ [_, ..], []) => signed(is_negative, digits),
        (digits, [b'.', fraction @ ..]) if fraction.iter().all(u8::is_ascii_digit) => {
            signed(is_negative, digits)
        }
        _ => None,
    }
}

#[inline]
fn signed(is_negative: bool, digits: &[u8]) -> Option<i64> {
    let mut size = 0_u64;
    for byte in digits {
        let digit = byte.wrapping_sub(b'0');
        if digit > 9 || size > i64::MAX as u64 / 10 {
            return None;
        }
        size = size * 10 + u64::from(digit);
    }
    if is_negative { 0_i64.checked_sub_unsigned(size) } else { size.try_into().ok() }
}

/// What Java reads, and `inf`, `infinity` and `nan` in any letter case.
#[inline]
pub fn double(text: &[u8]) -> Option<f64> {
    floating(text)
}

#[inline]
pub fn float(text: &[u8]) -> Option<f32> {
    floating(text)
}

fn floating<F: Float + FromStr>(text: &[u8]) -> Option<F> {
    let text = trim_by(text, |byte| byte <= b' ');
    let (is_negative, unsigned) = split_sign(text);
    let number = match unsigned {
        [number @ .., b'd' | b'D' | b'f' | b'F'] => number,
        _ => unsigned,
    };
    let size = match number {
        [b'0', b'x' | b'X', digits @ ..] => F::from(hexadecimal(str::from_utf8(digits).ok()?)?)?,
        [b'0'..=b'9' | b'.', ..] => str::from_utf8(number).ok()?.parse().ok()?,
        _ if is_any_of(unsigned, &["inf", "infinity"]) => F::infinity(),
        _ if unsigned == b"NaN" || is_any_of(text, &["nan"]) => return Some(F::nan()),
        _ => return None,
    };
    Some(if is_negative { -size } else { size })
}

/// Such as `1.8p3`.
fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut bits = (whole.len() + fraction.len() > 0).then_some(0_u128)?;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        if bits >> 120 == 0 {
            bits = bits << 4 | digit;
        } else {
            bits |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    // In two steps, as the power alone may be out of range.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(bits as f64 * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadDecimal {
    Malformed,
    /// It does not fit the type.
    TooLarge,
    /// It fits no decimal type.
    TooManyDigits,
}

/// Digits with a point and an exponent, as decimal(`precision`, `scale`). It rounds half up.
#[inline]
pub fn decimal(text: &[u8], precision: u8, scale: u8) -> Result<i128, BadDecimal> {
    let (is_negative, unsigned) = split_sign(trim_by(text, |byte| byte <= b' '));
    let (whole, rest) = split_digits(unsigned);
    let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
    let exponent = match rest {
        _ if whole.is_empty() && fraction.is_empty() => None,
        [] => Some(0),
        [b'e' | b'E', power @ ..] => str::from_utf8(power).ok().and_then(|own| own.parse().ok()),
        _ => None,
    };
    let exponent: i32 = exponent.ok_or(BadDecimal::Malformed)?;
    let size = match usize::from(scale).checked_sub(fraction.len()) {
        Some(zeros) if exponent == 0 && whole.len() + usize::from(scale) <= 18 => {
            let append = |size: u64, byte: &u8| size * 10 + u64::from(byte - b'0');
            let digits = fraction.iter().fold(whole.iter().fold(0, append), append);
            (digits * power_of_ten(zeros as u8) as u64).into()
        }
        _ => rounded(whole, fraction, exponent, scale)?,
    };
    match fits(size, precision) {
        true => Ok(if is_negative { -size } else { size }),
        false => Err(BadDecimal::TooLarge),
    }
}

fn rounded(whole: &[u8], fraction: &[u8], exponent: i32, scale: u8) -> Result<i128, BadDecimal> {
    let all = || whole.iter().chain(fraction).map(|byte| i128::from(byte - b'0'));
    let zeros = all().take_while(|digit| *digit == 0).count();
    let is_zero = zeros == whole.len() + fraction.len();
    let before_point = whole.len() as i64 - zeros as i64 + i64::from(exponent);
    let (kept, most) = (before_point + i64::from(scale), i64::from(Type::MAX_PRECISION));
    if before_point + i64::from(is_zero) > most {
        return Err(BadDecimal::TooManyDigits);
    } else if is_zero || kept < 0 {
        return Ok(0);
    } else if kept > most {
        return Err(BadDecimal::TooLarge);
    }
    let mut digits = all().skip(zeros);
    let size = (0..kept).fold(0, |size, _| size * 10 + digits.next().unwrap_or(0));
    Ok(size + i128::from(digits.next() >= Some(5)))
}
