//! A stable sort of any number of rows, on all cores and within `--memory`.
//!
//! Batches are held as they came. What is sorted is one integer for each row, made of its key and
//! its [`address`]; the rows are then gathered in that order. When memory runs out, what is held
//! is written to disk as a sorted run, and the runs are merged at the end.

mod address;
mod gather;
mod merge;
mod packed;
mod partition;
mod prefixed;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::SortColumn;
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, Rows, SortField};
use penstock_core::{BATCH_ROWS, Batch, MemoryReservation, NodeContext, Result, RowOrder};
use penstock_hop_values::{Field, KeyEncoder, ValueType};

use crate::memory::try_hold;
use address::Addresses;
use gather::Gatherer;
use merge::Run;

/// Makes one batch of the result. Pieces are independent, so they can be made on any core.
pub type Piece = Box<dyn FnOnce() -> Result<Batch> + Send>;

/// What to sort by: columns, each in the order of its encoder.
pub struct SortKeys {
    keys: Vec<(usize, KeyEncoder)>,
    converter: RowConverter,
}

impl SortKeys {
    /// There must be at least one key.
    pub fn new(keys: Vec<(usize, KeyEncoder)>) -> Result<Self> {
        let field =
            |key: &KeyEncoder| SortField::new_with_options(key.data_type(), key.sort_options());
        let converter = RowConverter::new(keys.iter().map(|(_, key)| field(key)).collect())?;
        Ok(Self { keys, converter })
    }

    /// Columns of integers, ascending.
    pub fn integers(columns: impl IntoIterator<Item = usize>) -> Result<Self> {
        let key = KeyEncoder::exact(&Field::new("", ValueType::Integer));
        Self::new(columns.into_iter().map(|column| (column, key.clone())).collect())
    }

    fn encode(&self, batch: &Batch) -> Result<Rows> {
        let keys = self.keys.iter().map(|(column, key)| key.encode(batch.column(*column)));
        Ok(self.converter.convert_columns(&keys.collect::<Result<Vec<_>>>()?)?)
    }

    /// At most about this much memory is needed, beside `batch`, to sort its rows.
    fn working_memory(&self, batch: &Batch) -> usize {
        const PER_ROW: usize = size_of::<u128>() + size_of::<u64>();
        // Arrow's row format pads a value of variable length to a multiple of up to 32 bytes.
        let encoded = |key: &ArrayRef| match key.data_type() {
            DataType::Utf8View => key.len() * 32 + key.as_string_view().total_buffer_bytes_used(),
            DataType::BinaryView => key.len() * 32 + key.as_binary_view().total_buffer_bytes_used(),
            other => key.len() * (other.primitive_width().unwrap_or(16) + 1),
        };
        let keys = self.keys.iter().map(|(column, _)| encoded(batch.column(*column)));
        batch.len() * PER_ROW + keys.sum::<usize>()
    }
}

impl RowOrder for SortKeys {
    fn columns(&self) -> Vec<usize> {
        self.keys.iter().map(|(column, _)| *column).collect()
    }

    fn keys(&self, batch: &Batch) -> Result<Vec<SortColumn>> {
        let encode = |(column, key): &(usize, KeyEncoder)| {
            let values = key.encode(batch.column(*column))?;
            Ok(SortColumn { values, options: Some(key.sort_options()) })
        };
        self.keys.iter().map(encode).collect()
    }
}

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
struct Sorted {
    batches: Vec<Batch>,
    /// Has each row's address in its low bits. There is none if the rows came in order.
    order: Option<Vec<u64>>,
    reservation: MemoryReservation,
}

impl Sorted {
    fn new(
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

    fn bytes_per_row(&self) -> usize {
        let rows: usize = self.batches.iter().map(Batch::len).sum();
        self.reservation.size().div_ceil(rows.max(1)).max(1)
    }

    /// No piece has more than `rows` rows. The memory is given back with the last of them.
    fn pieces(self, rows: usize) -> Vec<Piece> {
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
