//! A spreadsheet sees 15 decimal digits of a number when it shows, compares, rounds, multiplies
//! or divides it.

use std::cmp::Ordering;
use std::io::Write;

use penstock_hop_values::{Decimal, Rounding};

use super::cell::DIVISION_BY_ZERO;
use crate::value::Outcome;

/// Whole numbers below this are exact in floating point.
const EXACT: f64 = (1u64 << 53) as f64;
const POWERS: [f64; 7] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6];

/// A whole number and the power of ten that divides it, if the number has few decimals.
#[inline]
fn short(number: f64) -> Option<(f64, f64)> {
    POWERS.into_iter().find_map(|power| {
        let whole = (number * power + 0.5f64.copysign(number)) as i64 as f64;
        (whole.abs() < 1e15 && whole / power == number).then_some((whole, power))
    })
}

/// The 15 digits without trailing zeros, and how many of them are decimals.
fn significant(number: f64) -> (i64, i32) {
    let (mut digits, mut scale) = match short(number) {
        Some((whole, power)) => (whole as i64, (power as u32).ilog10() as i32),
        None => rounded(number).unwrap_or_default(),
    };
    while digits != 0 && digits % 10 == 0 {
        (digits, scale) = (digits / 10, scale - 1);
    }
    (digits, scale)
}

fn rounded(number: f64) -> Option<(i64, i32)> {
    let mut buffer = [b' '; 32];
    // Two more digits, to round halves up where Rust would round them to even.
    write!(&mut buffer[..], "{:.16e}", number.abs()).ok()?;
    let (mantissa, exponent) = str::from_utf8(&buffer).ok()?.trim_end().split_once('e')?;
    let digits = mantissa.bytes().filter(u8::is_ascii_digit);
    let digits = digits.fold(0, |all, digit| all * 10 + i64::from(digit - b'0'));
    Some(((digits + 50) / 100 * number.signum() as i64, 14 - exponent.parse::<i32>().ok()?))
}

pub fn decimal(number: f64) -> Decimal {
    let (digits, scale) = significant(number);
    Decimal::new(digits.into(), scale).unwrap_or_default()
}

#[inline]
pub fn multiply(a: f64, b: f64) -> f64 {
    match short(a).zip(short(b)) {
        Some(((x, p), (y, q))) if (x * y).abs() < EXACT => x * y / (p * q),
        _ => decimal(a).mul(&decimal(b)).map_or(f64::NAN, |product| product.to_f64()),
    }
}

#[inline]
pub fn divide(a: f64, b: f64) -> Outcome<'static, f64> {
    if b == 0.0 {
        return Err(DIVISION_BY_ZERO);
    }
    Ok(match short(a).zip(short(b)) {
        Some(((x, p), (y, q))) if (x * q).abs().max((y * p).abs()) < EXACT => x * q / (y * p),
        _ => {
            let quotient = decimal(a).div(&decimal(b), 34, Rounding::HalfEven);
            quotient.map_or(f64::NAN, |quotient| quotient.to_f64())
        }
    })
}

pub fn round(number: f64, places: f64, rounding: Rounding) -> f64 {
    let rounded = decimal(number).set_scale((places as i32).clamp(-400, 400), rounding);
    rounded.map_or(f64::NAN, |rounded| rounded.to_f64())
}

#[inline]
pub fn compare(a: f64, b: f64) -> Ordering {
    match a != b && (a - b).abs() < a.abs() * 1e-13 {
        true => decimal(a).cmp(&decimal(b)),
        false => a.partial_cmp(&b).unwrap_or(Ordering::Equal),
    }
}

/// Without an exponent if that takes at most 20 characters.
pub fn push_number(number: f64, out: &mut String) {
    const WIDTH: i32 = 20;
    let (digits, scale) = significant(number);
    let mut buffer = itoa::Buffer::new();
    out.push_str(if digits < 0 { "-" } else { "" });
    let digits = buffer.format(digits.abs());
    let before_point = digits.len() as i32 - scale;
    let zeros = |count: i32| std::iter::repeat_n('0', count as usize);
    if before_point > WIDTH || before_point <= 0 && scale + 2 > WIDTH {
        let (first, others) = digits.split_at(1);
        let point = if others.is_empty() { "" } else { "." };
        out.push_str(&format!("{first}{point}{others}E{:+03}", before_point - 1));
    } else if scale <= 0 {
        out.extend(digits.chars().chain(zeros(-scale)));
    } else if before_point <= 0 {
        out.extend("0.".chars().chain(zeros(-before_point)).chain(digits.chars()));
    } else {
        let (whole, fraction) = digits.split_at(before_point as usize);
        out.extend([whole, ".", fraction]);
    }
}
