//! What a scheduler is asked to run. It knows nothing of rows.

use std::sync::Arc;

use penstock_core::{Error, Result, Run};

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

pub enum JobEnd {
    Done,
    /// It failed in a way that another try may mend, as when a worker dies.
    Lost(Error),
}

pub trait Scheduler: Send + Sync {
    /// Waits for the job's end. Once `run` is over it cancels the job, and fails.
    fn run(&self, job: &Job, run: &Arc<Run>) -> Result<JobEnd>;
}
