//! How operands are unboxed, and what all objects can do.

use penstock_core::Error;
use penstock_hop_values::Decimal;
use penstock_masks::java::{write_date, write_double, write_float, write_timestamp};

use super::classes::needs_jvm;
use super::types::{Arguments, Type};
use super::{Method, boolean, method};
use crate::code::Row;
use crate::value::{Outcome, Value, nanos_of};
use crate::workspace::Workspace;

pub const NULL_POINTER: &str = "java.lang.NullPointerException";

/// Defines readers of one kind of value. Static types leave only null as the other case.
macro_rules! readers {
    ($($name:ident: $type:ty = $pattern:pat => $value:expr;)*) => {$(
        #[inline]
        pub(super) fn $name(&self, index: usize) -> Outcome<'a, $type> {
            match self.value(index)? {
                $pattern => Ok($value),
                _ => Err(NULL_POINTER),
            }
        }
    )*};
}

/// Defines readers that convert any number as Java's cast does, which is as `as` does.
macro_rules! casts {
    ($($name:ident: $type:ty;)*) => {$(
        #[inline]
        pub(super) fn $name(&self, index: usize) -> Outcome<'a, $type> {
            cast!(self.value(index)?, $type, Char Int Long Float Double)
        }
    )*};
}

macro_rules! cast {
    ($value:expr, $type:ty, $($variant:ident)*) => {
        match $value {
            $(Value::$variant(number) => Ok(number as $type),)*
            _ => Err(NULL_POINTER),
        }
    };
}

impl<'a> Row<'_, 'a> {
    readers! {
        boolean: bool = Value::Boolean(truth) => truth;
        string: &'a str = Value::Text(text) => text;
        items: &'a [Value<'a>] = Value::Array(items) => items;
        millis: i64 = Value::Date(millis) | Value::Timestamp(millis, _) => millis;
        decimal: Decimal = Value::Decimal(bytes) => Decimal::decode(bytes).unwrap_or_default();
    }

    casts! {
        int: i32;
        long: i64;
        float: f32;
        double: f64;
    }

    pub(super) fn object(&self, index: usize) -> Outcome<'a> {
        Some(self.value(index)?).filter(|value| *value != Value::Null).ok_or(NULL_POINTER)
    }
}

/// Appends what `String.valueOf` gives.
pub fn push_string<'a>(value: Value<'a>, out: &mut String, space: &Workspace) -> Outcome<'a, ()> {
    match value {
        Value::Null => out.push_str("null"),
        Value::Text(text) => out.push_str(text),
        Value::Boolean(truth) => out.push_str(if truth { "true" } else { "false" }),
        Value::Char(unit) => out.push(char::from_u32(unit.into()).unwrap_or('?')),
        Value::Int(number) => out.push_str(itoa::Buffer::new().format(number)),
        Value::Long(number) => out.push_str(itoa::Buffer::new().format(number)),
        Value::Float(number) => space.push_utf8(out, |out| write_float(number, out)),
        Value::Double(number) => space.push_utf8(out, |out| write_double(number, out)),
        Value::Date(millis) => space.push_utf8(out, |out| write_date(millis, space.zone, out)),
        Value::Timestamp(millis, beyond) => {
            space.push_utf8(out, |out| write_timestamp(nanos_of(millis, beyond), space.zone, out));
        }
        Value::Decimal(bytes) => {
            space.push_utf8(out, |out| Decimal::decode(bytes).unwrap_or_default().write(out));
        }
        Value::Bytes(_) | Value::Array(_) => return Err(space.stop(array_as_text())),
        Value::Error(exception) => return Err(exception),
    }
    Ok(())
}

fn array_as_text() -> Error {
    needs_jvm("the text of an array, which is its address,")
}

pub fn to_string<'a>(value: Value<'a>, space: &'a Workspace) -> Outcome<'a> {
    match value {
        Value::Text(_) => Ok(value),
        _ => space.write(|out| push_string(value, out, space)),
    }
}

fn equals(a: Value, b: Value) -> bool {
    match (a, b) {
        (Value::Double(a), Value::Double(b)) => {
            a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
        }
        (Value::Date(a), Value::Timestamp(b, _)) => a == b,
        (Value::Bytes(a), Value::Bytes(b)) => std::ptr::eq(a, b),
        (Value::Array(a), Value::Array(b)) => std::ptr::eq(a, b),
        _ => a == b,
    }
}

pub fn method_of(kind: Type, name: &str, given: Arguments) -> Option<Method> {
    Some(match name {
        _ if !kind.fits(Type::Object) && kind != Type::Uuid => return None,
        "toString" if given.fit("") => {
            method(Type::String, |row| to_string(row.object(0)?, row.space))
        }
        "equals" if given.fit("O") => boolean(|row| Ok(equals(row.object(0)?, row.raw(1)))),
        _ => return None,
    })
}

pub fn function_of(class: &str, name: &str, given: Arguments) -> Option<Method> {
    Some(match (class, name) {
        ("UUID", "randomUUID") if given.fit("") => {
            method(Type::Uuid, |row| row.space.display(uuid::Uuid::new_v4())).random()
        }
        ("UUID", _) => return None,
        (_, "equals") if given.fit("OO") => boolean(|row| Ok(equals(row.raw(0), row.raw(1)))),
        (_, "isNull") if given.fit("O") => boolean(|row| Ok(row.raw(0) == Value::Null)),
        (_, "nonNull") if given.fit("O") => boolean(|row| Ok(row.raw(0) != Value::Null)),
        (_, "toString") if given.fit("O|OS") => method(Type::String, |row| match row.raw(0) {
            Value::Null if row.count() == 2 => row.value(1),
            value => to_string(value, row.space),
        }),
        (_, "requireNonNull") if given.fit("O|OS") => method(Type::Object, |row| row.object(0)),
        (_, "requireNonNullElse") if given.fit("OO") => {
            method(Type::Object, |row| row.object(0).or(row.object(1)))
        }
        _ => return None,
    })
}
