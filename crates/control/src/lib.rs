//! The control plane's entities and rules. Nothing here reads a clock, a file or a socket.

mod access;
mod admission;
mod catalog;
mod cluster;
mod cron;
pub mod drawing;
mod entities;
mod event;
mod job;
mod operation;
pub mod protocol;
mod refusal;
mod resolver;
pub mod rows;
pub mod runtime_configuration;
mod schedule;
mod situation;
mod version;

pub use access::{NewToken, Role, Token};
pub use admission::Request;
pub use catalog::{
    Catalog, CatalogVersion, CatalogVersions, Dependency, InputVersion, Layer, LayerKind, Layers,
    NewCatalog, Observation, OutputVersion, ProcessingType,
};
pub use cluster::{ClusterConfiguration, GcProfile, Runner, RunnerKind};
pub use entities::{
    Mode, NewPipeline, NewTemplate, NewTemplateVersion, Package, Pipeline, PipelinePatch, Template,
    TemplatePatch, TemplateVersion,
};
pub use event::{Decision, Event, Happening};
pub use job::{Ending, Job, JobMetrics, JobState, Usage};
pub use operation::{Arguments, Operation, OperationState, OperationType};
pub use refusal::{Refusal, Result};
pub use resolver::{History, MOST_TRIES};
pub use schedule::{MissedTicks, Schedule, ScheduleType, TickProcessing};
pub use situation::{Change, Situation};
pub use version::{NewVersion, Progress, Settings, Version, VersionState};

pub type Time = chrono::DateTime<chrono::Utc>;

/// How a state or a kind is spelt in JSON.
pub fn word(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}
