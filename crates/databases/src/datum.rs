//! Values on their way to and from a database.

use std::borrow::Cow;
use std::io::Write;

use chrono::{Datelike, NaiveDateTime, Timelike};

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Kind {
    Boolean,
    Integer,
    Float,
    Decimal,
    Text,
    Binary,
    Date,
    Time,
    Timestamp,
    /// A timestamp with a time zone.
    Instant,
    Json,
    Uuid,
    Inet,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Datum<'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    /// Its digits, without an exponent.
    Decimal(Cow<'a, str>),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
    /// What a clock shows, with the seconds by which it is ahead of UTC if that is known. A date
    /// is its midnight, and a time is on 1 January 1970.
    Moment(NaiveDateTime, Option<i32>),
}

pub type Row = Vec<Datum<'static>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    /// As the database calls it.
    pub type_name: String,
    /// Characters or decimal digits, if they are limited.
    pub length: Option<u32>,
    pub scale: Option<i32>,
}

/// A value for a `?`. Even a null has a kind.
#[derive(Clone, Debug)]
pub struct Param<'a> {
    pub kind: Kind,
    pub value: Datum<'a>,
}

impl<'a> Param<'a> {
    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self { kind: Kind::Text, value: Datum::Text(text.into()) }
    }

    pub fn integer(number: i64) -> Self {
        Self { kind: Kind::Integer, value: Datum::Integer(number) }
    }
}

/// Rows whose values are converted as they are asked for.
pub trait Rows {
    fn kind(&self, column: usize) -> Kind;
    fn datum(&self, row: usize, column: usize) -> Datum<'_>;
}

/// Some columns of some rows.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub of: &'a dyn Rows,
    pub rows: &'a [usize],
    pub columns: &'a [usize],
}

impl<'a> Cells<'a> {
    pub fn kinds(&self) -> Vec<Kind> {
        self.columns.iter().map(|&column| self.of.kind(column)).collect()
    }

    pub fn params(&self, row: usize) -> Vec<Param<'a>> {
        let param =
            |&column| Param { kind: self.of.kind(column), value: self.of.datum(row, column) };
        self.columns.iter().map(param).collect()
    }
}

impl Datum<'_> {
    pub fn into_owned(self) -> Datum<'static> {
        match self {
            Self::Null => Datum::Null,
            Self::Boolean(own) => Datum::Boolean(own),
            Self::Integer(own) => Datum::Integer(own),
            Self::Float(own) => Datum::Float(own),
            Self::Decimal(own) => Datum::Decimal(own.into_owned().into()),
            Self::Text(own) => Datum::Text(own.into_owned().into()),
            Self::Bytes(own) => Datum::Bytes(own.into_owned().into()),
            Self::Moment(time, offset) => Datum::Moment(time, offset),
        }
    }

    pub fn as_integer(&self) -> Option<i64> {
        match self {
            Self::Integer(own) => Some(*own),
            Self::Boolean(own) => Some((*own).into()),
            Self::Float(own) => Some(*own as i64),
            Self::Decimal(own) | Self::Text(own) => own.trim().split('.').next()?.parse().ok(),
            _ => None,
        }
    }

    /// As SQL spells it. A null is empty.
    pub fn to_text(&self) -> String {
        let mut text = Vec::new();
        match self {
            Self::Null => {}
            Self::Boolean(own) => return own.to_string(),
            Self::Integer(own) => return own.to_string(),
            Self::Float(own) => return penstock_masks::java::double_to_string(*own),
            Self::Decimal(own) | Self::Text(own) => return own.to_string(),
            Self::Bytes(own) => text.extend_from_slice(own),
            Self::Moment(time, _) => write_moment(time, &mut text),
        }
        String::from_utf8_lossy(&text).into_owned()
    }

    /// Reads a time as databases write it in text.
    pub fn moment_in(text: &str) -> Option<Datum<'static>> {
        let text = text.trim().replacen('T', " ", 1);
        let zoned = chrono::DateTime::parse_from_str(&text, "%F %T%.f%#z").ok();
        let plain = [("", ""), ("", ":00"), ("", " 00:00:00"), ("1970-01-01 ", "")]
            .iter()
            .find_map(|(before, after)| {
                NaiveDateTime::parse_from_str(&format!("{before}{text}{after}"), "%F %T%.f").ok()
            });
        zoned
            .map(|own| Datum::Moment(own.naive_utc(), Some(0)))
            .or(plain.map(|own| Datum::Moment(own, None)))
    }
}

/// Such as `2026-03-01 12:00:00.250`, with no fraction for a whole second.
pub(crate) fn write_moment(time: &NaiveDateTime, out: &mut Vec<u8>) {
    let year = time.year_ce().1;
    if year > 9999 {
        out.extend((year / 10_000).to_string().bytes());
    }
    let parts =
        [year / 100, year, time.month(), time.day(), time.hour(), time.minute(), time.second()];
    for (part, before) in parts.into_iter().zip(["", "", "-", "-", " ", ":", ":"]) {
        out.extend_from_slice(before.as_bytes());
        out.extend([b'0' + (part / 10 % 10) as u8, b'0' + (part % 10) as u8]);
    }
    match time.nanosecond() {
        0 => Ok(()),
        nanos if nanos % 1_000_000 == 0 => write!(out, ".{:03}", nanos / 1_000_000),
        nanos if nanos % 1000 == 0 => write!(out, ".{:06}", nanos / 1000),
        nanos => write!(out, ".{nanos:09}"),
    }
    .ok();
}
