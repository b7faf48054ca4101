//! Spark's implicit casts, in ANSI mode and out of it.

use penstock_core::{Error, Result};

use crate::cast::{can_store, may_become_null};
use crate::{CastMode, Expr, Field, Settings, Type, cast};

/// `expr` as a function's argument of type `to`, if Spark casts it to that by itself.
pub fn coerce(expr: Expr, to: &Type, settings: &Settings) -> Option<Expr> {
    let is_allowed = match settings.ansi {
        true => can_coerce_ansi(&expr.data_type, to),
        false => can_coerce_legacy(&expr.data_type, to),
    };
    is_allowed.then(|| cast(expr, to, CastMode::Explicit, settings).ok())?
}

fn can_coerce_ansi(from: &Type, to: &Type) -> bool {
    *from == Type::String && is_atomic(to) || can_store(from, to)
}

fn can_coerce_legacy(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::String, _) if to.is_numeric() || to.is_datetime() || *to == Type::Binary => true,
        (Type::CalendarInterval, Type::String) => false,
        (Type::Array(from), Type::Array(to)) => can_coerce_legacy(from, to),
        (Type::Map(from_key, from), Type::Map(to_key, to)) => {
            can_coerce_legacy(from_key, to_key) && can_coerce_legacy(from, to)
        }
        _ => can_store(from, to),
    }
}

fn is_atomic(data_type: &Type) -> bool {
    !data_type.is_nested() && !matches!(data_type, Type::Null | Type::CalendarInterval)
}

/// How far two types may be taken to meet.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reach {
    /// No decimal gets more digits.
    Tightest,
    Decimals,
    /// A string meets other types too.
    Strings,
}

/// The type in which the branches of a `CASE` or a `UNION` meet.
pub fn common_type(left: &Type, right: &Type, settings: &Settings) -> Option<Type> {
    meet(left, right, Reach::Strings, settings.ansi)
}

/// As [`common_type`], but a string meets only a string, as in `greatest` and `array_contains`.
pub fn common_type_without_strings(left: &Type, right: &Type, settings: &Settings) -> Option<Type> {
    meet(left, right, Reach::Decimals, settings.ansi)
}

/// As [`common_type_without_strings`], but no decimal is widened either.
pub fn tightest_type(left: &Type, right: &Type, settings: &Settings) -> Option<Type> {
    meet(left, right, Reach::Tightest, settings.ansi)
}

