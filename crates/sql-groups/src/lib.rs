//! The nodes that run aggregates, windows, sessions and DISTINCT.
//!
//! Each function takes a plan node's parameters and the columns of its input's batches, and returns
//! tasks to be chained in that order. The last one gives exactly the plan node's `columns()`.

mod aggregate;
mod batches;
mod measure;
mod partitions;
mod sessions;
mod window;

pub use aggregate::{aggregate, distinct};
pub use measure::state_type;
pub use sessions::{sessions, sessions_order};
pub use window::{window, window_order};
