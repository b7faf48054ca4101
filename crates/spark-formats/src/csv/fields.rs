//! Takes records apart into columns of text.

use std::borrow::Cow;

use penstock_core::{Error, Failures, quoted};
use penstock_files::text::{Cells, Chunk, Framing, Table};

use super::Csv;
use super::syntax::Token;

/// Some of the fields of some records. A cell is null where Spark reads a null.
pub struct Fields<'a> {
    csv: &'a Csv,
    /// Which fields of a record they are.
    positions: &'a [usize],
    columns: Columns<'a>,
    /// How many fields each record has.
    pub counts: Vec<usize>,
}

enum Columns<'a> {
    Indexed(Box<Table<'a>>),
    Split(Vec<Cells>),
}

impl Csv {
    pub(super) fn fields_of_chunk<'a>(
        &'a self,
        chunk: Chunk,
        positions: &'a [usize],
        doubts: &mut Failures,
    ) -> Fields<'a> {
        if chunk.is_indexed() {
            let table = Box::new(Table::new(chunk, &self.layout.dialect));
            let counts = table.count_fields().collect();
            return Fields { csv: self, positions, columns: Columns::Indexed(table), counts };
        }
        let shortens_breaks = matches!(self.layout.framing, Framing::Measured(_))
            && self.options.get("lineSep").is_none()
            && chunk.records.iter().any(|record| chunk.ends_in_crlf(record));
        let records = Vec::from_iter(chunk.records.iter().map(|record| chunk.bytes(record)));
        self.fields(&records, positions, shortens_breaks, doubts)
    }

    /// With `shortens_breaks`, CRLF in a value becomes LF.
    pub(super) fn fields<'a>(
        &'a self,
        records: &[&[u8]],
        positions: &'a [usize],
        shortens_breaks: bool,
        doubts: &mut Failures,
    ) -> Fields<'a> {
        let mut columns = Vec::from_iter(positions.iter().map(|_| Cells::nulls(records.len())));
        let mut takers = vec![Vec::new(); positions.iter().max().map_or(0, |last| last + 1)];
        positions.iter().enumerate().for_each(|(column, &at)| takers[at].push(column));
        let (mut counts, mut room) = (vec![0; records.len()], Vec::new());
        for (row, (record, count)) in records.iter().zip(&mut counts).enumerate() {
            self.syntax.split(record, &mut room, &mut |token| {
                if let Token::Misquoted(value) = token {
                    doubts.doubt("quotes", row, || misquoted(value));
                }
                let takers = takers.get(*count).map_or(&[][..], Vec::as_slice);
                *count += 1;
                if !takers.is_empty()
                    && let Some(mut value) = self.value(&token)
                {
                    if let Cow::Owned(repaired) = &value {
                        doubts.doubt("encoding", row, || misencoded(repaired));
                    }
                    if shortens_breaks && value.contains('\r') {
                        value = value.replace("\r\n", "\n").into();
                    }
                    takers.iter().for_each(|&column| columns[column].set(row, &value));
                }
            });
        }
        Fields { csv: self, positions, columns: Columns::Split(columns), counts }
    }

    /// Every value of one record.
    pub(super) fn values(&self, record: &[u8]) -> Vec<Option<String>> {
        let mut values = Vec::new();
        self.syntax.split(record, &mut Vec::new(), &mut |token| {
            values.push(self.value(&token).map(Cow::into_owned));
        });
        values
    }

    /// It is owned only if its bytes were not UTF-8.
    fn value<'a>(&'a self, token: &Token<'a>) -> Option<Cow<'a, str>> {
        let value = match *token {
            Token::Bare([]) => return None,
            Token::Quoted([]) | Token::Misquoted([]) => Cow::from(&self.empty_value),
            Token::Bare(value) | Token::Quoted(value) | Token::Misquoted(value) => {
                str::from_utf8(value).map_or_else(|_| String::from_utf8_lossy(value), Cow::from)
            }
        };
        (value != self.null_value).then_some(value)
    }
}

impl Fields<'_> {
    /// The cells of `positions[column]`. Ask for each column once.
    pub fn take(&mut self, column: usize, name: &str, doubts: &mut Failures) -> Cells {
        let table = match &mut self.columns {
            Columns::Split(all) => return std::mem::replace(&mut all[column], Cells::nulls(0)),
            Columns::Indexed(table) => table,
        };
        let Csv { null_value, empty_value, .. } = self.csv;
        let mut cells = table.cells(self.positions[column], name, doubts);
        if null_value.is_empty() && empty_value.is_empty() {
            cells.make_empty_null();
            return cells;
        }
        for (row, spelled) in table.raw_cells(self.positions[column]).bytes().enumerate() {
            if cells.get(row) == Some("") {
                cells.set(row, empty_value);
            }
            if spelled.is_empty() || cells.get(row) == Some(null_value) {
                cells.set_null(row);
            }
        }
        cells
    }
}

fn misquoted(value: &[u8]) -> Error {
    let value = quoted(&String::from_utf8_lossy(value));
    Error::warning(format!("a value's quotes do not enclose it, and it is read as {value}")).hint(
        "set escape to '\"' if the file doubles its quotes, and multiLine to true if values \
         hold line breaks",
    )
}

fn misencoded(value: &str) -> Error {
    Error::warning(format!("{} has bytes that are not in the encoding", quoted(value)))
        .hint("set the encoding in which the file was saved, such as windows-1252")
}
