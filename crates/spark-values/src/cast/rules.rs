//! Which casts exist.

use penstock_core::{Error, Result};

use super::impossible;
use crate::variant::can_hold;
use crate::{CastMode, Type};

pub(super) fn check(from: &Type, to: &Type, mode: CastMode, ansi: bool) -> Result<()> {
    let is_allowed = match mode {
        CastMode::Store => can_store(from, to),
        CastMode::Try if from.is_nested() => can_cast_legacy(from, to),
        CastMode::Explicit if !ansi => can_cast_legacy(from, to),
        _ => can_cast_ansi(from, to),
    };
    let mismatch = |kind| impossible(from, to).condition(&format!("DATATYPE_MISMATCH.CAST_{kind}"));
    Err(match (from, to) {
        _ if is_allowed => return Ok(()),
        _ if mode == CastMode::Store => {
            Error::invalid(format!("a column of type {to} cannot safely take {from}"))
                .condition("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST")
                .hint("cast the value to the column's type")
        }
        (Type::Date, _) if to.is_numeric() => {
            mismatch("WITH_FUNC_SUGGESTION").hint("unix_date gives the days since 1970")
        }
        (_, Type::Date) if from.is_numeric() => {
            mismatch("WITH_FUNC_SUGGESTION").hint("date_from_unix_date takes the days since 1970")
        }
        _ if mode == CastMode::Explicit && can_cast_legacy(from, to) => {
            mismatch("WITH_CONF_SUGGESTION").hint("it can if spark.sql.ansi.enabled is false")
        }
        _ => mismatch("WITHOUT_SUGGESTION"),
    })
}

/// Whether both are nested alike, and each pair of their parts passes `test`.
pub(crate) fn all_parts(from: &Type, to: &Type, test: fn(&Type, &Type) -> bool) -> bool {
    match (from, to) {
        (Type::Array(from), Type::Array(to)) => test(from, to),
        (Type::Map(from_key, from), Type::Map(to_key, to)) => {
            test(from_key, to_key) && test(from, to)
        }
        (Type::Struct(from), Type::Struct(to)) => {
            from.len() == to.len()
                && from.iter().zip(to.iter()).all(|(a, b)| test(&a.data_type, &b.data_type))
        }
        _ => false,
    }
}

pub(super) fn can_cast_ansi(from: &Type, to: &Type) -> bool {
    let is_exact = |own: &Type| own.is_numeric() && !own.is_floating();
    match (from, to) {
        (Type::Null, _) | (_, Type::String) => true,
        (_, Type::Null) => false,
        (Type::Variant, _) => can_hold(to, true) && !to.contains(&|own| *own == Type::Null),
        (_, Type::Variant) => can_hold(from, false),
        (Type::String, _) => !to.is_nested(),
        (Type::YearMonth(..), Type::YearMonth(..)) | (Type::DayTime(..), Type::DayTime(..)) => true,
        (Type::YearMonth(..) | Type::DayTime(..), other)
        | (other, Type::YearMonth(..) | Type::DayTime(..)) => is_exact(other),
        (Type::Boolean | Type::Timestamp, other) | (other, Type::Boolean | Type::Timestamp)
            if other.is_numeric() =>
        {
            true
        }
        _ if from.is_nested() => all_parts(from, to, can_cast_ansi),
        _ => from == to || is_same_family(from, to),
    }
}

fn is_same_family(from: &Type, to: &Type) -> bool {
    from.is_numeric() && to.is_numeric() || from.is_datetime() && to.is_datetime()
}

fn can_cast_legacy(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Map(from, _), Type::Map(to, _)) if may_become_null(from, to) => false,
        _ if from.is_nested() && to.is_nested() => all_parts(from, to, can_cast_legacy),
        (Type::Date | Type::Timestamp, Type::Boolean) | (Type::Boolean, Type::Timestamp) => true,
        (_, Type::Binary) if from.is_integral() => true,
        (Type::Date, _) if to.is_numeric() => true,
        _ => can_cast_ansi(from, to),
    }
}

/// Whether a value goes into a table's column without an explicit cast.
pub(crate) fn can_store(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Null, _) => true,
        (_, Type::String) => !from.is_nested(),
        _ if from.is_nested() => all_parts(from, to, can_store),
        _ => from == to || is_same_family(from, to),
    }
}

/// Whether the cast can give a null outside ANSI mode, which a map's key must not be.
pub(crate) fn may_become_null(from: &Type, to: &Type) -> bool {
    match (from, to) {
        _ if from == to => false,
        (Type::Null, _) | (_, Type::String) | (Type::String, Type::Binary) => false,
        (Type::Timestamp, Type::Date) | (Type::Date, Type::Timestamp) => false,
        (Type::String | Type::Date, _) | (_, Type::Date) => true,
        (Type::Timestamp, Type::Byte | Type::Short | Type::Int) => true,
        (Type::Float | Type::Double, Type::Timestamp | Type::Decimal(..)) => true,
        (_, &Type::Decimal(precision, scale)) => {
            from.as_decimal().is_none_or(|(from_p, from_s)| {
                precision - scale < from_p - from_s + u8::from(scale < from_s)
            })
        }
        _ => to.is_integral() && from.is_numeric() && !from.is_integral(),
    }
}

impl Type {
    /// Whether the two differ in nothing but the names of fields.
    pub fn has_shape_of(&self, other: &Type) -> bool {
        if self.is_nested() { all_parts(self, other, Self::has_shape_of) } else { self == other }
    }
}
