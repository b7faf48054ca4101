//! Cuts sorted rows into chunks of whole partitions, which the cores then work on.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, make_comparator};
use arrow::compute::{SortOptions, partition};
use penstock_core::{
    BATCH_ROWS, Batch, Batches, Emitter, NodeContext, Operator, Result, Task, inputs,
};
use penstock_sorting::must_hold;
use penstock_spark_values::{Column, Expr};

use crate::batches::{Layout, emit_in_pieces, evaluate_keys};

/// `work` gets batches in which no run of equal `keys` is cut off.
pub fn by_partitions(
    keys: &[Expr],
    input: &[Column],
    work: impl Fn(Batch, &NodeContext) -> Result<Batch> + Send + Sync + 'static,
) -> Task {
    Task::operator(Chunks { keys: keys.to_vec(), input: Layout::of(input), work: Arc::new(work) })
}

/// The runs of `len` rows that are equal in `keys`.
pub fn runs(keys: &[ArrayRef], len: usize) -> Result<Vec<Range<usize>>> {
    Ok(if keys.is_empty() { Vec::from_iter(Some(0..len)) } else { partition(keys)?.ranges() })
}

/// The first of `rows` for which `is_before` is false. It must be true only of those before it.
pub fn first_not(rows: &Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    let Range { mut start, mut end } = *rows;
    while start < end {
        let middle = start.midpoint(end);
        if is_before(middle) { start = middle + 1 } else { end = middle }
    }
    start
}

type Work = dyn Fn(Batch, &NodeContext) -> Result<Batch> + Send + Sync;

struct Chunks {
    keys: Vec<Expr>,
    input: Layout,
    work: Arc<Work>,
}

impl Operator for Chunks {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        /// A row's peers, its frame and a result.
        const WORK_BYTES_PER_ROW: usize = 64;
        let [input] = inputs(all)?;
        let reservation = out.cx().reserve_memory();
        let (mut open, mut bytes, mut earlier_keys) = (Vec::new(), 0, None);
        for batch in input {
            let mut batch = batch?;
            let keys =
                Batch::new(evaluate_keys(&self.keys, &self.input.rows(&batch))?, batch.len());
            if let Some(start) = start_of_last_partition(&keys, earlier_keys.as_ref())? {
                open.extend((start > 0).then(|| batch.slice(0, start)));
                self.hand_out(std::mem::take(&mut open), out)?;
                (batch, bytes) = (batch.slice(start, batch.len() - start), 0);
            }
            earlier_keys = Some(keys);
            let batch = batch.compact();
            // Twice, as the batches are joined.
            bytes += 2 * batch.memory_size() + WORK_BYTES_PER_ROW * batch.len();
            must_hold(out.cx(), &reservation, bytes, "the rows of one partition of a window")?;
            open.push(batch);
        }
        self.hand_out(open, out)
    }
}

impl Chunks {
    fn hand_out(&self, batches: Vec<Batch>, out: &mut Emitter) -> Result<()> {
        let (rows, work) = (batches.iter().map(Batch::len).sum::<usize>(), self.work.clone());
        let result = move |cx: &NodeContext| {
            let chunk = Batch::concat(&batches)?;
            drop(batches);
            work(chunk, cx)
        };
        match rows {
            0 => Ok(()),
            _ if rows <= 8 * BATCH_ROWS => out.defer(move |out| out.emit(result(out.cx())?)),
            // While it is still counted, and so that what follows gets batches of the usual size.
            _ => emit_in_pieces(result(out.cx())?, out),
        }
    }
}

/// `None` if it began in the `earlier` batch, or before that.
fn start_of_last_partition(keys: &Batch, earlier: Option<&Batch>) -> Result<Option<usize>> {
    let last = keys.len() - 1;
    let differs_from_last = |others: &Batch| -> Result<_> {
        let pairs = others.columns().iter().zip(keys.columns());
        let comparators =
            pairs.map(|(left, right)| make_comparator(left, right, SortOptions::default()));
        let comparators = comparators.collect::<Result<Vec<_>, _>>()?;
        Ok(move |row| comparators.iter().any(|compare| compare(row, last).is_ne()))
    };
    Ok(match (first_not(&(0..last), differs_from_last(keys)?), earlier) {
        (0, Some(earlier)) if !differs_from_last(earlier)?(earlier.len() - 1) => None,
        (start, _) => Some(start),
    })
}
