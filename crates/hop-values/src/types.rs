//! Hop's data types and trim types.

use std::borrow::Cow;
use std::fmt;

use arrow::datatypes::{DataType, TimeUnit};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

use crate::text::is_space;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ValueType {
    /// No type was chosen. A column of it holds text.
    #[default]
    None,
    Number,
    String,
    Date,
    Boolean,
    Integer,
    BigNumber,
    Binary,
    Timestamp,
    Inet,
    Json,
    Uuid,
}

impl ValueType {
    pub const ALL: [Self; 12] = [
        Self::None,
        Self::Number,
        Self::String,
        Self::Date,
        Self::Boolean,
        Self::Integer,
        Self::BigNumber,
        Self::Binary,
        Self::Timestamp,
        Self::Inet,
        Self::Json,
        Self::Uuid,
    ];

    /// Hop's name and number for the type.
    const fn identity(self) -> (&'static str, i32) {
        match self {
            Self::None => ("None", 0),
            Self::Number => ("Number", 1),
            Self::String => ("String", 2),
            Self::Date => ("Date", 3),
            Self::Boolean => ("Boolean", 4),
            Self::Integer => ("Integer", 5),
            Self::BigNumber => ("BigNumber", 6),
            Self::Binary => ("Binary", 8),
            Self::Timestamp => ("Timestamp", 9),
            Self::Inet => ("Internet Address", 10),
            Self::Json => ("JSON", 11),
            Self::Uuid => ("UUID", 32),
        }
    }

    pub const fn name(self) -> &'static str {
        self.identity().0
    }

    pub const fn number(self) -> i32 {
        self.identity().1
    }

    /// Reads a name in any letter case, or a type number. Empty text and `-` are [`Self::None`].
    pub fn parse(text: &str) -> Option<Self> {
        match text.trim() {
            "" | "-" | "-1" => Some(Self::None),
            text => Self::ALL.into_iter().find(|kind| {
                kind.name().eq_ignore_ascii_case(text) || text.parse() == Ok(kind.number())
            }),
        }
    }

    /// This type, or `fallback` if none was chosen.
    pub fn or(self, fallback: Self) -> Self {
        if self == Self::None { fallback } else { self }
    }

    /// A Timestamp is nanoseconds since 1970, and a BigNumber the bytes of `Decimal::encode`.
    pub fn data_type(self) -> DataType {
        match self {
            Self::None | Self::String | Self::Inet | Self::Json | Self::Uuid => DataType::Utf8View,
            Self::Number => DataType::Float64,
            Self::Integer => DataType::Int64,
            Self::Boolean => DataType::Boolean,
            Self::Date => DataType::Timestamp(TimeUnit::Millisecond, None),
            Self::Timestamp => DataType::Decimal128(38, 0),
            Self::BigNumber | Self::Binary => DataType::BinaryView,
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Number | Self::BigNumber)
    }

    pub fn is_date(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }

    pub(crate) fn is_string(self) -> bool {
        matches!(self, Self::String | Self::None)
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl<'de> Deserialize<'de> for ValueType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::parse(&text).ok_or_else(|| {
            let known = Self::ALL.map(Self::name).join(", ");
            de::Error::custom(format!("the type {text:?} is not one of {known}"))
        })
    }
}

impl JsonSchema for ValueType {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "ValueType".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": Self::ALL.map(Self::name) })
    }
}

/// The ends of a text from which white space is removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Trim {
    #[serde(alias = "1")]
    Left,
    #[serde(alias = "2")]
    Right,
    #[serde(alias = "3")]
    Both,
    #[default]
    #[serde(other)]
    None,
}

impl Trim {
    /// Removes what Hop counts as white space.
    #[inline]
    pub fn apply(self, text: &str) -> &str {
        let is_kept = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_graphic);
        match is_kept(text.as_bytes().first()) && is_kept(text.as_bytes().last()) {
            true => text,
            false => self.remove(text, is_space),
        }
    }

    #[inline]
    pub fn remove(self, text: &str, unwanted: impl Fn(char) -> bool + Copy) -> &str {
        match self {
            Self::None => text,
            Self::Left => text.trim_start_matches(unwanted),
            Self::Right => text.trim_end_matches(unwanted),
            Self::Both => text.trim_start_matches(unwanted).trim_end_matches(unwanted),
        }
    }

    /// Trims what either trims.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, only) | (only, Self::None) => only,
            _ if self == other => self,
            _ => Self::Both,
        }
    }
}
