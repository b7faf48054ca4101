//! Turns the columns of a Parquet file into Hop's values.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, StringViewArray};
use arrow::compute::{CastOptions, cast, cast_with_options};
use arrow::datatypes::{
    DataType, Decimal128Type, Decimal256Type, TimeUnit, TimestampMillisecondType,
};
use penstock_core::{Error, Failures, Result, quoted};
use penstock_files::parquet::{Annotation, ParquetColumn};
use penstock_hop_values::{
    Converter, Decimal, Field, Formatter, NANOS_PER_MILLI, Rules, ValueType, Zone, binaries,
    decimal_array, integers, nulls, numbers, strings, timestamp_array,
};
use uuid::Uuid;

const NANOS_PER_DAY: i128 = 86_400_000 * NANOS_PER_MILLI;

/// The type that holds a column's values as they are.
pub fn natural_type(column: &ParquetColumn) -> Result<ValueType> {
    use DataType::*;
    Ok(match (&column.data_type, column.annotation) {
        (_, Some(Annotation::Json)) => ValueType::Json,
        (Utf8View | Null, _) | (_, Some(Annotation::Enum | Annotation::Uuid)) => ValueType::String,
        (BinaryView | FixedSizeBinary(_), _) => ValueType::Binary,
        (Boolean, _) => ValueType::Boolean,
        (Date32, _) => ValueType::Date,
        (Timestamp(..) | Time32(_) | Time64(_), _) => ValueType::Timestamp,
        (Decimal128(..) | Decimal256(..), _) => ValueType::BigNumber,
        (other, _) if other.is_integer() => ValueType::Integer,
        (other, _) if other.is_floating() => ValueType::Number,
        (other, _) => {
            let message = format!("the Parquet column {} of type {other}", quoted(&column.name));
            return Err(Error::unsupported(message).hint("leave it out of the list of fields"));
        }
    })
}

/// Whether every value of the column can be read into `field`.
pub fn always_converts(column: &ParquetColumn, field: &Field) -> Result<bool> {
    let is_checked = field.kind == ValueType::Json || column.data_type == DataType::UInt64;
    Ok(natural_type(column)? == field.kind && !is_checked)
}

pub fn convert(
    rules: &Rules,
    column: &ParquetColumn,
    values: &ArrayRef,
    field: &Field,
    failures: &mut Failures,
) -> Result<ArrayRef> {
    use ValueType::*;
    if values.logical_null_count() == values.len() {
        return Ok(nulls(field, values.len()));
    }
    let (from, values) = match natural_type(column)? {
        Date | Timestamp if field.kind.is_date() => {
            let nanos = instants(column, values, rules.zone)?;
            let millis = |nanos: i128| nanos.div_euclid(NANOS_PER_MILLI) as i64;
            return Ok(match field.kind {
                Date => Arc::new(nanos.unary::<_, TimestampMillisecondType>(millis)),
                _ => timestamp_array(nanos),
            });
        }
        _ if column.annotation == Some(Annotation::Int96) => return Err(mismatch(column, field)),
        Integer if column.data_type == DataType::UInt64 && field.kind != Integer => {
            (BigNumber, big_numbers(&cast(values, &DataType::Decimal128(20, 0))?)?)
        }
        Integer | Date | Timestamp => (Integer, stored_integers(values)?),
        Number => (Number, cast(values, &DataType::Float64)?),
        BigNumber => (BigNumber, big_numbers(values)?),
        Boolean => (Boolean, values.clone()),
        _ if field.kind == Binary => return Ok(cast(values, &DataType::BinaryView)?),
        _ => (String, texts(column, values, failures)?),
    };
    match (from, field.kind) {
        (from, to) if from == to => Ok(values),
        (_, String) => {
            Ok(Arc::new(Formatter::java(rules, &Field::new("", from))?.format(&values)?))
        }
        (String, BigNumber) => parse_big_numbers(strings(&values)?),
        (Number, Integer) if numbers(&values)?.iter().flatten().any(|n| n.fract() != 0.0) => {
            Err(mismatch(column, field))
        }
        (Integer | Number | BigNumber, Integer | Number | BigNumber)
        | (Boolean, Integer)
        | (String, Json | Uuid | Inet) => {
            Converter::new(rules, &Field::new(&field.name, from), field)?.convert(&values, failures)
        }
        _ => Err(mismatch(column, field)),
    }
}

