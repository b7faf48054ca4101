//! The records of an Avro file, as JSON.

use std::io::{BufReader, Read};

use apache_avro::types::Value;
use penstock_core::{Error, Result};

use crate::json::Json;

fn fault(cause: apache_avro::Error) -> Error {
    Error::bad_value(format!("this is not a whole Avro file: {cause}"))
}

pub struct Records<R>(apache_avro::Reader<'static, BufReader<R>>);

impl<R: Read> Records<R> {
    pub fn new(bytes: R) -> Result<Self> {
        apache_avro::Reader::new(BufReader::new(bytes)).map(Self).map_err(fault)
    }

    pub fn schema(&self) -> &apache_avro::Schema {
        self.0.writer_schema()
    }

    pub fn next_value(&mut self) -> Option<Result<Value>> {
        Some(self.0.next()?.map_err(fault))
    }
}

impl<R: Read> Iterator for Records<R> {
    type Item = Result<Json<'static>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_value()?.and_then(json_of))
    }
}

/// Bytes become the characters with their codes, as in Avro's own JSON. A time is its number.
pub fn json_of(value: Value) -> Result<Json<'static>> {
    let members = |all: Vec<(String, Value)>| {
        all.into_iter()
            .map(|(name, own)| Ok((name.into(), json_of(own)?)))
            .collect::<Result<_>>()
            .map(Json::Object)
    };
    Ok(match value {
        Value::Null => Json::Null,
        Value::Boolean(own) => Json::Boolean(own),
        Value::Int(own) | Value::Date(own) | Value::TimeMillis(own) => Json::number(own),
        Value::Long(own)
        | Value::TimeMicros(own)
        | Value::TimestampMillis(own)
        | Value::TimestampMicros(own)
        | Value::TimestampNanos(own)
        | Value::LocalTimestampMillis(own)
        | Value::LocalTimestampMicros(own)
        | Value::LocalTimestampNanos(own) => Json::number(own),
        Value::Float(own) => Json::double(own.into()),
        Value::Double(own) => Json::double(own),
        Value::String(own) | Value::Enum(_, own) => Json::Text(own.into()),
        Value::Uuid(own) => Json::Text(own.to_string().into()),
        Value::Bytes(own) | Value::Fixed(_, own) => {
            Json::Text(own.into_iter().map(char::from).collect())
        }
        Value::Decimal(own) => json_of(Value::Bytes(Vec::try_from(own).map_err(fault)?))?,
        Value::Union(_, own) => json_of(*own)?,
        Value::Array(items) => Json::Array(items.into_iter().map(json_of).collect::<Result<_>>()?),
        Value::Record(fields) => members(fields)?,
        Value::Map(entries) => {
            members(std::collections::BTreeMap::from_iter(entries).into_iter().collect())?
        }
        _ => return Err(Error::unsupported("Avro's duration and big-decimal types")),
    })
}
