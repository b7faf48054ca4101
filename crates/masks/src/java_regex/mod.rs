//! Java's regular expressions, translated onto the `regex` crate, or onto `fancy-regex` where
//! they need backtracking. All positions are byte offsets.

mod class;
mod engine;
mod property;
mod replacement;
mod translate;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

pub use engine::Captures;
use engine::Engine;
pub use replacement::Replacement;
use translate::{Dialect, Translation, translate};

/// The flags of `java.util.regex.Pattern`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegexFlags {
    /// `(?i)`: ASCII letters match in either case.
    pub case_insensitive: bool,
    /// `(?u)`: `case_insensitive` covers all letters.
    pub unicode_case: bool,
    /// `(?U)`: `\d`, `\w`, `\s`, `\b` and the POSIX classes cover all of Unicode.
    pub unicode_classes: bool,
    /// `(?m)`: `^` and `$` match at each line.
    pub multiline: bool,
    /// `(?s)`: `.` matches line ends too.
    pub dot_all: bool,
    /// `(?d)`: only `\n` ends a line.
    pub unix_lines: bool,
    /// `(?x)`: white space and `#` comments are ignored.
    pub comments: bool,
    /// The pattern is plain text.
    pub literal: bool,
}

/// A pattern or replacement that is not valid, or a match that backtracked too much.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegexError(String);

impl RegexError {
    fn invalid(pattern: &str, reason: impl fmt::Display) -> Self {
        const SHOWN: usize = 200;
        let shown = &pattern[..pattern.floor_char_boundary(SHOWN)];
        let cut = if shown.len() < pattern.len() { "..." } else { "" };
        Self(format!("the regular expression \"{shown}\"{cut} is not valid: {reason}"))
    }
}

impl fmt::Display for RegexError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for RegexError {}

type Result<T> = std::result::Result<T, RegexError>;

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Anywhere,
    Whole,
}

/// A compiled `java.util.regex.Pattern`.
#[derive(Clone, Debug)]
pub struct JavaRegex {
    pattern: String,
    flags: RegexFlags,
    translation: Translation,
    /// By dialect and extent, each compiled when first needed.
    engines: Box<[[OnceLock<Result<Engine>>; 2]; 2]>,
}

impl JavaRegex {
    pub fn new(pattern: &str) -> Result<Self> {
        Self::with_flags(pattern, RegexFlags::default())
    }

    pub fn with_flags(pattern: &str, flags: RegexFlags) -> Result<Self> {
        let regex = Self {
            pattern: pattern.to_owned(),
            flags,
            translation: translate(pattern, flags, Dialect::Linear)?,
            engines: Box::default(),
        };
        regex.engine("x", Extent::Anywhere)?;
        Ok(regex)
    }

    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    /// The number of capturing groups, without group 0.
    pub fn group_count(&self) -> usize {
        self.translation.groups
    }

    /// The number of the group `(?<name>...)`.
    pub fn group_named(&self, name: &str) -> Option<usize> {
        let names = &self.translation.names;
        names.iter().find(|(known, _)| known == name).map(|(_, group)| *group)
    }

    /// Whether the whole text matches.
    pub fn matches(&self, text: &str) -> Result<bool> {
        self.engine(text, Extent::Whole)?.is_match(text)
    }

    /// The first match anywhere in the text.
    pub fn find(&self, text: &str) -> Result<Option<Range<usize>>> {
        self.engine(text, Extent::Anywhere)?.find_at(text, 0)
    }

