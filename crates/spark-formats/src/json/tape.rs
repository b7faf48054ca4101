//! Parsed JSON, as a flat list of tokens that point into the text.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    True,
    False,
    Integer,
    /// Any other number.
    Float,
    String,
    Array,
    Object,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub has_escapes: bool,
    /// The index of the token after this one and all that it holds.
    pub end: u32,
    /// As it is spelled, but a string is without its quotes.
    pub text: &'a str,
}

/// An array is followed by its elements, and an object by each key and its value.
#[derive(Default)]
pub struct Tape<'a>(pub Vec<Token<'a>>);

/// An index on a tape. Where there is no token, it is [`ABSENT`].
pub type Slot = u32;
pub const ABSENT: Slot = Slot::MAX;

impl<'a> Tape<'a> {
    pub fn at(&self, slot: Slot) -> &Token<'a> {
        &self.0[slot as usize]
    }

    /// `None` for a null too.
    #[inline]
    pub fn value(&self, slot: Slot) -> Option<&Token<'a>> {
        self.0.get(slot as usize).filter(|token| token.kind != Kind::Null)
    }

    pub fn kind(&self, slot: Slot) -> Kind {
        self.value(slot).map_or(Kind::Null, |token| token.kind)
    }

    /// Of an array.
    pub fn elements(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        let end = self.at(slot).end;
        let within = move |next: Slot| (next < end).then_some(next);
        std::iter::successors(within(slot + 1), move |&element| within(self.at(element).end))
    }

    /// The keys of an object, each with the slot of its value.
    pub fn entries(&self, slot: Slot) -> impl Iterator<Item = (Cow<'a, str>, Slot)> {
        self.elements(slot).step_by(2).map(|key| (self.at(key).string(), key + 1))
    }
}

impl<'a> Token<'a> {
    /// Its text, with the escapes undone.
    #[inline]
    pub fn string(&self) -> Cow<'a, str> {
        if self.has_escapes { unescape(self.text).into() } else { self.text.into() }
    }

    /// Of a number, or of one of the names of NaN and the infinities.
    pub fn float<F: std::str::FromStr>(&self) -> Option<F> {
        self.text.parse().ok()
    }
}

/// Half a surrogate pair becomes `?`, as in Java.
fn unescape(text: &str) -> String {
    let (mut value, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, escaped)) = rest.split_once('\\') {
        value.push_str(before);
        rest = &rest[before.len()..];
        let units = std::iter::from_fn(|| {
            let (digits, after) = rest.strip_prefix("\\u")?.split_at_checked(4)?;
            rest = after;
            u16::from_str_radix(digits, 16).ok()
        });
        if escaped.starts_with('u') && escaped.is_char_boundary(5) {
            value.extend(char::decode_utf16(units).map(|letter| letter.unwrap_or('?')));
            continue;
        }
        let mut letters = escaped.chars();
        value.extend(letters.next().map(|letter| match letter {
            'b' => '\x08',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }));
        rest = letters.as_str();
    }
    value + rest
}
