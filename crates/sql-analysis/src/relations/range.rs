//! The table that `range` gives.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use penstock_core::{
    BATCH_ROWS, Batch, Batches, Error, FilePart, NodeContext, Output, Result, Shard, ShardSize,
    Source, Split, Splits,
};
use penstock_spark_values::{Field, Type};
use penstock_sql_plan::{ScanRequest, Table};

pub struct Range {
    fields: [Field; 1],
    start: i64,
    step: i64,
    count: u64,
}

impl Range {
    pub fn new(start: i64, end: i64, step: i64) -> Result<Self> {
        if step == 0 {
            return Err(
                Error::invalid("the step of range cannot be 0").condition("FAILED_FUNCTION_CALL")
            );
        }
        let is_ahead = (end > start) == (step > 0);
        let count = if is_ahead { end.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
        Ok(Self { fields: [Field::new("id", Type::Long)], start, step, count })
    }
}

impl Table for Range {
    fn name(&self) -> String {
        format!("range({} from {} by {})", self.count, self.start, self.step)
    }

    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn estimated_rows(&self) -> u64 {
        self.count
    }

    fn scan(&self, request: &ScanRequest) -> Result<Box<dyn Source>> {
        let (start, step, width) = (self.start, self.step, request.columns.len());
        Ok(Box::new(Numbers { start, step, rows: 0..self.count, width }))
    }
}

struct Numbers {
    start: i64,
    step: i64,
    rows: std::ops::Range<u64>,
    /// How many times the column is asked for.
    width: usize,
}

impl Source for Numbers {
    fn splits(self: Box<Self>, _: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
        let Self { start, step, rows, width } = *self;
        let end = rows.end;
        Ok(Box::new(rows.step_by(BATCH_ROWS).map(move |first| {
            Ok(Box::new(move |out: &mut Output<'_>| {
                // Each number lies within the range, so wrapping around on the way does no harm.
                let number = |row: u64| start.wrapping_add(step.wrapping_mul(row.cast_signed()));
                let rows = first..end.min(first.saturating_add(BATCH_ROWS as u64));
                let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(rows.map(number)));
                let len = numbers.len();
                out.emit(Batch::new(vec![numbers; width], len))
            }) as Split)
        })))
    }

    fn shards(&self, size: ShardSize) -> Result<Vec<Shard>> {
        const ROW_BYTES: u64 = 8;
        let count = self.rows.end;
        let rows = size.bytes(count.saturating_mul(ROW_BYTES)).div_ceil(ROW_BYTES);
        let shard = |index: u64| {
            let start = index * rows;
            vec![FilePart {
                start,
                end: count.min(start.saturating_add(rows)),
                ..FilePart::default()
            }]
        };
        Ok((0..count.div_ceil(rows)).map(shard).collect())
    }

    fn narrow(&mut self, shard: Shard) {
        self.rows = shard.first().map_or(0..0, |part| part.start..part.end);
    }
}
