//! The type that variants have in common.

use super::Variant;
use crate::{Field, Type};

/// As `schema_of_variant` writes it.
pub fn describe(of: &Type) -> String {
    of.to_sql("OBJECT")
}

/// An object is a struct, and values with nothing in common are variants.
pub fn merged_type<'a>(values: impl IntoIterator<Item = &'a [u8]>) -> Type {
    values.into_iter().fold(Type::Null, |all, next| merge(&all, &type_of(next)))
}

fn type_of(bytes: &[u8]) -> Type {
    match Variant::decode(bytes) {
        Variant::Null => Type::Null,
        Variant::Scalar(_, of) => of,
        Variant::Array(items) => Type::array(merged_type(items)),
        Variant::Object(entries) => {
            Type::structure(entries.into_iter().map(|(key, value)| Field::new(key, type_of(value))))
        }
    }
}

fn merge(left: &Type, right: &Type) -> Type {
    match (left, right) {
        _ if left == right => left.clone(),
        (Type::Null, other) | (other, Type::Null) => other.clone(),
        (Type::Float, Type::Long) | (Type::Long, Type::Float) => Type::Float,
        _ if left.is_numeric() && right.is_numeric() => {
            let is_exact = !left.is_floating() && !right.is_floating();
            let both = left.as_decimal().zip(right.as_decimal()).filter(|_| is_exact);
            let digits = both.map(|(a, b)| ((a.0 - a.1).max(b.0 - b.1), a.1.max(b.1)));
            match digits.filter(|(whole, scale)| whole + scale <= Type::MAX_PRECISION) {
                Some((whole, scale)) => Type::Decimal(whole + scale, scale),
                None => Type::Double,
            }
        }
        (Type::Timestamp, other) | (other, Type::Timestamp) if other.is_datetime() => {
            Type::Timestamp
        }
        _ if left.is_datetime() && right.is_datetime() => Type::TimestampNtz,
        (Type::Array(left), Type::Array(right)) => Type::array(merge(left, right)),
        (Type::Struct(left), Type::Struct(right)) => {
            let mut all = Vec::from_iter(left.iter().chain(right.iter()).cloned());
            all.sort_by(|a, b| a.name.encode_utf16().cmp(b.name.encode_utf16()));
            all.dedup_by(|next, kept| {
                let is_same = next.name == kept.name;
                if is_same {
                    kept.data_type = merge(&kept.data_type, &next.data_type);
                }
                is_same
            });
            Type::structure(all)
        }
        _ => Type::Variant,
    }
}
