//! Variables and their substitution in text.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use penstock_core::{Error, Result, quoted};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::password::register_if_secret;

const MAX_NESTING: usize = 50;
/// How many bytes the values that are put into one text may add up to.
const MAX_EXPANSION: usize = 64 << 20;
/// What a substitution counts for at least, so that empty values cannot multiply unseen.
const SUBSTITUTION_COST: usize = 32;

/// An opening and a closing mark.
type Syntax = (&'static str, &'static str);
const WINDOWS: Syntax = ("%%", "%%");
const UNIX: Syntax = ("${", "}");
const HEX: Syntax = ("$[", "]");
const RESOLVER: Syntax = ("#{", "}");

/// Names are case-sensitive. Clones share their content until one is changed.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Variables(Arc<BTreeMap<Arc<str>, Arc<str>>>);

impl Serialize for Variables {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

/// Sets each one, so that the passwords among them are masked here too.
impl<'de> Deserialize<'de> for Variables {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BTreeMap::<String, String>::deserialize(deserializer).map(Self::from_iter)
    }
}

/// A reference that resolving leaves as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unresolved {
    /// `${name}` or `%%name%%`, where no such variable is set.
    Variable(String),
    /// `#{name:...}`.
    Resolver(String),
}

impl Variables {
    pub fn new() -> Self {
        Self::default()
    }

    /// The value as it was set, with any references in it unresolved.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| &**value)
    }

    /// A value that looks like a password is masked in every message from now on.
    pub fn set(&mut self, name: impl AsRef<str>, value: impl AsRef<str>) {
        let (name, value) = (name.as_ref(), value.as_ref());
        if self.get(name) != Some(value) {
            register_if_secret(name, value);
            Arc::make_mut(&mut self.0).insert(name.into(), value.into());
        }
    }

    pub fn remove(&mut self, name: &str) {
        if self.0.contains_key(name) {
            Arc::make_mut(&mut self.0).remove(name);
        }
    }

    /// In order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    /// Whether the variable is `Y`, `yes`, `true` or `1`, in any letter case.
    pub fn is_true(&self, name: &str) -> bool {
        let value = self.get(name).unwrap_or_default();
        ["y", "yes", "true", "1"].iter().any(|word| value.eq_ignore_ascii_case(word))
    }

    /// Replaces `%%name%%`, then `${name}`, then `$[hex,bytes]`. Unknown names stay as written.
    /// So does the whole text where [`Self::try_resolve`] would fail.
    pub fn resolve(&self, text: &str) -> String {
        self.try_resolve(text).unwrap_or_else(|_| text.to_owned())
    }

    /// As [`Self::resolve`], but fails if variables refer to each other or grow without bound.
    pub fn try_resolve(&self, text: &str) -> Result<String> {
        Ok(replace_hex(&self.replace_names(text)?))
    }

    /// The references that are left in `text` once it is resolved.
    pub fn unresolved(&self, text: &str) -> Vec<Unresolved> {
        let text = self.replace_names(text).unwrap_or(Cow::Borrowed(text));
        let names = references(&text, UNIX).chain(references(&text, WINDOWS));
        let unset = names.filter(|name| !name.is_empty() && self.get(name).is_none());
        let resolvers = references(&text, RESOLVER).filter_map(|call| call.split(':').next());
        let variables = unset.map(|name| Unresolved::Variable(name.to_owned()));
        variables.chain(resolvers.map(|name| Unresolved::Resolver(name.to_owned()))).collect()
    }

    fn replace_names<'a>(&self, text: &'a str) -> Result<Cow<'a, str>> {
        let mut text = Cow::Borrowed(text);
        for syntax in [WINDOWS, UNIX] {
            if text.contains(syntax.0) {
                let mut expansion =
                    Expansion { variables: self, syntax, out: String::new(), spent: 0 };
                expansion.append(&text, 0)?;
                text = Cow::Owned(expansion.out);
            }
        }
        Ok(text)
    }
}

impl<N: AsRef<str>, V: AsRef<str>> Extend<(N, V)> for Variables {
    fn extend<I: IntoIterator<Item = (N, V)>>(&mut self, pairs: I) {
        pairs.into_iter().for_each(|(name, value)| self.set(name, value));
    }
}

impl<N: AsRef<str>, V: AsRef<str>> FromIterator<(N, V)> for Variables {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let mut variables = Self::new();
        variables.extend(pairs);
        variables
    }
}

impl fmt::Debug for Variables {
    /// Leaves out the values, which may be passwords.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// The text before the first reference, inside it and after it.
fn split_reference(text: &str, (open, close): Syntax) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once(open)?;
    let (inside, after) = rest.split_once(close)?;
    Some((before, inside, after))
}

fn references(mut text: &str, syntax: Syntax) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (_, inside, after) = split_reference(text, syntax)?;
        text = after;
        Some(inside)
    })
}

struct Expansion<'a> {
    variables: &'a Variables,
    syntax: Syntax,
    out: String,
    spent: usize,
}

impl Expansion<'_> {
    fn append(&mut self, mut text: &str, depth: usize) -> Result<()> {
        while let Some((before, name, after)) = split_reference(text, self.syntax) {
            self.out.push_str(before);
            match self.variables.get(name) {
                Some(value) => self.substitute(name, value, depth)?,
                None => self.out.extend([self.syntax.0, name, self.syntax.1]),
            }
            text = after;
        }
        self.out.push_str(text);
        Ok(())
    }

    fn substitute(&mut self, name: &str, value: &str, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            let message = format!("the variable {} refers to itself, without end", quoted(name));
            return Err(Error::invalid(message));
        }
        self.spent += value.len().max(SUBSTITUTION_COST);
        if self.spent > MAX_EXPANSION {
            let (name, limit) = (quoted(name), MAX_EXPANSION >> 20);
            return Err(Error::limit(format!("the variable {name} expands past {limit} MiB")));
        }
        self.append(value, depth + 1)
    }
}

/// Hop decodes each byte on its own, and reads what is not hexadecimal as zero.
fn replace_hex(mut text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    while let Some((before, codes, after)) = split_reference(text, HEX) {
        out.push_str(before);
        let listed = codes.trim_end_matches(',');
        if codes.is_empty() || !listed.is_empty() {
            let bytes =
                listed.split(',').map(|code| i32::from_str_radix(code, 16).unwrap_or(0) as u8);
            out.extend(bytes.map(|byte| match byte {
                0..0x80 => char::from(byte),
                _ => char::REPLACEMENT_CHARACTER,
            }));
        }
        text = after;
    }
    out.push_str(text);
    out
}
