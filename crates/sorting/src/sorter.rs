//! Takes batches in, and hands their rows out in order.

use std::sync::Arc;

use penstock_core::{BATCH_ROWS, Batch, MemoryReservation, NodeContext, Result};

use crate::address::Addresses;
use crate::gather::Gatherer;
use crate::merge::{self, Run};
use crate::{SortKeys, packed, prefixed, try_hold};

/// Makes one batch of the result. Pieces are independent, so they can be made on any core.
pub type Piece = Box<dyn FnOnce() -> Result<Batch> + Send>;

pub struct Sorter {
    cx: NodeContext,
    keys: SortKeys,
    held: Vec<Batch>,
    reservation: MemoryReservation,
    runs: Vec<Run>,
}

impl Sorter {
    pub fn new(cx: &NodeContext, keys: SortKeys) -> Self {
        let reservation = cx.reserve_memory();
        Self { cx: cx.clone(), keys, held: Vec::new(), reservation, runs: Vec::new() }
    }

    /// Holds `batch` as it is, so it should be [compact](Batch::compact).
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        let size = batch.memory_size() + self.keys.working_memory(&batch);
        if !try_hold(&self.cx, &self.reservation, self.reservation.size() + size) {
            self.spill()?;
            self.reservation.grow(size);
        }
        self.held.push(batch);
        Ok(())
    }

    /// Hands `take` the pieces of the result, in order.
    pub fn finish(mut self, mut take: impl FnMut(Piece) -> Result<()>) -> Result<()> {
        if !self.runs.is_empty() {
            self.spill()?;
            return merge::merge_all(&self.cx, &self.keys, self.runs, &mut take);
        }
        let sorted = Sorted::new(&self.cx, &self.keys, self.held, self.reservation)?;
        sorted.pieces(BATCH_ROWS).into_iter().try_for_each(take)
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
    batches: Vec<Batch>,
    /// Has each row's address in its low bits. There is none if the rows came in order.
    order: Option<Vec<u64>>,
    reservation: MemoryReservation,
}

impl Sorted {
    pub fn new(
        cx: &NodeContext,
        keys: &SortKeys,
        batches: Vec<Batch>,
        reservation: MemoryReservation,
    ) -> Result<Self> {
        let addresses = Addresses::of(&batches);
        let order = match packed::Layout::choose(cx, keys, &batches, addresses)? {
            Some(layout) => layout.sort(cx)?,
            None => prefixed::sort(cx, keys, &batches, addresses)?,
        };
        Ok(Self { batches, order, reservation })
    }

    pub fn bytes_per_row(&self) -> usize {
        let rows: usize = self.batches.iter().map(Batch::len).sum();
        self.reservation.size().div_ceil(rows.max(1)).max(1)
    }

    /// No piece has more than `rows` rows. The memory is given back with the last of them.
    pub fn pieces(self, rows: usize) -> Vec<Piece> {
        let mut pieces: Vec<Piece> = Vec::new();
        let Some(order) = self.order else {
            let reservation = Arc::new(self.reservation);
            for batch in self.batches {
                for start in (0..batch.len()).step_by(rows) {
                    let slice = batch.slice(start, rows.min(batch.len() - start));
                    let reservation = reservation.clone();
                    pieces.push(Box::new(move || {
                        drop(reservation);
                        Ok(slice)
                    }));
                }
            }
            return pieces;
        };
        let len = order.len();
        let shared = Arc::new((Gatherer::new(&self.batches), order, self.reservation));
        for start in (0..len).step_by(rows) {
            let shared = shared.clone();
            pieces.push(Box::new(move || {
                let (gatherer, order, _reservation) = &*shared;
                gatherer.gather(&order[start..len.min(start + rows)])
            }));
        }
        pieces
    }
}
