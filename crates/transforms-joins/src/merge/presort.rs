//! Sorts a stream for a merge that must not rely on the order of its input.

use std::sync::Arc;

use arrow::array::BinaryViewArray;
use penstock_core::{BatchStore, Batches, Failures, NodeContext, Result};
use penstock_hop_values::{Field, KeyEncoder, ValueType};
use penstock_transforms_groups::sorting::{Sorter, sort_keys};

use super::keys::KeyReader;

/// Rows with equal keys keep their order.
pub fn presorted(input: Batches, keys: &KeyReader, cx: &NodeContext) -> Result<Batches> {
    let bytewise = KeyEncoder::exact(&Field::new("", ValueType::Binary));
    let mut sorter = Sorter::new(cx, sort_keys(vec![(0, bytewise)])?);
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
