//! One interface over the two engines.

use std::ops::Range;

use super::translate::Dialect;
use super::{RegexError, Result};

const BACKTRACK_LIMIT: usize = 20_000_000;
const SIZE_LIMIT: usize = 64 << 20;

#[derive(Clone, Debug)]
pub(super) enum Engine {
    Linear(regex::Regex),
    Backtracking(fancy_regex::Regex),
}

impl Engine {
    pub fn new(source: &str, dialect: Dialect) -> std::result::Result<Self, String> {
        match dialect {
            Dialect::Linear => regex::RegexBuilder::new(source)
                .size_limit(SIZE_LIMIT)
                .build()
                .map(Self::Linear)
                // The lines before the last quote the translated pattern, which the user never wrote.
                .map_err(|error| {
                    error.to_string().lines().last().unwrap_or_default().replace("error: ", "")
                }),
            Dialect::Backtracking => fancy_regex::RegexBuilder::new(source)
                .backtrack_limit(BACKTRACK_LIMIT)
                .delegate_size_limit(SIZE_LIMIT)
                .build()
                .map(Self::Backtracking)
                .map_err(|error| error.to_string()),
        }
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        match self {
            Self::Linear(regex) => Ok(regex.is_match(text)),
            Self::Backtracking(regex) => regex.is_match(text).map_err(gave_up),
        }
    }

    pub fn find_at(&self, text: &str, from: usize) -> Result<Option<Range<usize>>> {
        Ok(match self {
            Self::Linear(regex) => regex.find_at(text, from).map(|found| found.range()),
            Self::Backtracking(regex) => {
                regex.find_from_pos(text, from).map_err(gave_up)?.map(|found| found.range())
            }
        })
    }

    pub fn captures_at<'t>(&self, text: &'t str, from: usize) -> Result<Option<Captures<'t>>> {
        let groups = match self {
            Self::Linear(regex) => regex.captures_at(text, from).map(Groups::Linear),
            Self::Backtracking(regex) => {
                regex.captures_from_pos(text, from).map_err(gave_up)?.map(Groups::Backtracking)
            }
        };
        Ok(groups.map(|groups| Captures { text, groups }))
    }
}

fn gave_up(_: fancy_regex::Error) -> RegexError {
    RegexError("the regular expression backtracks too much on this text; avoid nested repetition such as (a+)+".into())
}

enum Groups<'t> {
    Linear(regex::Captures<'t>),
    Backtracking(fancy_regex::Captures<'t, str>),
}

/// The groups of one match. Group 0 is the match itself.
pub struct Captures<'t> {
    text: &'t str,
    groups: Groups<'t>,
}

impl<'t> Captures<'t> {
    /// A group's text, unless it took no part in the match.
    pub fn get(&self, group: usize) -> Option<&'t str> {
        self.text.get(self.range(group)?)
    }

    pub fn range(&self, group: usize) -> Option<Range<usize>> {
        match &self.groups {
            Groups::Linear(groups) => groups.get(group).map(|found| found.range()),
            Groups::Backtracking(groups) => groups.get(group).map(|found| found.range()),
        }
    }

    pub(super) fn whole(&self) -> Range<usize> {
        self.range(0).unwrap_or_default()
    }
}
