//! What only a pipeline declares.

use std::sync::Arc;

use penstock_core::Position;

use super::{Expr, Name, Query, Relation, TableDefinition};

/// `CREATE [OR REFRESH] [PRIVATE] MATERIALIZED VIEW` (or `LIVE TABLE`), and
/// `STREAMING [LIVE] TABLE`.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateDataset {
    pub name: Name,
    pub is_streaming: bool,
    /// `PRIVATE`, or `TEMPORARY` as it was once called.
    pub is_private: bool,
    /// `CREATE SINK`, which is a private streaming table whose rows are sent on.
    pub is_sink: bool,
    pub if_not_exists: bool,
    pub definition: TableDefinition,
    /// `AS query`, `FLOW INSERT BY NAME query` or `FLOW AUTO CDC ...`.
    pub body: Option<FlowBody>,
}

/// `CREATE FLOW`, or an `APPLY CHANGES INTO` or `AUTO CDC INTO` on its own, which has no name.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateFlow {
    pub name: Option<Name>,
    pub comment: Option<String>,
    pub target: Name,
    pub is_once: bool,
    pub body: FlowBody,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FlowBody {
    Query(Box<Query>),
    Cdc(Box<Cdc>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cdc {
    pub source: Relation,
    pub keys: Vec<Name>,
    pub ignores_null_updates: bool,
    pub delete_when: Option<Expr>,
    pub truncate_when: Option<Expr>,
    pub sequence_by: Expr,
    pub columns: ColumnChoice,
    /// 1 or 2.
    pub scd_type: u8,
    pub track_history: Option<ColumnChoice>,
    /// From `FROM` on.
    pub text: Arc<str>,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnChoice {
    Only(Vec<Name>),
    /// With none, it is every column.
    Except(Vec<Name>),
}

/// `CONSTRAINT name EXPECT (condition) [ON VIOLATION ...]`
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    pub name: Name,
    pub condition: Expr,
    /// Of the condition.
    pub text: Arc<str>,
    pub on_violation: Violation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    Warn,
    DropRow,
    FailUpdate,
}
