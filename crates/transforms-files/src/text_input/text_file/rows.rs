//! Makes a chunk of a text file a batch.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Int64Array, StringViewArray, UInt32Array};
use penstock_core::{Batch, Failure, Failures, NodeContext, Output, Result, unused_column};
use penstock_files::text::{Chunk, Dialect, Table};
use penstock_hop_values::Value;

use super::column::TextColumn;
use super::errors::Notes;
use super::files::InputFile;
use super::ordered::Ticket;
use crate::input_files::Fact;
use crate::text_input::columns::{Added, BadValues, row_numbers};
use crate::text_input::fit::Widths;

/// What becomes of a row with a value that does not convert.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnError {
    Fail,
    Keep,
    Skip,
}

/// The fields that follow those of the file.
pub enum Extra {
    ErrorCount,
    ErrorFields,
    ErrorText,
    RowNumber,
    Fact(Fact, Added),
}

pub struct Rows {
    pub dialect: Dialect,
    pub columns: Vec<TextColumn>,
    pub extras: Vec<Extra>,
    /// Whether each file's rows count from 1.
    pub numbers_per_file: bool,
    pub on_error: OnError,
    pub bad_line_notes: Option<Notes>,
}

/// What all rows of one file share.
pub struct FileRow {
    short_name: String,
    /// One for each extra field, and null where that is no fact.
    facts: Vec<Value>,
    incoming: Option<(Arc<Batch>, u32)>,
}

pub struct Piece {
    pub chunk: Chunk,
    pub file: Arc<FileRow>,
    /// The number of the first row in its file, and among all files.
    pub first_row: (u64, u64),
    pub widths: Widths,
    pub ticket: Ticket,
}

impl Rows {
    /// Whether a row depends on no other, but for its number in its file.
    pub fn are_independent(&self, files: usize) -> bool {
        let is_numbered = |extra: &Extra| matches!(extra, Extra::RowNumber | Extra::ErrorText);
        let counts_by_file =
            self.numbers_per_file || (files == 1 && self.on_error != OnError::Skip);
        (counts_by_file || !self.extras.iter().any(is_numbered))
            && self.bad_line_notes.is_none()
            && !self.columns.iter().any(|column| column.repeats)
    }

    pub fn file_row(&self, input: &InputFile) -> Result<FileRow> {
        let value = |extra: &Extra| match extra {
            Extra::Fact(fact, _) => fact.of(&input.file),
            _ => Ok(Value::Null),
        };
        let facts = self.extras.iter().map(value).collect::<Result<_>>()?;
        Ok(FileRow { short_name: input.file.short_name(), facts, incoming: input.incoming.clone() })
    }

