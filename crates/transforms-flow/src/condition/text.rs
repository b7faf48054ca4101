//! The comparisons that see both sides as text.

use arrow::array::{Array, StringViewArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::comparison::contains;
use hashbrown::HashSet;
use penstock_core::{Error, Failure, Failures, Result};
use penstock_masks::JavaRegex;

#[derive(Clone, Copy)]
pub(super) enum TextFunction {
    Regexp,
    Like,
    InList,
    Contains,
    StartsWith,
    EndsWith,
}

pub(super) struct TextTest {
    function: TextFunction,
    /// `None` if the right side is a field or null.
    constant: Option<Matcher>,
}

impl TextTest {
    pub fn per_row(function: TextFunction) -> Self {
        Self { function, constant: None }
    }

    pub fn constant(function: TextFunction, right: Option<&str>) -> Result<Self> {
        Ok(Self {
            function,
            constant: right.map(|right| Matcher::new(function, right)).transpose()?,
        })
    }

    /// Whether an empty text on the left counts as null.
    pub fn skips_empty(&self) -> bool {
        matches!(self.function, TextFunction::Regexp | TextFunction::Like | TextFunction::EndsWith)
    }

    /// A null on either side gives false.
    pub fn decide(
        &self,
        left: &StringViewArray,
        right: Option<&StringViewArray>,
        failures: &mut Failures,
    ) -> Result<BooleanBuffer> {
        Ok(match (&self.constant, right) {
            (Some(Matcher::Contains(part)), _) => {
                let (found, nulls) =
                    contains(left, &StringViewArray::new_scalar(part))?.into_parts();
                nulls.map_or_else(|| found.clone(), |nulls| &found & nulls.inner())
            }
            (Some(matcher), _) => each_text(left, failures, |_, text| matcher.matches(text)),
            (None, None) => BooleanBuffer::new_unset(left.len()),
            (None, Some(right)) => {
                let mut last = None;
                each_text(left, failures, |row, text| {
                    Ok(right.is_valid(row) && self.matches(text, right.value(row), &mut last)?)
                })
            }
        })
    }

    /// `last` saves compiling a pattern again for a run of rows.
    fn matches<'a>(
        &self,
        text: &str,
        right: &'a str,
        last: &mut Option<(&'a str, Matcher)>,
    ) -> Result<bool> {
        match (self.function, &*last) {
            (TextFunction::Contains, _) => Ok(text.contains(right)),
            (TextFunction::StartsWith, _) => Ok(text.starts_with(right)),
            (TextFunction::EndsWith, _) => Ok(text.ends_with(right)),
            (_, Some((source, matcher))) if *source == right => matcher.matches(text),
            (function, _) => last.insert((right, Matcher::new(function, right)?)).1.matches(text),
        }
    }
}

fn each_text(
    texts: &StringViewArray,
    failures: &mut Failures,
    mut test: impl FnMut(usize, &str) -> Result<bool>,
) -> BooleanBuffer {
    BooleanBuffer::collect_bool(texts.len(), |row| {
        texts.is_valid(row)
            && test(row, texts.value(row)).unwrap_or_else(|error| {
                failures.push(Failure::new(row, &error.message));
                false
            })
    })
}

enum Matcher {
    Pattern(Box<JavaRegex>),
    List(HashSet<String>),
    Contains(String),
    StartsWith(String),
    EndsWith(String),
}

impl Matcher {
    fn new(function: TextFunction, right: &str) -> Result<Self> {
        let pattern = |pattern: &str| {
            Ok(Self::Pattern(Box::new(JavaRegex::new(pattern).map_err(Error::invalid)?)))
        };
        match function {
            TextFunction::Regexp => pattern(right),
            TextFunction::Like => pattern(&right.replace('%', ".*").replace('?', ".")),
            TextFunction::InList => Ok(Self::List(list_items(right))),
            TextFunction::Contains => Ok(Self::Contains(right.to_owned())),
            TextFunction::StartsWith => Ok(Self::StartsWith(right.to_owned())),
            TextFunction::EndsWith => Ok(Self::EndsWith(right.to_owned())),
        }
    }

    fn matches(&self, text: &str) -> Result<bool> {
        Ok(match self {
            Self::Pattern(regex) => regex.matches(text).map_err(Error::bad_value)?,
            Self::List(items) => items.contains(text),
            Self::Contains(part) => text.contains(part),
            Self::StartsWith(start) => text.starts_with(start),
            Self::EndsWith(end) => text.ends_with(end),
        })
    }
}

/// Splits at each `;` that follows no backslash, and drops all backslashes.
fn list_items(list: &str) -> HashSet<String> {
    let mut is_escaped = false;
    let ends_item = |c: char| !std::mem::replace(&mut is_escaped, c == '\\') && c == ';';
    list.split_terminator(ends_item).map(|item| item.replace('\\', "")).collect()
}
