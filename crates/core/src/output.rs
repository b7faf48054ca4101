//! Where a node puts its rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, StringViewArray, UInt32Array};

use crate::dataflow::{ERROR_PORT, FIRST_TARGET_PORT, MAIN_PORT};
use crate::{
    Batch, Batches, Error, Failure, Failures, NodeContext, Ordered, Result, Split, Turn, Turnstile,
};

/// Takes what one call of a kernel or one split yields.
pub struct Output<'a> {
    cx: &'a NodeContext,
    sequence: u64,
    turnstile: Option<&'a Arc<Turnstile>>,
    has_error_hop: bool,
    /// How many rows of this split the kernel was given in earlier calls.
    rows_before: u64,
    /// More rows of this split may follow, so the kernel's turn does not end with this call.
    is_followed: bool,
    yielded: Yield,
}

/// What an [`Output`] took.
#[derive(Default)]
pub struct Yield {
    /// Batches with their ports, in the order in which they were given.
    pub batches: Vec<(usize, Batch)>,
    /// For each error row, its index in the batch that it was rejected from.
    pub rejected: Vec<usize>,
    /// What follows on the main port, and has yet to be made.
    pub rest: Option<Batches>,
}

impl<'a> Output<'a> {
    pub fn new(
        cx: &'a NodeContext,
        sequence: u64,
        turnstile: Option<&'a Arc<Turnstile>>,
        has_error_hop: bool,
    ) -> Self {
        let yielded = Yield::default();
        Self { cx, sequence, turnstile, has_error_hop, rows_before: 0, is_followed: false, yielded }
    }

    /// For a split that reaches the kernel in several batches.
    pub fn continuing(self, rows_before: u64, is_followed: bool) -> Self {
        Self { rows_before, is_followed, ..self }
    }

    pub fn into_yield(self) -> Yield {
        self.yielded
    }

    pub fn cx(&self) -> &'a NodeContext {
        self.cx
    }

    pub fn emit(&mut self, batch: Batch) -> Result<()> {
        self.put(MAIN_PORT, batch)
    }

    /// Ends a kernel's call with any number of batches. Each is carried through the rest of the
    /// stage by itself, so that few are in memory at once.
    pub fn emit_lazily(&mut self, mut batches: Batches) -> Result<()> {
        if let Some(first) = batches.next() {
            self.emit(first?)?;
            self.yielded.rest = Some(batches);
        }
        Ok(())
    }

    /// Sends rows to the node's target number `target`.
    pub fn send(&mut self, target: usize, batch: Batch) -> Result<()> {
        self.put(FIRST_TARGET_PORT + target, batch)
    }

    /// Rejects the failed rows of `input` and emits the other rows of `result`, which is as long.
    pub fn emit_checked(&mut self, input: &Batch, result: Batch, failures: Failures) -> Result<()> {
        let result = match failures.is_empty() {
            true => result,
            false => result.filter(&failures.survivors(input.len()))?,
        };
        self.reject(input, failures)?;
        self.emit(result)
    }

    /// Sends the failed rows of `input` down the error hop or, without one, fails on the first.
    /// Also records the doubts.
    pub fn reject(&mut self, input: &Batch, mut failures: Failures) -> Result<()> {
        for doubt in failures.doubts.drain(..) {
            self.cx.record_doubt(doubt, self.sequence, input);
        }
        if failures.is_empty() || !self.has_error_hop {
            return failures.check(input);
        }
        let failures = failures.into_rows();
        self.yielded.rejected.extend(failures.iter().map(|failure| failure.row));
        let rows = UInt32Array::from_iter_values(failures.iter().map(|f| f.row as u32));
        self.put(ERROR_PORT, input.take(&rows)?.append(error_columns(&failures)))
    }

    /// Numbers for a kernel's `len` input rows, which rise with the row order wherever they are made.
    pub fn ordinals(&self, len: usize) -> Result<ArrayRef> {
        const ROW_BITS: u32 = 28;
        const SPLIT_BITS: u32 = 24;
        const PART_BITS: u32 = i64::BITS - 1 - SPLIT_BITS - ROW_BITS;
        let (part, end) = (self.cx.run().resources().part, self.rows_before + len as u64);
        if end >> ROW_BITS > 0 || self.sequence >> SPLIT_BITS > 0 || part >> PART_BITS > 0 {
            return Err(Error::limit("there are too many rows to keep their order"));
        }
        let split = (part as i64) << SPLIT_BITS | self.sequence as i64;
        let first = split << ROW_BITS | self.rows_before as i64;
        Ok(Arc::new(Int64Array::from_iter_values(first..first + len as i64)))
    }

    /// Waits for the batches before this one. Call it at most once, and keep what follows short.
    pub fn turn<'s, T>(&self, state: &'s Ordered<T>) -> Result<Turn<'s, T>> {
        let turnstile =
            self.turnstile.ok_or_else(|| Error::internal("ordered state needs a spread"))?;
        Ok(state.enter(turnstile.clone(), self.sequence, !self.is_followed))
    }

    fn put(&mut self, port: usize, batch: Batch) -> Result<()> {
        if !batch.is_empty() {
            self.yielded.batches.push((port, batch));
        }
        Ok(())
    }
}

/// The four columns that follow a row on the error port: count, description, field and code.
fn error_columns(failures: &[Failure]) -> [ArrayRef; 4] {
    let text = |of: fn(&Failure) -> Option<&str>| -> ArrayRef {
        Arc::new(failures.iter().map(of).collect::<StringViewArray>())
    };
    [
        Arc::new(Int64Array::from_iter_values(failures.iter().map(|failure| failure.count))),
        text(|failure| Some(&failure.description)),
        text(|failure| failure.field.as_deref()),
        text(|failure| failure.code.as_deref()),
    ]
}

/// Takes an operator's rows. Its methods wait while the consumers are behind, and fail once the
/// run is over, so pass their errors on.
pub struct Emitter {
    cx: NodeContext,
    queue: Box<dyn FnMut(Split) -> Result<()> + Send>,
}

impl Emitter {
    pub fn new(cx: NodeContext, queue: impl FnMut(Split) -> Result<()> + Send + 'static) -> Self {
        Self { cx, queue: Box::new(queue) }
    }

    pub fn cx(&self) -> &NodeContext {
        &self.cx
    }

    /// Leaves work, such as gathering a batch, to the cores that process its rows. Order is kept.
    pub fn defer(
        &mut self,
        split: impl FnOnce(&mut Output<'_>) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        (self.queue)(Box::new(split))
    }

    pub fn emit(&mut self, batch: Batch) -> Result<()> {
        self.defer(move |out| out.emit(batch))
    }

    /// See [`Output::send`].
    pub fn send(&mut self, target: usize, batch: Batch) -> Result<()> {
        self.defer(move |out| out.send(target, batch))
    }

    /// See [`Output::emit_checked`].
    pub fn emit_checked(&mut self, input: Batch, result: Batch, failures: Failures) -> Result<()> {
        self.defer(move |out| out.emit_checked(&input, result, failures))
    }
}
