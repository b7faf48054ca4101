//! Takes in arrays from outside, which may have any of Arrow's layouts.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, StructArray, make_array, new_null_array};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Int64Type, IntervalUnit as Layout, TimeUnit};
use penstock_core::{Error, Result};

use crate::{Field, Type, nested};

/// Gives an array from outside, such as from a Parquet file, the layout of `to`. Structs are
/// matched by name, whatever its case, and a missing field is null. It only widens: any other
/// difference of types is an error.
pub fn conform(array: &ArrayRef, to: &Type) -> Result<ArrayRef> {
    let layout = to.arrow();
    match (array.data_type(), to) {
        (from, _) if *from == layout => Ok(array.clone()),
        (DataType::Null, _) => Ok(new_null_array(&layout, array.len())),
        (DataType::Dictionary(_, values), _) => conform(&convert(array, values)?, to),
        (DataType::List(_), Type::Array(element)) => {
            nested::with_elements(array.as_list(), element, |all| conform(all, element))
        }
        (
            DataType::LargeList(element)
            | DataType::FixedSizeList(element, _)
            | DataType::ListView(element)
            | DataType::LargeListView(element),
            _,
        ) => conform(&convert(array, &DataType::List(element.clone()))?, to),
        (DataType::Map(..), Type::Map(key, value)) => {
            let (offsets, keys, values) = nested::entries(array.as_map())?;
            let parts = [conform(&keys, key)?, conform(&values, value)?];
            nested::maps((key, value), offsets, parts, array.nulls().cloned())
        }
        (DataType::Struct(_), Type::Struct(fields)) => {
            let parts = fields.iter().map(|field| conform_field(array.as_struct(), field));
            let parts = parts.collect::<Result<_>>()?;
            nested::structs(fields, parts, array.nulls().cloned(), array.len())
        }
        (DataType::Timestamp(unit, _), Type::Timestamp | Type::TimestampNtz)
        | (DataType::Duration(unit), Type::DayTime(..)) => relabel(&micros(array, *unit)?, layout),
        (DataType::Int32, Type::YearMonth(..)) | (DataType::Int64, Type::DayTime(..)) => {
            relabel(array, layout)
        }
        (from, _) => match Type::from_arrow(from)? {
            from if widens(&from, to) => convert(array, &layout),
            from => Err(Error::bad_value(format!("the data holds {from}, which is not {to}"))),
        },
    }
}

fn conform_field(structs: &StructArray, field: &Field) -> Result<ArrayRef> {
    let (names, lower) = (structs.column_names(), field.name.to_lowercase());
    let exact = names.iter().position(|name| *name == field.name);
    match exact.or_else(|| names.iter().position(|name| name.to_lowercase() == lower)) {
        Some(index) => conform(&nested::field(structs, index)?, &field.data_type)
            .map_err(|error| error.context(format!("the field {}", field.name))),
        None => Ok(new_null_array(&field.data_type.arrow(), structs.len())),
    }
}

fn widens(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Binary, Type::String) | (Type::String, Type::Binary) => true,
        (Type::Date, Type::TimestampNtz) => true,
        (Type::Byte | Type::Short | Type::Int | Type::Float, Type::Double) => true,
        // Parquet keeps these in 32 bits, and need not say how narrow they are.
        (Type::Int, Type::Byte | Type::Short) => true,
        (_, &Type::Decimal(precision, scale)) if !from.is_floating() => {
            from.as_decimal().is_some_and(|(p, s)| s <= scale && p - s <= precision - scale)
        }
        _ => from == to || from.is_integral() && to.is_integral() && from.bits() <= to.bits(),
    }
}

fn convert(array: &ArrayRef, layout: &DataType) -> Result<ArrayRef> {
    let options = CastOptions { safe: false, ..CastOptions::default() };
    cast_with_options(array, layout, &options).map_err(Error::bad_value)
}

fn relabel(array: &ArrayRef, layout: DataType) -> Result<ArrayRef> {
    Ok(make_array(array.to_data().into_builder().data_type(layout).build()?))
}

fn micros(array: &ArrayRef, unit: TimeUnit) -> Result<ArrayRef> {
    let counts = relabel(array, DataType::Int64)?;
    let values = counts.as_primitive::<Int64Type>();
    let too_far = || Error::bad_value("a time is too far from 1970");
    let times = |factor| values.try_unary(|own: i64| own.checked_mul(factor).ok_or_else(too_far));
    let scaled: Int64Array = match unit {
        TimeUnit::Second => times(1_000_000)?,
        TimeUnit::Millisecond => times(1000)?,
        TimeUnit::Microsecond => return Ok(counts),
        TimeUnit::Nanosecond => values.unary(|nanos| nanos.div_euclid(1000)),
    };
    Ok(Arc::new(scaled))
}

impl Type {
    /// The type that Spark reads such a column of a file as.
    pub fn from_arrow(data_type: &DataType) -> Result<Self> {
        let unsupported = || Error::unsupported(format!("the type {data_type}"));
        Ok(match data_type {
            DataType::Null => Self::Null,
            DataType::Boolean => Self::Boolean,
            DataType::Int8 => Self::Byte,
            DataType::Int16 | DataType::UInt8 => Self::Short,
            DataType::Int32 | DataType::UInt16 => Self::Int,
            DataType::Int64 | DataType::UInt32 => Self::Long,
            DataType::UInt64 => Self::Decimal(20, 0),
            DataType::Float16 | DataType::Float32 => Self::Float,
            DataType::Float64 => Self::Double,
            &(DataType::Decimal32(precision, scale)
            | DataType::Decimal64(precision, scale)
            | DataType::Decimal128(precision, scale)
            | DataType::Decimal256(precision, scale)) => {
                let is_held = |scale: &u8| *scale <= precision && precision <= Self::MAX_PRECISION;
                let scale = u8::try_from(scale).ok().filter(is_held).ok_or_else(unsupported)?;
                Self::Decimal(precision, scale)
            }
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Self::String,
            DataType::Binary
            | DataType::LargeBinary
            | DataType::BinaryView
            | DataType::FixedSizeBinary(_) => Self::Binary,
            DataType::Date32 | DataType::Date64 => Self::Date,
            DataType::Timestamp(_, Some(_)) => Self::Timestamp,
            DataType::Timestamp(_, None) => Self::TimestampNtz,
            DataType::Duration(_) => Self::DAY_TIME,
            DataType::Interval(Layout::YearMonth) => Self::YEAR_MONTH,
            DataType::Interval(_) => Self::CalendarInterval,
            DataType::Dictionary(_, values) => Self::from_arrow(values)?,
            DataType::List(element)
            | DataType::LargeList(element)
            | DataType::FixedSizeList(element, _)
            | DataType::ListView(element)
            | DataType::LargeListView(element) => {
                Self::array(Self::from_arrow(element.data_type())?)
            }
            DataType::Map(entries, _) => match Self::from_arrow(entries.data_type())? {
                Self::Struct(parts) if parts.len() == 2 => {
                    Self::map(parts[0].data_type.clone(), parts[1].data_type.clone())
                }
                _ => return Err(unsupported()),
            },
            DataType::Struct(fields) => {
                let fields = fields
                    .iter()
                    .map(|own| Ok(Field::new(own.name(), Self::from_arrow(own.data_type())?)));
                Self::Struct(fields.collect::<Result<_>>()?)
            }
            DataType::Time32(_) | DataType::Time64(_) => {
                return Err(Error::unsupported("the type TIME"));
            }
            DataType::Union(..) | DataType::RunEndEncoded(..) => return Err(unsupported()),
        })
    }
}
