//! Java's static types.

use std::fmt;

use crate::value::Value;

/// The numeric ones are in the order in which they widen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Primitive {
    Boolean,
    Char,
    Int,
    Long,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Plain(Primitive),
    Boxed(Primitive),
    Null,
    Object,
    String,
    BigDecimal,
    Date,
    Timestamp,
    Bytes,
    Strings,
    Objects,
    // Values of the types below are stand-ins, which must never be seen as objects.
    /// Its ordinal.
    RoundingMode,
    /// The precision times 8, plus the rounding mode.
    MathContext,
    /// Its id.
    Locale,
    /// Its pattern.
    SimpleDateFormat,
    /// Its pattern.
    DecimalFormat,
    /// Its text.
    Uuid,
}

impl Type {
    pub const BOOLEAN: Self = Self::Plain(Primitive::Boolean);
    pub const CHAR: Self = Self::Plain(Primitive::Char);
    pub const INT: Self = Self::Plain(Primitive::Int);
    pub const LONG: Self = Self::Plain(Primitive::Long);
    pub const FLOAT: Self = Self::Plain(Primitive::Float);
    pub const DOUBLE: Self = Self::Plain(Primitive::Double);

    pub fn of(value: Value) -> Self {
        match value {
            Value::Null | Value::Error(_) => Self::Null,
            Value::Boolean(_) => Self::BOOLEAN.boxed(),
            Value::Char(_) => Self::CHAR.boxed(),
            Value::Int(_) => Self::INT.boxed(),
            Value::Long(_) => Self::LONG.boxed(),
            Value::Float(_) => Self::FLOAT.boxed(),
            Value::Double(_) => Self::DOUBLE.boxed(),
            Value::Text(_) => Self::String,
            Value::Decimal(_) => Self::BigDecimal,
            Value::Bytes(_) => Self::Bytes,
            Value::Date(_) => Self::Date,
            Value::Timestamp(..) => Self::Timestamp,
            Value::Array(_) => Self::Objects,
        }
    }

    pub fn boxed(self) -> Self {
        self.primitive().map_or(self, Self::Boxed)
    }

    pub fn primitive(self) -> Option<Primitive> {
        match self {
            Self::Plain(primitive) | Self::Boxed(primitive) => Some(primitive),
            _ => None,
        }
    }

    pub fn is_plain(self) -> bool {
        matches!(self, Self::Plain(_))
    }

    /// The type in which arithmetic on the two is done.
    pub fn promoted(self, other: Self) -> Option<Primitive> {
        let (a, b) = (self.primitive()?, other.primitive()?);
        (a.min(b) > Primitive::Boolean).then(|| a.max(b).max(Primitive::Int))
    }

    /// Whether it can be passed for a parameter of the type `wanted`.
    pub fn fits(self, wanted: Self) -> bool {
        match (self, wanted) {
            (Self::Null, _) => !wanted.is_plain(),
            (_, Self::Plain(to)) => self
                .primitive()
                .is_some_and(|from| from == to || from > Primitive::Boolean && from < to),
            (Self::RoundingMode | Self::MathContext | Self::Locale, Self::Object) => false,
            (Self::SimpleDateFormat | Self::DecimalFormat | Self::Uuid, Self::Object) => false,
            (_, Self::Object) | (Self::Timestamp, Self::Date) | (Self::Strings, Self::Objects) => {
                true
            }
            _ => self.boxed() == wanted,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Plain(primitive) => out.write_str(&format!("{primitive:?}").to_lowercase()),
            Self::Boxed(Primitive::Int) => out.write_str("Integer"),
            Self::Boxed(Primitive::Char) => out.write_str("Character"),
            Self::Boxed(primitive) => write!(out, "{primitive:?}"),
            Self::Null => out.write_str("null"),
            Self::Bytes => out.write_str("byte[]"),
            Self::Strings => out.write_str("String[]"),
            Self::Objects => out.write_str("Object[]"),
            other => write!(out, "{other:?}"),
        }
    }
}

/// The types of a call's arguments, without its object.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [Type]);

impl Arguments<'_> {
    /// Whether they fit any of the parameter lists between the bars, such as `"S|SI"`. The letters
    /// are the JVM's for primitives, and those below for the others.
    pub fn fit(self, lists: &str) -> bool {
        let parameter = |letter| match letter {
            'Z' => Type::BOOLEAN,
            'C' => Type::CHAR,
            'I' => Type::INT,
            'J' => Type::LONG,
            'F' => Type::FLOAT,
            'D' => Type::DOUBLE,
            'S' => Type::String,
            'B' => Type::BigDecimal,
            'T' => Type::Date,
            'A' => Type::Objects,
            'R' => Type::RoundingMode,
            'M' => Type::MathContext,
            'L' => Type::Locale,
            _ => Type::Object,
        };
        lists.split('|').any(|list| {
            let mut pairs = self.0.iter().zip(list.chars());
            list.len() == self.0.len() && pairs.all(|(kind, letter)| kind.fits(parameter(letter)))
        })
    }
}