    /// The groups of the first match anywhere in the text.
    pub fn captures<'t>(&self, text: &'t str) -> Result<Option<Captures<'t>>> {
        self.engine(text, Extent::Anywhere)?.captures_at(text, 0)
    }

    /// The groups, if the whole text matches.
    pub fn captures_whole<'t>(&self, text: &'t str) -> Result<Option<Captures<'t>>> {
        self.engine(text, Extent::Whole)?.captures_at(text, 0)
    }

    /// The groups of every match, as repeated calls of `Matcher.find` give them.
    pub fn captures_all<'t>(&self, text: &'t str) -> Result<Vec<Captures<'t>>> {
        let engine = self.engine(text, Extent::Anywhere)?;
        let mut all = Vec::new();
        let mut next = Some(0);
        while let Some(from) = next {
            let Some(found) = engine.captures_at(text, from)? else { break };
            next = resume(text, &found.whole());
            all.push(found);
        }
        Ok(all)
    }

    /// `String.replaceAll`.
    pub fn replace_all<'t>(&self, text: &'t str, replacement: &str) -> Result<Cow<'t, str>> {
        self.replace(text, replacement, usize::MAX)
    }

    /// `String.replaceFirst`.
    pub fn replace_first<'t>(&self, text: &'t str, replacement: &str) -> Result<Cow<'t, str>> {
        self.replace(text, replacement, 1)
    }

    fn replace<'t>(&self, text: &'t str, replacement: &str, limit: usize) -> Result<Cow<'t, str>> {
        let mut out = String::new();
        let replacement = Replacement::new(replacement, self);
        let changed = self.replace_into(text, &replacement, limit, &mut out)?;
        Ok(if changed { Cow::Owned(out) } else { Cow::Borrowed(text) })
    }

    /// Appends the text with its first `limit` matches replaced. Without a match it appends
    /// nothing and returns false.
    pub fn replace_into(
        &self,
        text: &str,
        replacement: &Replacement,
        limit: usize,
        out: &mut String,
    ) -> Result<bool> {
        let engine = self.engine(text, Extent::Anywhere)?;
        let (mut next, mut copied, mut count) = (Some(0), 0, 0);
        while let Some(from) = next.filter(|_| count < limit) {
            let (found, groups) = if replacement.uses_groups() {
                let groups = engine.captures_at(text, from)?;
                (groups.as_ref().map(Captures::whole), groups)
            } else {
                (engine.find_at(text, from)?, None)
            };
            let Some(found) = found else { break };
            out.push_str(text.get(copied..found.start).unwrap_or_default());
            replacement.expand(groups.as_ref(), out)?;
            (next, copied, count) = (resume(text, &found), found.end, count + 1);
        }
        if count > 0 {
            out.push_str(text.get(copied..).unwrap_or_default());
        }
        Ok(count > 0)
    }

    /// `String.split`. A positive `limit` is the greatest number of parts; 0 drops empty parts at
    /// the end, and a negative one keeps them.
    pub fn split<'t>(&self, text: &'t str, limit: i32) -> Result<Vec<&'t str>> {
        let engine = self.engine(text, Extent::Anywhere)?;
        let most = usize::try_from(limit).ok().filter(|most| *most > 0).unwrap_or(usize::MAX);
        let mut parts = Vec::new();
        let (mut next, mut start) = (Some(0), 0);
        while let Some(from) = next.filter(|_| parts.len() + 1 < most) {
            let Some(found) = engine.find_at(text, from)? else { break };
            next = resume(text, &found);
            if found.end > 0 {
                parts.push(text.get(start..found.start).unwrap_or_default());
                start = found.end;
            }
        }
        parts.push(text.get(start..).unwrap_or_default());
        while limit == 0 && start > 0 && parts.last().is_some_and(|part| part.is_empty()) {
            parts.pop();
        }
        Ok(parts)
    }

    fn engine(&self, text: &str, extent: Extent) -> Result<&Engine> {
        let dialect = self.translation.dialect_for(text);
        let compile = || {
            let source = translate(&self.pattern, self.flags, dialect)?.source;
            let source = match extent {
                Extent::Anywhere => source,
                Extent::Whole => format!(r"\A(?:{source})\z"),
            };
            Engine::new(&source, dialect).map_err(|why| RegexError::invalid(&self.pattern, why))
        };
        let engine = self.engines[dialect as usize][extent as usize].get_or_init(compile);
        engine.as_ref().map_err(RegexError::clone)
    }
}

/// Where the search goes on. Unlike Rust, Java allows an empty match right after another match.
fn resume(text: &str, found: &Range<usize>) -> Option<usize> {
    if found.is_empty() {
        let skipped = text.get(found.end..)?.chars().next()?;
        Some(found.end + skipped.len_utf8())
    } else {
        Some(found.end)
    }
}
