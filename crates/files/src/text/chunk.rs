//! A run of whole records from one file.

use std::ops::Range;
use std::sync::Arc;

use arrow::buffer::Buffer;
use penstock_core::{Locator, Position};

use super::bitmap::Bitmap;

/// A record's place in its chunk, without its line end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    pub(super) start: u32,
    pub(super) end: u32,
    /// How many lines of the chunk come before it.
    pub(super) line: u32,
}

impl Record {
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    pub(super) fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The complete records at the start of some text, and how many bytes and lines they take.
pub(super) struct Found {
    pub records: Vec<Record>,
    pub length: usize,
    pub lines: u32,
    pub bitmap: Option<Bitmap>,
}

/// Its text should be UTF-8, but is not yet validated.
pub struct Chunk {
    /// Those that are not wanted may be removed.
    pub records: Vec<Record>,
    pub(super) text: Buffer,
    pub(super) bitmap: Option<Bitmap>,
    pub(super) file: Arc<str>,
    pub(super) first_line: u64,
    pub(super) offset: u64,
}

impl Chunk {
    /// A chunk that holds the one record `text`, which was read at `position`.
    pub fn of_record(text: Vec<u8>, position: Position) -> Self {
        Self {
            records: vec![Record { start: 0, end: text.len() as u32, line: 0 }],
            text: Buffer::from_vec(text),
            bitmap: None,
            first_line: position.line.unwrap_or(1),
            file: position.file,
            offset: 0,
        }
    }

    /// The same records, without the index of their separators.
    pub fn share(&self) -> Self {
        let (records, text, file) = (self.records.clone(), self.text.clone(), self.file.clone());
        Self { records, text, bitmap: None, file, ..*self }
    }

    pub fn file(&self) -> &Arc<str> {
        &self.file
    }

    pub fn bytes(&self, record: &Record) -> &[u8] {
        &self.text[record.range()]
    }

    /// Whether a [`Table`](super::Table) of it is quick to make, as its separators are known.
    pub fn is_indexed(&self) -> bool {
        self.bitmap.is_some()
    }

    pub fn ends_in_crlf(&self, record: &Record) -> bool {
        self.text[record.range().end..].starts_with(b"\r\n")
    }

    pub fn position(&self, record: &Record) -> Position {
        Position::new(self.file.clone(), self.first_line + u64::from(record.line))
    }

    /// Where a record starts in the file's text, counted in UTF-8.
    pub fn offset(&self, record: &Record) -> u64 {
        self.offset + u64::from(record.start)
    }

    /// Keeps the records whose bytes `keep` accepts.
    pub fn retain(&mut self, mut keep: impl FnMut(&[u8]) -> bool) {
        self.records.retain(|record| keep(&self.text[record.range()]));
    }

    /// Makes one record of each `count` in a row, from what `append` writes for each of them.
    pub fn rewrite(&mut self, count: usize, mut append: impl FnMut(&[u8], &mut Vec<u8>)) {
        let mut text = Vec::with_capacity(self.text.len());
        let join = |parts: &[Record]| {
            let start = text.len() as u32;
            parts.iter().for_each(|part| append(self.bytes(part), &mut text));
            Record { start, end: text.len() as u32, line: parts[0].line }
        };
        self.records = self.records.chunks(count).map(join).collect();
        self.text = Buffer::from_vec(text);
        self.bitmap = None;
    }

    pub fn locator(&self) -> Arc<dyn Locator> {
        let lines = self.records.iter().map(|record| record.line).collect();
        Arc::new(Lines { file: self.file.clone(), first: self.first_line, lines })
    }
}

struct Lines {
    file: Arc<str>,
    first: u64,
    lines: Vec<u32>,
}

impl Locator for Lines {
    fn locate(&self, row: usize) -> Position {
        let line = self.lines.get(row).map(|&line| self.first + u64::from(line));
        Position { file: self.file.clone(), line, column: None }
    }
}
