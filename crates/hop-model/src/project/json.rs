//! Hop's JSON, whose versions disagree on whether a number or a Boolean is written as text.

use std::path::Path;

use penstock_core::{Error, Position, Result};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::Value;

use crate::xml::{is_true, read_text};

pub(super) fn parse(text: &str, path: &Path) -> Result<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| {
        let position = Position::new(path.to_string_lossy(), cause.line().max(1) as u64);
        Error::invalid(format!("not valid JSON: {cause}")).at(position)
    })
}

pub(super) fn convert<T: DeserializeOwned>(document: &Value, path: &Path) -> Result<T> {
    T::deserialize(Lenient(document))
        .map_err(|cause| Error::invalid(cause).at(Position::file(path.to_string_lossy())))
}

pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    convert(&parse(&read_text(path)?, path)?, path)
}

struct Lenient<'a>(&'a Value);

type Outcome<T> = std::result::Result<T, serde_json::Error>;

impl<'de> IntoDeserializer<'de, serde_json::Error> for Lenient<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! numbers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
            match self.0.as_str().and_then(|text| text.trim().parse::<serde_json::Number>().ok()) {
                Some(number) => number.deserialize_any(visitor),
                None => self.0.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Lenient<'de> {
    type Error = serde_json::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.0 {
            Value::Array(items) => {
                visitor.visit_seq(SeqDeserializer::new(items.iter().map(Lenient)))
            }
            Value::Object(members) => {
                let given = members.iter().filter(|(_, value)| !value.is_null());
                let pairs = given.map(|(name, value)| (name.as_str(), Lenient(value)));
                visitor.visit_map(MapDeserializer::new(pairs))
            }
            scalar => scalar.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        char bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }

    numbers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_f32);
    numbers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_f64);

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.0 {
            Value::String(text) => visitor.visit_bool(is_true(text)),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.0 {
            Value::Number(_) | Value::Bool(_) => visitor.visit_string(self.0.to_string()),
            Value::Null => visitor.visit_str(""),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Outcome<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.0.deserialize_enum(name, variants, visitor)
    }
}
