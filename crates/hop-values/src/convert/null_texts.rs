//! What Hop's `convertDataFromString` does to a text before it converts it.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};

use crate::Trim;
use crate::text::{fold_char, is_space};

/// Whatever the settings, a text of only white space counts as null unless there is a `null_if`.
#[derive(Clone, Debug, Default)]
pub struct NullTexts {
    /// The text that stands for null, in any letter case and with any spaces after it.
    pub null_if: String,
    /// Takes the place of an empty text, and of `null_if`.
    pub if_null: String,
    /// Removes spaces only, not tabs.
    pub trim: Trim,
}

impl NullTexts {
    /// The text to convert, or `None` if `text` stands for null.
    #[inline]
    pub fn apply<'a>(&'a self, text: &'a str) -> Option<&'a str> {
        // Hop cuts `null_if` to the length of the text here, so that its beginning matches too.
        let is_replaced = !self.if_null.is_empty() && self.matches_padded(text);
        let text = if is_replaced { &self.if_null } else { text };
        let is_null = match self.null_if.as_str() {
            "" => text.chars().all(is_space),
            null_if => self.matches_padded(text) && null_if.chars().count() <= text.chars().count(),
        };
        (!is_null).then(|| self.trim.remove(text, |c| c == ' '))
    }

    fn matches_padded(&self, text: &str) -> bool {
        let padded = self.null_if.chars().chain(std::iter::repeat(' '));
        text.chars().zip(padded).all(|(a, b)| fold_char(a) == fold_char(b))
    }

    /// With `keeps_empty`, a text that stands for null becomes the empty string.
    pub(super) fn apply_all(
        &self,
        texts: &StringViewArray,
        keeps_empty: bool,
        null_is_empty: bool,
    ) -> ArrayRef {
        let fills_nulls = null_is_empty || !self.if_null.is_empty();
        let prepared = texts.iter().map(|text| {
            self.apply(text.or(fills_nulls.then_some(""))?).or(keeps_empty.then_some(""))
        });
        Arc::new(StringViewArray::from_iter(prepared))
    }
}
