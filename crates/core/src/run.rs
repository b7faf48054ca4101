//! One run of a pipeline or a workflow: how it ends, what it says and the files that it writes.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use datafusion_execution::memory_pool::{GreedyMemoryPool, MemoryPool};
use parking_lot::Mutex;

use crate::doubts::Doubts;
use crate::log::RecentLines;
use crate::{Cores, DoubtSummary, Error, LogLevel, Owner, Reporter, Result, StagedFiles, blocking};

/// How soon a waiting thread notices that its run is over.
pub const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// How deeply pipelines and workflows may call each other.
pub const MAX_RUN_DEPTH: usize = 100;

/// A signal is meant for the whole process, so also for a run that planning starts by itself.
static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// What a run shares with all the runs that it starts.
pub struct Resources {
    pub cores: Arc<Cores>,
    pub pool: Arc<dyn MemoryPool>,
    pub memory_limit: usize,
    /// On a worker: which of its stage's tasks this is.
    pub part: usize,
    /// Set it, from a signal handler if need be, to cancel every run of this process.
    pub interrupted: Arc<AtomicBool>,
    reporter: Arc<dyn Reporter>,
    warned: Mutex<HashSet<String>>,
    globals: Mutex<BTreeMap<String, String>>,
}

impl Resources {
    pub fn new(threads: usize, memory_limit: usize, reporter: Arc<dyn Reporter>) -> Self {
        Self {
            cores: Arc::new(Cores::new(threads)),
            pool: Arc::new(GreedyMemoryPool::new(memory_limit)),
            memory_limit,
            part: 0,
            interrupted: INTERRUPTED.clone(),
            reporter,
            warned: Mutex::default(),
            globals: Mutex::default(),
        }
    }

    /// Sets a variable for each run that starts from now on and has no value of its own for it.
    pub fn set_global(&self, name: &str, value: &str) {
        self.globals.lock().insert(name.to_owned(), value.to_owned());
    }

    pub fn globals(&self) -> BTreeMap<String, String> {
        self.globals.lock().clone()
    }
}

/// A run only ever moves down this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RunState {
    Running,
    /// Sources have stopped, and the rows under way are being finished.
    Draining,
    /// Ended early, as a success: rows under way are dropped, and what was written stays.
    Stopped,
    Failed,
}

pub struct Run {
    resources: Arc<Resources>,
    parent: Option<Arc<Run>>,
    depth: usize,
    level: LogLevel,
    state: AtomicU8,
    error: Mutex<Option<Error>>,
    lines: RecentLines,
    files: StagedFiles,
    pub(crate) doubts: Doubts,
}

impl Run {
    pub fn new(resources: Resources, level: LogLevel) -> Arc<Self> {
        Self::start(Arc::new(resources), None, level)
    }

    /// A run that ends when this one does and logs into it, but fails and commits by itself.
    pub fn child(self: &Arc<Self>, level: Option<LogLevel>) -> Result<Arc<Self>> {
        if self.depth >= MAX_RUN_DEPTH {
            let message = format!("pipelines and workflows nest more than {MAX_RUN_DEPTH} deep");
            return Err(Error::limit(message).hint("look for a file that calls itself without end"));
        }
        Ok(Self::start(self.resources.clone(), Some(self.clone()), level.unwrap_or(self.level)))
    }

    fn start(resources: Arc<Resources>, parent: Option<Arc<Run>>, level: LogLevel) -> Arc<Self> {
        Arc::new(Self {
            resources,
            depth: parent.as_ref().map_or(0, |parent| parent.depth + 1),
            parent,
            level,
            state: AtomicU8::new(RunState::Running as u8),
            error: Mutex::default(),
            lines: RecentLines::default(),
            files: StagedFiles::default(),
            doubts: Doubts::default(),
        })
    }

    pub fn resources(&self) -> &Resources {
        &self.resources
    }

    pub fn files(&self) -> &StagedFiles {
        &self.files
    }

