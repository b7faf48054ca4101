//! What the server tells of its doings.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{JobState, OperationState, OperationType, Time, VersionState};

/// Why the scheduler did or did not start a job. A repeat only moves `at`.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    pub id: Uuid,
    pub version_id: Uuid,
    pub reason: String,
    pub job_id: Option<Uuid>,
    pub first_at: Time,
    pub at: Time,
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
pub struct Event {
    pub at: Time,
    pub pipeline: Option<String>,
    pub version: Option<u64>,
    #[serde(flatten)]
    pub happening: Happening,
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Happening {
    Version { state: VersionState },
    Job { id: Uuid, state: JobState, reason: Option<String> },
    Operation { id: Uuid, operation: OperationType, state: OperationState },
    Decision { reason: String },
    Publication { catalog: String, number: u64 },
    Stall { id: Uuid, seconds: u64 },
}

impl Event {
    /// A sentence for the webhook, if somebody should look at this.
    pub fn alarm(&self) -> Option<String> {
        let (pipeline, version) = (self.pipeline.as_deref()?, self.version?);
        let what = match &self.happening {
            Happening::Job { id, state: JobState::Failed, reason } => {
                format!("job {id} failed: {}", reason.as_deref().unwrap_or_default())
            }
            Happening::Stall { id, seconds } => {
                format!("the stream of job {id} has made no progress for {seconds} s")
            }
            _ => return None,
        };
        Some(format!("{pipeline} version {version}: {what}"))
    }
}
