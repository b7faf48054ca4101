//! Values as Java prints them, which is what Hop falls back on where it passes over a mask.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StringViewArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use penstock_core::Result;
use penstock_hop_values::{Value, ValueType, Zone};

pub fn java_texts(values: &ArrayRef, kind: ValueType, zone: Zone) -> Result<ArrayRef> {
    if kind == ValueType::Integer {
        return Ok(cast(values, &DataType::Utf8View)?);
    }
    let text = |row| {
        let value = Value::at(values, kind, row)?;
        Ok((!value.is_null()).then(|| value.to_java_string(zone)))
    };
    Ok(Arc::new((0..values.len()).map(text).collect::<Result<StringViewArray>>()?))
}
