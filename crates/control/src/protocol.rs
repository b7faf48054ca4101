//! What the server and a job's process tell each other, as lines of JSON. Both are one binary.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::runtime_configuration::Properties;
use crate::{Catalog, CatalogVersion, Ending, Job, JobMetrics, Layers, Mode, Time};

/// The hidden commands that the server starts.
pub const JOB_COMMAND: &str = "run-job";
pub const INSPECT_COMMAND: &str = "inspect-entry";
pub const TABLE_COMMAND: &str = "read-table";

/// The database under which SQL and the Delta transforms find an input's layers.
pub fn database_of(input_id: &str) -> String {
    input_id.to_ascii_lowercase().replace(['-', '.'], "_")
}

/// All that a job needs. It holds secrets, and is never stored.
#[derive(Clone, Deserialize, Serialize)]
pub struct Assignment {
    pub job: Job,
    pub mode: Mode,
    pub entry: PathBuf,
    /// With the values of secrets, and the keys under `penstock.`.
    pub properties: Properties,
    pub secrets: Vec<String>,
    pub output: Catalog,
    pub base: Option<CatalogVersion>,
    pub inputs: BTreeMap<String, AssignedInput>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct AssignedInput {
    pub catalog: Catalog,
    pub pinned: CatalogVersion,
    /// What was processed before. There is none for `reprocess`.
    pub since: Option<CatalogVersion>,
}

#[derive(Deserialize, Serialize)]
pub enum ToJob {
    Work(Box<Assignment>),
    Published(u64),
    /// A catalog that a stream reads has a new version.
    Advanced(Box<CatalogVersion>),
    /// Ends a stream after its micro-batch.
    Stop,
    Cancel,
}

#[derive(Deserialize, Serialize)]
pub enum FromJob {
    /// It holds the pipeline's lock.
    Ready,
    Sample(Sample),
    Publish(Publication),
    Ended(Ending),
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Publication {
    pub layers: Layers,
    pub offsets: Layers,
    pub metrics: JobMetrics,
}

/// A job's counters at one moment.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sample {
    pub at: Time,
    pub totals: JobMetrics,
    /// By transform or flow.
    pub nodes: BTreeMap<String, NodeCounters>,
    pub stream: Option<StreamMetrics>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeCounters {
    pub read: u64,
    pub written: u64,
    pub input: u64,
    pub output: u64,
    pub rejected: u64,
    pub errors: u64,
    pub busy_seconds: f64,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StreamMetrics {
    pub batches: u64,
    pub last_batch_seconds: f64,
    /// How long it is since the stream finished a batch or found nothing new.
    pub quiet_seconds: f64,
    /// By source, what is waiting there: messages, or bytes of a database's log.
    pub lag: BTreeMap<String, u64>,
    pub watermark: Option<Time>,
    pub state_bytes: u64,
    pub late_rows: u64,
}

/// Asks what is wrong with an entry file or, given an assignment, whether it can go on from that.
#[derive(Deserialize, Serialize)]
pub struct Inspection {
    pub entry: PathBuf,
    pub properties: Properties,
    pub assignment: Option<Assignment>,
}
