//! JSON values, which borrow from their text where they can.

mod filter;
mod parse;
mod path;
mod write;

use std::borrow::Cow;

use penstock_masks::{Decimal, java};

pub use self::parse::parse;
pub use self::path::Path;
pub use self::write::Style;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json<'a> {
    #[default]
    Null,
    Boolean(bool),
    /// With all its digits.
    Number(Cow<'a, str>),
    Text(Cow<'a, str>),
    /// Milliseconds since 1970. Only YAML has them.
    Time(i64),
    Array(Vec<Json<'a>>),
    Object(Members<'a>),
}

pub type Members<'a> = Vec<(Cow<'a, str>, Json<'a>)>;

impl<'a> Json<'a> {
    pub fn number(text: impl ToString) -> Self {
        Self::Number(text.to_string().into())
    }

    pub fn double(number: f64) -> Self {
        Self::number(java::double_to_string(number))
    }

    /// A repeated name keeps its first place and its last value.
    pub fn object(members: Members<'a>) -> Self {
        let repeats = |at: usize| members[..at].iter().any(|(name, _)| *name == members[at].0);
        match members.len() > 24 || (1..members.len()).any(repeats) {
            true => {
                Self::Object(indexmap::IndexMap::<_, _>::from_iter(members).into_iter().collect())
            }
            false => Self::Object(members),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Object(members) = self else { return None };
        members.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// The items of an array, or the values of an object.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let (items, members) = match self {
            Self::Array(items) => (&items[..], &[][..]),
            Self::Object(members) => (&[][..], &members[..]),
            _ => Default::default(),
        };
        items.iter().chain(members.iter().map(|(_, value)| value))
    }

    pub fn as_double(&self) -> Option<f64> {
        if let Self::Number(text) = self { text.parse().ok() } else { None }
    }

    /// A text without its quotes, and anything else as JSON.
    pub fn plain(&self, style: Style) -> Cow<'_, str> {
        if let Self::Text(text) = self { Cow::Borrowed(text) } else { self.spelled(style).into() }
    }

    pub fn into_owned(self) -> Json<'static> {
        match self {
            Self::Null => Json::Null,
            Self::Boolean(own) => Json::Boolean(own),
            Self::Number(own) => Json::Number(own.into_owned().into()),
            Self::Text(own) => Json::Text(own.into_owned().into()),
            Self::Time(own) => Json::Time(own),
            Self::Array(items) => Json::Array(items.into_iter().map(Self::into_owned).collect()),
            Self::Object(members) => Json::Object(
                members
                    .into_iter()
                    .map(|(name, own)| (name.into_owned().into(), own.into_owned()))
                    .collect(),
            ),
        }
    }

    /// Spells each number as Java does after reading it.
    pub fn normalised(mut self) -> Self {
        self.normalise();
        self
    }

    fn normalise(&mut self) {
        match self {
            Self::Number(text) => *text = as_java_reads(text).into(),
            Self::Array(items) => items.iter_mut().for_each(Self::normalise),
            Self::Object(members) => members.iter_mut().for_each(|(_, value)| value.normalise()),
            _ => {}
        }
    }
}

/// A fraction of up to 18 characters is read as a double.
fn as_java_reads(text: &str) -> String {
    match (text.parse::<i64>(), text.parse::<f64>()) {
        (Ok(whole), _) => whole.to_string(),
        (_, Ok(double)) if text.len() <= 18 => java::double_to_string(double),
        _ => Decimal::parse(text).map_or_else(|_| text.to_owned(), |exact| exact.to_string()),
    }
}
