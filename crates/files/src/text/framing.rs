//! Ends of records for readers that have a syntax of their own.

use std::sync::Arc;

use memchr::{memchr2, memmem};

use super::chunk::{Found, Record};
use super::{Dialect, bitmap, scan};

type Length = dyn Fn(&[u8]) -> usize + Send + Sync;

#[derive(Clone)]
pub enum Framing {
    /// LF, CRLF and CR each end a record.
    Lines,
    /// Lines too. A chunk is indexed if every parser would take its fields as the dialect does:
    /// it has no escape, and its quotes enclose whole fields.
    DelimitedLines,
    /// A record ends in these bytes, of which there is at least one.
    Terminated(Arc<[u8]>),
    /// Gives the offset of the line end that ends the first record, or else the text's length.
    Measured(Arc<Length>),
    /// A file is one record.
    Whole,
}

/// Without the line's end.
pub fn line_length(text: &[u8]) -> usize {
    memchr2(b'\n', b'\r', text).unwrap_or(text.len())
}

impl Framing {
    pub(super) fn find_records(&self, text: &[u8], dialect: &Dialect) -> Found {
        let is_plain = |bitmap: &bitmap::Bitmap| {
            !bitmap.has_text_after_quote
                && (dialect.escape.is_empty() || !bitmap.has_doubled_quotes)
        };
        if matches!(self, Self::DelimitedLines)
            && let Some(found) = bitmap::find_records(text, dialect)
            && found.bitmap.as_ref().is_some_and(is_plain)
        {
            return found;
        }
        let mut found = Found { records: Vec::new(), length: 0, lines: 0, bitmap: None };
        while let Some((length, terminator)) = self.measure(&text[found.length..]) {
            let (start, end) = (found.length, found.length + length);
            found.records.push(Record { start: start as u32, end: end as u32, line: found.lines });
            found.length = end + terminator;
            found.lines += match self {
                Self::Lines | Self::DelimitedLines => 1,
                _ => scan::count_breaks(&text[start..found.length]),
            };
        }
        found
    }

    /// The lengths of the first record and of what ends it, if it is complete.
    fn measure(&self, text: &[u8]) -> Option<(usize, usize)> {
        let length = match self {
            Self::Lines | Self::DelimitedLines => line_length(text),
            Self::Terminated(end) => return Some((memmem::find(text, end)?, end.len())),
            Self::Measured(length) => length(text),
            Self::Whole => return None,
        };
        let rest = text.get(length..).filter(|rest| !rest.is_empty())?;
        Some((length, if rest.starts_with(b"\r\n") { 2 } else { 1 }))
    }
}
