//! Numbers the distinct keys of a stream, within `--memory`.
//!
//! Once the table is full it takes no new keys. Rows of the keys that it has go on as before, so
//! that each group still sees its rows in order; the others are set aside on disk, by hash, and
//! each such partition gets a table of its own afterwards.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, UInt32Array};
use arrow::datatypes::{Field as ArrowField, Schema as ArrowSchema};
use datafusion_common::hash_utils::{QualityRandomState, create_hashes};
use datafusion_physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion_physical_plan::aggregates::order::GroupOrdering;
use foldhash::fast::RandomState;
use penstock_core::{
    BATCH_ROWS, Batch, Batches, MemoryReservation, NodeContext, Result, SpillFile, Spilled,
};
use penstock_sorting::{must_hold, try_hold};

const PARTITIONS: usize = 32;

/// Rows for one table. Their first columns are the keys, and the last is the row's number.
pub struct Pass {
    pub rows: Batches,
    depth: u64,
}

impl Pass {
    pub fn first(rows: Batches) -> Self {
        Self { rows, depth: 0 }
    }

    /// Reads pieces back, several at a time, as each holds only a fraction of a batch.
    fn of_partition(pieces: Vec<Spilled>, depth: u64) -> Self {
        let mut pieces = pieces.into_iter();
        let mut next_batch = move || {
            let (mut loaded, mut rows) = (Vec::new(), 0);
            while rows < BATCH_ROWS
                && let Some(piece) = pieces.next()
            {
                let piece = piece.load()?;
                rows += piece.len();
                loaded.push(piece);
            }
            (rows > 0).then(|| Batch::concat(&loaded)).transpose()
        };
        Self { rows: Box::new(std::iter::from_fn(move || next_batch().transpose())), depth }
    }
}

/// The rows of a batch that a table took.
pub struct Grouped {
    pub batch: Batch,
    pub groups: Vec<usize>,
    /// For each group that is new, in the order of their numbers, its first row.
    pub firsts: UInt32Array,
}

pub struct KeyTable {
    cx: NodeContext,
    key_count: usize,
    /// Seeds the hash, so that the keys of one partition spread out again.
    depth: u64,
    values: Option<Box<dyn GroupValues>>,
    /// The hash of each group's key.
    hashes: Vec<u64>,
    overflow: Option<Overflow>,
    reservation: MemoryReservation,
}

struct Overflow {
    known: HashSet<u64, RandomState>,
    file: Arc<SpillFile>,
    partitions: Vec<Vec<Spilled>>,
}

impl KeyTable {
    pub fn new(cx: &NodeContext, key_count: usize, pass: &Pass) -> Self {
        Self {
            cx: cx.clone(),
            key_count,
            depth: pass.depth,
            values: None,
            hashes: Vec::new(),
            overflow: None,
            reservation: cx.reserve_memory(),
        }
    }

    pub fn group_count(&self) -> usize {
        self.hashes.len()
    }

    /// Whether it has seen every row of the stream so far.
    pub fn is_complete(&self) -> bool {
        self.depth == 0 && self.overflow.is_none()
    }

    pub fn group(&mut self, batch: Batch) -> Result<Grouped> {
        let batch = self.set_aside_unknown(batch)?;
        let known = self.group_count();
        let mut groups = vec![0; batch.len()];
        let group_count = match &batch.columns()[..self.key_count] {
            _ if batch.is_empty() => known,
            [] => 1,
            keys => {
                let values = self.values.take().map_or_else(|| table_for(keys), Ok)?;
                let values = self.values.insert(values);
                values.intern(keys, &mut groups)?;
                values.len()
            }
        };
        let mut firsts = vec![0; group_count - known];
        if !firsts.is_empty() {
            let new = groups.iter().enumerate().rev().filter(|(_, group)| **group >= known);
            new.for_each(|(row, group)| firsts[group - known] = row as u32);
        }
        let firsts = UInt32Array::from(firsts);
        if !firsts.is_empty() {
            let keys = batch.with_columns(batch.columns()[..self.key_count].to_vec());
            let hashes = self.hash(&keys.take(&firsts)?)?;
            self.hashes.extend(hashes);
        }
        Ok(Grouped { batch, groups, firsts })
    }

    /// Counts the table, with `state_bytes` that its groups hold elsewhere, and closes it if full.
    pub fn account(&mut self, state_bytes: usize) -> Result<()> {
        let keys = self.values.as_ref().map_or(0, |values| values.size());
        let size = keys + state_bytes + self.group_count() * 3 * size_of::<u64>();
        // Twice, because tables grow by doubling.
        if self.overflow.is_none() && !try_hold(&self.cx, &self.reservation, 2 * size) {
            self.overflow = Some(Overflow {
                known: self.hashes.iter().copied().collect(),
                file: SpillFile::create()?,
                partitions: vec![Vec::new(); PARTITIONS],
            });
        }
        if self.overflow.is_some() {
            must_hold(&self.cx, &self.reservation, size, "the values that the groups collect")?;
        }
        Ok(())
    }

    /// The rows that were set aside, and the memory that the table was granted.
    pub fn finish(self) -> (Vec<Pass>, MemoryReservation) {
        let partitions = self.overflow.into_iter().flat_map(|overflow| overflow.partitions);
        let used = partitions.filter(|pieces| !pieces.is_empty());
        (used.map(|pieces| Pass::of_partition(pieces, self.depth + 1)).collect(), self.reservation)
    }

    fn hash(&self, batch: &Batch) -> Result<Vec<u64>> {
        let mut hashes = vec![0; batch.len()];
        let keys = &batch.columns()[..self.key_count];
        create_hashes(keys, &QualityRandomState::with_seed(self.depth), &mut hashes)?;
        Ok(hashes)
    }

    /// A new key that shares its hash with a known one is let in, with all its rows.
    fn set_aside_unknown(&mut self, batch: Batch) -> Result<Batch> {
        let hashes = self.overflow.as_ref().map(|_| self.hash(&batch)).transpose()?;
        let (Some(overflow), Some(hashes)) = (&mut self.overflow, hashes) else { return Ok(batch) };
        let mut aside = vec![Vec::new(); PARTITIONS];
        let mut is_known = Vec::with_capacity(hashes.len());
        for (row, hash) in (0u32..).zip(hashes) {
            let known = overflow.known.contains(&hash);
            is_known.push(known);
            if !known {
                aside[(hash >> 32) as usize % PARTITIONS].push(row);
            }
        }
        for (rows, pieces) in aside.into_iter().zip(&mut overflow.partitions) {
            if !rows.is_empty() {
                pieces.push(overflow.file.write(&batch.take(&rows.into())?)?);
            }
        }
        batch.filter(&BooleanArray::from(is_known))
    }
}

fn table_for(keys: &[ArrayRef]) -> Result<Box<dyn GroupValues>> {
    let fields = keys.iter().map(|key| ArrowField::new("", key.data_type().clone(), true));
    let schema = Arc::new(ArrowSchema::new(fields.collect::<Vec<_>>()));
    Ok(new_group_values(schema, &GroupOrdering::None)?)
}
