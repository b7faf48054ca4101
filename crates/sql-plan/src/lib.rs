//! Resolved queries, and their optimiser.

mod estimate;
mod explain;
mod join_key;
mod memory_table;
mod optimise;
mod plan;
mod stack;
mod table;
mod traverse;

pub use explain::explain;
pub use join_key::JoinKey;
pub use memory_table::MemoryTable;
pub use optimise::{optimise, optimise_all};
pub use plan::{
    Aggregation, Frame, FrameBound, JoinKind, Measure, Phase, Plan, Scan, SortKey, Windowed,
    WindowedFunction,
};
pub use stack::on_deep_stack;
pub use table::{ScanRequest, Table};
pub use traverse::{transform_all, walk_all};
