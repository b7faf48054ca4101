//! The digits of a double as `DecimalFormat` sees them.
//!
//! Up to Java 21 it has a digit generator of its own, older than that of `Double.toString`, which
//! for large values does not always give the fewest digits.

use std::cmp::Ordering;

use bigdecimal::num_bigint::BigUint;
use bigdecimal::num_traits::Float;

use crate::Decimal;
use crate::digits::FloatDigits;

const TWO_TO_THE_53: f64 = (1_u64 << 53) as f64;
const TWO_TO_THE_63: f64 = (1_u64 << 63) as f64;

/// The digits of a finite magnitude.
pub(super) fn digits(magnitude: f64) -> FloatDigits {
    if magnitude >= TWO_TO_THE_63 {
        huge_digits(magnitude)
    } else if magnitude >= TWO_TO_THE_53 {
        // The whole integer, less the last digits where neighbouring doubles are far apart.
        let integer = magnitude as u64;
        let unit = match integer.ilog2() {
            ..58 => 1,
            58..61 => 10,
            _ => 100,
        };
        FloatDigits::from_text(itoa::Buffer::new().format((integer + unit / 2) / unit * unit))
    } else {
        FloatDigits::shortest(magnitude)
    }
}

/// Cuts the exact integer at the first digit where that, or one more, is within half a step of it.
fn huge_digits(magnitude: f64) -> FloatDigits {
    let (mantissa, exponent, _) = magnitude.integer_decode();
    let exact = BigUint::from(mantissa) << exponent;
    let margin = BigUint::from(1_u8) << (exponent - 1 - i16::from(mantissa.is_power_of_two()));
    let length = exact.to_string().len() as u32;
    for dropped in (0..length - 1).rev() {
        let unit = BigUint::from(10_u8).pow(dropped);
        let (kept, below) = (&exact / &unit, &exact % &unit);
        let above = unit - &below;
        let (down_fits, up_fits) = (
            below < margin,
            if exponent > WIDEST_NATIVE_EXPONENT { above <= margin } else { above < margin },
        );
        if down_fits || up_fits {
            let up = !down_fits || (up_fits && (above < below || (above == below && kept.bit(0))));
            return FloatDigits::from_text(&format!("{}e{dropped}", kept + u8::from(up)));
        }
    }
    FloatDigits::shortest(magnitude)
}

/// Beyond this binary exponent Java works with big integers, and there accepts a distance of
/// exactly half a step upwards.
const WIDEST_NATIVE_EXPONENT: i16 = 33;

/// How the double compares with its `digits`, which decides the rounding when they end in a 5.
pub(super) fn compare_with_digits(magnitude: f64, digits: &[u8], point: i32) -> Ordering {
    // Java takes an integer's digits for cut short, even when they are exact.
    if magnitude < TWO_TO_THE_63 && magnitude.fract() == 0.0 {
        return Ordering::Greater;
    }
    let printed = Decimal::from_digits(
        false,
        digits.iter().map(|digit| digit - b'0'),
        digits.len() as i64 - i64::from(point),
    );
    match (Decimal::from_f64_exact(magnitude), printed) {
        (Ok(exact), Ok(printed)) => exact.cmp(&printed),
        _ => Ordering::Equal,
    }
}
