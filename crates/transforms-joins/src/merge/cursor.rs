//! A position in a stream that should be sorted.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, LargeBinaryArray};
use penstock_core::{Batch, Batches, Error, Failure, Failures, NodeContext, Result};

use super::gather::{Gatherer, RowRef};
use super::group::Group;
use super::keys::KeyReader;
use crate::fitting::Fitter;

/// How one stream is to be walked.
pub struct Walk {
    /// Names the stream in a warning.
    pub name: String,
    pub keys: KeyReader,
    /// Applied once the keys are read.
    pub fitter: Option<Fitter>,
}

impl Walk {
    pub fn new(name: &str, keys: KeyReader) -> Self {
        Self { name: name.to_owned(), keys, fitter: None }
    }

    pub fn start(self, input: Batches, cx: &NodeContext) -> Result<Cursor> {
        let no_keys = LargeBinaryArray::new_null(0);
        let mut cursor = Cursor {
            walk: self,
            input,
            cx: cx.clone(),
            batch: Arc::new(Batch::new(Vec::new(), 0)),
            keys: no_keys.clone(),
            own_keys: no_keys,
            failures: Vec::new(),
            row: 0,
            has_warned: false,
        };
        cursor.load()?;
        Ok(cursor)
    }
}

pub struct Cursor {
    walk: Walk,
    input: Batches,
    cx: NodeContext,
    batch: Arc<Batch>,
    keys: LargeBinaryArray,
    own_keys: LargeBinaryArray,
    /// Keys that did not convert, in row order. As in Hop, they only matter once they are compared.
    failures: Vec<Failure>,
    row: usize,
    has_warned: bool,
}

impl Cursor {
    pub fn is_done(&self) -> bool {
        self.row >= self.batch.len()
    }

    /// The cursor must not be done.
    #[inline]
    pub fn key(&self) -> Result<&[u8]> {
        match self.failure_from(self.row) {
            Some(failure) if failure.row == self.row => Err(failure.to_error(&self.batch)),
            _ => Ok(self.keys.value(self.row)),
        }
    }

    pub fn row(&self) -> RowRef<'_> {
        (&self.batch, self.row)
    }

    /// The next `count` rows, which must be in the current batch.
    pub fn rows(&self, count: usize) -> (&Arc<Batch>, Range<usize>) {
        (&self.batch, self.row..self.row + count)
    }

    pub fn left_in_batch(&self) -> usize {
        self.batch.len() - self.row
    }

    /// Counts the current row, and those after it in this batch whose keys are less than `bound`.
    pub fn count_below(&self, bound: &[u8]) -> usize {
        let end = self.failure_from(self.row + 1).map_or(self.batch.len(), |failure| failure.row);
        1 + (self.row + 1..end).take_while(|&row| self.keys.value(row) < bound).count()
    }

    /// Counts the current row, and those after it in this batch that have its key.
    pub fn count_equal(&self) -> usize {
        1 + self.count_with(self.own_keys.value(self.row), self.row + 1)
    }

    /// Moves on by `count` rows of the current batch.
    #[inline]
    pub fn advance(&mut self, count: usize) -> Result<()> {
        self.row += count;
        if self.is_done() { self.load() } else { Ok(()) }
    }

    /// Adds `count` rows of the current batch as `side`, with nulls for the other sides.
    pub fn pass_alone(&mut self, count: usize, side: usize, out: &mut Gatherer<'_>) -> Result<()> {
        let (batch, rows) = self.rows(count);
        out.add_alone(side, batch, rows)?;
        self.advance(count)
    }

    /// Adds all the rows that are left, as [`pass_alone`](Self::pass_alone) does.
    pub fn pass_rest(&mut self, side: usize, out: &mut Gatherer<'_>) -> Result<()> {
        while !self.is_done() {
            self.pass_alone(self.left_in_batch(), side, out)?;
        }
        Ok(())
    }

    /// Moves past the rows that have the current key, and puts them into `group` if there is one.
    pub fn take_equal(&mut self, mut group: Option<&mut Group>) -> Result<()> {
        let mut count = self.count_equal();
        let key = (count == self.left_in_batch()).then(|| self.own_keys.value(self.row).to_vec());
        while count > 0 {
            if let Some(group) = &mut group {
                group.push(&self.batch, self.row..self.row + count)?;
            }
            self.advance(count)?;
            count = key.as_ref().map_or(0, |key| self.count_with(key, self.row));
        }
        Ok(())
    }

    /// Reads the rest, so that a fault in it is met and its rows are counted.
    pub fn drain(mut self) -> Result<()> {
        if self.is_done() { Ok(()) } else { self.input.try_for_each(|batch| batch.map(drop)) }
    }

    fn count_with(&self, key: &[u8], from: usize) -> usize {
        (from..self.batch.len()).take_while(|&row| self.own_keys.value(row) == key).count()
    }

    #[inline]
    fn failure_from(&self, row: usize) -> Option<&Failure> {
        self.failures.get(self.failures.partition_point(|failure| failure.row < row))
    }

    fn load(&mut self) -> Result<()> {
        self.cx.run().check()?;
        let Some(batch) = self.input.next().transpose()? else { return Ok(()) };
        let mut failures = Failures::new();
        let keys = self.walk.keys.shared(&batch, &mut failures)?;
        let own_keys = self.walk.keys.own(&batch, &mut failures)?;
        if !self.has_warned && failures.is_empty() {
            self.check_order(&batch, &keys);
        }
        self.own_keys = own_keys.unwrap_or_else(|| keys.clone());
        (self.keys, self.failures, self.row) = (keys, failures.into_rows(), 0);
        self.batch = Arc::new(match &self.walk.fitter {
            Some(fitter) => fitter.apply(&batch)?,
            None => batch,
        });
        Ok(())
    }

    fn check_order(&mut self, batch: &Batch, keys: &LargeBinaryArray) {
        let mut before = self.keys.len().checked_sub(1).map_or(&[][..], |row| self.keys.value(row));
        let falls =
            |&row: &usize| keys.value(row) < std::mem::replace(&mut before, keys.value(row));
        if let Some(row) = (0..keys.len()).find(falls) {
            self.has_warned = true;
            let message =
                format!("the rows from {:?} are not sorted by their keys", self.walk.name);
            let hint = "as in Hop they are taken as they come, so matches can be missed; \
                        sort all streams alike, by keys of the same types";
            self.cx.warn(Error::warning(message).hint(hint).in_data(batch.position(row)));
        }
    }
}
