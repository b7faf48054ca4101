//! Sorted runs on disk, and their merge.
//!
//! Runs are merged a slice of the key range at a time. Blocks are loaded in the order of their first
//! keys, so every row before the first key of the next block is in memory. Those rows are put in
//! order by the in-memory sort, which uses all cores where a heap of cursors would use one.

use std::sync::Arc;

use arrow::row::OwnedRow;
use penstock_core::{BATCH_ROWS, Batch, NodeContext, Result, SpillFile, Spilled};

use crate::sorter::{Held, Sorted};
use crate::{Piece, SortKeys};

/// How a merge spends its part of `--memory`.
struct Budget {
    block_bytes: usize,
    /// How many runs are merged at once. Each keeps up to one block in memory between slices.
    fan_in: usize,
    slice_bytes: usize,
}

impl Budget {
    fn of(cx: &NodeContext) -> Self {
        let limit = cx.run().resources().memory_limit;
        let block_bytes = (limit / 512).clamp(32 << 10, 1 << 20);
        let fan_in = (limit / 8 / block_bytes).max(8);
        Self { block_bytes, fan_in, slice_bytes: (limit / 16).clamp(4 * block_bytes, 32 << 20) }
    }
}

pub struct Run {
    file: Arc<SpillFile>,
    blocks: Vec<Block>,
}

struct Block {
    first_key: OwnedRow,
    rows: Spilled,
}

impl Run {
    pub fn create() -> Result<Self> {
        Ok(Self { file: SpillFile::create()?, blocks: Vec::new() })
    }

    /// The rows must not sort before those that the run has.
    pub fn append(&mut self, cx: &NodeContext, keys: &SortKeys, sorted: Sorted) -> Result<()> {
        let rows = (Budget::of(cx).block_bytes / sorted.bytes_per_row()).clamp(1, BATCH_ROWS);
        let blocks = cx.parallel(sorted.pieces(rows), |piece| {
            let batch = piece()?;
            Ok(Block { first_key: key_at(keys, &batch, 0)?, rows: self.file.write(&batch)? })
        })?;
        self.blocks.extend(blocks);
        Ok(())
    }
}

/// Of equal keys, those of an earlier run come first.
pub fn merge_all(
    cx: &NodeContext,
    keys: &SortKeys,
    mut runs: Vec<Run>,
    take: &mut dyn FnMut(Piece) -> Result<()>,
) -> Result<()> {
    let fan_in = Budget::of(cx).fan_in;
    while runs.len() > fan_in {
        let mut shorter = std::mem::take(&mut runs).into_iter().peekable();
        while shorter.peek().is_some() {
            let mut longer = Run::create()?;
            let some = shorter.by_ref().take(fan_in).collect();
            merge(cx, keys, some, &mut |slice| longer.append(cx, keys, slice))?;
            runs.push(longer);
        }
    }
    merge(cx, keys, runs, &mut |slice| {
        slice.pieces(BATCH_ROWS).into_iter().try_for_each(&mut *take)
    })
}

fn merge(
    cx: &NodeContext,
    keys: &SortKeys,
    runs: Vec<Run>,
    take: &mut dyn FnMut(Sorted) -> Result<()>,
) -> Result<()> {
    let Budget { block_bytes, slice_bytes, .. } = Budget::of(cx);
    let mut loaded: Vec<Vec<Batch>> = vec![Vec::new(); runs.len()];
    let leftovers = cx.reserve_memory();
    let mut waiting: Vec<(usize, Block)> = Vec::new();
    for (index, run) in runs.into_iter().enumerate() {
        waiting.extend(run.blocks.into_iter().map(|block| (index, block)));
    }
    waiting.sort_by(|(_, left), (_, right)| left.first_key.cmp(&right.first_key));

    let mut waiting = waiting.into_iter().peekable();
    while waiting.peek().is_some() {
        let (mut blocks, mut bytes) = (Vec::new(), 0);
        while let Some((run, block)) = waiting.next_if(|_| bytes < slice_bytes) {
            bytes += block.rows.size();
            blocks.push((run, block.rows));
        }
        for (run, batch) in cx.parallel(blocks, |(run, rows)| Ok((run, rows.load()?)))? {
            loaded[run].push(batch);
        }

        let bound = waiting.peek().map(|(run, block)| (&block.first_key, *run));
        let mut slice = Vec::new();
        for (run, batches) in loaded.iter_mut().enumerate() {
            // Only a run's last block can reach past the bound.
            let Some(last) = batches.pop() else { continue };
            let ready =
                bound.map_or(Ok(last.len()), |bound| rows_up_to(keys, &last, run, bound))?;
            slice.append(batches);
            slice.extend((ready > 0).then(|| last.slice(0, ready)));
            batches.extend((ready < last.len()).then(|| last.slice(ready, last.len() - ready)));
        }
        leftovers.resize(loaded.iter().flatten().count() * block_bytes);
        let reservation = cx.reserve_memory();
        reservation.grow(bytes + slice.iter().map(|rows| keys.working_memory(rows)).sum::<usize>());
        take(Sorted::new(cx, keys, Held::all(cx, keys, slice)?, reservation)?)?;
    }
    Ok(())
}

/// How many rows of a block of `run` do not come after the first row of a block of another run.
fn rows_up_to(
    keys: &SortKeys,
    block: &Batch,
    run: usize,
    bound: (&OwnedRow, usize),
) -> Result<usize> {
    let (mut low, mut high) = (0, block.len());
    while low < high {
        let middle = low.midpoint(high);
        match (&key_at(keys, block, middle)?, run) <= bound {
            true => low = middle + 1,
            false => high = middle,
        }
    }
    Ok(low)
}

fn key_at(keys: &SortKeys, batch: &Batch, row: usize) -> Result<OwnedRow> {
    Ok(keys.encode(&batch.slice(row, 1))?.row(0).owned())
}
