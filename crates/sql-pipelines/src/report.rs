//! What a refresh did.

use std::fmt;

use penstock_core::Error;
use penstock_sql_syntax::ast::Violation;
use serde::Serialize;

use crate::{Dataset, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// There was nothing to do.
    Unchanged,
    /// Only new input was read.
    Updated,
    /// All input was read, and the table's rows were replaced.
    Recomputed,
    /// A view's query was stored in the catalog.
    Published,
    Failed,
    /// Something that it reads has failed.
    Skipped,
}

#[derive(Clone, Debug, Serialize)]
pub struct DatasetReport {
    pub name: String,
    pub kind: Kind,
    pub outcome: Outcome,
    /// Why it was recomputed or skipped.
    pub reason: Option<String>,
    pub rows_written: u64,
    /// Rows that were dropped for being behind a watermark.
    pub late_rows: u64,
    /// The least of its flows, in microseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watermark: Option<i64>,
    #[serde(skip)]
    pub state_bytes: u64,
    pub expectations: Vec<ExpectationReport>,
    pub seconds: f64,
    pub errors: Vec<Error>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ExpectationReport {
    pub name: String,
    /// `warn`, `drop` or `fail`.
    pub action: &'static str,
    pub violations: u64,
}

impl DatasetReport {
    pub(crate) fn new(dataset: &Dataset) -> Self {
        let expectations = dataset.definition.expectations.iter().map(|own| ExpectationReport {
            name: own.name.last().to_owned(),
            action: match own.on_violation {
                Violation::Warn => "warn",
                Violation::DropRow => "drop",
                Violation::FailUpdate => "fail",
            },
            violations: 0,
        });
        Self {
            name: dataset.label.clone(),
            kind: dataset.kind,
            outcome: Outcome::Unchanged,
            reason: None,
            rows_written: 0,
            late_rows: 0,
            watermark: None,
            state_bytes: 0,
            expectations: expectations.collect(),
            seconds: 0.0,
            errors: Vec::new(),
        }
    }
}

fn rows(count: u64) -> String {
    format!("{count} {}", if count == 1 { "row" } else { "rows" })
}

/// As the log says it.
impl fmt::Display for DatasetReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = self.reason.as_ref().map_or(String::new(), |reason| format!(", as {reason}"));
        match self.outcome {
            Outcome::Unchanged => return f.write_str("up to date"),
            Outcome::Published => return f.write_str("stored in the catalog"),
            Outcome::Skipped => return write!(f, "skipped{reason}"),
            Outcome::Failed if self.rows_written == 0 => {
                return f.write_str("failed, and keeps its rows");
            }
            Outcome::Failed => f.write_str("failed in part"),
            Outcome::Updated => f.write_str("updated from new rows"),
            Outcome::Recomputed => write!(f, "computed in full{reason}"),
        }?;
        write!(f, ": {} written in {:.2} s", rows(self.rows_written), self.seconds)?;
        if self.late_rows > 0 {
            write!(f, "\n{} came behind the watermark: dropped", rows(self.late_rows))?;
        }
        for ExpectationReport { name, action, violations } in &self.expectations {
            if *violations > 0 {
                let fate = if *action == "drop" { "dropped" } else { "kept" };
                write!(f, "\n{} violated the expectation '{name}': {fate}", rows(*violations))?;
            }
        }
        Ok(())
    }
}
