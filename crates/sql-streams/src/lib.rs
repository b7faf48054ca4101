//! Rewrites a plan so that it handles only new rows: streams, CDC and incremental views.
//!
//! A [`Step`] turns a query into the plans of one batch: the rows for the table, the rows that
//! each operator keeps for the next batch, and a few counts. They are ordinary plans, so they spill
//! and run on a cluster as any other. Nothing here reads or writes.

mod aggregate;
mod changes;
mod event_time;
mod expectations;
mod join;
mod parts;
mod step;
mod stream;
mod view;

pub use changes::Changes;
pub use expectations::{Action, Expectation};
pub use parts::by_name;
pub use step::{Growth, Kept, Past, StateUpdate, Step, Tally};
pub use stream::Watermarks;
pub use view::why_unrepeatable;
