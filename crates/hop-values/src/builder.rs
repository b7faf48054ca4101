//! Builds columns one value at a time.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryViewBuilder, BooleanBuilder, Decimal128Builder, Float64Builder, Int64Builder,
    StringViewBuilder, TimestampMillisecondBuilder,
};
use penstock_core::{Error, Result};
use penstock_masks::Decimal;

use crate::{Value, ValueType, timestamp_array};

/// Builds a BigNumber column.
#[derive(Default)]
pub struct DecimalBuilder {
    column: BinaryViewBuilder,
    encoded: Vec<u8>,
}

impl DecimalBuilder {
    pub fn with_capacity(rows: usize) -> Self {
        Self { column: BinaryViewBuilder::with_capacity(rows), encoded: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, value: Option<&Decimal>) {
        let Some(value) = value else { return self.column.append_null() };
        self.encoded.clear();
        value.encode(&mut self.encoded);
        self.column.append_value(&self.encoded);
    }

    pub fn finish(&mut self) -> ArrayRef {
        Arc::new(self.column.finish())
    }
}

/// Builds a column of any type from [`Value`]s.
pub struct ColumnBuilder {
    kind: ValueType,
    typed: Typed,
}

enum Typed {
    String(StringViewBuilder),
    Integer(Int64Builder),
    Number(Float64Builder),
    Boolean(BooleanBuilder),
    Date(TimestampMillisecondBuilder),
    Timestamp(Decimal128Builder),
    BigNumber(DecimalBuilder),
    Binary(BinaryViewBuilder),
}

impl ColumnBuilder {
    pub fn new(kind: ValueType) -> Self {
        Self::with_capacity(kind, 0)
    }

    pub fn with_capacity(kind: ValueType, rows: usize) -> Self {
        let typed = match kind {
            ValueType::Integer => Typed::Integer(Int64Builder::with_capacity(rows)),
            ValueType::Number => Typed::Number(Float64Builder::with_capacity(rows)),
            ValueType::Boolean => Typed::Boolean(BooleanBuilder::with_capacity(rows)),
            ValueType::Date => Typed::Date(TimestampMillisecondBuilder::with_capacity(rows)),
            ValueType::Timestamp => Typed::Timestamp(Decimal128Builder::with_capacity(rows)),
            ValueType::BigNumber => Typed::BigNumber(DecimalBuilder::with_capacity(rows)),
            ValueType::Binary => Typed::Binary(BinaryViewBuilder::with_capacity(rows)),
            _ => Typed::String(StringViewBuilder::with_capacity(rows)),
        };
        Self { kind, typed }
    }

    /// The value must be null or of the column's type.
    #[inline]
    pub fn push(&mut self, value: &Value) -> Result<()> {
        match (&mut self.typed, value) {
            (_, Value::Null) => self.push_null(),
            (Typed::String(column), Value::String(text)) => column.try_append_value(text)?,
            (Typed::Integer(column), Value::Integer(value)) => column.append_value(*value),
            (Typed::Number(column), Value::Number(value)) => column.append_value(*value),
            (Typed::Boolean(column), Value::Boolean(value)) => column.append_value(*value),
            (Typed::Date(column), Value::Date(millis)) => column.append_value(*millis),
            (Typed::Timestamp(column), Value::Timestamp(nanos)) => column.append_value(*nanos),
            (Typed::BigNumber(column), Value::BigNumber(value)) => column.push(Some(value)),
            (Typed::Binary(column), Value::Binary(bytes)) => column.try_append_value(bytes)?,
            _ => {
                let message = format!("a {} was put in a {} column", value.kind(), self.kind);
                return Err(Error::internal(message));
            }
        }
        Ok(())
    }

    pub fn push_null(&mut self) {
        match &mut self.typed {
            Typed::String(column) => column.append_null(),
            Typed::Integer(column) => column.append_null(),
            Typed::Number(column) => column.append_null(),
            Typed::Boolean(column) => column.append_null(),
            Typed::Date(column) => column.append_null(),
            Typed::Timestamp(column) => column.append_null(),
            Typed::BigNumber(column) => column.push(None),
            Typed::Binary(column) => column.append_null(),
        }
    }

    /// Takes the column and leaves the builder empty.
    pub fn finish(&mut self) -> ArrayRef {
        match &mut self.typed {
            Typed::String(column) => Arc::new(column.finish()),
            Typed::Integer(column) => Arc::new(column.finish()),
            Typed::Number(column) => Arc::new(column.finish()),
            Typed::Boolean(column) => Arc::new(column.finish()),
            Typed::Date(column) => Arc::new(column.finish()),
            Typed::Timestamp(column) => timestamp_array(column.finish()),
            Typed::BigNumber(column) => column.finish(),
            Typed::Binary(column) => Arc::new(column.finish()),
        }
    }
}
