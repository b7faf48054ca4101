//! A database's values as Hop's.

use std::cmp::Ordering;

use arrow::array::ArrayRef;
use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike};
use penstock_core::{Error, Result, quoted};
use penstock_databases::{Column, Datum, Kind, Row};
use penstock_hop_values::text::is_true;
use penstock_hop_values::{ColumnBuilder, Decimal, Field, NANOS_PER_MILLI, Value, ValueType, Zone};
use penstock_masks::Civil;

use crate::profile::Profile;

/// A double holds this many digits.
const NUMBER_DIGITS: i32 = 15;

pub fn field_of(profile: &Profile, column: &Column) -> Field {
    let length = column.length.and_then(|own| i32::try_from(own).ok()).unwrap_or(-1);
    let (kind, length, precision) = match (column.kind, column.scale.unwrap_or(-1)) {
        (Kind::Boolean, _) => (ValueType::Boolean, -1, -1),
        (Kind::Integer, _) => (ValueType::Integer, if length > 10 { 15 } else { length - 1 }, 0),
        (Kind::Float, _) => (ValueType::Number, -1, -1),
        (Kind::Decimal, 0) if length <= 18 => (ValueType::Integer, length, 0),
        (Kind::Decimal, scale @ 1..=NUMBER_DIGITS) if length <= NUMBER_DIGITS => {
            (ValueType::Number, length, scale)
        }
        (Kind::Decimal, scale) if length < 126 => (ValueType::BigNumber, length, scale.max(-1)),
        (Kind::Decimal, _) => (ValueType::BigNumber, -1, -1),
        (Kind::Text, _) => (ValueType::String, length, -1),
        (Kind::Binary, _) => (ValueType::Binary, -1, -1),
        (Kind::Timestamp | Kind::Instant, _) if profile.has_timestamps => {
            (ValueType::Timestamp, -1, -1)
        }
        (Kind::Date | Kind::Time | Kind::Timestamp | Kind::Instant, _) => (ValueType::Date, -1, -1),
        (Kind::Json, _) => (ValueType::Json, -1, -1),
        (Kind::Uuid, _) => (ValueType::Uuid, -1, -1),
        (Kind::Inet, _) => (ValueType::Inet, -1, -1),
    };
    Field::new(&column.name, kind).with_length(length, precision)
}

pub fn moment(nanos: i128, zone: Zone) -> Datum<'static> {
    let millis = nanos.div_euclid(NANOS_PER_MILLI) as i64;
    let Civil { year, month, day, hour, minute, second, .. } = Civil::at(millis, zone);
    // Java's calendar has leap days before 1582 that the databases' lacks.
    let date = NaiveDate::from_ymd_opt(year, month as u32, day as u32)
        .or(NaiveDate::from_ymd_opt(year, 3, 1));
    let fraction = nanos.rem_euclid(1000 * NANOS_PER_MILLI) as u32;
    let time = date.and_then(|date| {
        date.and_hms_nano_opt(hour as u32, minute as u32, second as u32, fraction)
    });
    Datum::Moment(time.unwrap_or(NaiveDateTime::MAX), Some(zone.offset_at(millis) / 1000))
}

fn nanos(time: &NaiveDateTime, offset: Option<i32>, zone: Zone) -> i128 {
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()]
            .map(|part| part as i32);
    let civil = Civil { year: time.year(), month, day, hour, minute, second, millisecond: 0 };
    let millis = offset.map_or_else(
        || civil.to_millis(zone),
        |own| civil.to_millis(Zone::UTC) - i64::from(own) * 1000,
    );
    i128::from(millis) * NANOS_PER_MILLI + i128::from(time.nanosecond())
}