    pub fn emit(&self, piece: Piece, out: &mut Output<'_>) -> Result<()> {
        let Piece { chunk, file, first_row: (first_in_file, first_of_all), widths, ticket } = piece;
        let first_row = if self.numbers_per_file { first_in_file } else { first_of_all };
        let mut failures = Failures::new();
        let table = widths.table(chunk, &self.dialect, &mut failures);
        let len = table.len();
        let (mut columns, mut bad_values) = self.convert(&table, first_row, &mut failures)?;
        let bad_rows: Vec<_> = bad_values.by_row().collect();
        let mut numbered_across_files = None;
        for (extra, fact) in self.extras.iter().zip(&file.facts) {
            columns.push(match extra {
                Extra::ErrorCount => error_counts(&bad_rows, len),
                Extra::ErrorFields => error_texts(&bad_rows, len, "\t", |(index, _)| {
                    &self.columns[*index].conversion.field.name
                }),
                Extra::ErrorText => error_texts(&bad_rows, len, "\n", |(_, bad)| &bad.description),
                Extra::RowNumber => {
                    numbered_across_files = (!self.numbers_per_file).then_some(columns.len());
                    row_numbers(first_row, len)
                }
                Extra::Fact(_, added) => added.constant(fact, len)?,
            });
        }
        let mut batch = Batch::new(columns, len).located(table.locator());
        // Only doubts are left. Bad values never take the error hop, which is for bad files.
        out.reject(&batch, failures)?;
        if let (OnError::Fail, Some([(_, first), ..])) = (self.on_error, bad_rows.first()) {
            return Err(first.to_error(&batch));
        }
        if let Some(notes) = self.bad_line_notes.as_ref().filter(|_| !bad_rows.is_empty()) {
            let _turn = ticket.wait();
            note_lines(notes, out.cx(), &file, &batch, &bad_rows)?;
        }
        if self.on_error == OnError::Skip {
            let mut is_good = vec![true; len];
            bad_rows.iter().for_each(|values| is_good[values[0].1.row] = false);
            batch = batch.filter(&BooleanArray::from(is_good))?;
            if let Some(index) = numbered_across_files {
                let mut carried = ticket.wait();
                batch.replace(index, row_numbers(first_of_all - carried.skipped, batch.len()));
                carried.skipped += bad_rows.len() as u64;
            }
        }
        for index in (0..self.columns.len()).filter(|&index| self.columns[index].repeats) {
            batch.replace(index, ticket.wait().repeat(index, batch.column(index))?);
        }
        if let Some((incoming, row)) = &file.incoming {
            let copies = incoming.take(&UInt32Array::from(vec![*row; batch.len()]))?;
            batch = batch.with_columns([copies.columns(), batch.columns()].concat());
        }
        out.emit(batch)
    }

    fn convert(
        &self,
        table: &Table,
        first_row: u64,
        failures: &mut Failures,
    ) -> Result<(Vec<ArrayRef>, BadValues)> {
        let (mut columns, mut bad_values) = (Vec::new(), BadValues::default());
        for (index, column) in self.columns.iter().enumerate() {
            if !column.conversion.is_needed() {
                columns.push(unused_column(table.len()));
                continue;
            }
            columns.push(column.conversion.convert(column.cells(table, failures), failures)?);
            let bad = bad_values.take(index, failures);
            if self.on_error == OnError::Keep && !bad.is_empty() {
                let cells = column.cells(table, &mut Failures::new());
                let field = &column.conversion.field;
                let (kind, mask) = (field.type_description(), field.mask.as_deref());
                for (_, failure) in bad {
                    failure.description = format!(
                        "Couldn't parse field [{kind}] with value [{}], format [{}] on data row [{}].",
                        cells.get(failure.row).unwrap_or_default(),
                        mask.unwrap_or("null"),
                        first_row + failure.row as u64,
                    );
                }
            }
        }
        Ok((columns, bad_values))
    }
}

/// The bad values of one row, each with the index of its field.
type BadRow<'a> = &'a [(usize, Failure)];

fn error_counts(bad_rows: &[BadRow], len: usize) -> ArrayRef {
    let mut counts = vec![0; len];
    bad_rows.iter().for_each(|values| counts[values[0].1.row] = values.len() as i64);
    Arc::new(Int64Array::from(counts))
}

fn error_texts<'a>(
    bad_rows: &[BadRow<'a>],
    len: usize,
    separator: &str,
    part: impl Fn(&'a (usize, Failure)) -> &'a str,
) -> ArrayRef {
    let mut texts = vec![String::new(); len];
    for values in bad_rows {
        texts[values[0].1.row] = Vec::from_iter(values.iter().map(&part)).join(separator);
    }
    Arc::new(StringViewArray::from_iter_values(texts))
}

/// Writes the line's number, from 0, once for each bad value.
fn note_lines(
    notes: &Notes,
    cx: &NodeContext,
    file: &FileRow,
    batch: &Batch,
    bad_rows: &[BadRow],
) -> Result<()> {
    let values = bad_rows.iter().copied().flatten();
    let lines = values.filter_map(|(_, failure)| batch.position(failure.row)?.line);
    let text: String = lines.map(|line| format!("{}\n", line - 1)).collect();
    notes.append(cx, &file.short_name, &text)
}
