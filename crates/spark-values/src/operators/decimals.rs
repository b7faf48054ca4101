//! Arithmetic on decimals, each of its own precision and scale.

use arrow::array::ArrayRef;
use arrow::datatypes::i256;
use penstock_core::{Error, Result};

use super::Binary;
use super::zip::Operands;
use crate::Type;
use crate::decimal::{self, power_of_ten, rescale, rescale_wide};

/// A precision and a scale.
type Digits = (u8, u8);

const MOST: i32 = Type::MAX_PRECISION as i32;

/// The digits that the exact result needs; for a division, those that Spark gives it.
fn needed(operator: Binary, left: Digits, right: Digits) -> (i32, i32) {
    let [p1, s1, p2, s2] = [left.0, left.1, right.0, right.1].map(i32::from);
    let (whole, scale) = match operator {
        Binary::Add | Binary::Subtract => ((p1 - s1).max(p2 - s2) + 1, s1.max(s2)),
        Binary::Multiply => (p1 - s1 + p2 - s2 + 1, s1 + s2),
        Binary::Divide => (p1 - s1 + s2, (s1 + p2 + 1).max(6)),
        _ => ((p1 - s1).min(p2 - s2), s1.max(s2)),
    };
    (whole + scale, scale)
}

pub(super) fn result_type(operator: Binary, left: Digits, right: Digits, may_lose: bool) -> Type {
    let (precision, scale) = needed(operator, left, right);
    match operator {
        Binary::Quotient => Type::Long,
        _ if may_lose => decimal::adjusted(precision, scale),
        Binary::Divide if precision > MOST => {
            let (whole, scale) = ((precision - scale).min(MOST), scale.min(MOST));
            let excess = whole + scale - MOST;
            decimal::bounded(MOST, if excess > 0 { scale - excess / 2 - 1 } else { scale })
        }
        _ => decimal::bounded(precision, scale),
    }
}

pub(super) fn compute(operator: Binary, operands: &Operands) -> Result<ArrayRef> {
    let digits = |own: &Type| own.as_decimal().ok_or_else(|| Error::internal("it is no decimal"));
    let (left, right) = (digits(&operands.rows.types[0])?, digits(&operands.rows.types[1])?);
    let (precision, scale) = digits(operands.rows.output)?;
    let cannot_overflow = needed(operator, left, right).0 <= MOST;
    let common = left.1.max(right.1);
    let sign = if operator == Binary::Subtract { -1 } else { 1 };
    let factors = (power_of_ten(common - left.1), sign * power_of_ten(common - right.1));
    let aligned = |a, b| (product(a, factors.0), product(b, factors.1));
    match operator {
        Binary::Add | Binary::Subtract if cannot_overflow => operands.zip(|a: i128, b| {
            (a.wrapping_mul(factors.0).wrapping_add(b.wrapping_mul(factors.1)), false)
        }),
        Binary::Add | Binary::Subtract => operands.zip_checked(|a, b| {
            let (a, b) = aligned(a, b);
            rescale_wide(a.wrapping_add(b), common, precision, scale)
        }),
        Binary::Multiply if cannot_overflow => {
            operands.zip(|a: i128, b| (a.wrapping_mul(b), false))
        }
        Binary::Multiply => {
            let exact = left.1 + right.1;
            operands.zip_checked(|a: i128, b| match narrow_product(a, b) {
                Some(small) if exact <= Type::MAX_PRECISION => {
                    rescale(small, exact, precision, scale)
                }
                _ => rescale_wide(product(a, b), exact, precision, scale),
            })
        }
        Binary::Divide => operands
            .zip_checked(|a, b| decimal::divide((a, left.1), (b, right.1), precision, scale)),
        Binary::Quotient => operands.zip_checked(|a, b| {
            let (a, b) = aligned(a, b);
            let quotient = a.checked_div(b)?.to_i128()?;
            decimal::fits(quotient, Type::MAX_PRECISION).then_some(quotient as i64)
        }),
        _ => operands.zip_checked(|a, b| {
            let (a, b) = aligned(a, b);
            let mut rest = a.checked_rem(b)?;
            if rest.is_negative() && operator == Binary::PositiveRemainder {
                rest = rest.wrapping_add(b).checked_rem(b)?;
            }
            rescale_wide(rest, common, precision, scale)
        }),
    }
}

/// One machine instruction, if both fit 64 bits.
#[inline]
fn narrow_product(left: i128, right: i128) -> Option<i128> {
    Some(i128::from(i64::try_from(left).ok()?) * i128::from(i64::try_from(right).ok()?))
}

#[inline]
fn product(left: i128, right: i128) -> i256 {
    match narrow_product(left, right) {
        Some(small) => i256::from_i128(small),
        None => i256::from_i128(left).wrapping_mul(i256::from_i128(right)),
    }
}
