//! What a kernel found wrong with single rows of a batch.

use arrow::array::{BooleanArray, BooleanBufferBuilder};

use crate::{Batch, Error, Result};

/// Why one row failed. The error hop gets `count`, `description`, `field` and `code`.
#[derive(Clone, Debug)]
pub struct Failure {
    pub row: usize,
    pub count: i64,
    pub description: String,
    pub field: Option<String>,
    pub code: Option<String>,
    /// Stops the run in place of `description`, where that has to keep another engine's wording.
    pub message: Option<String>,
    pub hint: Option<String>,
}

impl Failure {
    /// `description` should name the field and the value.
    pub fn new(row: usize, description: impl Into<String>) -> Self {
        let description = description.into();
        Self { row, count: 1, description, field: None, code: None, message: None, hint: None }
    }

    pub fn field(mut self, name: impl Into<String>) -> Self {
        self.field = Some(name.into());
        self
    }

    pub fn code(mut self, code: impl Into<String>) -> Self {
        self.code = Some(code.into());
        self
    }

    pub fn message(mut self, message: impl Into<String>) -> Self {
        self.message = Some(message.into());
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// The error that stops the run when no error hop takes this row of `batch`.
    pub fn to_error(&self, batch: &Batch) -> Error {
        let error = Error::bad_value(self.message.as_ref().unwrap_or(&self.description))
            .in_data(batch.position(self.row));
        match &self.hint {
            Some(hint) => error.hint(hint),
            None => error,
        }
    }
}

/// Values that were read as Hop reads them, though the author likely meant something else.
#[derive(Debug)]
pub(crate) struct Doubt {
    pub key: String,
    pub first_row: usize,
    pub count: u64,
    pub warning: Error,
}

/// Collects a batch's failed and doubtful rows. Only a row's first failure counts.
#[derive(Debug, Default)]
pub struct Failures {
    failures: Vec<Failure>,
    pub(crate) doubts: Vec<Doubt>,
    keep_all: bool,
}

impl Failures {
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes each failure of a row an error row of its own.
    pub fn keeping_all() -> Self {
        Self { keep_all: true, ..Self::default() }
    }

    pub fn push(&mut self, failure: Failure) {
        self.failures.push(failure);
    }

    /// Counts a doubtful value. A run warns once for each `key`, with the first row and the count.
    pub fn doubt(&mut self, key: &str, row: usize, warning: impl FnOnce() -> Error) {
        match self.doubts.iter_mut().find(|doubt| doubt.key == key) {
            Some(doubt) => doubt.count += 1,
            None => {
                let warning = warning();
                self.doubts.push(Doubt { key: key.to_owned(), first_row: row, count: 1, warning });
            }
        }
    }

    /// Whether no row failed; there may still be doubts.
    pub fn is_empty(&self) -> bool {
        self.failures.is_empty()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Failure> {
        self.failures.iter_mut()
    }

    /// Keeps only the failures that `keep` accepts, such as those of rows that a branch selected.
    pub fn retain(&mut self, keep: impl FnMut(&Failure) -> bool) {
        self.failures.retain(keep);
    }

    /// Gives `code` to each failure that has none.
    pub fn default_code(&mut self, code: &str) {
        for failure in &mut self.failures {
            failure.code.get_or_insert_with(|| code.to_owned());
        }
    }

    /// Which of `len` rows did not fail.
    pub fn survivors(&self, len: usize) -> BooleanArray {
        let mut survivors = BooleanBufferBuilder::new(len);
        survivors.append_n(len, true);
        self.failures.iter().for_each(|failure| survivors.set_bit(failure.row, false));
        BooleanArray::new(survivors.finish(), None)
    }

    /// For failures that no error hop may take: the first failed row of `batch`, as an error.
    pub fn check(&self, batch: &Batch) -> Result<()> {
        match self.failures.iter().min_by_key(|failure| failure.row) {
            Some(first) => Err(first.to_error(batch)),
            None => Ok(()),
        }
    }

    /// The failures that count, in row order.
    pub fn into_rows(mut self) -> Vec<Failure> {
        self.failures.sort_by_key(|failure| failure.row);
        if !self.keep_all {
            self.failures.dedup_by_key(|failure| failure.row);
        }
        self.failures
    }
}
