//! Hop's workflows and their actions.
//!
//! An action implements [`Action`] on its settings struct, and is listed as an [`ActionPlugin`].
//! The [`WorkflowEngine`] does all that is common to actions: hops, errors and the captured log.

mod action;
mod actions;
mod child;
mod condition;
mod context;
mod engine;
mod files;
mod log_file;
mod log_pipelines;
mod network;
mod results;

pub use action::{Action, ActionPlugin};
pub use actions::actions;
pub use context::{ActionContext, InspectContext};
pub use engine::WorkflowEngine;
pub use log_pipelines::LogPipelines;
pub use network::{interruptibly, root_cause};
