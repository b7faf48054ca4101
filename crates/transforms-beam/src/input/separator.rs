//! A file definition's separator, which is a regular expression but mostly stands for one text.

use penstock_core::{Error, Result, quoted};
use penstock_files::text::Chunk;
use penstock_masks::JavaRegex;

const SPECIAL: &str = r"\^$.|?*+()[]{}";

/// Takes the place of each match of a pattern. Unicode keeps this code point out of all texts.
const MARK: &str = "\u{fdd0}";

pub enum Separator {
    Text(String),
    Pattern(Box<JavaRegex>),
}

impl Separator {
    pub fn new(separator: &str) -> Result<Self> {
        if separator.is_empty() {
            return Err(Error::invalid("the file definition has no separator"));
        }
        if let Some(text) = literal(separator) {
            return Ok(Self::Text(text));
        }
        let pattern = JavaRegex::new(separator).map_err(|cause| {
            let separator = quoted(separator);
            Error::invalid(format!("the separator {separator} is no regular expression: {cause}"))
        })?;
        Ok(Self::Pattern(Box::new(pattern)))
    }

    /// What stands between the fields of a chunk that has been [marked](Self::mark).
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Pattern(_) => MARK,
        }
    }

    pub fn mark(&self, chunk: &mut Chunk) -> Result<()> {
        let Self::Pattern(pattern) = self else { return Ok(()) };
        let mut outcome = Ok(());
        chunk.rewrite(1, |line, out| match pattern.split(&String::from_utf8_lossy(line), -1) {
            Ok(fields) => {
                for (index, field) in fields.iter().enumerate() {
                    out.extend(if index == 0 { "" } else { MARK }.bytes().chain(field.bytes()));
                }
            }
            Err(cause) => outcome = Err(Error::failed(cause)),
        });
        outcome
    }
}

/// The one text that `pattern` matches, if that is plain to see.
fn literal(pattern: &str) -> Option<String> {
    if pattern.chars().count() == 1 {
        return Some(pattern.to_owned());
    }
    let (mut text, mut letters) = (String::new(), pattern.chars());
    while let Some(letter) = letters.next() {
        text.push(match letter {
            '\\' => match letters.next()? {
                't' => '\t',
                escaped => Some(escaped).filter(char::is_ascii_punctuation)?,
            },
            _ => Some(letter).filter(|&letter| !SPECIAL.contains(letter))?,
        });
    }
    Some(text)
}
