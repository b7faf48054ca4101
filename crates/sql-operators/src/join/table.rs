//! Build rows in memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow::array::{ArrayRef, AsArray, UInt32Array, new_null_array};
use arrow::datatypes::Int64Type;
use penstock_core::{BATCH_ROWS, Batch, MemoryReservation, NodeContext, Result, Run};

use super::Shape;
use super::index::Index;

pub struct Table {
    pub shape: Arc<Shape>,
    pub run: Arc<Run>,
    pub rows: Batch,
    pub index: Index,
    /// Empty unless the join keeps unmatched build rows.
    is_matched: Vec<AtomicBool>,
    _reservation: MemoryReservation,
}

impl Table {
    /// What `batch` takes once it is copied into a table, and indexed.
    pub fn bytes_for(batch: &Batch) -> usize {
        const INDEX_BYTES_PER_ROW: usize = 36;
        2 * batch.memory_size() + INDEX_BYTES_PER_ROW * batch.len()
    }

    pub fn new(
        shape: Arc<Shape>,
        batches: Vec<Batch>,
        reservation: MemoryReservation,
        cx: &NodeContext,
    ) -> Result<Self> {
        let rows = Batch::concat(&batches)?;
        drop(batches);
        let keys = if rows.is_empty() { &[] } else { shape.build.keys(&rows) };
        let index = Index::new(keys, &shape.null_safe, rows.len())?;
        let flags = if shape.keeps_build { rows.len() } else { 0 };
        let is_matched = (0..flags).map(|_| AtomicBool::new(false)).collect();
        Ok(Self {
            shape,
            run: cx.run().clone(),
            rows,
            index,
            is_matched,
            _reservation: reservation,
        })
    }

    /// The kept columns at `columns`, of `rows`. A null among those gives nulls.
    pub fn take(&self, columns: &[usize], rows: &UInt32Array) -> Result<Vec<ArrayRef>> {
        let take = |&column: &usize| match self.rows.is_empty() {
            true => {
                Ok(new_null_array(&self.shape.build.kept[column].data_type.arrow(), rows.len()))
            }
            false => Ok(arrow::compute::take(self.rows.column(column), rows, None)?),
        };
        columns.iter().map(take).collect()
    }

    pub fn note_matches(&self, rows: &[u32]) {
        if self.shape.keeps_build {
            rows.iter()
                .for_each(|&row| self.is_matched[row as usize].store(true, Ordering::Relaxed));
        }
    }

    /// What the join gives for the rows that nothing has matched.
    pub fn unmatched(&self) -> impl Iterator<Item = Result<Batch>> + '_ {
        self.is_matched.chunks(BATCH_ROWS).zip((0..).step_by(BATCH_ROWS)).map(|(flags, first)| {
            let rows = (first..).zip(flags).filter(|(_, flag)| !flag.load(Ordering::Relaxed));
            self.with_nulls(&UInt32Array::from_iter_values(rows.map(|(row, _)| row)))
        })
    }

    fn with_nulls(&self, rows: &UInt32Array) -> Result<Batch> {
        /// Above the number of any probe row.
        const AFTER_PROBE_ROWS: i64 = 1 << 62;
        let Shape { probe, build, .. } = &*self.shape;
        let nulls =
            probe.at(&probe.given).map(|own| new_null_array(&own.data_type.arrow(), rows.len()));
        let mut columns = Vec::from_iter(nulls.chain(self.take(&build.given, rows)?));
        if let Some(numbers) = build.number(&self.rows) {
            let numbers = arrow::compute::take(numbers, rows, None)?;
            let numbers = numbers.as_primitive::<Int64Type>();
            columns.push(Arc::new(numbers.unary::<_, Int64Type>(|own| own | AFTER_PROBE_ROWS)));
        }
        Ok(Batch::new(columns, rows.len()))
    }
}
