//! One run of a pipeline version.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::runtime_configuration::Properties;
use crate::{CatalogVersions, Dependency, Time, Version};

#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum JobState {
    Starting,
    Running,
    Completed,
    Failed,
    Canceled,
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub id: Uuid,
    pub pipeline_id: Uuid,
    pub pipeline: String,
    pub version_id: Uuid,
    pub version: u64,
    /// An operation, a tick, or an activation with an input set.
    pub cause: String,
    /// Counts the restarts for this cause, from 0.
    pub attempt: u32,
    pub state: JobState,
    pub reason: Option<String>,
    pub catalog_versions: CatalogVersions,
    pub dependencies: Vec<Dependency>,
    pub full_refresh: bool,
    /// Secrets stand in it by name.
    pub runtime_configuration: Properties,
    pub billing_tag: Option<String>,
    /// The last version of the output that it published.
    pub published_version: Option<u64>,
    pub created_at: Time,
    pub started_at: Option<Time>,
    pub ended_at: Option<Time>,
    pub metrics: JobMetrics,
}

impl Job {
    /// It has no cause yet.
    pub fn new(version: &Version, catalog_versions: CatalogVersions, now: Time) -> Self {
        Self {
            id: Uuid::new_v4(),
            pipeline_id: version.pipeline_id,
            pipeline: version.pipeline.clone(),
            version_id: version.id,
            version: version.number,
            cause: String::new(),
            attempt: 0,
            state: JobState::Starting,
            reason: None,
            catalog_versions,
            dependencies: Vec::new(),
            full_refresh: version.progress.full_refresh,
            runtime_configuration: version.merged_runtime_configuration.clone(),
            billing_tag: version.settings.billing_tag.clone(),
            published_version: None,
            created_at: now,
            started_at: None,
            ended_at: None,
            metrics: JobMetrics::default(),
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.state, JobState::Starting | JobState::Running)
    }

    /// The version of the output that its next publication builds on.
    pub fn base_version(&self) -> Option<u64> {
        self.published_version.or(self.catalog_versions.output_catalog.base_version)
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JobMetrics {
    /// Of the job's own process.
    pub cpu_seconds: f64,
    pub rows_read: u64,
    pub rows_written: u64,
}

/// What the jobs of one billing tag have used in one month.
#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Empty for jobs without a tag.
    pub billing_tag: String,
    /// Such as `2026-03`, in UTC.
    pub month: String,
    pub jobs: u64,
    pub cpu_seconds: f64,
    pub rows_read: u64,
    pub rows_written: u64,
}

/// How a job's process ended.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub enum Ending {
    Completed,
    Failed(String),
    /// It did as it was told by a pause, an upgrade or a cancel.
    Stopped,
}
