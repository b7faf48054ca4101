//! One value, for constants, scripts and other slow paths.

use arrow::array::{Array, ArrayRef, UInt32Array, new_null_array};
use arrow::compute;
use penstock_core::Result;
use penstock_masks::{Decimal, Zone, java};

use crate::{
    ColumnBuilder, ValueType, binaries, booleans, dates, decimal_at, integers, numbers, strings,
    text, timestamps,
};

pub const NANOS_PER_MILLI: i128 = 1_000_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    /// Also an Internet Address, a JSON value or a UUID, in its canonical spelling.
    String(String),
    Integer(i64),
    Number(f64),
    Boolean(bool),
    /// Milliseconds since 1970.
    Date(i64),
    /// Nanoseconds since 1970.
    Timestamp(i128),
    BigNumber(Decimal),
    Binary(Vec<u8>),
}

impl Value {
    /// Reads a row of a column. For a lazy field, pass its `stored_kind`.
    #[inline]
    pub fn at(array: &dyn Array, kind: ValueType, row: usize) -> Result<Self> {
        if array.is_null(row) {
            return Ok(Self::Null);
        }
        Ok(match kind {
            ValueType::Integer => Self::Integer(integers(array)?.value(row)),
            ValueType::Number => Self::Number(numbers(array)?.value(row)),
            ValueType::Boolean => Self::Boolean(booleans(array)?.value(row)),
            ValueType::Date => Self::Date(dates(array)?.value(row)),
            ValueType::Timestamp => Self::Timestamp(timestamps(array)?.value(row)),
            ValueType::BigNumber => {
                decimal_at(binaries(array)?, row).map_or(Self::Null, Self::BigNumber)
            }
            ValueType::Binary => Self::Binary(binaries(array)?.value(row).to_vec()),
            _ => Self::String(strings(array)?.value(row).to_owned()),
        })
    }

    /// A column with this value in every row. Long text is stored once.
    pub fn repeat(&self, kind: ValueType, len: usize) -> Result<ArrayRef> {
        if self.is_null() {
            return Ok(new_null_array(&kind.data_type(), len));
        }
        let mut builder = ColumnBuilder::with_capacity(kind, 1);
        builder.push(self)?;
        match (builder.finish(), len) {
            (single, 1) => Ok(single),
            (single, _) => Ok(compute::take(&single, &UInt32Array::from_value(0, len), None)?),
        }
    }

    /// An empty String is not null here.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn kind(&self) -> ValueType {
        match self {
            Self::Null => ValueType::None,
            Self::String(_) => ValueType::String,
            Self::Integer(_) => ValueType::Integer,
            Self::Number(_) => ValueType::Number,
            Self::Boolean(_) => ValueType::Boolean,
            Self::Date(_) => ValueType::Date,
            Self::Timestamp(_) => ValueType::Timestamp,
            Self::BigNumber(_) => ValueType::BigNumber,
            Self::Binary(_) => ValueType::Binary,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// Java's `toString`, with dates in `zone`. A Binary gives its bytes as text, not its address.
    pub fn to_java_string(&self, zone: Zone) -> String {
        match self {
            Self::Null => "null".to_owned(),
            Self::String(text) => text.clone(),
            Self::Integer(value) => value.to_string(),
            Self::Number(value) => java::double_to_string(*value),
            Self::Boolean(value) => value.to_string(),
            Self::Date(millis) => java::text_of(|out| java::write_date(*millis, zone, out)),
            Self::Timestamp(nanos) => java::text_of(|out| java::write_timestamp(*nanos, zone, out)),
            Self::BigNumber(value) => value.to_string(),
            Self::Binary(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        }
    }

    /// Java's `hashCode`; 0 for null.
    pub fn java_hash(&self) -> i32 {
        let of_long = |value: i64| (value ^ (value >> 32)) as i32;
        match self {
            Self::Null => 0,
            Self::String(value) => text::hash_code(value),
            Self::Integer(value) | Self::Date(value) => of_long(*value),
            Self::Number(value) => of_long(double_bits(*value)),
            Self::Boolean(true) => 1231,
            Self::Boolean(false) => 1237,
            Self::Timestamp(nanos) => of_long(millis_of(*nanos)),
            Self::BigNumber(value) => value.hash_code(),
            Self::Binary(bytes) => bytes.iter().fold(1, |hash: i32, &byte| {
                hash.wrapping_mul(31).wrapping_add((byte as i8).into())
            }),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

/// Java's `doubleToLongBits`, for which there is one NaN.
#[inline]
pub(crate) fn double_bits(value: f64) -> i64 {
    if value.is_nan() { 0x7ff8_0000_0000_0000 } else { value.to_bits() as i64 }
}

#[inline]
pub(crate) fn millis_of(nanos: i128) -> i64 {
    nanos.div_euclid(NANOS_PER_MILLI) as i64
}
