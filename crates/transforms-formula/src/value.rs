//! The values that expressions work on, and their way from and to Arrow.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryViewArray, BooleanArray, Decimal128Array, Float64Array, Int64Array,
    StringViewArray, TimestampMillisecondArray,
};
use penstock_core::Result;
use penstock_hop_values::{
    NANOS_PER_MILLI, ValueType, binaries, booleans, dates, integers, numbers, strings,
    timestamp_array, timestamps,
};

/// Owns nothing: it borrows from the input, the code or the [workspace](crate::workspace).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// Also a blank cell.
    Null,
    Boolean(bool),
    Char(u16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Text(&'a str),
    /// Encoded as in a BigNumber column.
    Decimal(&'a [u8]),
    Bytes(&'a [u8]),
    Date(i64),
    /// Milliseconds, and the nanoseconds beyond them.
    Timestamp(i64, u32),
    Array(&'a [Value<'a>]),
    /// Excel's error value or Java's exception.
    Error(&'a str),
}

/// Fails with the text of a [`Value::Error`].
pub type Outcome<'a, T = Value<'a>> = std::result::Result<T, &'a str>;

pub fn nanos_of(millis: i64, beyond: u32) -> i128 {
    i128::from(millis) * NANOS_PER_MILLI + i128::from(beyond)
}

pub fn timestamp(nanos: i128) -> Value<'static> {
    let beyond = nanos.rem_euclid(NANOS_PER_MILLI) as u32;
    Value::Timestamp(nanos.div_euclid(NANOS_PER_MILLI) as i64, beyond)
}

pub fn values_of(array: &ArrayRef, kind: ValueType) -> Result<Vec<Value<'_>>> {
    fn all<'a, T>(
        values: impl IntoIterator<Item = Option<T>>,
        wrap: impl Fn(T) -> Value<'a>,
    ) -> Vec<Value<'a>> {
        values.into_iter().map(|value| value.map_or(Value::Null, &wrap)).collect()
    }
    Ok(match kind {
        ValueType::Boolean => all(booleans(array)?, Value::Boolean),
        ValueType::Integer => all(integers(array)?, Value::Long),
        ValueType::Number => all(numbers(array)?, Value::Double),
        ValueType::BigNumber => all(binaries(array)?, Value::Decimal),
        ValueType::Binary => all(binaries(array)?, Value::Bytes),
        ValueType::Date => all(dates(array)?, Value::Date),
        ValueType::Timestamp => all(timestamps(array)?, timestamp),
        _ => all(strings(array)?, Value::Text),
    })
}

impl Value<'_> {
    /// The type of the column that can hold it.
    pub fn kind(self) -> Option<ValueType> {
        Some(match self {
            Self::Boolean(_) => ValueType::Boolean,
            Self::Long(_) => ValueType::Integer,
            Self::Double(_) => ValueType::Number,
            Self::Text(_) => ValueType::String,
            Self::Decimal(_) => ValueType::BigNumber,
            Self::Bytes(_) => ValueType::Binary,
            Self::Date(_) => ValueType::Date,
            Self::Timestamp(..) => ValueType::Timestamp,
            _ => return None,
        })
    }
}

/// A column of the values that have this type, with nulls for the others.
pub fn array_of(values: &[Value], kind: ValueType) -> ArrayRef {
    macro_rules! gather {
        ($array:ty, $pattern:pat => $value:expr) => {
            <$array>::from_iter(values.iter().map(|value| match *value {
                $pattern => Some($value),
                _ => None,
            }))
        };
    }
    match kind {
        ValueType::Boolean => Arc::new(gather!(BooleanArray, Value::Boolean(flag) => flag)),
        ValueType::Integer => Arc::new(gather!(Int64Array, Value::Long(number) => number)),
        ValueType::Number => Arc::new(gather!(Float64Array, Value::Double(number) => number)),
        ValueType::BigNumber => Arc::new(gather!(BinaryViewArray, Value::Decimal(bytes) => bytes)),
        ValueType::Binary => Arc::new(gather!(BinaryViewArray, Value::Bytes(bytes) => bytes)),
        ValueType::Date => Arc::new(gather!(TimestampMillisecondArray, Value::Date(at) => at)),
        ValueType::Timestamp => timestamp_array(
            gather!(Decimal128Array, Value::Timestamp(at, beyond) => nanos_of(at, beyond)),
        ),
        _ => Arc::new(gather!(StringViewArray, Value::Text(text) => text)),
    }
}
