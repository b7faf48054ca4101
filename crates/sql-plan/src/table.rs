//! What a query can read.

use std::any::Any;

use penstock_core::{Result, Source};
use penstock_spark_values::{Column, Expr, Field};

/// Rows that do not change: a table at one version, or files that have been listed.
pub trait Table: Any + Send + Sync {
    /// For plans and messages.
    fn name(&self) -> String;

    fn fields(&self) -> &[Field];

    /// How many of the last fields only a query that names them gets, as `_metadata`.
    fn hidden_fields(&self) -> usize {
        0
    }

    /// A rough count. It must be the same on every machine, as it decides the order of joins.
    fn estimated_rows(&self) -> u64;

    /// A source whose batches have exactly the requested columns. It reads nothing until it runs.
    fn scan(&self, request: &ScanRequest) -> Result<Box<dyn Source>>;
}

#[derive(Clone, Debug)]
pub struct ScanRequest {
    /// Each with its index among the table's fields.
    pub columns: Vec<(usize, Column)>,
    /// Conditions on those columns, by which files may be skipped. The plan applies them again.
    pub filters: Vec<Expr>,
}
