//! Gathers the rows that a script lets through, adds and rejects, in their order.

use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use penstock_core::{BATCH_ROWS, Batch, Emitter, Error, Failure, Failures, Result};
use penstock_hop_values::{ColumnBuilder, Field, Value};

use super::Layout;

/// Rows of long texts are passed on before they fill a batch.
const HELD_BYTES: usize = 8 << 20;

const KEPT: usize = 0;
const ADDED: usize = 1;

pub struct Collector {
    layout: Arc<Layout>,
    out: Emitter,
    /// The batch as it arrived, and with its columns as they leave.
    input: Batch,
    passed: Batch,
    /// The row of the batch that the script is at.
    current: Option<usize>,
    kept: Vec<u32>,
    results: Vec<ColumnBuilder>,
    added: Vec<ColumnBuilder>,
    /// Each row's place among the kept or the added ones.
    order: Vec<(usize, usize)>,
    failures: Failures,
    held_bytes: usize,
    read: u64,
    written: u64,
    rejected: u64,
}

impl Collector {
    pub fn new(layout: Arc<Layout>, out: Emitter) -> Self {
        let builder = |field: &Field| ColumnBuilder::new(field.kind);
        Self {
            results: layout
                .results
                .iter()
                .map(|result| builder(&layout.output[result.index]))
                .collect(),
            added: layout.output.iter().map(builder).collect(),
            layout,
            out,
            input: Batch::new(Vec::new(), 0),
            passed: Batch::new(Vec::new(), 0),
            current: None,
            kept: Vec::new(),
            order: Vec::new(),
            failures: Failures::keeping_all(),
            held_bytes: 0,
            read: 0,
            written: 0,
            rejected: 0,
        }
    }

    pub fn layout(&self) -> Arc<Layout> {
        self.layout.clone()
    }

    /// By the letters of `getProcessCount`.
    pub fn count(&self, kind: &str) -> u64 {
        match kind {
            "r" => self.read,
            "w" => self.written,
            "e" => self.rejected,
            _ => 0,
        }
    }

    pub fn start_batch(&mut self, input: Batch, passed: Batch) {
        (self.input, self.passed) = (input, passed);
    }

    pub fn start_row(&mut self, row: usize) {
        self.current = Some(row);
        self.read += 1;
    }

    /// Lets a row of the input through, with the script's results.
    pub fn keep(&mut self, row: usize, results: &[Value]) -> Result<()> {
        self.order.push((KEPT, self.kept.len()));
        self.kept.push(row as u32);
        self.results.iter_mut().zip(results).try_for_each(|(column, value)| column.push(value))?;
        self.note_written(results)
    }

    /// Adds a whole row of the output.
    pub fn put(&mut self, row: &[Value]) -> Result<()> {
        self.order.push((ADDED, self.order.len() - self.kept.len()));
        self.added.iter_mut().zip(row).try_for_each(|(column, value)| column.push(value))?;
        self.note_written(row)
    }

    /// Sends the current row to the error hop.
    pub fn reject(&mut self, failure: Failure) -> Result<()> {
        let row = self.current.ok_or_else(|| Error::bad_value("there is no row to reject"))?;
        self.failures.push(Failure { row, ..failure });
        self.rejected += 1;
        Ok(())
    }

    fn note_written(&mut self, values: &[Value]) -> Result<()> {
        self.written += 1;
        self.held_bytes += values.iter().filter_map(Value::as_str).map(str::len).sum::<usize>();
        let is_full =
            self.order.len() - self.kept.len() >= BATCH_ROWS || self.held_bytes >= HELD_BYTES;
        if is_full { self.flush() } else { Ok(()) }
    }

    pub fn end_batch(&mut self) -> Result<()> {
        self.current = None;
        let failures = std::mem::replace(&mut self.failures, Failures::keeping_all());
        if !failures.is_empty() {
            let input = self.input.clone();
            self.out.defer(move |out| out.reject(&input, failures))?;
        }
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        let order = std::mem::take(&mut self.order);
        let added_rows = order.len() - self.kept.len();
        self.held_bytes = 0;
        let rows = match (self.kept.len(), added_rows) {
            (0, 0) => return Ok(()),
            (_, 0) => self.take_kept()?,
            (0, _) => self.take_added(added_rows),
            _ => Batch::interleave(&[self.take_kept()?, self.take_added(added_rows)], &order)?,
        };
        self.out.emit(rows)
    }

    fn take_added(&mut self, rows: usize) -> Batch {
        Batch::new(self.added.iter_mut().map(ColumnBuilder::finish).collect(), rows)
    }

    fn take_kept(&mut self) -> Result<Batch> {
        let kept = std::mem::take(&mut self.kept);
        let rows = match kept.len() == self.passed.len() {
            true => self.passed.clone(),
            false => self.passed.take(&UInt32Array::from(kept))?,
        };
        let mut columns: Vec<ArrayRef> = rows.columns().to_vec();
        for (result, builder) in self.layout.results.iter().zip(&mut self.results) {
            match columns.get_mut(result.index) {
                Some(replaced) => *replaced = builder.finish(),
                None => columns.push(builder.finish()),
            }
        }
        Ok(rows.with_columns(columns))
    }
}
