//! Rows that are walked more than once, such as those of one key, and their combinations.

use std::ops::Range;
use std::sync::Arc;

use penstock_core::{Batch, BatchStore, MemoryReservation, NodeContext, Result, Spilled, Stored};

use super::gather::{Gatherer, RowRef};

/// An ordinary group lies in one batch or straddles two, and is not worth copying.
const UNCOUNTED_PIECES: usize = 2;

pub struct Group {
    pieces: Vec<Piece>,
    reservations: Vec<MemoryReservation>,
    store: Option<BatchStore>,
    cx: NodeContext,
}

enum Piece {
    Held(Arc<Batch>, Range<usize>),
    Spilled(Spilled),
}

impl Group {
    pub fn new(cx: &NodeContext) -> Self {
        Self { pieces: Vec::new(), reservations: Vec::new(), store: None, cx: cx.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub fn clear(&mut self) {
        self.pieces.clear();
        self.reservations.clear();
        self.store = None;
    }

    pub fn push(&mut self, batch: &Arc<Batch>, rows: Range<usize>) -> Result<()> {
        if self.pieces.len() < UNCOUNTED_PIECES {
            self.pieces.push(Piece::Held(batch.clone(), rows));
            return Ok(());
        }
        let store = self.store.get_or_insert_with(|| BatchStore::new(&self.cx));
        self.pieces.push(match store.keep(&batch.slice(rows.start, rows.len()))? {
            Stored::Memory(batch, reservation) => {
                self.reservations.push(reservation);
                Piece::Held(Arc::new(batch), 0..rows.len())
            }
            Stored::Disk(spilled) => Piece::Spilled(spilled),
        });
        Ok(())
    }

    fn visit(&self, mut visit: impl FnMut(&Arc<Batch>, Range<usize>) -> Result<()>) -> Result<()> {
        self.pieces.iter().try_for_each(|piece| match piece {
            Piece::Held(batch, rows) => visit(batch, rows.clone()),
            Piece::Spilled(spilled) => {
                let batch = Arc::new(spilled.load()?);
                visit(&batch, 0..batch.len())
            }
        })
    }
}

/// Adds every combination of one row from each side's group. `order` lists the sides from the one
/// that changes slowest to the one that changes fastest. An empty group gives nulls.
pub fn combine(groups: &[Group], order: &[usize], out: &mut Gatherer<'_>) -> Result<()> {
    combine_within(groups, order, None, out)
}

/// The row that a slower side stands at.
struct Choice<'a> {
    side: usize,
    row: Option<RowRef<'a>>,
    outer: Option<&'a Choice<'a>>,
}

fn combine_within(
    groups: &[Group],
    order: &[usize],
    outer: Option<&Choice<'_>>,
    out: &mut Gatherer<'_>,
) -> Result<()> {
    let Some((&side, faster)) = order.split_first() else { return repeat(outer, 1, out) };
    if groups[side].is_empty() {
        return combine_within(groups, faster, Some(&Choice { side, row: None, outer }), out);
    }
    groups[side].visit(|batch, mut rows| {
        if !faster.is_empty() {
            return rows.try_for_each(|row| {
                let choice = Choice { side, row: Some((batch, row)), outer };
                combine_within(groups, faster, Some(&choice), out)
            });
        }
        while !rows.is_empty() {
            let count = rows.len().min(out.room());
            out.add_range(side, batch, rows.start..rows.start + count);
            repeat(outer, count, out)?;
            rows.start += count;
        }
        Ok(())
    })
}

fn repeat(choices: Option<&Choice<'_>>, count: usize, out: &mut Gatherer<'_>) -> Result<()> {
    for choice in std::iter::successors(choices, |choice| choice.outer) {
        out.add_repeated(choice.side, choice.row, count);
    }
    out.settle()
}
