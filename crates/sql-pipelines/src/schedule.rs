//! Refreshes each dataset once those that it reads are done, and independent ones at the same time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex, MutexGuard};
use penstock_checkpoint::{Marker, Store};
use penstock_core::{Code, Error, LogLevel, Result, Run, Runner};
use penstock_sql_plan::on_deep_stack;

use crate::flow_run::Checkpoint;
use crate::inputs::Inputs;
use crate::offsets::Offset;
use crate::selection::Wanted;
use crate::{DatasetReport, Feeds, Graph, Kind, Outcome};

/// Beyond one for each core, as a flow also waits for the disk. They all share one pool of memory.
const SPARE_FLOWS: usize = 1;

/// Where a refresh runs.
pub struct Refresh {
    pub runner: Arc<dyn Runner>,
    pub run: Arc<Run>,
    /// It is one round of many.
    pub is_continuous: bool,
    pub feeds: Arc<Feeds>,
    pub(crate) spent: Mutex<Vec<Spent>>,
}

/// A flow with a new checkpoint, which supersedes its others.
pub(crate) struct Spent {
    pub name: String,
    pub store: Store,
    pub marker: Marker,
    pub checkpoint: Checkpoint,
}

impl Refresh {
    pub fn new(runner: Arc<dyn Runner>, run: Arc<Run>, is_continuous: bool) -> Self {
        Self { runner, run, is_continuous, feeds: Arc::default(), spent: Mutex::default() }
    }

    /// A job calls this once its tables are published. Until then, they may be rolled back.
    /// It also lets the servers of streams forget what has been stored.
    pub fn drop_old_checkpoints(&self) {
        let spent = std::mem::take(&mut *self.spent.lock());
        for Spent { name, store, marker, checkpoint } in spent {
            for (key, offset) in &checkpoint.offsets {
                if let Offset::Feed(reached) = offset
                    && let Err(error) = self.feeds.confirm(&store, key, reached)
                {
                    self.run.report(&Error::warning(format!(
                        "{key} was not told how far {name} has read: {}",
                        error.message
                    )));
                }
            }
            if let Err(error) = store.keep_only(marker, &checkpoint) {
                let message = format!("old checkpoints of {name} stay: {}", error.message);
                self.run.report(&Error::warning(message));
            }
        }
    }
}

#[derive(Default)]
struct Board {
    /// Each with the datasets that it waits for.
    waiting: Vec<(usize, BTreeSet<usize>)>,
    done: BTreeMap<usize, DatasetReport>,
}

impl Graph {
    /// Returns a report for each selected dataset, in the graph's order. What fails is in those.
    pub fn refresh(&self, refresh: &Refresh) -> Result<Vec<DatasetReport>> {
        if let Some(problem) = self.problems.iter().find(|problem| !problem.is_warning()) {
            return Err(problem.clone());
        }
        let runs = |index: &usize| {
            self.wanted[*index] != Wanted::Nothing
                && self.project.datasets[*index].kind != Kind::TemporaryView
        };
        let mut board = Board::default();
        for index in self.order.iter().copied().filter(runs) {
            let tables = self.node(index)?.reads().into_iter().filter(runs);
            let is_table = |other: &usize| self.project.datasets[*other].kind.is_table();
            board.waiting.push((index, tables.filter(is_table).collect()));
        }
        let cores = refresh.run.resources().cores.count();
        let helpers = (cores + SPARE_FLOWS).min(board.waiting.len()).saturating_sub(1);
        let (board, progress, tables) = (Mutex::new(board), Condvar::new(), Inputs::default());
        let work = || {
            let mut board = board.lock();
            while !board.waiting.is_empty() {
                let is_ready =
                    |reads: &BTreeSet<usize>| reads.iter().all(|own| board.done.contains_key(own));
                let Some(place) = board.waiting.iter().position(|(_, reads)| is_ready(reads))
                else {
                    progress.wait(&mut board);
                    continue;
                };
                let (index, reads) = board.waiting.remove(place);
                let mut read = reads.iter().filter_map(|own| board.done.get(own));
                let obstacle = read.find_map(|own| match own.outcome {
                    Outcome::Failed => Some(format!("{} failed", own.name)),
                    Outcome::Skipped => own.reason.clone(),
                    _ => None,
                });
                let refresh_one = || self.refresh_one(index, obstacle, &tables, refresh);
                let report = MutexGuard::unlocked(&mut board, refresh_one);
                board.done.insert(index, report);
                progress.notify_all();
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..helpers {
                // Without another thread the work is only slower.
                std::thread::Builder::new().spawn_scoped(scope, work).ok();
            }
            work();
        });
        let mut done = board.into_inner().done;
        Ok(self.order.iter().filter_map(|index| done.remove(index)).collect())
    }

    fn refresh_one(
        &self,
        index: usize,
        obstacle: Option<String>,
        tables: &Inputs,
        refresh: &Refresh,
    ) -> DatasetReport {
        let (dataset, started, run) = (&self.project.datasets[index], Instant::now(), &refresh.run);
        let mut report = DatasetReport::new(dataset);
        if obstacle.is_some() {
            (report.outcome, report.reason) = (Outcome::Skipped, obstacle);
        } else if let Err(error) = on_deep_stack(|| {
            run.check()?;
            match &self.node(index)?.target {
                Some(target) => self.refresh_table(index, target, tables, refresh, &mut report),
                None => self.publish_view(index, &mut report),
            }
        }) {
            report.errors.push(dataset.blame(error));
        }
        report.seconds = started.elapsed().as_secs_f64();
        if !report.errors.is_empty() {
            report.outcome = Outcome::Failed;
        }
        if !run.is_over() {
            report
                .errors
                .iter()
                .filter(|own| own.code != Code::Cancelled)
                .for_each(|own| run.report(own));
            let is_routine = refresh.is_continuous && report.outcome == Outcome::Unchanged;
            let level = if is_routine { LogLevel::Detailed } else { LogLevel::Basic };
            run.log(level, &report.name, &report.to_string());
        }
        report
    }
}
