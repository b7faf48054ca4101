//! Gathers the rows of documents into batches.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, UInt32Array};
use penstock_core::{
    BATCH_ROWS, Batch, Error, Failure, Failures, Locator, NodeContext, Position, Result,
};
use penstock_hop_pipeline::file_list::ListedFile;
use penstock_hop_values::Value;

use super::cells::{Cell, Cells, Content};
use super::{BadValues, Layout};

/// Takes the rows to reject from, the result, and which of them failed.
pub type Sink<'a> = dyn FnMut(Batch, Batch, Failures) -> Result<()> + 'a;

pub struct Rows<'a> {
    layout: &'a Layout,
    cx: &'a NodeContext,
    sink: &'a mut Sink<'a>,
    columns: Vec<Cells>,
    /// For each column, what it says of the current file.
    facts: Vec<Value>,
    input: Batch,
    pub(super) input_row: usize,
    picks: Vec<u32>,
    failures: Failures,
    skipped: usize,
    numbered: usize,
    places: Places,
    warned: HashSet<&'static str>,
}

/// Where the rows from each of these on were read. Documents from a field have none.
#[derive(Default)]
struct Places(Vec<(usize, Position)>);

impl Locator for Places {
    fn locate(&self, row: usize) -> Position {
        let place = self.0.iter().rfind(|(first, _)| *first <= row);
        place.map_or_else(|| Position::file(""), |(_, position)| position.clone())
    }
}

impl<'a> Rows<'a> {
    pub(super) fn new(layout: &'a Layout, cx: &'a NodeContext, sink: &'a mut Sink<'a>) -> Self {
        let columns = layout
            .parts
            .iter()
            .map(|(part, parser)| Cells::new(part.clone(), parser.clone()))
            .collect();
        let (facts, picks, failures, places, warned) = Default::default();
        Self {
            layout,
            cx,
            places,
            warned,
            sink,
            columns,
            facts,
            input: Batch::new(Vec::new(), 1),
            input_row: 0,
            picks,
            failures,
            skipped: 0,
            numbered: 0,
        }
    }

    pub(super) fn start_batch(&mut self, input: Batch) -> Result<()> {
        self.flush().map(|()| self.input = input)
    }

    pub(super) fn start_file(&mut self, file: &ListedFile) -> Result<()> {
        let fact = |own: &Cells| {
            if let Content::Fact(fact) = own.part.content { fact.of(file) } else { Ok(Value::Null) }
        };
        self.facts = self.columns.iter().map(fact).collect::<Result<_>>()?;
        self.locate(Position::file(file.to_string()));
        Ok(())
    }

    /// Says where the next rows are read.
    pub fn locate(&mut self, position: Position) {
        self.places.0.pop_if(|(first, _)| *first == self.picks.len());
        self.places.0.push((self.picks.len(), position));
    }

    /// Whether the document is worth a closer look: each file is, and the first text of a batch.
    pub fn is_sample(&self) -> bool {
        self.input_row == 0 || !self.places.0.is_empty()
    }

    /// Shows the warning that `doubt` may find about the current place, once for each `kind`.
    pub fn warn(&mut self, kind: &'static str, doubt: impl FnOnce() -> Option<Error>) {
        if let Some(warning) = (!self.warned.contains(kind)).then(doubt).flatten() {
            self.warned.insert(kind);
            self.cx.warn(warning.in_data(self.places.0.last().map(|(_, own)| own.clone())));
        }
    }

    pub fn is_full(&self) -> bool {
        self.numbered + self.picks.len() >= self.layout.limit
    }

    /// Counts a row without giving it.
    pub fn skip(&mut self) {
        (self.skipped, self.numbered) = (self.skipped + 1, self.numbered + 1);
    }

    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// Cells that are lacking are null. Rows past the limit are dropped.
    pub fn push<'c>(&mut self, cells: impl IntoIterator<Item = Cell<'c>>) -> Result<()> {
        if self.is_full() {
            return Ok(());
        }
        if self.picks.len() == BATCH_ROWS {
            self.flush()?;
        }
        let mut cells = cells.into_iter();
        for (at, column) in self.columns.iter_mut().enumerate() {
            let cell = match column.part.content {
                Content::Cell => cells.next(),
                Content::Fact(_) => self.facts.get(at).cloned().map(Cell::Typed),
                Content::RowNumber => None,
            };
            if let Err(error) = column.push(cell.unwrap_or(Cell::Null)) {
                self.failures.push(Failure::new(self.picks.len(), &error.message));
            }
        }
        self.picks.push(self.input_row as u32);
        Ok(())
    }

    /// Rejects the incoming row.
    pub(super) fn fail(&mut self, error: &Error) -> Result<()> {
        if !self.is_full() {
            self.push([])?;
            self.failures.push(Failure::new(self.picks.len().saturating_sub(1), &error.message));
        }
        Ok(())
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        let (picks, mut failures) = (
            UInt32Array::from(std::mem::take(&mut self.picks)),
            std::mem::take(&mut self.failures),
        );
        if picks.is_empty() {
            return Ok(());
        }
        let mut columns = self
            .columns
            .iter_mut()
            .map(|own| own.finish(&mut failures))
            .collect::<Result<Vec<_>>>()?;
        failures.retain(|_| self.layout.bad_values != BadValues::Null);
        failures.default_code(self.layout.code);
        let survivors = failures.survivors(picks.len());
        for (column, _) in columns
            .iter_mut()
            .zip(&self.columns)
            .filter(|(_, own)| matches!(own.part.content, Content::RowNumber))
        {
            let numbers = survivors.values().iter().scan(self.numbered as i64, |last, survives| {
                *last += i64::from(survives);
                Some(*last)
            });
            *column = Arc::new(Int64Array::from_iter_values(numbers)) as ArrayRef;
        }
        self.numbered += survivors.true_count();
        let is_one_to_one = picks.values().iter().copied().eq(0..self.input.len() as u32);
        let mut input =
            if is_one_to_one { self.input.clone() } else { self.input.take(&picks)?.renumbered() };
        if let Some((_, current)) = self.places.0.last() {
            let next = Places(vec![(0, current.clone())]);
            input = input.located(Arc::new(std::mem::replace(&mut self.places, next)));
        }
        let result = input.project(&self.layout.kept).append(columns);
        match self.layout.bad_values {
            BadValues::Skip => {
                failures.retain(|_| false);
                (self.sink)(input, result.filter(&survivors)?, failures)
            }
            _ => (self.sink)(input, result, failures),
        }
    }
}
