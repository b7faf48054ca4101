//! The share of a source's files that one worker reads.

use serde::{Deserialize, Serialize};

/// Read one after another, a source's shards give exactly its rows.
pub type Shard = Vec<FilePart>;

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq, Serialize)]
pub struct FilePart {
    pub name: String,
    /// In bytes or row groups, as the format has it.
    pub start: u64,
    pub end: u64,
    /// How many lines of the file, and how many rows, come before `start`.
    pub lines_before: u64,
    pub rows_before: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct ShardSize {
    pub most_shards: usize,
    pub least_bytes: u64,
}

impl ShardSize {
    /// The size to aim for, if the input has `total` bytes.
    pub fn bytes(&self, total: u64) -> u64 {
        let count = (total / self.least_bytes.max(1)).clamp(1, self.most_shards.max(1) as u64);
        total.div_ceil(count).max(1)
    }
}