fn meet(left: &Type, right: &Type, reach: Reach, ansi: bool) -> Option<Type> {
    let parts = |left: &Type, right: &Type| meet(left, right, reach, ansi);
    Some(match (left, right) {
        _ if left == right => left.clone(),
        (Type::Null, other) | (other, Type::Null) => other.clone(),
        _ if left.is_numeric() && right.is_numeric() => meet_numbers(left, right, reach, ansi)?,
        (Type::Timestamp, other) | (other, Type::Timestamp) if other.is_datetime() => {
            Type::Timestamp
        }
        _ if left.is_datetime() && right.is_datetime() => Type::TimestampNtz,
        (Type::YearMonth(..), Type::YearMonth(..)) => Type::YEAR_MONTH,
        (Type::DayTime(a, b), Type::DayTime(c, d)) => Type::DayTime(*a.min(c), *b.max(d)),
        (Type::String, other) | (other, Type::String) if reach == Reach::Strings => match other {
            _ if ansi => string_meets_ansi(other)?,
            Type::Binary | Type::Boolean => return None,
            _ => is_atomic(other).then_some(Type::String)?,
        },
        (Type::Array(left), Type::Array(right)) => Type::array(parts(left, right)?),
        (Type::Map(left_key, left), Type::Map(right_key, right)) => {
            let keeps = |key: &Type| ![left_key, right_key].iter().any(|k| may_become_null(k, key));
            Type::map(parts(left_key, right_key).filter(keeps)?, parts(left, right)?)
        }
        (Type::Struct(left), Type::Struct(right)) if left.len() == right.len() => {
            let fields = left.iter().zip(right.iter()).map(|(left, right)| {
                (left.name.to_lowercase() == right.name.to_lowercase()).then_some(())?;
                Some(Field::new(&left.name, parts(&left.data_type, &right.data_type)?))
            });
            Type::Struct(fields.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// What a string and a value of the type `other` are both cast to in ANSI mode.
pub(crate) fn string_meets_ansi(other: &Type) -> Option<Type> {
    match other {
        _ if other.is_integral() => Some(Type::Long),
        _ if other.is_numeric() => Some(Type::Double),
        Type::Null => Some(Type::String),
        Type::YearMonth(..) | Type::DayTime(..) => None,
        _ => is_atomic(other).then(|| other.clone()),
    }
}

/// Their types differ.
fn meet_numbers(left: &Type, right: &Type, reach: Reach, ansi: bool) -> Option<Type> {
    let is_decimal = |own: &Type| matches!(own, Type::Decimal(..));
    if !is_decimal(left) && !is_decimal(right) {
        return Some(match (left, right) {
            (Type::Double, _) | (_, Type::Double) => Type::Double,
            (Type::Float, _) | (_, Type::Float) if ansi => Type::Double,
            (Type::Float, _) | (_, Type::Float) => Type::Float,
            _ => if left.bits() > right.bits() { left } else { right }.clone(),
        });
    }
    let wider = match left.is_floating() || right.is_floating() {
        true => Type::Double,
        false => wider_decimal(left.as_decimal()?, right.as_decimal()?),
    };
    let is_tight = left.is_integral() && wider == *right || right.is_integral() && wider == *left;
    (is_tight || reach > Reach::Tightest).then_some(wider)
}

/// Past 38 digits, decimals are given up.
fn wider_decimal(left: (u8, u8), right: (u8, u8)) -> Type {
    let whole = (left.0 - left.1).max(right.0 - right.1);
    let scale = left.1.max(right.1).min(Type::MAX_PRECISION - whole);
    Type::Decimal(whole + scale, scale)
}

/// The type in which all of `types` meet.
pub fn common_type_of<'a>(
    types: impl IntoIterator<Item = &'a Type>,
    settings: &Settings,
) -> Option<Type> {
    fn holds_strings(own: &Type) -> bool {
        if let Type::Array(element) = own { holds_strings(element) } else { *own == Type::String }
    }
    let mut types = Vec::from_iter(types);
    if !settings.ansi {
        // A number and a date meet only by way of a string.
        types.sort_by_key(|own| !holds_strings(own));
    }
    types.into_iter().try_fold(Type::Null, |all, next| common_type(&all, next, settings))
}

/// Casts `exprs` to their common type. `what` names them in the error, as in "the arguments of
/// coalesce".
pub fn unify(exprs: Vec<Expr>, what: &str, settings: &Settings) -> Result<(Vec<Expr>, Type)> {
    let common = common_type_of(exprs.iter().map(|expr| &expr.data_type), settings);
    cast_all(exprs, common, what, settings)
}

/// As [`unify`], by [`common_type_without_strings`].
pub fn unify_without_strings(
    exprs: Vec<Expr>,
    what: &str,
    settings: &Settings,
) -> Result<(Vec<Expr>, Type)> {
    let common = exprs.iter().try_fold(Type::Null, |all, next| {
        common_type_without_strings(&all, &next.data_type, settings)
    });
    cast_all(exprs, common, what, settings)
}

pub(crate) fn cast_all(
    exprs: Vec<Expr>,
    common: Option<Type>,
    what: &str,
    settings: &Settings,
) -> Result<(Vec<Expr>, Type)> {
    let Some(common) = common else {
        let mut types = Vec::from_iter(exprs.iter().map(|expr| expr.data_type.to_string()));
        types.dedup();
        return Err(Error::invalid(format!("{what} have no common type: {}", types.join(", ")))
            .condition("DATATYPE_MISMATCH.DATA_DIFF_TYPES")
            .hint("cast them to one type"));
    };
    let exprs = exprs.into_iter().map(|expr| cast(expr, &common, CastMode::Explicit, settings));
    Ok((exprs.collect::<Result<_>>()?, common))
}