/// SQLite may hold any value in any column, so all that make sense are converted.
pub fn value_of(datum: Datum, kind: ValueType, zone: Zone) -> Result<Value> {
    let time = |datum: &Datum| match datum {
        Datum::Moment(time, offset) => Some(nanos(time, *offset, zone)),
        Datum::Integer(millis) => Some(i128::from(*millis) * NANOS_PER_MILLI),
        _ => None,
    };
    let time = || time(&datum).or_else(|| time(&Datum::moment_in(&datum.to_text())?));
    let found = match (&datum, kind) {
        (Datum::Null, _) => Some(Value::Null),
        (Datum::Text(own), _) if own.is_empty() && kind != ValueType::String => Some(Value::Null),
        (Datum::Boolean(own), ValueType::Boolean) => Some(Value::Boolean(*own)),
        (own, ValueType::Boolean) => Some(Value::Boolean(
            own.as_integer().map_or_else(|| is_true(&own.to_text()), |own| own != 0),
        )),
        (Datum::Float(own), ValueType::Integer) if own.fract() != 0.0 => None,
        (own, ValueType::Integer) => own.as_integer().map(Value::Integer),
        (Datum::Float(own), ValueType::Number) => Some(Value::Number(*own)),
        (own, ValueType::Number) => own.to_text().trim().parse().ok().map(Value::Number),
        (own, ValueType::BigNumber) => {
            Decimal::parse(own.to_text().trim()).ok().map(Value::BigNumber)
        }
        (_, ValueType::Date) => {
            time().map(|own| Value::Date(own.div_euclid(NANOS_PER_MILLI) as i64))
        }
        (_, ValueType::Timestamp) => time().map(Value::Timestamp),
        (Datum::Bytes(own), ValueType::Binary) => Some(Value::Binary(own.to_vec())),
        (own, ValueType::Binary) => Some(Value::Binary(own.to_text().into_bytes())),
        (own, ValueType::Json) => {
            let text = own.to_text();
            let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
            is_json.then(|| Value::String(compact(text.trim())))
        }
        _ => {
            return Ok(Value::String(if let Datum::Text(own) = datum {
                own.into_owned()
            } else {
                datum.to_text()
            }));
        }
    };
    found.ok_or_else(|| Error::bad_value(format!("{} is no {kind}", quoted(&datum.to_text()))))
}

/// Without the spaces between its parts.
fn compact(json: &str) -> String {
    let (mut is_text, mut is_escaped) = (false, false);
    let keeps = |&letter: &char| {
        is_text ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        is_text || !letter.is_whitespace()
    };
    json.chars().filter(keeps).collect()
}

/// A column for each field, from the rows' values in that order. A short row ends in nulls.
pub fn arrays(fields: &[Field], rows: Vec<Row>, zone: Zone) -> Result<Vec<ArrayRef>> {
    let mut builders =
        Vec::from_iter(fields.iter().map(|own| ColumnBuilder::with_capacity(own.kind, rows.len())));
    for row in rows {
        let mut data = row.into_iter();
        for (field, builder) in fields.iter().zip(&mut builders) {
            let value = value_of(data.next().unwrap_or(Datum::Null), field.kind, zone);
            builder.push(
                &value.map_err(|error| {
                    error.context(format!("the column {}", quoted(&field.name)))
                })?,
            )?;
        }
    }
    Ok(builders.iter_mut().map(ColumnBuilder::finish).collect())
}

/// Compares as Hop does, in the type of `own`. An empty text is null, and null is the least.
pub fn compare(own: &Datum, stored: &Datum, zone: Zone) -> Option<Ordering> {
    let is_null = |datum: &Datum| {
        matches!(datum, Datum::Null) || matches!(datum, Datum::Text(text) if text.is_empty())
    };
    if is_null(own) || is_null(stored) {
        return Some(is_null(stored).cmp(&is_null(own)));
    }
    let kind = match (own, stored) {
        (Datum::Text(own), Datum::Text(stored)) => {
            return Some(penstock_hop_values::text::compare(own, stored));
        }
        (Datum::Integer(own), Datum::Integer(stored)) => return Some(own.cmp(stored)),
        (Datum::Boolean(_), _) | (_, Datum::Boolean(_)) => ValueType::Boolean,
        (Datum::Float(_), _) => ValueType::Number,
        (Datum::Integer(_) | Datum::Decimal(_), _) => ValueType::BigNumber,
        (Datum::Moment(..), _) => ValueType::Timestamp,
        _ => ValueType::Binary,
    };
    match (value_of(own.clone(), kind, zone).ok()?, value_of(stored.clone(), kind, zone).ok()?) {
        (Value::Boolean(own), Value::Boolean(stored)) => Some(own.cmp(&stored)),
        (Value::Number(own), Value::Number(stored)) => Some(own.total_cmp(&stored)),
        (Value::BigNumber(own), Value::BigNumber(stored)) => Some(own.cmp(&stored)),
        (Value::Timestamp(own), Value::Timestamp(stored)) => Some(own.cmp(&stored)),
        (Value::Binary(own), Value::Binary(stored)) => Some(own.cmp(&stored)),
        _ => None,
    }
}

pub fn is_same(own: &Datum, stored: &Datum, zone: Zone) -> bool {
    compare(own, stored, zone) == Some(Ordering::Equal)
}
