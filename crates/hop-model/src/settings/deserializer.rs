//! The serde `Deserializer` over tags.

use std::fmt;
use std::str::FromStr;

use penstock_core::{Error, quoted};
use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor};

use super::LOCATED;
use super::fields::{self, Fact};
use crate::xml::{Element, is_true};

type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub(super) enum Failure {
    Invalid(Error),
    /// A field, named here, was offered under two of its paths.
    Duplicate(&'static str),
    /// A [`Fact`] was recorded, and the read must start again.
    Learned,
}

impl Failure {
    /// Names the tag at fault, unless one inside it has been named.
    fn in_tag(self, tag: &Element) -> Self {
        match self {
            Self::Invalid(error) if error.position.is_none() => {
                Self::Invalid(error.context(format!("<{}>", tag.name())).at(tag.position()))
            }
            other => other,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(error) => f.write_str(&error.message),
            Self::Duplicate(field) => write!(f, "the setting {field} was read twice"),
            Self::Learned => f.write_str("the settings must be read again"),
        }
    }
}

impl std::error::Error for Failure {}

impl de::Error for Failure {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Invalid(Error::invalid(message))
    }

    fn unknown_variant(text: &str, allowed: &'static [&'static str]) -> Self {
        let error = Error::invalid(format!("{} is not a known value", quoted(text)));
        Self::Invalid(error.hint(format!("use one of: {}", allowed.join(", "))))
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::Duplicate(field)
    }
}

/// The tag, or the run of tags, that gives one value.
#[derive(Clone, Copy)]
pub(super) struct Tags<'a> {
    first: &'a Element,
    /// Absent for an item of a list, which has no default to fall back on.
    field: Option<Field<'a>>,
}

#[derive(Clone, Copy)]
struct Field<'a> {
    owner: &'static str,
    parent: &'a Element,
    path: &'static str,
}

impl<'a> Tags<'a> {
    pub(super) fn item(element: &'a Element) -> Self {
        Self { first: element, field: None }
    }

    /// The text of a value that takes its default when it is empty.
    fn text(self) -> Result<&'a str> {
        match self.field {
            Some(field) if self.first.is_empty() => {
                fields::learn(field.owner, Fact::DefaultsWhenEmpty(field.path));
                Err(Failure::Learned)
            }
            _ => Ok(self.first.value()),
        }
    }

    fn number<N: FromStr + Default>(self, wanted: &str) -> Result<N> {
        match self.text()?.trim() {
            "" => Ok(N::default()),
            text => text
                .parse()
                .map_err(|_| de::Error::custom(format!("{} is not {wanted}", quoted(text)))),
        }
    }

    fn variant(self, variants: &'static [&'static str]) -> Result<&'a str> {
        let text = if variants.contains(&"") { self.first.value() } else { self.text()? };
        let exact = variants.iter().find(|variant| **variant == text);
        let similar = || variants.iter().find(|variant| variant.eq_ignore_ascii_case(text.trim()));
        Ok(exact.or_else(similar).map_or(text, |variant| variant))
    }

    fn items(self) -> Items<'a> {
        let items = match self.field {
            Some(field) => field.parent.children(field.path).collect(),
            None => self.first.elements().iter().collect::<Vec<_>>(),
        };
        Items(items.into_iter())
    }

    fn read<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self).map_err(|failure| failure.in_tag(self.first))
    }
}

macro_rules! numbers {
    ($visit:ident, $wanted:literal: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.number($wanted)?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Tags<'_> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_str(self.text()?)
    }

    serde::forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct tuple map identifier ignored_any
    }

    numbers!(visit_i64, "a whole number":
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    numbers!(visit_f64, "a number": deserialize_f32 deserialize_f64);

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_bool(is_true(self.first.value()))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.first.is_empty() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self.items())
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        if name != LOCATED {
            return Err(de::Error::custom(format!("{name} cannot be read from tags")));
        }
        visitor.visit_seq(LineThenValue { line: Some(self.first.line()), tags: self })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let mut offer = Offer::new(std::any::type_name::<V>(), fields, self.first);
        visitor.visit_map(&mut offer).map_err(|failure| offer.explain(failure))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(StrDeserializer::new(self.variant(variants)?))
    }
}

struct Items<'a>(std::vec::IntoIter<&'a Element>);

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Failure;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.0.next().map(|item| Tags::item(item).read(seed)).transpose()
    }
}

struct LineThenValue<'a> {
    line: Option<u64>,
    tags: Tags<'a>,
}

impl<'de> SeqAccess<'de> for LineThenValue<'_> {
    type Error = Failure;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        match self.line.take() {
            Some(line) => seed.deserialize(line.into_deserializer()).map(Some),
            None => seed.deserialize(self.tags).map(Some),
        }
    }
}

/// Hands a struct the fields that its element gives a value.
struct Offer<'a> {
    owner: &'static str,
    parent: &'a Element,
    remaining: std::vec::IntoIter<(&'static str, &'a Element)>,
    current: (&'static str, &'a Element),
    previous: &'static str,
}

impl<'a> Offer<'a> {
    fn new(owner: &'static str, fields: &[&'static str], parent: &'a Element) -> Self {
        let remaining = fields::present(owner, fields, parent).into_iter();
        Self { owner, parent, remaining, current: ("", parent), previous: "" }
    }

    fn advance(&mut self) -> Option<StrDeserializer<'static, Failure>> {
        self.previous = std::mem::replace(&mut self.current, self.remaining.next()?).0;
        Some(StrDeserializer::new(self.current.0))
    }

    /// Serde lists the paths of one field together, so a duplicate is of the last two offered.
    fn explain(&self, failure: Failure) -> Failure {
        let (earlier, later) = (self.previous, self.current.0);
        match failure {
            Failure::Duplicate(name) if earlier != later => {
                let (loser, winner) =
                    if later == name { (earlier, later) } else { (later, earlier) };
                fields::learn(self.owner, Fact::Alias { loser, winner });
                Failure::Learned
            }
            Failure::Duplicate(_) => Failure::Invalid(Error::internal(failure)),
            other => other,
        }
    }
}

impl<'de> MapAccess<'de> for Offer<'_> {
    type Error = Failure;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.advance().map(|key| seed.deserialize(key)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (path, first) = self.current;
        Tags { first, field: Some(Field { owner: self.owner, parent: self.parent, path }) }
            .read(seed)
    }
}
