//! Turns a Hop pipeline into a dataflow.
//!
//! A transform implements [`Transform`] on its settings struct, and is listed as a [`Plugin`].
//! The planner does all that is common to transforms: hops, copies, partitions and error rows.

mod column;
mod context;
mod execution;
pub mod file_list;
mod host;
mod outcome;
mod pipeline;
mod planner;
mod registry;
mod rehearsal;
mod scope;
mod step;
mod survey;
mod transaction;
mod transform;
mod usage;

pub use column::{Column, Stream};
pub use context::{Lane, PlanContext};
pub use execution::Execution;
pub use host::{Host, Launch, Override, Purpose, Runners, Start, StreamStep, Streams, Workflows};
pub use outcome::{Outcome, ResultFile, ResultFileKind, Rows};
pub use pipeline::Pipeline;
pub use planner::{ALLOW_UNSUPPORTED, Finished, Frozen, Plan};
pub use registry::{Plugin, Registry};
pub use scope::{Scope, ScopeKind};
pub use step::Step;
pub use survey::{Call, Inspection, is_unresolved, is_workflow, survey, survey_calls};
pub use transaction::{Participant, Transaction};
pub use transform::{Links, Transform};
pub use usage::Demand;
