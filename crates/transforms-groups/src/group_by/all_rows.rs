//! Group By with all rows included: rows wait for the end of their group, and get its results.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::take;
use penstock_core::{
    Batch, BatchStore, Batches, Emitter, Operator, Result, Stored, inputs, unused_column,
};

use super::Ignored;
use crate::aggregate::running::Running;
use crate::summary::Summary;

pub struct AllRows {
    pub summary: Summary,
    /// For each aggregate, its running form if it has one.
    pub running: Vec<Option<Running>>,
    pub ignored: Option<Ignored>,
    pub numbers_lines: bool,
}

/// The results of some groups, each with the output column that it goes in.
type Results = Arc<[(usize, ArrayRef)]>;

impl Operator for AllRows {
    fn run(mut self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [input] = inputs(all)?;
        let mut progress = self.summary.start();
        let mut store = BatchStore::new(out.cx());
        let mut waiting: Vec<Stored> = Vec::new();
        let (mut width, mut line) = (0, 0);
        for batch in input {
            let batch = batch?;
            width = batch.columns().len();
            let prepared = self.summary.prepare(&batch)?;
            let numbered = self.summary.advance(out.cx(), &mut progress, prepared)?;
            let rows = self.add_running(&batch, &numbered.starts, &mut line)?;
            let ready = numbered.runs.partition_point(|&run| run < numbered.ended);
            if numbered.ended > 0 {
                let results = self.place(width, self.summary.take(&mut progress, numbered.ended)?);
                release(&mut waiting, &results, out)?;
                let groups = numbered.runs[..ready].iter().map(|&run| run as u32).collect();
                let ended = rows.slice(0, ready);
                out.defer(move |out| out.emit(fill_in(ended, &results, groups)?))?;
            }
            // A copy, so that a few rows are not held with the whole of their batch.
            let open = UInt32Array::from_iter_values(ready as u32..rows.len() as u32);
            waiting.push(store.keep(&rows.take(&open)?)?);
        }
        let results = self.place(width, self.summary.take(&mut progress, 1)?);
        release(&mut waiting, &results, out)
    }
}

impl AllRows {
    /// Appends the running aggregates, room for the others, and the line number.
    fn add_running(
        &mut self,
        batch: &Batch,
        starts: &BooleanBuffer,
        line: &mut i64,
    ) -> Result<Batch> {
        let ignored = self.ignored.as_ref().map(|flag| flag.read(batch)).transpose()?;
        let mut columns = Vec::new();
        for running in &mut self.running {
            columns.push(match running {
                Some(running) => running.advance(batch, starts, ignored.as_ref())?,
                None => unused_column(batch.len()),
            });
        }
        if self.numbers_lines {
            let lines = starts.iter().map(|starts_group| {
                *line = if starts_group { 1 } else { *line + 1 };
                *line
            });
            columns.push(Arc::new(Int64Array::from_iter_values(lines)));
        }
        Ok(batch.append(columns))
    }

    /// `width` is the number of input columns.
    fn place(&self, width: usize, results: Vec<ArrayRef>) -> Results {
        let placed = (width..).zip(results).zip(&self.running);
        placed.filter(|(_, running)| running.is_none()).map(|(result, _)| result).collect()
    }
}

/// Passes on the waiting rows, which all belong to the first group of `results`.
fn release(waiting: &mut Vec<Stored>, results: &Results, out: &mut Emitter) -> Result<()> {
    waiting.drain(..).try_for_each(|stored| {
        let results = results.clone();
        out.defer(move |out| {
            let rows = stored.load()?;
            let groups = vec![0; rows.len()];
            out.emit(fill_in(rows, &results, groups)?)
        })
    })
}

fn fill_in(mut rows: Batch, results: &Results, groups: Vec<u32>) -> Result<Batch> {
    let groups = UInt32Array::from(groups);
    for (column, results) in results.iter() {
        rows.replace(*column, take(results, &groups, None)?);
    }
    Ok(rows)
}
