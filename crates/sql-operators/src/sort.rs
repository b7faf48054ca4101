//! `ORDER BY`, and the sorts that windows and sessions need.

use std::sync::Arc;

use arrow::array::UInt32Array;
use arrow::compute::SortOptions;
use penstock_core::{Batch, Batches, Emitter, Operator, Result, RowOrder, Task, inputs};
use penstock_sorting::{Key, SortKeys, Sorter};
use penstock_spark_values::{Column, comparable};
use penstock_sql_plan::SortKey;

use crate::demand::Demand;
use crate::layout::Layout;

/// The tasks to chain. Keys that are not columns travel behind the columns until they are sorted.
pub fn sort(input: &[Column], order: &[SortKey], demand: &Demand) -> Result<Vec<Task>> {
    if order.is_empty() {
        return Ok(Vec::new());
    }
    let (layout, mut computed) = (Layout::new(input), Vec::new());
    let key = |key: &SortKey| {
        let column = layout.index_of(&key.expr).unwrap_or_else(|| {
            computed.push(key.expr.clone());
            input.len() + computed.len() - 1
        });
        let options = SortOptions { descending: key.descending, nulls_first: key.nulls_first };
        Key::encoded(column, key.expr.data_type.arrow(), options, comparable)
    };
    let keys = SortKeys::new(order.iter().map(key).collect())?;
    let sort = Sort { keys: keys.clone(), width: input.len(), demand: demand.clone() };
    let wanted = demand.rows.and_then(|rows| usize::try_from(rows).ok()).unwrap_or(usize::MAX);
    let prepare = Task::map(move |batch, out| {
        let keyed = batch.append(layout.arrays(&computed, &batch)?);
        out.emit(lowest(keyed, &keys, wanted)?.compact())
    });
    Ok(vec![prepare, Task::operator(sort)])
}

/// Drops rows that cannot be among the first `count` of the whole, and keeps the others' order.
fn lowest(batch: Batch, keys: &SortKeys, count: usize) -> Result<Batch> {
    if count >= batch.len() / 2 {
        return Ok(batch);
    }
    let encoded = keys.encode(&batch)?;
    let mut rows = Vec::from_iter(encoded.iter().map(|key| key.data()).zip(0u32..));
    rows.select_nth_unstable(count);
    let mut kept = Vec::from_iter(rows[..count].iter().map(|(_, row)| *row));
    kept.sort_unstable();
    batch.take(&UInt32Array::from(kept))
}

struct Sort {
    keys: SortKeys,
    width: usize,
    demand: Demand,
}

impl Operator for Sort {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [mut input] = inputs(all)?;
        let Self { keys, width, demand } = *self;
        let mut sorter = Sorter::new(out.cx(), keys);
        input.try_for_each(|batch| sorter.push(batch?))?;
        sorter.finish(|piece| match demand.is_met() {
            true => Ok(()),
            false => out.defer(move |out| out.emit(piece()?.project(&Vec::from_iter(0..width)))),
        })
    }

    fn order(&self) -> Option<Arc<dyn RowOrder>> {
        Some(Arc::new(self.keys.clone()))
    }
}
