//! Tells the nodes that feed a limit when it has its rows.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use penstock_core::{
    BATCH_ROWS, Batch, Batches, NodeContext, Output, Result, Source, Splits, Task,
};

/// The most rows in a batch from a kernel that multiplies rows. It is generous, as the batches
/// after the first hold up the splits behind them.
pub const PIECE_ROWS: usize = 8 * BATCH_ROWS;

/// It must reach only nodes whose first rows do not depend on their later input.
#[derive(Clone, Default)]
pub struct Demand {
    /// One for each limit downstream, which sets it.
    flags: Vec<Arc<AtomicBool>>,
    /// How many rows are read, if that is known.
    pub rows: Option<u64>,
}

impl Demand {
    /// The demand of a limit that reads `rows` rows, and then sets `flag`.
    pub fn limited(&self, flag: Arc<AtomicBool>, rows: u64) -> Self {
        Self { flags: self.flags.iter().cloned().chain([flag]).collect(), rows: Some(rows) }
    }

    /// For the input of a node that may drop rows.
    pub fn uncounted(&self) -> Self {
        Self { flags: self.flags.clone(), rows: None }
    }

    pub fn is_met(&self) -> bool {
        self.flags.iter().any(|flag| flag.load(Ordering::Relaxed))
    }

    pub fn source(&self, source: Box<dyn Source>) -> Task {
        match self.flags.is_empty() {
            true => Task::Source(source),
            false => Task::source(Stoppable { source, demand: self.clone() }),
        }
    }

    /// Emits a kernel's batches for as long as they are wanted.
    pub fn emit(
        &self,
        batches: impl Iterator<Item = Result<Batch>> + Send + 'static,
        out: &mut Output<'_>,
    ) -> Result<()> {
        let demand = self.clone();
        out.emit_lazily(Box::new(batches.take_while(move |_| !demand.is_met())))
    }
}

/// It has no shards, as a limit cannot stop the tasks of other workers.
struct Stoppable {
    source: Box<dyn Source>,
    demand: Demand,
}

impl Source for Stoppable {
    fn splits(self: Box<Self>, inputs: Vec<Batches>, cx: &NodeContext) -> Result<Splits> {
        let Self { source, demand } = *self;
        Ok(Box::new(source.splits(inputs, cx)?.take_while(move |_| !demand.is_met())))
    }
}
