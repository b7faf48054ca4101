//! The rows of an Avro file, with its logical types.

use std::collections::BTreeMap;
use std::io::Read;

use apache_avro::Schema;
use apache_avro::schema::ResolvedSchema;
use apache_avro::types::Value;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::{DateTime, TimeDelta};
use penstock_core::{Error, Result};
use penstock_documents::avro::{Records, json_of};
use penstock_documents::json::Json;
use penstock_masks::Decimal;
use penstock_spark_values::{Field, Type};

use super::Visit;

const DEEPEST: usize = 30;

pub fn read(bytes: impl Read, visit: Visit) -> Result<Type> {
    let mut records = Records::new(bytes)?;
    let row = type_of(records.schema(), records.schema(), 0)?;
    while let Some(record) = records.next_value() {
        visit(spelled(record?, &row)?)?;
    }
    Ok(row)
}

fn type_of(schema: &Schema, root: &Schema, depth: usize) -> Result<Type> {
    let inner = |own: &Schema| type_of(own, root, depth + 1);
    Ok(match schema {
        _ if depth > DEEPEST => return Err(Error::unsupported("an Avro type that holds itself")),
        Schema::Null => Type::Null,
        Schema::Boolean => Type::Boolean,
        Schema::Int | Schema::TimeMillis => Type::Int,
        Schema::Long
        | Schema::TimeMicros
        | Schema::TimestampNanos
        | Schema::LocalTimestampNanos => Type::Long,
        Schema::Float => Type::Float,
        Schema::Double => Type::Double,
        Schema::Bytes | Schema::Fixed(_) => Type::Binary,
        Schema::String | Schema::Enum(_) | Schema::Uuid(_) => Type::String,
        Schema::Date => Type::Date,
        Schema::TimestampMillis | Schema::TimestampMicros => Type::Timestamp,
        Schema::LocalTimestampMillis | Schema::LocalTimestampMicros => Type::TimestampNtz,
        Schema::Decimal(own) if own.precision.get() <= Type::MAX_PRECISION.into() => {
            Type::Decimal(own.precision.get() as u8, own.scale as u8)
        }
        Schema::Array(own) => Type::array(inner(&own.items)?),
        Schema::Map(own) => Type::map(Type::String, inner(&own.types)?),
        Schema::Record(own) => Type::structure(
            own.fields
                .iter()
                .map(|field| Ok(Field::new(&field.name, inner(&field.schema)?)))
                .collect::<Result<Vec<_>>>()?,
        ),
        Schema::Ref { name } => {
            let names = ResolvedSchema::try_from(root).map_err(Error::bad_value)?;
            names.get_names().get(name).map_or(Ok(Type::Null), |own| inner(own))?
        }
        Schema::Union(own) => {
            match Vec::from_iter(own.variants().iter().filter(|own| **own != Schema::Null))[..] {
                [only] => inner(only)?,
                [Schema::Int | Schema::Long, Schema::Int | Schema::Long] => Type::Long,
                [Schema::Float | Schema::Double, Schema::Float | Schema::Double] => Type::Double,
                _ => return Err(Error::unsupported("an Avro union of several types")),
            }
        }
        _ => {
            return Err(Error::unsupported(
                "Avro's durations, and decimals of more than 38 digits",
            ));
        }
    })
}

fn spelled(value: Value, kind: &Type) -> Result<Json<'static>> {
    let time = |since: Option<TimeDelta>| {
        let mask = match kind {
            Type::Date => "%F",
            Type::Timestamp => "%FT%T%.fZ",
            _ => "%FT%T%.f",
        };
        let time = since
            .and_then(|own| DateTime::UNIX_EPOCH.checked_add_signed(own))
            .ok_or_else(|| Error::bad_value("a time is out of range"))?;
        Ok(Json::Text(time.format(mask).to_string().into()))
    };
    match (value, kind) {
        (Value::Union(_, own), _) => spelled(*own, kind),
        (Value::Record(members), Type::Struct(fields)) => members
            .into_iter()
            .zip(fields.iter())
            .map(|((name, own), field)| Ok((name.into(), spelled(own, &field.data_type)?)))
            .collect::<Result<_>>()
            .map(Json::Object),
        (Value::Array(items), Type::Array(item)) => {
            items.into_iter().map(|own| spelled(own, item)).collect::<Result<_>>().map(Json::Array)
        }
        (Value::Map(entries), Type::Map(_, item)) => BTreeMap::from_iter(entries)
            .into_iter()
            .map(|(name, own)| Ok((name.into(), spelled(own, item)?)))
            .collect::<Result<_>>()
            .map(Json::Object),
        (Value::Bytes(own) | Value::Fixed(_, own), _) => {
            Ok(Json::Text(BASE64_STANDARD.encode(own).into()))
        }
        (Value::Decimal(own), Type::Decimal(_, scale)) => {
            Decimal::from_be_bytes(&Vec::try_from(own).map_err(Error::bad_value)?, (*scale).into())
                .map(Json::number)
                .map_err(Error::bad_value)
        }
        (Value::Date(days), _) => time(TimeDelta::try_days(days.into())),
        (Value::TimestampMillis(own) | Value::LocalTimestampMillis(own), _) => {
            time(TimeDelta::try_milliseconds(own))
        }
        (Value::TimestampMicros(own) | Value::LocalTimestampMicros(own), _) => {
            time(Some(TimeDelta::microseconds(own)))
        }
        (other, _) => json_of(other),
    }
}
