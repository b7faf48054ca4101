//! Resolved queries, and their optimiser.

mod plan;
mod table;

pub use plan::{
    Aggregation, Frame, FrameBound, JoinKind, Measure, Phase, Plan, Scan, SortKey, Windowed,
    WindowedFunction,
};
pub use table::{ScanRequest, Table};
