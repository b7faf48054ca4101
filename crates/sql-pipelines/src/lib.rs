//! Declarative SQL pipelines: their graph, and what a refresh must do.
//!
//! A [`Project`] is what the files say. Its [`Graph`] is the project resolved against a warehouse
//! at one moment, with all its problems; nothing is written until [`Graph::refresh`].

mod analysis;
mod batch;
mod comments;
mod dataset;
mod explain;
mod feeds;
mod flow_run;
mod graph;
mod inputs;
mod job;
mod lineage;
mod lock;
mod offsets;
mod preview;
mod project;
mod reading;
mod recipe;
mod refusals;
mod report;
mod schedule;
mod schema;
mod seen;
mod selection;
mod spec;
mod table_run;
mod target;
mod upkeep;

pub use batch::{is_frozen_flow, plan_again};
pub use dataset::{Dataset, DatasetName, Flow, Kind};
pub use feeds::Feeds;
pub use graph::Graph;
pub use lock::Lock;
pub use project::Project;
pub use report::{DatasetReport, ExpectationReport, Outcome};
pub use schedule::Refresh;
pub use selection::Selection;
pub use spec::{Spec, spec_around};
