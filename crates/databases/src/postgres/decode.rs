//! PostgreSQL's types, and its values in binary.

use std::fmt::Write;

use chrono::DateTime;
use penstock_core::{Error, Result};
use tokio_postgres::types::{FromSql, Type};

use crate::{Column, Datum, Kind, Row};

/// From 1970 to 2000, where PostgreSQL counts from.
const EPOCH_MICROS: i64 = 946_684_800_000_000;
const DAY_MICROS: i64 = 86_400_000_000;

/// With its digits, for those that are decoded here.
fn known(own: &Type) -> Option<(Kind, Option<u32>)> {
    Some(match *own {
        Type::BOOL => (Kind::Boolean, None),
        Type::INT2 => (Kind::Integer, Some(5)),
        Type::INT4 => (Kind::Integer, Some(10)),
        Type::INT8 | Type::OID => (Kind::Integer, Some(19)),
        Type::FLOAT4 | Type::FLOAT8 => (Kind::Float, None),
        Type::NUMERIC => (Kind::Decimal, None),
        Type::TEXT | Type::VARCHAR | Type::BPCHAR | Type::NAME | Type::UNKNOWN | Type::VOID => {
            (Kind::Text, None)
        }
        Type::BYTEA => (Kind::Binary, None),
        Type::DATE => (Kind::Date, None),
        Type::TIME => (Kind::Time, None),
        Type::TIMESTAMP => (Kind::Timestamp, None),
        Type::TIMESTAMPTZ => (Kind::Instant, None),
        Type::JSON | Type::JSONB => (Kind::Json, None),
        Type::UUID => (Kind::Uuid, None),
        _ => return None,
    })
}

/// An expression for the column `name` whose value can be decoded.
pub fn readable(own: &Type, name: &str) -> String {
    match *own {
        Type::MONEY => format!("{name}::numeric"),
        Type::INET => format!("host({name})"),
        _ if known(own).is_some() => name.to_owned(),
        _ => format!("{name}::text"),
    }
}

pub fn column(own: &tokio_postgres::Column) -> Column {
    let (kind, digits) = known(own.type_()).unwrap_or(match *own.type_() {
        Type::MONEY => (Kind::Decimal, None),
        Type::INET => (Kind::Inet, None),
        _ => (Kind::Text, None),
    });
    let (length, scale) = match (own.type_(), u32::try_from(own.type_modifier() - 4)) {
        (&Type::VARCHAR | &Type::BPCHAR, Ok(length)) => (Some(length), None),
        // The scale has 11 bits, with a sign.
        (&Type::NUMERIC, Ok(both)) => (Some(both >> 16), Some((both as i32) << 21 >> 21)),
        _ => (digits, None),
    };
    Column {
        name: own.name().to_owned(),
        kind,
        type_name: own.type_().name().to_owned(),
        length,
        scale,
    }
}

struct Raw<'a>(&'a [u8]);

impl<'a> FromSql<'a> for Raw<'a> {
    fn from_sql(
        _: &Type,
        raw: &'a [u8],
    ) -> std::result::Result<Self, Box<dyn std::error::Error + Sync + Send>> {
        Ok(Self(raw))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

pub fn row(row: &tokio_postgres::Row) -> Result<Row> {
    let value = |(index, own): (usize, &tokio_postgres::Column)| {
        let raw: Option<Raw> = row.try_get(index).map_err(Error::internal)?;
        raw.map_or(Some(Datum::Null), |raw| datum(own.type_(), raw.0)).ok_or_else(|| {
            Error::bad_value(format!(
                "the column {:?} has a {} beyond any date",
                own.name(),
                own.type_()
            ))
            .hint("turn `infinity` into null or a date in the query")
        })
    };
    row.columns().iter().enumerate().map(value).collect()
}

fn datum(own: &Type, raw: &[u8]) -> Option<Datum<'static>> {
    let whole = || match raw.len() {
        2 => raw.try_into().ok().map(|own| i16::from_be_bytes(own).into()),
        4 => raw.try_into().ok().map(|own| i32::from_be_bytes(own).into()),
        _ => raw.try_into().ok().map(i64::from_be_bytes),
    };
    let moment = |micros: Option<i64>, offset| {
        Some(Datum::Moment(DateTime::from_timestamp_micros(micros?)?.naive_utc(), offset))
    };
    let text = |raw: &[u8]| Datum::Text(String::from_utf8_lossy(raw).into_owned().into());
    Some(match *own {
        Type::BOOL => Datum::Boolean(raw != [0]),
        Type::INT2 | Type::INT4 | Type::INT8 => Datum::Integer(whole()?),
        Type::OID => Datum::Integer((whole()? as u32).into()),
        // The digits that it prints with, which are fewer than those of its exact value.
        Type::FLOAT4 => {
            Datum::Float(ryu::Buffer::new().format(f32::from_bits(whole()? as u32)).parse().ok()?)
        }
        Type::FLOAT8 => Datum::Float(f64::from_bits(whole()? as u64)),
        Type::NUMERIC => Datum::Decimal(numeric(raw)?.into()),
        Type::BYTEA => Datum::Bytes(raw.to_vec().into()),
        Type::DATE => moment(whole()?.checked_mul(DAY_MICROS)?.checked_add(EPOCH_MICROS), None)?,
        Type::TIME => moment(whole(), None)?,
        Type::TIMESTAMP => moment(whole()?.checked_add(EPOCH_MICROS), None)?,
        Type::TIMESTAMPTZ => moment(whole()?.checked_add(EPOCH_MICROS), Some(0))?,
        Type::UUID => Datum::Text(uuid::Uuid::from_slice(raw).ok()?.to_string().into()),
        Type::JSONB => text(raw.get(1..)?),
        _ => text(raw),
    })
}

/// A header of count, weight, sign and scale is followed by digits to the base 10,000.
fn numeric(raw: &[u8]) -> Option<String> {
    let words = Vec::from_iter(raw.chunks_exact(2).map(|own| u16::from_be_bytes([own[0], own[1]])));
    let (&[_, weight, sign, scale], digits) = words.split_first_chunk()?;
    let (weight, scale) = (i32::from(weight as i16), usize::from(scale));
    let mut text = String::from(match sign {
        0 => "",
        0x4000 => "-",
        0xD000 => return Some("Infinity".into()),
        0xF000 => return Some("-Infinity".into()),
        _ => return Some("NaN".into()),
    });
    let at = |power: i32| {
        usize::try_from(weight - power).ok().and_then(|own| digits.get(own)).unwrap_or(&0)
    };
    write!(text, "{}", at(weight.max(0))).ok()?;
    (0..weight).rev().try_for_each(|power| write!(text, "{:04}", at(power))).ok()?;
    if scale > 0 {
        let end = text.len() + 1 + scale;
        text.push('.');
        (1..=scale.div_ceil(4) as i32)
            .try_for_each(|power| write!(text, "{:04}", at(-power)))
            .ok()?;
        text.truncate(end);
    }
    Some(text)
}
