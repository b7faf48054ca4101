//! Reads the options of a transform or an action into a struct, with [`Element::settings`].
//!
//! ```
//! #[derive(Default, Deserialize, JsonSchema)]
//! #[serde(default)]
//! struct Settings {
//!     #[serde(rename = "file/name")]
//!     file_name: String,
//!     #[serde(rename = "file/extension", alias = "file/extention")]
//!     extension: String,
//!     header: bool,
//!     #[serde(rename = "fields/field")]
//!     fields: Vec<Field>,
//!     script: Located<String>,
//! }
//! ```
//!
//! A field's serde name is a path of tags, matched without regard to case. An `alias` is another
//! path, which counts when the name is not there. Tags that no field names are ignored.
//!
//! | Field type | Reads | An empty tag gives |
//! |---|---|---|
//! | `String` | the text, exactly: a space or a tab is kept | **the default** |
//! | `bool` | `Y`, `yes`, `true` or `t`, in any case, as true, and other text as false | false |
//! | a number | the number; other text is an error | the default |
//! | a unit enum | a variant or alias, in any case; else `#[serde(other)]`, or an error | the default |
//! | `Option<T>` | as `T` | `None` |
//! | a struct | the tags inside; it may contain itself through `Vec` or `Box` | its own default |
//! | `Vec<T>` | every repetition of the path's last tag | an item, in its place |
//! | [`Located<T>`] | as `T`, with the tag's line | as `T` |
//!
//! An absent tag always gives the default, which is the field's value in the struct's `Default`.
//!
//! - As in Hop, an empty tag does not clear a `String` whose default is not empty. Where it should,
//!   as for an enclosure, use an `Option<String>` whose default is `Some`.
//! - A setting that may hold a variable is a `String`, even if it is a number once resolved.
//! - `#[serde(flatten)]` does not work. To share a group of options between structs, nest it with
//!   `#[serde(rename = ".")]`, the path of the element itself; a second group takes `"./."`.
//! - Layouts that no path describes, such as `transform0`, `transform1`..., are first rewritten on a
//!   clone of the [`Element`].

mod deserializer;
mod fields;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use penstock_core::{Error, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, DeserializeOwned, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Element;
use deserializer::{Failure, Tags};

impl Element {
    /// Reads a settings struct. See [the rules](crate::settings).
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T> {
        loop {
            match T::deserialize(Tags::item(self)) {
                Ok(settings) => return Ok(settings),
                Err(Failure::Learned) => {}
                Err(Failure::Invalid(error)) => return Err(error.at(self.position())),
                Err(other) => return Err(Error::internal(other).at(self.position())),
            }
        }
    }
}

/// A setting with the line on which its tag opens. The line is 0 if the setting took its default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Located<T> {
    pub value: T,
    pub line: u64,
}

/// The name by which the deserializer knows to supply a line.
const LOCATED: &str = "$Located";

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_tuple_struct(LOCATED, 2, LineAndValue(PhantomData))
    }
}

struct LineAndValue<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for LineAndValue<T> {
    type Value = Located<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a line and a value")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Located<T>, A::Error> {
        match (parts.next_element()?, parts.next_element()?) {
            (Some(line), Some(value)) => Ok(Located { value, line }),
            _ => Err(de::Error::invalid_length(0, &self)),
        }
    }
}

impl<T: Serialize> Serialize for Located<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<T: JsonSchema> JsonSchema for Located<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}
