//! `round`, `bround`, `ceil` and `floor`.

use std::cmp::Ordering;
use std::fmt::Display;

use arrow::array::ArrayRef;
use penstock_core::{Error, Result};
use penstock_masks::{Decimal, Rounding};
use penstock_spark_values::decimal::{self, power_of_ten};
use penstock_spark_values::{Arguments, Expr, Function, Rowwise, Type};

use crate::scalar;

/// No double has digits further from the point than this.
const FURTHEST_DIGIT: i64 = 400;

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar(&["round"], |call| round(call, Rounding::HalfUp)),
        scalar(&["bround"], |call| round(call, Rounding::HalfEven)),
        scalar(&["ceil", "ceiling"], |call| directed(call, Rounding::Ceiling)),
        scalar(&["floor"], |call| directed(call, Rounding::Floor)),
    ]
}

fn round(call: Arguments<'_>, mode: Rounding) -> Result<Expr> {
    call.expect(1..=2)?;
    let scale = if call.len() == 1 { Some(0) } else { call.constant(1, &Type::Int)?.as_integer() };
    let rounded = to_scale(&call, call.numeric(0)?, scale.unwrap_or(0), mode);
    Ok(if scale.is_some() { rounded } else { Expr::null(rounded.data_type) })
}

fn directed(call: Arguments<'_>, mode: Rounding) -> Result<Expr> {
    call.expect(1..=2)?;
    let own = call.get(0)?;
    if call.len() == 2 {
        let scale = call.get(1)?;
        let scale = scale.constant()?.filter(|_| scale.data_type == Type::Int);
        let scale = scale.and_then(|scale| scale.as_integer()).ok_or_else(|| {
            Error::invalid(format!("the scale of {} must be a constant int", call.name))
                .condition("NON_FOLDABLE_ARGUMENT")
        })?;
        let (precision, decimals) = own.data_type.as_decimal().unwrap_or((38, 18));
        return Ok(to_scale(&call, call.to(0, &Type::Decimal(precision, decimals))?, scale, mode));
    }
    Ok(match own.data_type {
        Type::Long | Type::Decimal(_, 0) => own.clone().computed(call.name),
        Type::Decimal(..) => to_scale(&call, own.clone(), 0, mode),
        _ => {
            let whole = if mode == Rounding::Ceiling { f64::ceil } else { f64::floor };
            let ansi = call.settings.ansi;
            Expr::rowwise(call.name, vec![call.to(0, &Type::Double)?], Type::Long, move |rows| {
                rows.map(|value: f64| match whole(value) {
                    far if ansi && (far >= i64::MAX as f64 || far < i64::MIN as f64) => {
                        Err(overflow(format_args!("{far:e}"), rows.output))
                    }
                    rounded => Ok(Some(rounded as i64)),
                })
            })
        }
    })
}

fn to_scale(call: &Arguments<'_>, number: Expr, scale: i64, mode: Rounding) -> Expr {
    let (scale, ansi) = (scale.clamp(-FURTHEST_DIGIT, FURTHEST_DIGIT) as i32, call.settings.ansi);
    let output = match number.data_type {
        Type::Decimal(precision, from) => {
            let (whole, kept) = (i32::from(precision - from) + 1, scale.clamp(0, from.into()));
            decimal::bounded(whole.max(1 - scale) + kept, kept)
        }
        ref own if own.is_integral() && scale >= 0 => return number.computed(call.name),
        ref own => own.clone(),
    };
    Expr::rowwise(call.name, vec![number, Expr::int(scale)], output, move |rows| {
        macro_rules! integers {
            ($native:ty) => {
                rows.map(|value: $native| {
                    let rounded = round_digits(value.into(), -scale, -scale, mode).unwrap_or(0);
                    match <$native>::try_from(rounded) {
                        Err(_) if ansi => Err(overflow(rounded, rows.output)),
                        _ => Ok(Some(rounded as $native)),
                    }
                })
            };
        }
        match rows.types[0] {
            Type::Decimal(_, from) => round_decimals(rows, from, scale, mode),
            Type::Double => rows.map(|value: f64| Ok(round_double(value, scale, mode))),
            Type::Float => rows.map(|value: f32| {
                Ok(round_double(value.into(), scale, mode).map(|rounded| rounded as f32))
            }),
            Type::Byte => integers!(i8),
            Type::Short => integers!(i16),
            Type::Int => integers!(i32),
            _ => integers!(i64),
        }
    })
}

fn overflow(rounded: impl Display, to: &Type) -> Error {
    Error::bad_value(format!("{rounded} does not fit {to}")).condition("ARITHMETIC_OVERFLOW")
}

fn round_decimals(rows: Rowwise<'_>, from: u8, scale: i32, mode: Rounding) -> Result<ArrayRef> {
    let (dropped, zeros) = ((i32::from(from) - scale).max(0), (-scale).max(0));
    rows.map(|value: i128| {
        let rounded = round_digits(value, dropped, zeros, mode);
        let rounded = rounded.filter(|own| decimal::fits(*own, Type::MAX_PRECISION));
        rounded.map(Some).ok_or_else(|| decimal::out_of_range(value, from, rows.output))
    })
}

/// Rounds off the last `dropped` digits, and appends `zeros`.
#[inline]
fn round_digits(value: i128, dropped: i32, zeros: i32, mode: Rounding) -> Option<i128> {
    let power = |digits: i32| (digits <= 38).then(|| power_of_ten(digits as u8));
    let (kept, rest, against_half) = match power(dropped) {
        Some(unit) => {
            let (kept, rest) = (value / unit, value % unit);
            (kept, rest, rest.abs().cmp(&(unit - rest.abs())))
        }
        None => (0, value, Ordering::Less),
    };
    let goes_away = match mode {
        Rounding::Ceiling => rest > 0,
        Rounding::Floor => rest < 0,
        Rounding::HalfEven if against_half.is_eq() => kept % 2 != 0,
        _ => against_half.is_ge(),
    };
    match kept + if goes_away { rest.signum() } else { 0 } {
        rounded if rounded == 0 || zeros == 0 => Some(rounded),
        rounded => rounded.checked_mul(power(zeros)?),
    }
}

/// Rounds the digits that the double prints with, so 1.005 goes up though it is a little less.
#[inline]
fn round_double(value: f64, scale: i32, mode: Rounding) -> Option<f64> {
    if let Ok(decimals @ ..=18) = u8::try_from(scale) {
        // Away from a tie, the error of this product cannot change the outcome.
        let unit = power_of_ten(decimals) as i64 as f64;
        let scaled = value * unit;
        let nearest = scaled.round();
        if 0.5 - (scaled - nearest).abs() > scaled.abs() * 4.0 * f64::EPSILON {
            return Some(nearest / unit + 0.0);
        }
    }
    if !value.is_finite() {
        return Some(value);
    }
    Some(Decimal::from_f64(value).ok()?.set_scale(scale, mode).ok()?.to_f64())
}
