//! Sorts a stream for a merge that must not rely on the order of its input.

use std::sync::Arc;

use arrow::array::BinaryViewArray;
use arrow::compute::SortOptions;
use arrow::datatypes::DataType;
use penstock_core::{BatchStore, Batches, Failures, NodeContext, Result};
use penstock_sorting::{Key, SortKeys, Sorter};

use super::keys::KeyReader;

/// Rows with equal keys keep their order.
pub fn presorted(input: Batches, keys: &KeyReader, cx: &NodeContext) -> Result<Batches> {
    let bytewise = Key::new(0, DataType::BinaryView, SortOptions::default());
    let mut sorter = Sorter::new(cx, SortKeys::new(vec![bytewise])?);
    for batch in input {
        let batch = batch?;
        let mut failures = Failures::new();
        let key = BinaryViewArray::from(&keys.shared(&batch, &mut failures)?);
        failures.check(&batch)?;
        let keyed = batch.with_columns(vec![Arc::new(key)]).append(batch.columns().iter().cloned());
        sorter.push(keyed.compact())?;
    }
    let (mut store, mut sorted) = (BatchStore::new(cx), Vec::new());
    sorter.finish(|piece| {
        let keyed = piece()?;
        sorted.push(store.keep(&keyed.with_columns(keyed.columns()[1..].to_vec()))?);
        Ok(())
    })?;
    Ok(Box::new(sorted.into_iter().map(|batch| batch.load())))
}
