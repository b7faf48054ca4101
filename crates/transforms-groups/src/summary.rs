//! Aggregates runs of neighbouring rows with equal keys, as Group By and the Denormaliser do.

use arrow::array::{ArrayRef, UInt32Array};
use penstock_core::{
    Batch, Kernel, MemoryReservation, NodeContext, Ordered, Output, Result, Spread,
};
use penstock_sorting::must_hold;

use crate::aggregate::{Accumulator, Aggregate, Subject};
use crate::keys::Keys;
use crate::runs::{Numbered, Runs};

/// For each aggregate, the rows of a batch that it sees.
pub type Selector = Box<dyn Fn(&Batch) -> Result<Vec<UInt32Array>> + Send + Sync>;

/// What to compute for each run.
pub struct Summary {
    pub keys: Keys,
    pub aggregates: Vec<Aggregate>,
    /// Without one, every aggregate sees every row.
    pub selector: Option<Selector>,
}

/// What a [`Summary`] needs of a batch. Any core can prepare it.
pub struct Prepared {
    len: usize,
    keys: Vec<ArrayRef>,
    subjects: Vec<(Subject, Option<UInt32Array>)>,
}

/// The run that has not ended yet.
pub struct Progress {
    runs: Runs,
    accumulators: Vec<Box<dyn Accumulator>>,
    reservation: Option<MemoryReservation>,
}

impl Summary {
    pub fn start(&self) -> Progress {
        let accumulators = self.aggregates.iter().map(Aggregate::start).collect();
        Progress { runs: Runs::default(), accumulators, reservation: None }
    }

    pub fn prepare(&self, batch: &Batch) -> Result<Prepared> {
        let aggregates = self.aggregates.iter();
        let subjects: Result<_> = match &self.selector {
            None => aggregates.map(|aggregate| Ok((aggregate.read(batch)?, None))).collect(),
            Some(select) => aggregates
                .zip(select(batch)?)
                .map(|(aggregate, rows)| Ok((aggregate.read_rows(batch, &rows)?, Some(rows))))
                .collect(),
        };
        Ok(Prepared { len: batch.len(), keys: self.keys.encode(batch)?, subjects: subjects? })
    }

    /// Takes the next batch. The runs that it ends must then be [taken](Self::take).
    pub fn advance(
        &self,
        cx: &NodeContext,
        progress: &mut Progress,
        batch: Prepared,
    ) -> Result<Numbered> {
        let numbered = progress.runs.number(&batch.keys, batch.len)?;
        for (accumulator, (subject, rows)) in progress.accumulators.iter_mut().zip(&batch.subjects)
        {
            let selected: Option<Vec<usize>> = rows
                .as_ref()
                .map(|rows| rows.values().iter().map(|&row| numbered.runs[row as usize]).collect());
            let runs = selected.as_ref().unwrap_or(&numbered.runs);
            accumulator.update(subject, runs, numbered.ended + 1)?;
        }
        let size = progress.accumulators.iter().map(|state| state.memory_size()).sum();
        let reservation = progress.reservation.get_or_insert_with(|| cx.reserve_memory());
        must_hold(cx, reservation, size, "the values that one group collects")?;
        Ok(numbered)
    }

    /// The results of the first `count` runs, a column for each aggregate.
    pub fn take(&self, progress: &mut Progress, count: usize) -> Result<Vec<ArrayRef>> {
        let pairs = self.aggregates.iter().zip(&mut progress.accumulators);
        pairs.map(|(aggregate, state)| aggregate.take(state.as_mut(), count)).collect()
    }
}

/// Gives one row for each run: some columns of its last row, and then the aggregates.
pub struct RowPerRun {
    summary: Summary,
    carried: Vec<usize>,
    /// The progress, and the carried columns of the latest row.
    state: Ordered<(Progress, Option<Batch>)>,
    /// The carried columns of the row that an empty input gives, if it gives one.
    when_empty: Option<Batch>,
}

impl RowPerRun {
    pub fn new(summary: Summary, carried: Vec<usize>, when_empty: Option<Batch>) -> Self {
        Self { state: Ordered::new((summary.start(), None)), summary, carried, when_empty }
    }
}

impl Kernel for RowPerRun {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let prepared = self.summary.prepare(&batch)?;
        let rows = batch.project(&self.carried);

        let mut turn = out.turn(&self.state)?;
        let (progress, latest) = &mut *turn;
        let Numbered { starts, ended, .. } = self.summary.advance(out.cx(), progress, prepared)?;
        let results = self.summary.take(progress, ended)?;
        let before = latest.replace(rows.slice(rows.len() - 1, 1));
        drop(turn);

        let lasts = starts.set_indices_u32().filter_map(|start| start.checked_sub(1));
        let mut ends = rows.take(&UInt32Array::from_iter_values(lasts))?;
        if let Some(before) = before.filter(|_| starts.value(0)) {
            ends = Batch::concat(&[before, ends])?;
        }
        out.emit(ends.append(results))
    }

    fn finish(&self, out: &mut Output<'_>) -> Result<()> {
        let (progress, latest) = &mut *out.turn(&self.state)?;
        match latest.take().or_else(|| self.when_empty.clone()) {
            Some(last) => out.emit(last.append(self.summary.take(progress, 1)?)),
            None => Ok(()),
        }
    }

    fn lags(&self) -> bool {
        true
    }

    fn spread(&self) -> Spread {
        match self.when_empty {
            None => Spread::Runs(self.summary.keys.columns()),
            Some(_) => Spread::Single,
        }
    }
}
