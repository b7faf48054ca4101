//! Cuts a dataflow into stages and runs them.

mod edge;
mod embedded;
mod error_limit;
mod explain;
mod layout;
mod queue;
mod stage;
mod start;
mod station;
mod threads;

pub use embedded::{Embedded, run_stages};
pub use explain::{explain_dot, explain_text};
pub use layout::{Edge, Feed, Fork, Layout};
