//! Partition values, as the log and the names of folders spell them.

use arrow::array::{Array, StringArray};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::util::display::array_value_to_string;
use chrono::{DateTime, Datelike};
use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{Type, Value};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// What a file system allows. The log has the whole value, so a folder's name may be cut.
const LONGEST_NAME: usize = 255;
const DAY_MICROS: i64 = 86_400_000_000;

/// Delta reads an empty string as null.
pub fn parse(text: Option<&str>, data_type: &Type) -> Result<Value> {
    let Some(text) = text.filter(|text| !text.is_empty()) else { return Ok(Value::Null) };
    let data_type = if *data_type == Type::Timestamp { &Type::TimestampNtz } else { data_type };
    let strictly = CastOptions { safe: false, ..CastOptions::default() };
    let array = cast_with_options(&StringArray::from(vec![text]), &data_type.arrow(), &strictly)
        .map_err(|_| {
            Error::bad_value(format!("the partition value {} is no {data_type}", quoted(text)))
        })?;
    Ok(Value::at(&array, data_type, 0))
}

pub fn format(array: &dyn Array, data_type: &Type, row: usize) -> Result<Option<String>> {
    let text = match (Value::at(array, data_type, row), data_type) {
        (Value::Null, _) => return Ok(None),
        (Value::Integer(time), Type::Date | Type::Timestamp | Type::TimestampNtz) => {
            time_text(time, data_type).ok_or_else(|| {
                Error::bad_value("a partition's date must lie in the years 1 to 9999")
            })?
        }
        _ => array_value_to_string(array, row)?,
    };
    Ok(Some(text).filter(|text| !text.is_empty()))
}

/// A date or a timestamp, if it lies in the years that every reader can parse.
pub fn time_text(time: i64, data_type: &Type) -> Option<String> {
    let (micros, pattern) = match data_type {
        Type::Date => (time.checked_mul(DAY_MICROS)?, "%Y-%m-%d"),
        Type::Timestamp => (time, "%Y-%m-%dT%H:%M:%S%.6fZ"),
        _ => (time, "%Y-%m-%d %H:%M:%S%.6f"),
    };
    let time = DateTime::from_timestamp_micros(micros)?;
    (1..=9999).contains(&time.year()).then(|| time.format(pattern).to_string())
}

/// With its closing slash.
pub fn folder(column: &str, value: Option<&str>) -> String {
    let escaped = |text| utf8_percent_encode(text, ESCAPED);
    let value = value.unwrap_or("__HIVE_DEFAULT_PARTITION__");
    let mut name = format!("{}={}", escaped(column), escaped(value));
    name.truncate(LONGEST_NAME);
    name + "/"
}
