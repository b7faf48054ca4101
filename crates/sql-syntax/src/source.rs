//! A script with its `${key}`s replaced, and the way back to the lines and columns of its file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use penstock_core::{Error, Result};

/// Values may name other keys, so a few lines of configuration could ask for any amount of text.
const MOST_REPLACEMENTS: usize = 100_000;
const MOST_LEVELS: usize = 32;

pub struct Source<'a> {
    written: &'a str,
    pub text: Cow<'a, str>,
    /// Where each value is in `text`, and where its `${key}` is in `written`.
    replacements: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Source<'a> {
    pub fn new(written: &'a str) -> Self {
        let written = written.trim_start_matches('\u{feff}');
        Self { written, text: Cow::Borrowed(written), replacements: Vec::new() }
    }

    pub fn with_variables(written: &'a str, values: &BTreeMap<String, String>) -> Result<Self> {
        let mut source = Self::new(written);
        let mut expansion = Expansion { values, text: String::new(), count: 0 };
        source.replacements = expansion.append(source.written, 0)?;
        source.text = Cow::Owned(expansion.text);
        Ok(source)
    }

    /// Gives the line and column of offsets into `text`, which must be asked for in order.
    pub fn locator(&self) -> impl FnMut(usize) -> (u64, u32) {
        let (mut reached, mut line, mut column) = (0, 1, 1u32);
        move |offset| {
            let offset = self.written_offset(offset);
            for character in self.written.get(reached..offset).unwrap_or_default().chars() {
                (line, column) = match character {
                    '\n' => (line + 1, 1),
                    _ => (line, column.saturating_add(1)),
                };
            }
            reached = offset;
            (line, column)
        }
    }

    fn written_offset(&self, offset: usize) -> usize {
        let passed = self.replacements.partition_point(|(value, _)| value.start <= offset);
        match self.replacements[..passed].last() {
            None => offset,
            Some((value, key)) if offset < value.end => key.start,
            Some((value, key)) => key.end + (offset - value.end),
        }
    }
}

struct Expansion<'a> {
    values: &'a BTreeMap<String, String>,
    text: String,
    count: usize,
}

impl Expansion<'_> {
    fn append(&mut self, text: &str, level: usize) -> Result<Vec<(Range<usize>, Range<usize>)>> {
        let (mut replacements, mut copied) = (Vec::new(), 0);
        for (start, _) in text.match_indices("${") {
            let rest = &text[start + 2..];
            let length = rest.find(|own: char| matches!(own, '}' | '$') || own.is_whitespace());
            let Some(length) = length.filter(|end| *end > 0 && rest[*end..].starts_with('}'))
            else {
                continue;
            };
            let key = &rest[..length];
            self.count += 1;
            if level > MOST_LEVELS || self.count > MOST_REPLACEMENTS {
                return Err(Error::limit(format!("replacing ${{{key}}} does not come to an end"))
                    .hint("see whether its value refers to itself"));
            }
            self.text.push_str(&text[copied..start]);
            copied = start + length + 3;
            let value_start = self.text.len();
            self.append(&self.value(key).unwrap_or_default(), level + 1)?;
            replacements.push((value_start..self.text.len(), start..copied));
        }
        self.text.push_str(&text[copied..]);
        Ok(replacements)
    }

    fn value(&self, key: &str) -> Option<String> {
        match key.split_once(':') {
            Some(("env", name)) => std::env::var(name).ok(),
            Some(("spark" | "sparkconf" | "hivevar" | "hiveconf", key)) => {
                self.values.get(key).cloned()
            }
            _ => self.values.get(key).cloned(),
        }
    }
}
