//! One value, for literals and for the rare function that cannot work on whole arrays.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, BooleanArray, ListArray, NullArray, PrimitiveArray,
    StringViewArray,
};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, DurationMicrosecondType, Float32Type,
    Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, IntervalMonthDayNano,
    IntervalMonthDayNanoType, IntervalYearMonthType, TimestampMicrosecondType,
};
use penstock_core::{Error, Result};

use crate::{Field, Type, nested};

/// It means something only together with its [`Type`].
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Boolean(bool),
    /// Any integer, a date's days, a timestamp's microseconds, and an interval's months or
    /// microseconds.
    Integer(i64),
    /// A float or a double.
    Double(f64),
    /// Unscaled.
    Decimal(i128),
    String(String),
    Binary(Vec<u8>),
    CalendarInterval {
        months: i32,
        days: i32,
        micros: i64,
    },
    /// An array's elements, or a struct's fields.
    List(Vec<Value>),
    Map(Vec<(Value, Value)>),
}

impl Value {
    pub fn at(array: &dyn Array, data_type: &Type, row: usize) -> Self {
        fn integer<T: ArrowPrimitiveType<Native: Into<i64>>>(all: &dyn Array, row: usize) -> Value {
            Value::Integer(all.as_primitive::<T>().value(row).into())
        }
        match data_type {
            Type::Null => Self::Null,
            _ if array.is_null(row) => Self::Null,
            Type::Boolean => Self::Boolean(array.as_boolean().value(row)),
            Type::Byte => integer::<Int8Type>(array, row),
            Type::Short => integer::<Int16Type>(array, row),
            Type::Int => integer::<Int32Type>(array, row),
            Type::Long => integer::<Int64Type>(array, row),
            Type::Date => integer::<Date32Type>(array, row),
            Type::Timestamp | Type::TimestampNtz => integer::<TimestampMicrosecondType>(array, row),
            Type::YearMonth(..) => integer::<IntervalYearMonthType>(array, row),
            Type::DayTime(..) => integer::<DurationMicrosecondType>(array, row),
            Type::Float => Self::Double(array.as_primitive::<Float32Type>().value(row).into()),
            Type::Double => Self::Double(array.as_primitive::<Float64Type>().value(row)),
            Type::Decimal(..) => Self::Decimal(array.as_primitive::<Decimal128Type>().value(row)),
            Type::String => Self::String(array.as_string_view().value(row).to_owned()),
            Type::Binary | Type::Variant => {
                Self::Binary(array.as_binary_view().value(row).to_owned())
            }
            Type::CalendarInterval => {
                let IntervalMonthDayNano { months, days, nanoseconds } =
                    array.as_primitive::<IntervalMonthDayNanoType>().value(row);
                Self::CalendarInterval { months, days, micros: nanoseconds / 1000 }
            }
            Type::Array(element) => {
                Self::List(Self::all(&array.as_list::<i32>().value(row), element))
            }
            Type::Map(key, value) => {
                let entries = array.as_map().value(row);
                let keys = Self::all(entries.column(0), key);
                Self::Map(keys.into_iter().zip(Self::all(entries.column(1), value)).collect())
            }
            Type::Struct(fields) => {
                let parts = array.as_struct().columns().iter().zip(fields.iter());
                Self::List(parts.map(|(part, own)| Self::at(part, &own.data_type, row)).collect())
            }
        }
    }

    pub fn all(array: &dyn Array, data_type: &Type) -> Vec<Self> {
        (0..array.len()).map(|row| Self::at(array, data_type, row)).collect()
    }

