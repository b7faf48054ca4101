//! A chunk with the place of every field.

use std::cell::OnceCell;
use std::sync::Arc;

use penstock_core::{Error, Failures, Locator, quoted};

use super::cells::{Cells, Span};
use super::scan::{self, Flaw};
use super::utf8::Utf8Buffer;
use super::{Chunk, Dialect};

const FEW_QUOTES_A_ROW: usize = 3;

/// A record, and which of the table's separators are in it.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub start: u32,
    pub end: u32,
    first: u32,
    count: u32,
}

/// How much has to be undone in a chunk's fields.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    None,
    /// Quotes are one byte, and only ever at the ends of a field's quoted part.
    Outer(u8),
    Any,
}

pub struct Table<'a> {
    dialect: &'a Dialect,
    pub(super) text: Utf8Buffer,
    pub(super) rows: Vec<Row>,
    separators: Vec<u32>,
    /// How many separators every row has, if they all have as many and there are no others.
    common_count: Option<usize>,
    quoting: Quoting,
    /// Which fields have a quote in some row, where that is quick to tell.
    quoted_fields: Option<Vec<bool>>,
    is_repaired: bool,
    is_ascii: OnceCell<bool>,
    joined_rows: Vec<usize>,
    locator: Arc<dyn Locator>,
}

impl<'a> Table<'a> {
    /// Bytes that are not text become U+FFFD.
    pub fn new(mut chunk: Chunk, dialect: &'a Dialect) -> Self {
        let valid = Utf8Buffer::new(&chunk.text);
        let is_repaired = valid.is_none();
        let text = valid.unwrap_or_else(|| {
            chunk.rewrite(1, |bytes, out| out.extend(String::from_utf8_lossy(bytes).as_bytes()));
            Utf8Buffer::new(&chunk.text).unwrap_or_default()
        });
        let mut table = Self {
            dialect,
            text,
            rows: Vec::with_capacity(chunk.records.len()),
            separators: Vec::new(),
            common_count: None,
            quoting: Quoting::Any,
            quoted_fields: None,
            is_repaired,
            is_ascii: OnceCell::new(),
            joined_rows: Vec::new(),
            locator: chunk.locator(),
        };
        match &chunk.bitmap {
            Some(bitmap) => {
                table.quoting = match dialect.quote.as_bytes() {
                    _ if !bitmap.has_quotes() => Quoting::None,
                    &[quote] if !bitmap.has_doubled_quotes => Quoting::Outer(quote),
                    _ => Quoting::Any,
                };
                table.separators = bitmap.offsets();
                table.assign_separators(&chunk);
            }
            None => table.scan_separators(&chunk),
        }
        table.common_count = table.trim_to_common_count();
        if let (Some(bitmap), Some(count)) = (&chunk.bitmap, table.common_count)
            && matches!(table.quoting, Quoting::Outer(_))
            && let Some(quotes) = bitmap.opening_quotes(FEW_QUOTES_A_ROW * table.len())
        {
            table.quoted_fields = Some(table.find_quoted_fields(quotes, count));
        }
        table
    }

    fn assign_separators(&mut self, chunk: &Chunk) {
        let all = self.separators.as_slice();
        // The index of the first separator from `offset` on, which is mostly `guess`.
        let first_from = |offset: u32, guess: usize| {
            let follows = guess == 0 || all.get(guess - 1).is_some_and(|&at| at < offset);
            match follows && all.get(guess).is_none_or(|&at| at >= offset) {
                true => guess,
                false => all.partition_point(|&at| at < offset),
            }
        };
        let (mut next, mut count) = (0, 0);
        self.rows.extend(chunk.records.iter().map(|record| {
            let first = first_from(record.start, next);
            next = first_from(record.end, first + count);
            count = next - first;
            Row { start: record.start, end: record.end, first: first as u32, count: count as u32 }
        }));
    }

    /// Drops the separators of a header, and of a record that the chunk cuts off.
    fn trim_to_common_count(&mut self) -> Option<usize> {
        let &Row { first, count, .. } = self.rows.first()?;
        let is_alike =
            |(index, row): (u32, &Row)| (row.first, row.count) == (first + index * count, count);
        (0..).zip(&self.rows).all(is_alike).then_some(())?;
        if first > 0 {
            self.separators.drain(..first as usize);
            self.rows.iter_mut().for_each(|row| row.first -= first);
        }
        self.separators.truncate(self.rows.len() * count as usize);
        Some(count as usize)
    }