    pub fn state(&self) -> RunState {
        let cancelled = match &self.parent {
            Some(parent) => parent.is_over(),
            None => self.resources.interrupted.load(Ordering::Relaxed),
        };
        match self.state.load(Ordering::Acquire) {
            _ if cancelled => RunState::Failed,
            0 => RunState::Running,
            1 => RunState::Draining,
            2 => RunState::Stopped,
            _ => RunState::Failed,
        }
    }

    pub fn is_over(&self) -> bool {
        self.state() >= RunState::Stopped
    }

    /// Fails once the run is over. Call it in any loop that may take long.
    pub fn check(&self) -> Result<()> {
        if self.is_over() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// See [`RunState::Draining`].
    pub fn drain(&self) {
        self.state.fetch_max(RunState::Draining as u8, Ordering::AcqRel);
    }

    /// See [`RunState::Stopped`].
    pub fn stop(&self) {
        self.state.fetch_max(RunState::Stopped as u8, Ordering::AcqRel);
    }

    /// Ends the run. Returns whether `error` is the first, and so the run's outcome.
    pub fn fail(&self, error: Error) -> bool {
        let mut first = self.error.lock();
        let is_first = first.is_none();
        first.get_or_insert(error);
        self.state.store(RunState::Failed as u8, Ordering::Release);
        is_first
    }

    /// Reports the doubts and, unless the run failed, commits its files.
    pub fn conclude(&self) -> Result<()> {
        for (owner, doubt) in self.doubts.take() {
            self.report(&owner.blame(doubt.into_warning()));
        }
        let outcome = match self.error.lock().clone() {
            Some(error) => Err(error),
            None if self.state() == RunState::Failed => Err(Error::cancelled()),
            None => self.files.commit_all(),
        };
        self.files.discard();
        outcome
    }

    /// On a worker: the doubts, which are the submitter's to report.
    pub fn take_doubts(&self) -> Vec<(Arc<Owner>, DoubtSummary)> {
        self.doubts.take()
    }

    /// On the submitter: adds a doubt of the worker that ran `part`.
    pub fn absorb_doubt(&self, owner: &Arc<Owner>, doubt: DoubtSummary, part: usize) {
        self.doubts.absorb(owner, doubt, part as u64);
    }

    /// Sleeps without holding a core, and fails as soon as the run is over.
    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let since = Instant::now();
        blocking(|| {
            while let Some(left) = duration.checked_sub(since.elapsed()) {
                self.check()?;
                std::thread::sleep(left.min(POLL_INTERVAL));
            }
            Ok(())
        })
    }

    pub fn logs(&self, level: LogLevel) -> bool {
        level <= self.level && level != LogLevel::Nothing
    }

    pub fn log(&self, level: LogLevel, subject: &str, text: &str) {
        if self.logs(level) {
            level.lines(subject, text).iter().for_each(|line| self.log_line(level, line));
        }
    }

    /// For a line that is complete, such as one from a worker.
    pub fn log_line(&self, level: LogLevel, line: &str) {
        self.resources.reporter.line(level, line);
        self.remember(&line.into());
    }

    pub fn level(&self) -> LogLevel {
        self.level
    }

    /// Shows and logs an error, or a warning that has not been shown before.
    pub fn report(&self, problem: &Error) {
        let text = problem.log_entry();
        if !problem.is_warning() || self.resources.warned.lock().insert(text.clone()) {
            self.resources.reporter.problem(problem);
            self.remember(&text.into());
        }
    }

    /// The newest lines of this run and of those that it started.
    pub fn log_text(&self) -> String {
        self.lines.text()
    }

    fn remember(&self, line: &Arc<str>) {
        for run in std::iter::successors(Some(self), |run| run.parent.as_deref()) {
            run.lines.push(line.clone());
        }
    }
}

/// Whether a signal has asked the process to stop, for work that comes before any run.
pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}
