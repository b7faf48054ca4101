//! Dataflow graph, node traits, diagnostics, counters and the resources of a run.

mod batch;
mod context;
mod cores;
mod counters;
mod crash;
mod dataflow;
mod diagnostic;
mod doubts;
mod endless;
mod failure;
mod ipc;
mod log;
mod origin;
mod output;
mod run;
mod secret;
mod shard;
mod spill;
mod staging;
mod task;
mod turn;

pub use batch::{BATCH_ROWS, Batch, unused_column};
pub use context::NodeContext;
pub use cores::{Cores, blocking, time_busy};
pub use counters::{Counter, Counters};
pub use crash::catch_crash;
pub use dataflow::{
    Dataflow, Definition, ERROR_PORT, ErrorLimit, FIRST_TARGET_PORT, Input, MAIN_PORT, Node,
    NodeId, Owner, Place, Port, Runner, optimises,
};
pub use datafusion_execution::memory_pool::MemoryReservation;
pub use diagnostic::{Caller, Code, Diagnostic, Error, Position, Result, closest, quoted};
pub use doubts::DoubtSummary;
pub use endless::{
    EndlessJob, FiredPane, Reading, StreamRunner, StreamWorker, WindowPiece, WindowRule,
};
pub use failure::{Failure, Failures};
pub use log::{LogLevel, Reporter};
pub use origin::Locator;
pub use output::{Emitter, Output, Yield};
pub use run::{MAX_RUN_DEPTH, POLL_INTERVAL, Resources, Run, RunState, is_interrupted};
pub use secret::{Secret, redact};
pub use shard::{FilePart, Shard, ShardSize};
pub use spill::{BatchStore, SpillFile, Spilled, Stored};
pub use staging::{NewFolders, StagedFile, StagedFiles, Upload, WriteMode, is_url};
pub use task::{
    Batches, Kernel, Lookup, Operator, RowOrder, Source, Split, Splits, Spread, Stateful, Task,
    inputs, splits_of,
};
pub use turn::{Ordered, Turn, Turnstile};
