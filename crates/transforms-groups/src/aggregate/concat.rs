//! Joins a group's values into one text.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StringViewArray};
use penstock_core::Result;

use super::accumulator::{Accumulator, States, Subject, present};

#[derive(Clone)]
pub enum Joining {
    /// Skips nulls, and puts no separator after leading empty texts. Nothing gives the empty text.
    Separated(String),
    /// Skips nulls. Nothing gives null.
    Added,
    /// Puts commas between the values. Leading nulls are skipped, and later ones read `null`.
    Listed,
}

pub struct Concat {
    joining: Joining,
    texts: States<Option<String>>,
    held_bytes: usize,
}

impl Concat {
    pub fn new(joining: Joining) -> Self {
        Self { joining, texts: States::default(), held_bytes: 0 }
    }
}

impl Accumulator for Concat {
    fn update(&mut self, subject: &Subject, groups: &[usize], group_count: usize) -> Result<()> {
        let texts = self.texts.at_least(group_count);
        for (value, &group) in subject.values.as_string_view().iter().zip(groups) {
            let (separator, value) = match (&self.joining, &texts[group], value) {
                (Joining::Listed, Some(_), value) => (",", value.unwrap_or("null")),
                (_, _, None) => continue,
                (Joining::Separated(separator), Some(text), Some(value)) if !text.is_empty() => {
                    (separator.as_str(), value)
                }
                (_, _, Some(value)) => ("", value),
            };
            texts[group].get_or_insert_default().extend([separator, value]);
            self.held_bytes += separator.len() + value.len();
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<ArrayRef> {
        let nothing = matches!(self.joining, Joining::Separated(_)).then(String::new);
        let texts = self.texts.take(count).map(|text| {
            self.held_bytes -= text.as_ref().map_or(0, String::len);
            text.or_else(|| nothing.clone())
        });
        Ok(Arc::new(texts.collect::<StringViewArray>()))
    }

    fn memory_size(&self) -> usize {
        // A growing string has up to twice the room that it uses.
        self.texts.memory_size() + 2 * self.held_bytes
    }
}

/// Joins the different values, in their order.
#[derive(Default)]
pub struct ConcatDistinct {
    separator: String,
    by_rank: States<BTreeMap<Box<[u8]>, Box<str>>>,
    held_bytes: usize,
}

impl ConcatDistinct {
    pub fn new(separator: String) -> Self {
        Self { separator, ..Self::default() }
    }
}

/// With its slot in a half-full tree, and what the allocator adds.
fn entry_size(rank: &[u8], text: &str) -> usize {
    rank.len() + text.len() + 96
}

impl Accumulator for ConcatDistinct {
    fn update(&mut self, subject: &Subject, groups: &[usize], group_count: usize) -> Result<()> {
        let by_rank = self.by_rank.at_least(group_count);
        let values = subject.values.as_string_view().iter().zip(subject.ranks.as_binary::<i32>());
        for (group, (text, rank)) in present(values.map(|(text, rank)| text.zip(rank)), groups) {
            if !by_rank[group].contains_key(rank) {
                by_rank[group].insert(rank.into(), text.into());
                self.held_bytes += entry_size(rank, text);
            }
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<ArrayRef> {
        let texts = self.by_rank.take(count).map(|values| {
            let sizes = values.iter().map(|(rank, text)| entry_size(rank, text));
            self.held_bytes -= sizes.sum::<usize>();
            Vec::from_iter(values.into_values()).join(self.separator.as_str())
        });
        Ok(Arc::new(StringViewArray::from_iter_values(texts)))
    }

    fn memory_size(&self) -> usize {
        self.by_rank.memory_size() + self.held_bytes
    }
}
