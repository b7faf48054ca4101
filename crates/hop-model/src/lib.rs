//! Hop's files and projects: pipelines, workflows, variables and metadata, as they are stored.
//!
//! Nothing here runs anything or knows a particular transform. A transform reads its own options
//! with [`Element::settings`]; the [`settings`] module says how.

mod definition;
pub mod injection;
mod parameters;
mod password;
mod paths;
mod pipeline;
mod project;
pub mod settings;
mod variables;
mod workflow;
pub mod xml;

pub use injection::{Injected, inject, injection_keys};
pub use parameters::{Parameter, activate_parameters};
pub use password::password;
pub use paths::{data_path, file_url, local_path};
pub use pipeline::{
    ErrorHandling, PartitionMethod, Partitioning, PipelineFile, PipelineHop, TransformEntry,
};
pub use project::{FrozenProject, Project, ProjectOptions, RunConfiguration};
pub use settings::Located;
pub use variables::{Unresolved, Variables};
pub use workflow::{ActionEntry, WorkflowFile, WorkflowHop};
pub use xml::Element;
