//! Hop's hash of a value, which decides partitions.

use arrow::array::ArrayRef;
use penstock_core::Result;

use crate::{Converter, Field, Rules, Value, ValueType, is_null};

/// `ValueMetaBase.hashCode` of each row.
pub fn java_hash(rules: &Rules, field: &Field, array: &ArrayRef) -> Result<Vec<i32>> {
    let missing = is_null(rules, field, array)?;
    let values = Converter::to_type(rules, field, field.kind)?.convert_all(array)?;
    let hash = |row| match Value::at(&values, field.kind, row)? {
        value if value.is_null() || missing.value(row) => Ok(hash_of_null(field.kind)),
        value => Ok(value.java_hash()),
    };
    (0..values.len()).map(hash).collect()
}

fn hash_of_null(kind: ValueType) -> i32 {
    match kind {
        ValueType::Boolean => 1,
        ValueType::Date => 2,
        ValueType::Number => 4,
        ValueType::String => 8,
        ValueType::Integer => 16,
        ValueType::BigNumber => 32,
        ValueType::Binary => 64,
        ValueType::Timestamp => 128,
        ValueType::Inet => 256,
        ValueType::Json => 512,
        ValueType::None | ValueType::Uuid => 0,
    }
}
