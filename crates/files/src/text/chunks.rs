//! Cuts a file into chunks at the ends of records.

use std::path::Path;
use std::sync::Arc;

use arrow::buffer::Buffer;
use penstock_core::{Error, FilePart, Position, Result};
use penstock_storage::Input;

use super::chunk::{Chunk, Found, Record};
use super::decode::TextStream;
use super::{Dialect, Framing, bitmap, scan};
use crate::charset::Charset;
use crate::compression::Reader;

/// The longest record that is sure to be read.
pub const MAX_RECORD_BYTES: usize = 64 << 20;

const MAX_WHOLE_FILE_BYTES: usize = 1 << 30;

/// The chunks of one file. Blank lines are records too.
pub struct Chunks {
    stream: TextStream,
    file: Arc<str>,
    dialect: Dialect,
    framing: Option<Framing>,
    chunk_bytes: usize,
    /// Whether the first record has yet to limit the dialect's `min_fields`.
    awaits_header: bool,
    /// The start of a record that the last chunk did not complete.
    rest: Vec<u8>,
    line: u64,
    offset: u64,
    has_ended: bool,
}

impl Chunks {
    /// A byte order mark overrides `charset`. `file` is the name for messages.
    pub fn new(reader: Reader, file: Arc<str>, charset: Charset, dialect: Dialect) -> Self {
        Self {
            stream: TextStream::new(reader, charset),
            file,
            dialect,
            framing: None,
            chunk_bytes: 512 << 10,
            awaits_header: false,
            rest: Vec::new(),
            line: 1,
            offset: 0,
            has_ended: false,
        }
    }

    /// How much to read at a time.
    pub fn with_chunk_bytes(self, chunk_bytes: usize) -> Self {
        Self { chunk_bytes, ..self }
    }

    /// Lets `framing` say where records end, in place of the dialect.
    pub fn with_framing(self, framing: Framing) -> Self {
        Self { framing: Some(framing), ..self }
    }

    /// Says whether the first line is a header. No record needs more fields than a header has.
    pub fn with_header(self, has_header: bool) -> Self {
        Self { awaits_header: has_header, ..self }
    }

    /// Whether the file starts like UTF-8, though it is read as another charset.
    pub fn resembles_utf8(&self) -> bool {
        self.stream.resembles_utf8
    }

    pub(super) fn verbatim_start(&self) -> Option<u64> {
        self.stream.verbatim_start()
    }

    /// Reads only `part` from here on, with what the start of its file has shown. For a part that
    /// starts at 0, call it before the first chunk; for any other, after the first row.
    pub fn enter(&mut self, part: &FilePart) -> Result<()> {
        let open = || Input::open(Path::new(&part.name))?.range(part.start..part.end);
        self.stream.reader =
            Box::new(open().map_err(|cause| Error::io("read", &part.name, cause))?);
        self.rest.clear();
        (self.line, self.has_ended) = (part.lines_before + 1, false);
        Ok(())
    }

    fn read_chunk(&mut self) -> Result<Chunk> {
        let mut text = Vec::with_capacity(self.rest.len() + self.chunk_bytes);
        text.append(&mut self.rest);
        let mut found = loop {
            // Doubling keeps the time for a long record linear.
            let length = self.chunk_bytes.max(text.len().min(MAX_RECORD_BYTES / 4));
            let read = self.stream.read(length, &mut text);
            self.has_ended = read.map_err(|cause| Error::io("read", &*self.file, cause))?;
            let found = self.find_records(&text);
            if self.has_ended || !found.records.is_empty() {
                break found;
            } else if text.len() > self.longest_record() {
                return Err(self.too_long(&text));
            }
        };
        if !self.has_ended {
            self.rest.extend_from_slice(&text[found.length..]);
            text.truncate(found.length);
        } else if found.length < text.len() {
            found.records.push(self.last_record(&text, &found)?);
        }
        if text.len() < text.capacity() / 2 {
            text = text.as_slice().into();
        }
        let Found { records, length, lines, bitmap } = found;
        let (text, file) = (Buffer::from_vec(text), self.file.clone());
        let (first_line, offset) = (self.line, self.offset);
        self.line += u64::from(lines);
        self.offset += length as u64;
        Ok(Chunk { records, text, bitmap, file, first_line, offset })
    }

    fn find_records(&mut self, mut text: &[u8]) -> Found {
        if !self.has_ended {
            // The line feed that belongs to it may follow.
            text = text.strip_suffix(b"\r").unwrap_or(text);
        }
        if let Some(framing) = &self.framing {
            return framing.find_records(text, &self.dialect);
        }
        if self.awaits_header && self.dialect.min_fields > 1 {
            let start = text.iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
            let one_line = Dialect { min_fields: 0, ..self.dialect.clone() };
            let mut fields = 1;
            let end = scan::record(text, start, &one_line, |_| fields += 1).end;
            if end < text.len() || self.has_ended {
                self.dialect.min_fields = self.dialect.min_fields.min(fields);
                self.awaits_header = false;
            }
        }
        bitmap::find_records(text, &self.dialect)
            .unwrap_or_else(|| scan::find_records(text, &self.dialect))
    }

    /// The record that the end of the file cuts off.
    fn last_record(&self, text: &[u8], found: &Found) -> Result<Record> {
        let start = found.length as u32;
        if self.framing.is_some() {
            return Ok(Record { start, end: text.len() as u32, line: found.lines });
        }
        if let Some(quote) = self.open_quote(text, found.length) {
            let error = Error::bad_value("a quote opens here and is never closed");
            return Err(error.in_data(Some(quote)).hint(QUOTE_HINT));
        }
        let breaks = text.iter().rev().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
        let end = (text.len() - breaks).max(found.length);
        Ok(Record { start, end: end as u32, line: found.lines })
    }

    fn is_one_record(&self) -> bool {
        matches!(self.framing, Some(Framing::Whole))
    }

    fn longest_record(&self) -> usize {
        if self.is_one_record() { MAX_WHOLE_FILE_BYTES } else { MAX_RECORD_BYTES }
    }

    fn too_long(&self, text: &[u8]) -> Error {
        let limit = self.longest_record() >> 20;
        match self.open_quote(text, 0) {
            _ if self.is_one_record() => {
                Error::limit(format!("a file that is read as one record is larger than {limit} MB"))
                    .in_data(Some(Position::file(self.file.clone())))
                    .hint("save it with a record on each line")
            }
            Some(quote) => {
                Error::limit(format!("a quote opens here and is not closed within {limit} MB"))
                    .in_data(Some(quote))
                    .hint(QUOTE_HINT)
            }
            None => Error::limit(format!("a line is longer than {limit} MB"))
                .in_data(Some(Position::new(self.file.clone(), self.line)))
                .hint("check that this is a text file, and its encoding and compression"),
        }
    }

    fn open_quote(&self, text: &[u8], start: usize) -> Option<Position> {
        let scanned = scan::record(text, start, &self.dialect, |_| {});
        let quote = scanned.open_quote.filter(|_| self.dialect.quoted_breaks)?;
        let line = self.line + u64::from(scan::count_breaks(&text[..quote]));
        Some(Position::new(self.file.clone(), line))
    }
}

const QUOTE_HINT: &str = "close the quote, or set no enclosure if quotes are data in this file";

impl Iterator for Chunks {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Result<Chunk>> {
        (!self.has_ended).then(|| self.read_chunk().inspect_err(|_| self.has_ended = true))
    }
}
