//! Batches as expressions read them, and as they are handed on.

use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use penstock_core::{BATCH_ROWS, Batch, Emitter, Result};
use penstock_spark_values::{Column, ColumnId, Expr, Rows, comparable};

/// Which column is where in an input's batches.
#[derive(Clone)]
pub struct Layout(Arc<[ColumnId]>);

impl Layout {
    pub fn of(columns: &[Column]) -> Self {
        Self(columns.iter().map(|column| column.id).collect())
    }

    pub fn rows(&self, batch: &Batch) -> Rows {
        Rows::new(self.0.clone(), batch.columns().to_vec(), batch.len())
    }
}

pub fn evaluate_keys<'a>(
    keys: impl IntoIterator<Item = &'a Expr>,
    rows: &Rows,
) -> Result<Vec<ArrayRef>> {
    keys.into_iter().map(|key| comparable(&key.array(rows)?)).collect()
}

/// The numbers of `len` rows, a batch at a time. Copies are made by them, as a slice would pin the
/// whole and count as much.
pub fn pieces(len: usize) -> impl Iterator<Item = UInt32Array> {
    let piece = move |start: usize| (start as u32..len.min(start + BATCH_ROWS) as u32).collect();
    (0..len).step_by(BATCH_ROWS).map(piece)
}

pub fn emit_in_pieces(batch: Batch, out: &mut Emitter) -> Result<()> {
    if batch.len() <= BATCH_ROWS {
        return out.emit(batch);
    }
    pieces(batch.len()).try_for_each(|rows| {
        let whole = batch.clone();
        out.defer(move |out| out.emit(whole.take(&rows)?))
    })
}
