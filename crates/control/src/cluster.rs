//! Where a job runs, and how large it may be.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Mode, Refusal, Result};

const FIELDS: [&str; 4] = [
    "supervisorUnits",
    "supervisorAdditionalOverheadMemory",
    "workerAdditionalOverheadMemory",
    "gcProfile",
];

/// A unit is one CPU and the server's `--unit-memory`.
#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ClusterConfiguration {
    pub supervisor_units: u32,
    pub worker_units: u32,
    pub workers: u32,
    pub supervisor_additional_overhead_memory: f64,
    pub worker_additional_overhead_memory: f64,
    pub gc_profile: GcProfile,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GcProfile {
    G1gc,
    Parallel,
    Zgc,
}

impl Default for ClusterConfiguration {
    fn default() -> Self {
        Self {
            supervisor_units: 1,
            worker_units: 1,
            workers: 1,
            supervisor_additional_overhead_memory: 0.0,
            worker_additional_overhead_memory: 0.0,
            gc_profile: GcProfile::G1gc,
        }
    }
}

impl ClusterConfiguration {
    pub fn check(&self, parent: &str, mode: Mode) -> Result<()> {
        let field = |name: &str| format!("{parent}.{name}");
        Refusal::unless_within(&field(FIELDS[0]), self.supervisor_units, 1..=15)?;
        Refusal::unless_within(&field("workerUnits"), self.worker_units, 1..=15)?;
        Refusal::unless_within(&field("workers"), self.workers, 1..=199)?;
        for (name, overhead) in [
            (FIELDS[1], self.supervisor_additional_overhead_memory),
            (FIELDS[2], self.worker_additional_overhead_memory),
        ] {
            Refusal::unless_within(&field(name), overhead, 0.0..=0.05)?;
            if mode == Mode::Stream && overhead > 0.0 {
                return Err(Refusal::invalid(&field(name), "it is for batch versions only"));
            }
        }
        Ok(())
    }

    pub fn units(&self) -> u32 {
        self.workers * self.worker_units
    }

    pub fn shortfalls(&self, minimum: &Self) -> Vec<String> {
        let sizes = [
            (FIELDS[0], self.supervisor_units, minimum.supervisor_units),
            ("workerUnits", self.worker_units, minimum.worker_units),
            ("workers", self.workers, minimum.workers),
        ];
        let short = sizes.into_iter().filter(|(_, own, least)| own < least);
        short
            .map(|(name, own, least)| format!("{name} is {own}, and the template suggests {least}"))
            .collect()
    }
}

/// A place to run jobs, from the server's own configuration.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Runner {
    #[serde(default)]
    pub name: String,
    pub kind: RunnerKind,
    /// A Flink or Spark cluster that is already up.
    pub master: Option<String>,
    /// For `beam`: the job server.
    pub endpoint: Option<String>,
    pub exchange: Option<String>,
    pub worker: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RunnerKind {
    #[default]
    Embedded,
    Flink,
    Spark,
    Beam,
}

impl Runner {
    /// Whether a job starts a whole cluster of its own on the server's machine.
    pub fn starts_cluster(&self) -> bool {
        matches!(self.kind, RunnerKind::Flink | RunnerKind::Spark) && self.master.is_none()
    }

    /// Whether work goes on there when the job's process has gone. Spark's driver goes with it.
    pub fn outlives_job(&self) -> bool {
        self.kind == RunnerKind::Beam || (self.kind == RunnerKind::Flink && self.master.is_some())
    }

    pub fn ignored_fields(&self) -> Vec<String> {
        let ignored = if self.starts_cluster() { &FIELDS[1..3] } else { &FIELDS[..] };
        ignored.iter().map(|name| format!("clusterConfiguration.{name}")).collect()
    }

    /// What a job takes of a server with `capacity` units.
    pub fn units_taken(&self, cluster: &ClusterConfiguration, capacity: u32) -> u32 {
        let is_here = self.kind == RunnerKind::Embedded || self.starts_cluster();
        if is_here { cluster.units().min(capacity) } else { 1 }
    }
}
