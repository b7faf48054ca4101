//! Takes batches in, and hands their rows out in order.

use std::sync::Arc;

use penstock_core::{BATCH_ROWS, Batch, MemoryReservation, NodeContext, Result};

use crate::dense::Dense;
use crate::gather::Gatherer;
use crate::merge::{self, Run};
use crate::packed::{self, Survey};
use crate::{SortKeys, prefixed, try_hold};

/// Batches are made dense on all cores, once they come to this many bytes.
const GROUP_BYTES: usize = 8 << 20;

/// Makes one batch of the result. Pieces are independent, so they can be made on any core.
pub type Piece = Box<dyn FnOnce() -> Result<Batch> + Send>;

pub struct Sorter {
    cx: NodeContext,
    keys: SortKeys,
    fresh: Vec<Batch>,
    fresh_memory: MemoryReservation,
    held: Vec<Held>,
    reservation: MemoryReservation,
    runs: Vec<Run>,
}

/// A batch that waits to be sorted.
pub struct Held {
    rows: Dense,
    surveys: Vec<Survey>,
    /// What the batch took as it came.
    loose_bytes: usize,
    /// What sorting its rows takes besides.
    working_bytes: usize,
}

impl Held {
    /// The batches must have rows.
    pub fn all(cx: &NodeContext, keys: &SortKeys, batches: Vec<Batch>) -> Result<Vec<Self>> {
        cx.parallel(batches, |batch| {
            let (loose_bytes, working_bytes) = (batch.memory_size(), keys.working_memory(&batch));
            Ok(Self {
                rows: Dense::new(&batch),
                surveys: packed::survey(keys, &batch)?,
                loose_bytes,
                working_bytes,
            })
        })
    }
}

impl Sorter {
    pub fn new(cx: &NodeContext, keys: SortKeys) -> Self {
        let (fresh_memory, reservation) = (cx.reserve_memory(), cx.reserve_memory());
        Self {
            cx: cx.clone(),
            keys,
            fresh: Vec::new(),
            fresh_memory,
            held: Vec::new(),
            reservation,
            runs: Vec::new(),
        }
    }

    /// Holds nested columns as they are, so `batch` should be [compact](Batch::compact).
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        self.fresh_memory.grow(batch.memory_size());
        self.fresh.push(batch);
        let group_bytes = GROUP_BYTES.min(self.cx.run().resources().memory_limit / 32);
        if self.fresh_memory.size() < group_bytes { Ok(()) } else { self.hold_fresh() }
    }

    /// Hands `take` the pieces of the result, in order.
    pub fn finish(mut self, mut take: impl FnMut(Piece) -> Result<()>) -> Result<()> {
        self.hold_fresh()?;
        if !self.runs.is_empty() {
            self.spill()?;
            return merge::merge_all(&self.cx, &self.keys, self.runs, &mut take);
        }
        let sorted = Sorted::new(&self.cx, &self.keys, self.held, self.reservation)?;
        sorted.pieces(BATCH_ROWS).into_iter().try_for_each(take)
    }

    fn hold_fresh(&mut self) -> Result<()> {
        let all = Held::all(&self.cx, &self.keys, std::mem::take(&mut self.fresh))?;
        self.fresh_memory.free();
        for held in all {
            let size = held.rows.memory_size() + held.working_bytes;
            if !try_hold(&self.cx, &self.reservation, self.reservation.size() + size) {
                self.spill()?;
                self.reservation.grow(size);
            }
            self.held.push(held);
        }
        Ok(())
    }

    fn spill(&mut self) -> Result<()> {
        if !self.held.is_empty() {
            let held = std::mem::take(&mut self.held);
            let sorted = Sorted::new(&self.cx, &self.keys, held, self.reservation.take())?;
            let mut run = Run::create()?;
            run.append(&self.cx, &self.keys, sorted)?;
            self.runs.push(run);
        }
        Ok(())
    }
}

/// Rows in memory, and their order.
pub struct Sorted {
    rows: Gatherer,
    /// Has each row's address in its low bits.
    order: Vec<u64>,
    loose_bytes: usize,
    _reservation: MemoryReservation,
}

impl Sorted {
    pub fn new(
        cx: &NodeContext,
        keys: &SortKeys,
        held: Vec<Held>,
        reservation: MemoryReservation,
    ) -> Result<Self> {
        let loose_bytes = held.iter().map(|own| own.loose_bytes + own.working_bytes).sum();
        let (rows, surveys): (_, Vec<_>) =
            held.into_iter().map(|own| (own.rows, own.surveys)).unzip();
        let rows = Gatherer::new(rows);
        let order = match packed::Layout::choose(keys, &surveys, &rows) {
            Some(layout) => layout.sort(cx)?,
            None => prefixed::sort(cx, keys, &rows)?,
        };
        Ok(Self { rows, order, loose_bytes, _reservation: reservation })
    }

    /// In a piece, with what sorting it again would take.
    pub fn bytes_per_row(&self) -> usize {
        self.loose_bytes.div_ceil(self.order.len().max(1)).max(1)
    }

    /// No piece has more than `rows` rows. The memory is given back with the last of them.
    pub fn pieces(self, rows: usize) -> Vec<Piece> {
        let (len, shared) = (self.order.len(), Arc::new(self));
        let piece = |start: usize| -> Piece {
            let shared = shared.clone();
            Box::new(move || shared.rows.gather(&shared.order[start..len.min(start + rows)]))
        };
        (0..len).step_by(rows).map(piece).collect()
    }
}