    /// The values must fit `data_type`.
    pub fn array<'a>(
        values: impl IntoIterator<Item = &'a Value>,
        data_type: &Type,
    ) -> Result<ArrayRef> {
        build(&Vec::from_iter(values), data_type)
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_boolean(&self) -> Option<bool> {
        if let Self::Boolean(value) = self { Some(*value) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Self::Integer(value) = self { Some(*value) } else { None }
    }

    pub fn as_double(&self) -> Option<f64> {
        if let Self::Double(value) = self { Some(*value) } else { None }
    }

    pub fn as_decimal(&self) -> Option<i128> {
        if let Self::Decimal(value) = self { Some(*value) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(value) = self { Some(value) } else { None }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::Binary(value) = self { Some(value) } else { None }
    }

    /// Empty for a null.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// Empty for a null.
    pub fn entries(&self) -> &[(Value, Value)] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }
}

fn build(values: &[&Value], data_type: &Type) -> Result<ArrayRef> {
    fn primitive<T: ArrowPrimitiveType>(
        values: &[&Value],
        data_type: &Type,
        native: impl Fn(&Value) -> Option<T::Native>,
    ) -> ArrayRef {
        let array: PrimitiveArray<T> = values.iter().map(|value| native(value)).collect();
        Arc::new(array.with_data_type(data_type.arrow()))
    }
    fn integer<T: ArrowPrimitiveType<Native: TryFrom<i64>>>(all: &[&Value], of: &Type) -> ArrayRef {
        primitive::<T>(all, of, |value| value.as_integer()?.try_into().ok())
    }
    let each = || values.iter().copied();
    let nulls = || NullBuffer::from_iter(each().map(|value| !value.is_null()));
    Ok(match data_type {
        Type::Null => Arc::new(NullArray::new(values.len())),
        Type::Boolean => Arc::new(BooleanArray::from_iter(each().map(Value::as_boolean))),
        Type::Byte => integer::<Int8Type>(values, data_type),
        Type::Short => integer::<Int16Type>(values, data_type),
        Type::Int => integer::<Int32Type>(values, data_type),
        Type::Long => integer::<Int64Type>(values, data_type),
        Type::Date => integer::<Date32Type>(values, data_type),
        Type::Timestamp | Type::TimestampNtz => {
            integer::<TimestampMicrosecondType>(values, data_type)
        }
        Type::YearMonth(..) => integer::<IntervalYearMonthType>(values, data_type),
        Type::DayTime(..) => integer::<DurationMicrosecondType>(values, data_type),
        Type::Float => primitive::<Float32Type>(values, data_type, |v| Some(v.as_double()? as f32)),
        Type::Double => primitive::<Float64Type>(values, data_type, Value::as_double),
        Type::Decimal(..) => primitive::<Decimal128Type>(values, data_type, Value::as_decimal),
        Type::String => Arc::new(StringViewArray::from_iter(each().map(Value::as_str))),
        Type::Binary | Type::Variant => {
            Arc::new(BinaryViewArray::from_iter(each().map(Value::as_bytes)))
        }
        Type::CalendarInterval => {
            let too_long = || Error::unsupported("an interval with over 292 years' worth of hours");
            let native = |value: &Value| match *value {
                Value::CalendarInterval { months, days, micros } => {
                    let nanos = micros.checked_mul(1000).ok_or_else(too_long)?;
                    Ok(Some(IntervalMonthDayNano::new(months, days, nanos)))
                }
                _ => Ok(None),
            };
            let all: Result<PrimitiveArray<IntervalMonthDayNanoType>> =
                each().map(native).collect();
            Arc::new(all?)
        }
        Type::Array(element) => {
            let offsets = OffsetBuffer::from_lengths(each().map(|value| value.items().len()));
            let items = Value::array(each().flat_map(Value::items), element)?;
            Arc::new(ListArray::try_new(element.arrow_element(), offsets, items, Some(nulls()))?)
        }
        Type::Map(key, value) => {
            let offsets = OffsetBuffer::from_lengths(each().map(|value| value.entries().len()));
            let entries = || each().flat_map(Value::entries);
            let keys = Value::array(entries().map(|entry| &entry.0), key)?;
            let values = Value::array(entries().map(|entry| &entry.1), value)?;
            nested::maps((key, value), offsets, [keys, values], Some(nulls()))?
        }
        Type::Struct(fields) => {
            let part = |(index, field): (usize, &Field)| {
                let parts = each().map(|value| value.items().get(index).unwrap_or(&Value::Null));
                Value::array(parts, &field.data_type)
            };
            let parts = fields.iter().enumerate().map(part).collect::<Result<_>>()?;
            nested::structs(fields, parts, Some(nulls()), values.len())?
        }
    })
}
