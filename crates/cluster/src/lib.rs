//! Runs a dataflow as tasks that a cluster schedules, with the result that it has embedded.
//!
//! The submitter [cuts](cut) the dataflow into segments. Those that have effects stay with it; the
//! others become the stages of a [`Job`], which a [`Scheduler`] runs. Each task plans the dataflow
//! again, runs its segment on the embedded engine and answers with a receipt, which holds its rows
//! or names the files in the [exchange] that do.

mod assemble;
mod cut;
mod endless;
mod exchange;
mod job;
mod local;
mod manifest;
mod process;
mod receipt;
mod submit;
mod task;

pub use endless::StreamProcess;
pub use job::{Job, JobEnd, JobStage, Scheduler, StreamJob};
pub use local::LocalProcesses;
pub use process::{TASK_COMMAND, TaskCounter, TaskResult, execute_task};
pub use submit::{Cluster, ClusterOptions};
pub use task::{Machine, serve_task};
