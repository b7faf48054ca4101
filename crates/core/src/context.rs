//! What a node can reach while it runs.

use std::sync::Arc;

use datafusion_execution::memory_pool::{MemoryConsumer, MemoryReservation};
use parking_lot::Mutex;

use crate::failure::Doubt;
use crate::{Batch, Counters, Error, LogLevel, Owner, Result, Run, blocking};

#[derive(Clone)]
pub struct NodeContext {
    run: Arc<Run>,
    owner: Arc<Owner>,
}

impl NodeContext {
    pub fn new(run: Arc<Run>, owner: Arc<Owner>) -> Self {
        Self { run, owner }
    }

    pub fn run(&self) -> &Arc<Run> {
        &self.run
    }

    pub fn owner(&self) -> &Owner {
        &self.owner
    }

    pub fn shared_owner(&self) -> Arc<Owner> {
        self.owner.clone()
    }

    pub fn counters(&self) -> &Counters {
        &self.owner.counters
    }

    pub fn log(&self, level: LogLevel, text: &str) {
        if self.run.logs(level) {
            self.run.log(level, &format!("{}.{}", self.owner.name, self.owner.copy), text);
        }
    }

    /// Shows a warning now. For one about values, see [`crate::Failures::doubt`].
    pub fn warn(&self, warning: Error) {
        self.run.report(&self.owner.blame(warning));
    }

    /// An empty share of `--memory`. Whatever grows with the input must be counted in one.
    pub fn reserve_memory(&self) -> MemoryReservation {
        MemoryConsumer::new(self.owner.name.as_str()).register(&self.run.resources().pool)
    }

    pub fn threads(&self) -> usize {
        self.run.resources().cores.count()
    }

    /// Maps `items` on all cores. Results keep their order, and so does the error that is returned.
    pub fn parallel<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let helpers = self.threads().min(items.len()).saturating_sub(1);
        let results = Mutex::new(Vec::with_capacity(items.len()));
        let queue = Mutex::new(items.into_iter().enumerate());
        let next = || queue.lock().next();
        let drain = || {
            self.run.resources().cores.compute(|| {
                while let Some((index, item)) = next() {
                    let result = self.run.check().and_then(|()| work(item));
                    results.lock().push((index, result));
                }
            });
        };
        blocking(|| {
            std::thread::scope(|scope| {
                for _ in 0..helpers {
                    // Without another thread the work is only slower.
                    std::thread::Builder::new().spawn_scoped(scope, drain).ok();
                }
                drain();
            });
        });
        let mut results = results.into_inner();
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    pub(crate) fn record_doubt(&self, doubt: Doubt, sequence: u64, batch: &Batch) {
        self.run.doubts.record(&self.owner, doubt, sequence, batch);
    }
}