    fn scan_separators(&mut self, chunk: &Chunk) {
        for record in &chunk.records {
            let first = self.separators.len() as u32;
            let (text, start) = (&chunk.text[..record.end as usize], record.start as usize);
            let note = |at: usize| self.separators.push(at as u32);
            if scan::record(text, start, self.dialect, note).is_joined {
                self.joined_rows.push(self.rows.len());
            }
            let count = self.separators.len() as u32 - first;
            self.rows.push(Row { start: record.start, end: record.end, first, count });
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn count_fields(&self) -> impl Iterator<Item = usize> {
        self.rows.iter().map(|row| row.count as usize + 1)
    }

    pub(super) fn is_ascii(&self) -> bool {
        *self.is_ascii.get_or_init(|| self.text.as_str().is_ascii())
    }

    pub fn locator(&self) -> Arc<dyn Locator> {
        self.locator.clone()
    }

    /// The field at `index` as the file spells it, quotes included.
    #[inline]
    pub fn raw_cells(&self, index: usize) -> Cells {
        let separator = self.dialect.separator.len() as u32;
        let spans = match self.common_count {
            Some(count) if (1..count).contains(&index) => {
                let span =
                    |row: &[u32]| Span { start: row[index - 1] + separator, end: row[index] };
                self.separators.chunks_exact(count).map(span).collect()
            }
            Some(count @ 1..) if index == 0 => {
                let span = |(row, all): (&Row, &[u32])| Span { start: row.start, end: all[0] };
                self.rows.iter().zip(self.separators.chunks_exact(count)).map(span).collect()
            }
            _ => self.rows.iter().map(|row| self.span(row, index as u32)).collect(),
        };
        Cells::new(&self.text, spans)
    }

    #[inline(always)]
    fn span(&self, row: &Row, index: u32) -> Span {
        if index > row.count {
            return Span::NULL;
        }
        let at = (row.first + index) as usize;
        let start = match index {
            0 => row.start,
            _ => self.separators[at - 1] + self.dialect.separator.len() as u32,
        };
        Span { start, end: if index < row.count { self.separators[at] } else { row.end } }
    }

    /// The values of the field at `index`, which `name` stands for in doubts.
    pub fn cells(&self, index: usize, name: &str, doubts: &mut Failures) -> Cells {
        let mut cells = self.raw_cells(index);
        let text = self.text.as_str();
        match self.quoting {
            Quoting::None => {}
            Quoting::Outer(_) if !self.may_quote(index) => {}
            Quoting::Outer(quote) => {
                for row in 0..self.rows.len() {
                    let span = &mut cells.spans[row];
                    match text.as_bytes().get(span.start as usize..span.end as usize) {
                        Some(&[first, .., last]) if first == quote && last == quote => {
                            (span.start, span.end) = (span.start + 1, span.end - 1);
                        }
                        Some(&[first, ..]) if first == quote => {
                            self.unquote(&mut cells, row, name, doubts);
                        }
                        _ => {}
                    }
                }
            }
            Quoting::Any => {
                (0..self.rows.len()).for_each(|row| self.unquote(&mut cells, row, name, doubts));
            }
        }
        self.doubt_repairs(&cells, name, doubts);
        cells
    }

    /// False only if no row has a quote in the field at `index`.
    fn may_quote(&self, index: usize) -> bool {
        self.quoted_fields.as_ref().is_none_or(|quoted| quoted.get(index) == Some(&true))
    }

    fn find_quoted_fields(&self, quotes: Vec<u32>, count: usize) -> Vec<bool> {
        let mut quoted = vec![false; count + 1];
        let (mut rows, mut field) = (self.rows.iter().peekable(), 0_usize);
        for at in quotes {
            while rows.next_if(|row| row.end <= at).is_some() {}
            let Some(row) = rows.peek().filter(|row| row.start <= at) else { continue };
            let separators = &self.separators[row.first as usize..][..count];
            let is_in_same_field =
                separators.get(field.wrapping_sub(1)).is_none_or(|&start| start < at)
                    && separators.get(field).is_none_or(|&end| at < end);
            if !is_in_same_field {
                field = separators.iter().filter(|&&separator| separator < at).count();
            }
            quoted[field] = true;
        }
        quoted
    }

    fn unquote(&self, cells: &mut Cells, row: usize, name: &str, doubts: &mut Failures) {
        let Span { start, end } = cells.spans[row];
        let Some(field) = self.text.as_str().get(start as usize..end as usize) else { return };
        let (quote, escape) = (self.dialect.quote.as_bytes(), self.dialect.escape.as_bytes());
        let lacks = |token: &[u8], text: &[u8]| token.first().is_none_or(|t| !text.contains(t));
        if lacks(escape, field.as_bytes()) {
            match (quote, field.as_bytes()) {
                ([], _) | (_, []) => return,
                ([mark, ..], [first, ..]) if first != mark => return,
                ([mark], [_, inner @ .., last]) if last == mark && lacks(quote, inner) => {
                    cells.spans[row] = Span { start: start + 1, end: end - 1 };
                    return;
                }
                _ => {}
            }
        }
        let (problem, hint) = match cells.write(row, |out| scan::unquote(field, self.dialect, out))
        {
            None => return,
            Some(Flaw::Unclosed) => (
                "has a quote that is not closed on its line",
                "allow line breaks within quotes if the value goes on in the next line",
            ),
            Some(Flaw::TextAfterQuote) => (
                "has text after its closing quote, and is read with its quotes",
                "check the separator, and double each quote that is part of a quoted value",
            ),
        };
        doubts.doubt(&format!("{name} {problem}"), row, || {
            Error::warning(format!("field {name:?}: {} {problem}", quoted(field))).hint(hint)
        });
    }

    pub(super) fn doubt_repairs(&self, cells: &Cells, name: &str, doubts: &mut Failures) {
        if !self.is_repaired {
            return;
        }
        let key = format!("{name} encoding");
        for row in 0..self.len() {
            let value = cells.get(row);
            if let Some(value) = value.filter(|value| value.contains(char::REPLACEMENT_CHARACTER)) {
                doubts.doubt(&key, row, || {
                    let value = quoted(value);
                    let problem = "has bytes that are not in the encoding";
                    Error::warning(format!("field {name:?}: {value} {problem}"))
                        .hint("set the encoding in which the file was saved, such as windows-1252")
                });
            }
        }
    }

    /// Doubts the rows with fewer than `least` fields, no values, or values beyond the first `most`.
    pub fn doubt_widths(&self, least: usize, most: usize, doubts: &mut Failures) {
        let separator_bytes = self.dialect.separator.len() as u32;
        for &row in &self.joined_rows {
            doubts.doubt("joined lines", row, || {
                Error::warning("a line has too few fields, so the next line is read as part of it")
                    .hint("do not allow line breaks in fields if each line is a row")
            });
        }
        if let Some(count) = self.common_count.filter(|count| (least..=most).contains(&(count + 1)))
            && self.rows.iter().all(|row| row.end - row.start != count as u32 * separator_bytes)
        {
            return;
        }
        for (index, row) in self.rows.iter().enumerate() {
            let fields = row.count as usize + 1;
            let has_value = |field: usize| {
                let span = self.span(row, field as u32);
                span.start < span.end
            };
            if fields < least && row.start < row.end {
                doubts.doubt("short rows", index, || {
                    let message = format!("a row has only {fields} of {least} fields");
                    Error::warning(message)
                        .hint("the rest are null; check the line and the separator")
                });
            } else if fields > 1 && row.end - row.start == row.count * separator_bytes {
                doubts.doubt("empty rows", index, || {
                    Error::warning("a line holds only separators, and gives a row of nulls")
                        .hint("spreadsheets save empty rows like this; filter them out")
                });
            } else if (most..fields).any(has_value) {
                doubts.doubt("long rows", index, || {
                    Error::warning(format!(
                        "a row has {fields} fields, and only {most} are expected"
                    ))
                    .hint("the rest are not read; a value that holds the separator needs quotes")
                });
            }
        }
    }
}
