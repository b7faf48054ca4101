//! A database's values as Spark's.

use arrow::array::ArrayRef;
use chrono::{Datelike, NaiveDateTime};
use penstock_core::{Error, Result, quoted};
use penstock_databases::{Column, Datum, Kind, Row};
use penstock_masks::{Decimal, Rounding};
use penstock_spark_values::{Field, Type, Value, Zone};

const DAYS_BEFORE_1970: i64 = 719_163;

pub fn field_of(column: &Column) -> Field {
    let data_type = match (column.kind, column.length, column.scale) {
        (Kind::Boolean, ..) => Type::Boolean,
        (Kind::Integer, Some(..=10), _) => Type::Int,
        (Kind::Integer, ..) => Type::Long,
        (Kind::Float, ..) => Type::Double,
        (Kind::Decimal, Some(digits @ 1..=38), Some(scale @ 0..)) if scale as u32 <= digits => {
            Type::Decimal(digits as u8, scale as u8)
        }
        (Kind::Decimal, ..) => Type::Decimal(38, 18),
        (Kind::Binary, ..) => Type::Binary,
        (Kind::Date, ..) => Type::Date,
        (Kind::Time | Kind::Timestamp | Kind::Instant, ..) => Type::Timestamp,
        (Kind::Text | Kind::Json | Kind::Uuid | Kind::Inet, ..) => Type::String,
    };
    Field::new(&column.name, data_type)
}

fn micros(time: &NaiveDateTime, offset: Option<i32>, zone: Zone) -> Option<i64> {
    let local = time.and_utc().timestamp_micros();
    offset.map_or_else(|| zone.to_instant(local), |own| Some(local - i64::from(own) * 1_000_000))
}

/// No digit is dropped: a value that does not fit is an error.
fn value_of(datum: &Datum, wanted: &Type, zone: Zone) -> Option<Value> {
    Some(match (datum, wanted) {
        (Datum::Null, _) => Value::Null,
        (Datum::Bytes(own), Type::Binary) => Value::Binary(own.to_vec()),
        (own, Type::Binary) => Value::Binary(own.to_text().into()),
        (own, Type::String) => Value::String(own.to_text()),
        (Datum::Text(own), Type::Boolean) => Value::Boolean(own.starts_with(['t', 'T', 'Y', '1'])),
        (own, Type::Boolean) => Value::Boolean(own.as_integer()? != 0),
        (Datum::Float(own), Type::Double) => Value::Double(*own),
        (own, Type::Double) => Value::Double(own.to_text().parse().ok()?),
        (Datum::Integer(own), Type::Long) => Value::Integer(*own),
        (own, Type::Long) => Value::Integer(own.to_text().parse().ok()?),
        (own, Type::Int) => Value::Integer(own.to_text().parse::<i32>().ok()?.into()),
        (own, Type::Decimal(digits, scale)) => {
            let exact = Decimal::parse(&own.to_text()).ok()?;
            let scaled = exact
                .set_scale((*scale).into(), Rounding::Down)
                .ok()
                .filter(|own| own.cmp(&exact).is_eq() && own.precision() <= (*digits).into())?;
            Value::Decimal(scaled.unscaled()?)
        }
        (Datum::Moment(time, _), Type::Date) => {
            Value::Integer(i64::from(time.num_days_from_ce()) - DAYS_BEFORE_1970)
        }
        (Datum::Moment(time, offset), Type::Timestamp) => {
            Value::Integer(micros(time, *offset, zone)?)
        }
        (Datum::Integer(millis), Type::Timestamp) => Value::Integer(millis.checked_mul(1000)?),
        (Datum::Text(own), _) => return value_of(&Datum::moment_in(own)?, wanted, zone),
        _ => return None,
    })
}

pub fn arrays(fields: &[Field], rows: &[Row], zone: Zone) -> Result<Vec<ArrayRef>> {
    let column = |(at, field): (usize, &Field)| {
        let value = |row: &Row| {
            let datum = row.get(at).unwrap_or(&Datum::Null);
            value_of(datum, &field.data_type, zone).ok_or_else(|| {
                Error::bad_value(format!(
                    "{} in the column {} is no {}",
                    quoted(&datum.to_text()),
                    field.name,
                    field.data_type
                ))
                .hint("cast the column in the database, with the option query")
            })
        };
        Value::array(&rows.iter().map(value).collect::<Result<Vec<_>>>()?, &field.data_type)
    };
    fields.iter().enumerate().map(column).collect()
}