fn mismatch(column: &ParquetColumn, field: &Field) -> Error {
    let natural = natural_type(column).unwrap_or_default();
    Error::bad_value(format!("its {natural} values cannot be read as {}", field.kind))
        .hint(format!("read it as {natural}, and convert it in Select values"))
}

/// The numbers in the file, whatever unit they count.
fn stored_integers(values: &ArrayRef) -> Result<ArrayRef> {
    let checked = CastOptions { safe: false, ..CastOptions::default() };
    let values = match values.data_type() {
        DataType::Time32(_) => &cast(values, &DataType::Int32)?,
        _ => values,
    };
    cast_with_options(values, &DataType::Int64, &checked).map_err(|_| {
        Error::bad_value("a value is too large for an Integer").hint("read it as BigNumber")
    })
}

/// Nanoseconds since 1970. What the file holds without a zone is a time in `zone`.
fn instants(column: &ParquetColumn, values: &ArrayRef, zone: Zone) -> Result<Decimal128Array> {
    if let Some(nanos) = values.as_primitive_opt::<Decimal128Type>() {
        return Ok(nanos.clone());
    }
    let scale = match &column.data_type {
        DataType::Timestamp(unit, _) | DataType::Time32(unit) | DataType::Time64(unit) => {
            match unit {
                TimeUnit::Second => 1_000 * NANOS_PER_MILLI,
                TimeUnit::Millisecond => NANOS_PER_MILLI,
                TimeUnit::Microsecond => 1_000,
                TimeUnit::Nanosecond => 1,
            }
        }
        _ => NANOS_PER_DAY,
    };
    let is_local = !matches!(column.data_type, DataType::Timestamp(_, Some(_)));
    Ok(integers(&stored_integers(values)?)?.unary(|stored| {
        let nanos = i128::from(stored) * scale;
        let millis = nanos.div_euclid(NANOS_PER_MILLI) as i64;
        let shift = if is_local { zone.to_instant(millis).wrapping_sub(millis) } else { 0 };
        nanos + i128::from(shift) * NANOS_PER_MILLI
    }))
}

fn big_numbers(values: &ArrayRef) -> Result<ArrayRef> {
    let decimals: Result<Vec<_>, _> = match values.as_primitive_opt::<Decimal128Type>() {
        Some(narrow) => {
            let decimal = |unscaled| Decimal::new(unscaled, narrow.scale().into());
            narrow.iter().map(|value| value.map(decimal).transpose()).collect()
        }
        None => {
            let wide = values.as_primitive::<Decimal256Type>();
            let decimal = |bytes: [u8; 32]| Decimal::from_be_bytes(&bytes, wide.scale().into());
            wide.iter().map(|value| value.map(|n| decimal(n.to_be_bytes())).transpose()).collect()
        }
    };
    Ok(decimal_array(decimals.map_err(Error::bad_value)?))
}

fn parse_big_numbers(texts: &StringViewArray) -> Result<ArrayRef> {
    let parse = |text: &str| {
        text.trim().parse().map_err(|_| Error::bad_value(format!("{} is no number", quoted(text))))
    };
    let decimals: Result<Vec<_>> = texts.iter().map(|text| text.map(parse).transpose()).collect();
    Ok(decimal_array(decimals?))
}

fn texts(column: &ParquetColumn, values: &ArrayRef, failures: &mut Failures) -> Result<ArrayRef> {
    let bytes = match values.data_type() {
        DataType::Utf8View => return Ok(values.clone()),
        DataType::FixedSizeBinary(_) => {
            cast(&cast(values, &DataType::Binary)?, &DataType::BinaryView)?
        }
        _ => values.clone(),
    };
    let bytes = binaries(&bytes)?;
    if column.annotation == Some(Annotation::Uuid) {
        let text = |bytes: Option<&[u8]>| Some(Uuid::from_slice(bytes?).ok()?.to_string());
        return Ok(Arc::new(bytes.iter().map(text).collect::<StringViewArray>()));
    }
    if let Ok(texts) = bytes.clone().to_string_view() {
        return Ok(Arc::new(texts));
    }
    failures.doubt(&column.name, 0, || {
        Error::warning(format!(
            "the column {} holds bytes that are not UTF-8",
            quoted(&column.name)
        ))
        .hint("read it as Binary")
    });
    let texts = bytes.iter().map(|bytes| bytes.map(String::from_utf8_lossy));
    Ok(Arc::new(texts.collect::<StringViewArray>()))
}
