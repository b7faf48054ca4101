//! Values of the type VARIANT, each of which carries its own type.
//!
//! A value is a tag and its content. The parts of an array or an object are values again, each
//! after its length, so that one is found without reading the others. The encoding is not
//! Parquet's.

mod schema;
mod text;

pub use schema::{describe, merged_type};
pub use text::{to_json, write_json};

use crate::{Type, Value, decimal};

const NULL: u8 = 0;
const ARRAY: u8 = 1;
const OBJECT: u8 = 2;
const DECIMAL: u8 = 3;
const FIRST_SIMPLE: u8 = 4;

/// In the order of their tags.
static SIMPLE: [Type; 9] = [
    Type::Long,
    Type::Boolean,
    Type::Float,
    Type::Double,
    Type::String,
    Type::Binary,
    Type::Date,
    Type::Timestamp,
    Type::TimestampNtz,
];

/// The outermost level of a value. Its parts stay encoded.
pub enum Variant<'a> {
    Null,
    Scalar(Value, Type),
    Array(Vec<&'a [u8]>),
    /// Sorted by key.
    Object(Vec<(&'a str, &'a [u8])>),
}

impl<'a> Variant<'a> {
    /// An encoded null.
    pub const NULL: &'static [u8] = &[NULL];

    pub fn decode(bytes: &'a [u8]) -> Self {
        Self::read(bytes).unwrap_or(Self::Null)
    }

    fn read(bytes: &'a [u8]) -> Option<Self> {
        let (&tag, mut rest) = bytes.split_first()?;
        let content = rest;
        let mut part = || {
            let (length, after) = rest.split_first_chunk()?;
            let part;
            (part, rest) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            Some(part)
        };
        Some(match tag {
            NULL => Self::Null,
            ARRAY => Self::Array(std::iter::from_fn(part).collect()),
            OBJECT => {
                let entry = || Some((str::from_utf8(part()?).ok()?, part()?));
                Self::Object(std::iter::from_fn(entry).collect())
            }
            DECIMAL => {
                let (&scale, digits) = content.split_first()?;
                let unscaled = i128::from_le_bytes(digits.try_into().ok()?);
                let precision = decimal::digits(unscaled).max(scale).max(1);
                Self::Scalar(Value::Decimal(unscaled), Type::Decimal(precision, scale))
            }
            _ => {
                let of = SIMPLE.get(usize::from(tag - FIRST_SIMPLE))?;
                let value = match of {
                    Type::Boolean => Value::Boolean(content == [1]),
                    Type::String => Value::String(str::from_utf8(content).ok()?.to_owned()),
                    Type::Binary => Value::Binary(content.to_vec()),
                    Type::Float | Type::Double => {
                        Value::Double(f64::from_le_bytes(content.try_into().ok()?))
                    }
                    _ => Value::Integer(i64::from_le_bytes(content.try_into().ok()?)),
                };
                Self::Scalar(value, of.clone())
            }
        })
    }

    pub fn encode(self) -> Vec<u8> {
        match self {
            Self::Null => vec![NULL],
            Self::Scalar(value, of) => encode(&value, &of),
            Self::Array(items) => joined(ARRAY, items),
            Self::Object(mut entries) => {
                entries.sort_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
                joined(OBJECT, entries.into_iter().flat_map(|(key, value)| [key.as_bytes(), value]))
            }
        }
    }
}

fn joined<'a>(tag: u8, parts: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut bytes = vec![tag];
    for part in parts {
        bytes.extend((part.len() as u32).to_le_bytes());
        bytes.extend_from_slice(part);
    }
    bytes
}

pub fn array(items: &[Vec<u8>]) -> Vec<u8> {
    joined(ARRAY, items.iter().map(Vec::as_slice))
}

/// The keys must differ.
pub fn object(entries: &[(impl AsRef<str>, Vec<u8>)]) -> Vec<u8> {
    Variant::Object(entries.iter().map(|(key, value)| (key.as_ref(), &value[..])).collect())
        .encode()
}

/// Whether [`encode`] takes the type. A cast takes no objects, as they lose the order of fields.
pub fn can_hold(of: &Type, takes_objects: bool) -> bool {
    !of.contains(&|own| match own {
        Type::Map(key, _) => !takes_objects || **key != Type::String,
        Type::Struct(_) => !takes_objects,
        _ => own.is_interval(),
    })
}

pub fn encode(value: &Value, of: &Type) -> Vec<u8> {
    let simple = |content: &[u8]| {
        // Every integer is held as the first.
        let index = SIMPLE.iter().position(|own| own == of).unwrap_or_default();
        [&[FIRST_SIMPLE + index as u8], content].concat()
    };
    match (value, of) {
        (Value::Binary(bytes), Type::Variant) => bytes.clone(),
        (Value::Binary(bytes), _) => simple(bytes),
        (Value::String(text), _) => simple(text.as_bytes()),
        (&Value::Boolean(flag), _) => simple(&[flag.into()]),
        (Value::Integer(number), _) => simple(&number.to_le_bytes()),
        (Value::Double(number), _) => simple(&number.to_le_bytes()),
        (&Value::Decimal(mut unscaled), &Type::Decimal(_, mut scale)) => {
            while scale > 0 && unscaled % 10 == 0 {
                (unscaled, scale) = (unscaled / 10, scale - 1);
            }
            [&[DECIMAL, scale][..], &unscaled.to_le_bytes()].concat()
        }
        (Value::List(items), Type::Array(element)) => {
            array(&Vec::from_iter(items.iter().map(|item| encode(item, element))))
        }
        (Value::List(items), Type::Struct(fields)) => {
            let parts = fields.iter().zip(items);
            object(&Vec::from_iter(parts.map(|(own, at)| (&own.name, encode(at, &own.data_type)))))
        }
        (Value::Map(entries), Type::Map(_, values)) => object(&Vec::from_iter(
            entries.iter().filter_map(|(key, value)| Some((key.as_str()?, encode(value, values)))),
        )),
        _ => vec![NULL],
    }
}
