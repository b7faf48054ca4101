//! Gives the sides of a comparison one type.

use penstock_core::Result;

use super::arithmetic::with_decimals;
use super::mismatch;
use crate::coercion::string_meets_ansi;
use crate::{CastMode, Comparison, Expr, Settings, Type, cast, common_type, tightest_type};

pub(super) fn compare(
    comparison: Comparison,
    left: Expr,
    right: Expr,
    settings: &Settings,
) -> Result<Expr> {
    let [left, right] = with_decimals([left, right], settings)?;
    let common = compared_type(comparison, &left.data_type, &right.data_type, settings)
        .ok_or_else(|| mismatch(comparison, &left.data_type, &right.data_type))?;
    common.check_orderable(&comparison.to_string())?;
    let side = |expr| cast(expr, &common, CastMode::Explicit, settings);
    Ok(side(left)?.compare(comparison, side(right)?))
}

fn compared_type(
    comparison: Comparison,
    left: &Type,
    right: &Type,
    settings: &Settings,
) -> Option<Type> {
    let is_equality =
        matches!(comparison, Comparison::Equal | Comparison::NotEqual | Comparison::NullSafeEqual);
    match (left, right) {
        _ if left.has_shape_of(right) => Some(left.clone()),
        (Type::String, other) | (other, Type::String) => match other {
            _ if settings.ansi || *other == Type::Null => string_meets_ansi(other),
            Type::Decimal(_, 1..) => Some(Type::Double),
            _ => (!other.is_nested() && !other.is_interval()).then(|| other.clone()),
        },
        (Type::Decimal(..), Type::Decimal(..)) => common_type(left, right, settings),
        (Type::Boolean, other) | (other, Type::Boolean) if other.is_numeric() => {
            (is_equality && !settings.ansi).then(|| other.clone())
        }
        _ => tightest_type(left, right, settings),
    }
}
