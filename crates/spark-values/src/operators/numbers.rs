//! Arithmetic on integers and floating-point numbers. Both operands have one type.

use arrow::array::ArrayRef;
use penstock_core::{Error, Result};

use super::Binary;
use super::zip::Operands;
use crate::Type;

/// Unless it `is_strict`, an integer that overflows wraps around.
pub(super) fn compute(operator: Binary, is_strict: bool, operands: &Operands) -> Result<ArrayRef> {
    macro_rules! integers {
        ($native:ty) => {{
            let checked = |(result, overflows): ($native, bool)| (result, overflows & is_strict);
            match operator {
                Binary::Add => operands.zip(|a: $native, b| checked(a.overflowing_add(b))),
                Binary::Subtract => operands.zip(|a: $native, b| checked(a.overflowing_sub(b))),
                Binary::Multiply => operands.zip(|a: $native, b| checked(a.overflowing_mul(b))),
                Binary::Quotient => operands.zip_checked(|a: $native, b| {
                    let quotient = (b != 0).then(|| checked(a.overflowing_div(b)))?;
                    (!quotient.1).then_some(i64::from(quotient.0))
                }),
                _ => operands.zip_checked(|a: $native, b| {
                    let rest = (b != 0).then(|| a.wrapping_rem(b))?;
                    Some(match rest < 0 && operator == Binary::PositiveRemainder {
                        true => lifted(rest.into(), b.into(), <$native>::BITS) as $native,
                        false => rest,
                    })
                }),
            }
        }};
    }
    macro_rules! floating {
        ($native:ty) => {
            match operator {
                Binary::Add => operands.zip(|a: $native, b| (a + b, false)),
                Binary::Subtract => operands.zip(|a: $native, b| (a - b, false)),
                Binary::Multiply => operands.zip(|a: $native, b| (a * b, false)),
                Binary::Divide => operands.zip(|a: $native, b| (a / b, b == 0.0)),
                _ => operands.zip(|a: $native, b| {
                    let is_lifted = a % b < 0.0 && operator == Binary::PositiveRemainder;
                    (if is_lifted { (a % b + b) % b } else { a % b }, b == 0.0)
                }),
            }
        };
    }
    match operands.rows.types[0] {
        Type::Byte => integers!(i8),
        Type::Short => integers!(i16),
        Type::Int | Type::YearMonth(..) => integers!(i32),
        Type::Long | Type::DayTime(..) => integers!(i64),
        Type::Float => floating!(f32),
        Type::Double => floating!(f64),
        ref other => Err(Error::internal(format!("{other} is no number"))),
    }
}

/// `pmod` of a negative remainder. Java adds in 32 bits at least, and lets that wrap around.
fn lifted(rest: i64, divisor: i64, bits: u32) -> i64 {
    let sum = rest.wrapping_add(divisor);
    (if bits <= 32 { Type::Int.wrap(sum) } else { sum }).wrapping_rem(divisor)
}
