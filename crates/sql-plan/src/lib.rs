//! Resolved queries, and their optimiser.

mod columns;
mod estimate;
mod explain;
mod join_key;
mod optimise;
mod plan;
mod stack;
mod table;
mod traverse;

pub use columns::{fresh, passed_on, same};
pub use join_key::JoinKey;
pub use optimise::{optimise, optimise_all};
pub use plan::{
    Aggregation, Frame, FrameBound, JoinKind, Measure, Phase, Plan, Scan, SortKey, Windowed,
    WindowedFunction,
};
pub use stack::on_deep_stack;
pub use table::{ScanRequest, Table};
