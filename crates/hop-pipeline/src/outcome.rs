//! Hop's `Result`: what a pipeline or an action hands to whatever runs next.

use std::path::PathBuf;
use std::time::SystemTime;

use indexmap::IndexMap;
use penstock_core::Batch;
use penstock_hop_values::Schema;
use serde::{Deserialize, Serialize};

/// Rows in memory. No field is lazy.
#[derive(Clone, Default)]
pub struct Rows {
    pub schema: Schema,
    pub batches: Vec<Batch>,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.batches.iter().map(Batch::len).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
pub enum ResultFileKind {
    #[default]
    General,
    Log,
    ErrorLine,
    Error,
    Warning,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ResultFile {
    pub kind: ResultFileKind,
    /// The pipeline or workflow that added it.
    pub parent: String,
    /// The transform or action that added it.
    pub origin: String,
    pub comment: String,
    pub added: SystemTime,
}

impl ResultFile {
    pub fn new(parent: &str, origin: &str, comment: &str) -> Self {
        Self {
            kind: ResultFileKind::General,
            parent: parent.to_owned(),
            origin: origin.to_owned(),
            comment: comment.to_owned(),
            added: SystemTime::now(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Outcome {
    pub success: bool,
    pub errors: u64,
    pub exit_status: i32,
    pub stopped: bool,
    pub lines_read: u64,
    pub lines_written: u64,
    pub lines_input: u64,
    pub lines_output: u64,
    pub lines_updated: u64,
    pub lines_rejected: u64,
    pub lines_deleted: u64,
    pub files_retrieved: u64,
    pub rows: Rows,
    pub files: IndexMap<PathBuf, ResultFile>,
    pub log_text: String,
}
