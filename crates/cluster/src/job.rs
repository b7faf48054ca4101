//! What a scheduler is asked to run. It knows nothing of rows.

use std::path::PathBuf;
use std::sync::Arc;

use penstock_core::{Error, Result, Run, WindowRule};

pub struct Job {
    pub name: String,
    /// How many tasks are meant to run at once.
    pub parallelism: usize,
    /// Each comes after those that it waits for.
    pub stages: Vec<JobStage>,
}

/// Each of its tasks is a call of [`execute_task`](crate::execute_task) on some worker, which may
/// be repeated.
pub struct JobStage {
    /// Unique within the job.
    pub name: String,
    /// Holds no secret.
    pub payload: Vec<u8>,
    pub tasks: usize,
    /// Every task gets the output of every task of these stages, in any order.
    pub after: Vec<usize>,
}

/// Its workers call a [`StreamProcess`](crate::StreamProcess) that they start with `payload`.
pub struct StreamJob {
    pub name: String,
    pub parallelism: usize,
    /// Holds no secret.
    pub payload: Vec<u8>,
    pub windows: Option<WindowRule>,
    pub checkpoints: PathBuf,
    pub checkpoint_millis: u64,
    /// The checkpoint of an earlier job.
    pub restores: Option<PathBuf>,
}

pub enum JobEnd {
    Done,
    /// It failed in a way that another try may mend, as when a worker dies.
    Lost(Error),
}

pub trait Scheduler: Send + Sync {
    /// Waits for the job's end. Once `run` is over it cancels the job, and fails.
    fn run(&self, job: &Job, run: &Arc<Run>) -> Result<JobEnd>;

    /// Likewise, for a job that has no end of its own.
    fn stream(&self, _: &StreamJob, _: &Arc<Run>) -> Result<JobEnd> {
        Err(Error::unsupported("this runner cannot stream"))
    }
}
