//! A version of a pipeline: settings that never change, and how far it has come.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::runtime_configuration::{self, Properties};
use crate::{
    CatalogVersions, ClusterConfiguration, Decision, Mode, Pipeline, Refusal, Result, Runner,
    Schedule, TemplateVersion, Time,
};

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum VersionState {
    #[default]
    Ready,
    Scheduled,
    Running,
    Paused,
}

#[derive(Clone, Debug, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    pub id: Uuid,
    pub pipeline_id: Uuid,
    pub pipeline: String,
    pub number: u64,
    pub mode: Mode,
    pub state: VersionState,
    pub created_at: Time,
    pub settings: Settings,
    /// The template's defaults, overridden by the version's own.
    pub merged_runtime_configuration: Properties,
    /// The settings that have no effect on its runner.
    pub ignored_fields: Vec<String>,
    pub warnings: Vec<String>,
    pub progress: Progress,
}

#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    pub template_version_id: Uuid,
    /// Each input id of the template version, with a catalog's name.
    #[serde(default)]
    pub input_catalogs: BTreeMap<String, String>,
    pub output_catalog: String,
    #[serde(default = "embedded")]
    pub runner: String,
    pub billing_tag: Option<String>,
    /// Java properties text.
    #[serde(default)]
    pub runtime_configuration: String,
    #[serde(default)]
    pub scheduler_configuration: Schedule,
    #[serde(default)]
    pub cluster_configuration: ClusterConfiguration,
}

impl Settings {
    /// Run Now, embedded, without inputs.
    pub fn new(template_version_id: Uuid, output_catalog: String) -> Self {
        Self {
            template_version_id,
            input_catalogs: BTreeMap::new(),
            output_catalog,
            runner: embedded(),
            billing_tag: None,
            runtime_configuration: String::new(),
            scheduler_configuration: Schedule::default(),
            cluster_configuration: ClusterConfiguration::default(),
        }
    }
}

fn embedded() -> String {
    "embedded".to_owned()
}

/// What the scheduler remembers of an active version.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Progress {
    /// What began the schedule: an operation, or the adoption of the output's tables.
    pub activation: Uuid,
    /// It goes back to `ready` after one job.
    pub runs_once: bool,
    /// The next job rebuilds the output.
    pub full_refresh: bool,
    pub planned_run: Option<PlannedRun>,
    pub restarts: u32,
    /// The cause of the last job that a change started.
    pub last_change: Option<String>,
    pub next_tick: Option<Time>,
    /// With `missedTicks: once`, the tick that the next job makes up for.
    pub missed_tick: Option<Time>,
    pub next_poll: Option<Time>,
    /// When the scheduler next has something to decide.
    pub wake_at: Option<Time>,
    pub latest_decision: Option<Decision>,
}

/// A job that is yet to be created.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlannedRun {
    pub cause: String,
    pub attempt: u32,
    pub at: Time,
    /// If there are none, it takes the newest consistent set.
    pub catalog_versions: Option<CatalogVersions>,
    pub runtime_configuration: Option<Properties>,
}

pub struct NewVersion<'a> {
    pub pipeline: &'a Pipeline,
    pub template: &'a TemplateVersion,
    pub runner: &'a Runner,
    pub settings: Settings,
}

impl NewVersion<'_> {
    pub fn create(self, id: Uuid, number: u64, now: Time) -> Result<Version> {
        let (settings, template) = (self.settings, &self.template.settings);
        if !settings.input_catalogs.keys().eq(&template.input_ids) {
            let ids = Vec::from_iter(template.input_ids.iter().cloned()).join(", ");
            let message = format!("the template version has the input ids [{ids}]");
            return Err(Refusal::invalid("inputCatalogs", message));
        }
        let mut tags = settings.billing_tag.iter();
        tags.try_for_each(|tag| Refusal::unless_name("billingTag", tag, 4..=16))?;
        settings.scheduler_configuration.check(template.mode, now)?;
        let cluster = &settings.cluster_configuration;
        cluster.check("clusterConfiguration", template.mode)?;
        let field = "runtimeConfiguration";
        let defaults =
            runtime_configuration::parse(field, &template.default_runtime_configuration)?;
        let merged =
            runtime_configuration::merge(defaults, field, &settings.runtime_configuration)?;
        Ok(Version {
            id,
            pipeline_id: self.pipeline.id,
            pipeline: self.pipeline.name.clone(),
            number,
            mode: template.mode,
            state: VersionState::Ready,
            created_at: now,
            merged_runtime_configuration: merged,
            ignored_fields: self.runner.ignored_fields(),
            warnings: template.minimum_cluster.iter().flat_map(|m| cluster.shortfalls(m)).collect(),
            progress: Progress::default(),
            settings,
        })
    }
}

impl Version {
    pub fn schedule(&self) -> &Schedule {
        &self.settings.scheduler_configuration
    }
}

impl Progress {
    pub(crate) fn update_wake_time(&mut self) {
        let planned = self.planned_run.as_ref().map(|run| run.at);
        self.wake_at = [planned, self.next_tick, self.next_poll].into_iter().flatten().min();
    }
}
