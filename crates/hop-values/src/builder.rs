//! Builds columns one value at a time.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryViewArray, BinaryViewBuilder, BooleanBuilder, Decimal128Builder,
    Float64Builder, Int64Builder, NullBufferBuilder, StringViewBuilder,
    TimestampMillisecondBuilder,
};
use penstock_core::{Error, Result};
use penstock_masks::Decimal;
use penstock_masks::Short;

use crate::{Value, ValueType, timestamp_array};

/// Builds a BigNumber column.
pub struct DecimalBuilder {
    views: Vec<u128>,
    nulls: NullBufferBuilder,
    /// The values that do not fit into their views, with their rows.
    long: BinaryViewBuilder,
    long_rows: Vec<usize>,
}

impl DecimalBuilder {
    pub fn with_capacity(rows: usize) -> Self {
        Self {
            views: Vec::with_capacity(rows),
            nulls: NullBufferBuilder::new(rows),
            long: BinaryViewBuilder::with_capacity(0),
            long_rows: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, value: Option<&Decimal>) {
        match value.and_then(Short::of) {
            Some(short) => self.push_short(short),
            None => self.push_other(value),
        }
    }

    #[inline(always)]
    fn push_short(&mut self, value: Short) {
        let (word, length) = value.encode();
        self.views.push(word << 32 | u128::from(length));
        self.nulls.append_non_null();
    }

    fn push_other(&mut self, value: Option<&Decimal>) {
        if let Some(value) = value {
            let mut encoded = Vec::new();
            value.encode(&mut encoded);
            self.long.append_value(encoded);
            self.long_rows.push(self.views.len());
        }
        self.views.push(0);
        self.nulls.append(value.is_some());
    }

    pub fn finish(&mut self) -> ArrayRef {
        let (mut views, (long, buffers, _)) =
            (std::mem::take(&mut self.views), self.long.finish().into_parts());
        self.long_rows.drain(..).zip(long.iter()).for_each(|(row, view)| views[row] = *view);
        // SAFETY: each view is empty, holds up to nine bytes itself, or is one that Arrow's builder
        // made for these buffers.
        Arc::new(unsafe {
            BinaryViewArray::new_unchecked(views.into(), buffers, self.nulls.finish())
        })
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
