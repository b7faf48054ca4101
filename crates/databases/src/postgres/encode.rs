//! Values as PostgreSQL reads them from text.

use std::io::Write;

use bytes::BytesMut;
use chrono::Datelike;
use tokio_postgres::types::{self, Format, IsNull, ToSql, Type, to_sql_checked};

use crate::datum::write_moment;
use crate::{Cells, Column, Datum, Kind};

/// The type of a value whose type the server is to work out.
pub fn inferred() -> Type {
    Type::new(String::new(), 0, types::Kind::Simple, String::new())
}

/// As the JDBC driver binds it, since that decides which casts the server makes.
pub fn type_of(kind: Kind, text: &Type) -> Type {
    match kind {
        Kind::Boolean => Type::BOOL,
        Kind::Integer => Type::INT8,
        Kind::Float => Type::FLOAT8,
        Kind::Decimal => Type::NUMERIC,
        Kind::Text => text.clone(),
        Kind::Binary => Type::BYTEA,
        _ => inferred(),
    }
}

/// Whether `COPY`, which reads text as the column's type, stores what an `INSERT` would.
pub fn copies_as_is(kind: Kind, column: &Column, takes_text: bool) -> bool {
    match (kind, column.kind) {
        (Kind::Text, _) => {
            takes_text || ["text", "varchar", "bpchar"].contains(&column.type_name.as_str())
        }
        (Kind::Integer, own) => matches!(own, Kind::Integer | Kind::Decimal | Kind::Float),
        (Kind::Float, _) => column.type_name == "float8",
        (Kind::Boolean | Kind::Decimal | Kind::Binary, own) => kind == own,
        _ => true,
    }
}

#[derive(Debug)]
pub struct Text(Option<Vec<u8>>);

impl Text {
    pub fn of(datum: &Datum) -> Self {
        let mut text = Vec::new();
        write(datum, &mut text, |text, out| out.extend_from_slice(text));
        Self((*datum != Datum::Null).then_some(text))
    }
}

impl ToSql for Text {
    fn to_sql(
        &self,
        _: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        out.extend_from_slice(self.0.as_deref().unwrap_or_default());
        Ok(if self.0.is_some() { IsNull::No } else { IsNull::Yes })
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

fn write(datum: &Datum, out: &mut Vec<u8>, escape: impl Fn(&[u8], &mut Vec<u8>)) {
    match datum {
        Datum::Null => {}
        Datum::Boolean(own) => out.push(if *own { b't' } else { b'f' }),
        Datum::Integer(own) => out.extend_from_slice(itoa::Buffer::new().format(*own).as_bytes()),
        Datum::Float(own) => out.extend_from_slice(ryu::Buffer::new().format(*own).as_bytes()),
        Datum::Decimal(own) => out.extend_from_slice(own.as_bytes()),
        Datum::Text(own) => escape(own.as_bytes(), out),
        Datum::Bytes(own) => escape(format!("\\x{}", hex::encode(own)).as_bytes(), out),
        Datum::Moment(time, offset) => {
            write_moment(time, out);
            match offset.map(|own| (if own < 0 { '-' } else { '+' }, own.abs())) {
                Some((_, 0)) => out.extend_from_slice(b"+00"),
                Some((sign, own)) => drop(write!(
                    out,
                    "{sign}{:02}:{:02}:{:02}",
                    own / 3600,
                    own / 60 % 60,
                    own % 60
                )),
                None => {}
            }
            out.extend_from_slice(if time.year() < 1 { b" BC" } else { b"" });
        }
    }
}

/// Puts a backslash before each byte for which `escaped` gives a letter.
fn backslashed(text: &[u8], out: &mut Vec<u8>, escaped: impl Fn(u8) -> Option<u8>) {
    if text.iter().all(|&byte| escaped(byte).is_none()) {
        return out.extend_from_slice(text);
    }
    for &byte in text {
        out.extend(escaped(byte).map(|_| b'\\'));
        out.push(escaped(byte).unwrap_or(byte));
    }
}

/// One row of a `COPY`.
pub fn line(cells: Cells, row: usize, out: &mut Vec<u8>) {
    let escaped = |byte| match byte {
        b'\\' => Some(b'\\'),
        b'\t' => Some(b't'),
        b'\n' => Some(b'n'),
        b'\r' => Some(b'r'),
        _ => None,
    };
    for &column in cells.columns {
        match cells.of.datum(row, column) {
            Datum::Null => out.extend_from_slice(b"\\N"),
            datum => write(&datum, out, |text, out| backslashed(text, out, escaped)),
        }
        out.push(b'\t');
    }
    out.pop();
    out.push(b'\n');
}

pub fn array(cells: Cells, column: usize) -> Text {
    let (mut out, escaped) = (Vec::new(), |byte| matches!(byte, b'"' | b'\\').then_some(byte));
    for &row in cells.rows {
        out.push(if out.is_empty() { b'{' } else { b',' });
        match cells.of.datum(row, column) {
            Datum::Null => out.extend_from_slice(b"NULL"),
            datum => {
                out.push(b'"');
                write(&datum, &mut out, |text, out| backslashed(text, out, escaped));
                out.push(b'"');
            }
        }
    }
    out.push(b'}');
    Text(Some(out))
}
