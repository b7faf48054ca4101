//! Reduces one batch to partial results.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt32Array, UInt64Array};
use datafusion_common::hash_utils::{QualityRandomState, create_hashes};
use foldhash::HashSet;
use penstock_core::{Batch, Result};
use penstock_spark_aggregates::order_by_group;
use penstock_spark_values::{Accumulator, Rows};
use penstock_sql_plan::{Measure, Phase};

use super::{Grouping, PARTITIONS, first_rows, partition_of};
use crate::batches::evaluate_keys;
use crate::measure::Selection;

/// The results are ordered by partition, so that merging can take slices.
pub fn reduce(grouping: &Grouping, batch: &Batch, numbers: ArrayRef) -> Result<Batch> {
    let rows = grouping.input.rows(batch);
    let keys = Batch::new(evaluate_keys(&grouping.keys, &rows)?, batch.len());
    let (mut groups, firsts, hashes) = if grouping.may_reduce && repeats_keys(&keys)? {
        let mut interner = grouping.interner();
        let groups = interner.intern(keys.columns(), keys.len())?;
        let firsts = UInt32Array::from(first_rows(&groups, 0, interner.count()));
        let hashes = hash(&keys.take(&firsts)?)?;
        (groups, firsts, hashes)
    } else {
        ((0..keys.len()).collect(), (0..keys.len() as u32).collect(), hash(&keys)?)
    };

    let partitions = Vec::from_iter(hashes.iter().map(|&hash| partition_of(hash, 0)));
    let (order, _) = order_by_group(&partitions, PARTITIONS)?;
    let order = || order.values().iter().map(|&group| group as usize);
    let mut places = vec![0; firsts.len()];
    order().enumerate().for_each(|(place, group)| places[group] = place);
    groups.iter_mut().for_each(|group| *group = places[*group]);
    let firsts = UInt32Array::from_iter_values(order().map(|group| firsts.value(group)));

    let mut columns = keys.take(&firsts)?.columns().to_vec();
    for (measure, function) in grouping.measures.iter().zip(&grouping.functions) {
        let mut accumulator = function.accumulator();
        feed(&mut *accumulator, measure, grouping.reads, &rows, &groups, firsts.len())?;
        columns.extend(accumulator.state(firsts.len())?);
    }
    let kept = keys.with_columns(batch.project(&grouping.carried).columns().to_vec());
    columns.extend_from_slice(kept.append([numbers]).take(&firsts)?.columns());
    columns.push(Arc::new(UInt64Array::from_iter_values(order().map(|group| hashes[group]))));
    Ok(Batch::new(columns, firsts.len()))
}

fn hash(keys: &Batch) -> Result<Vec<u64>> {
    let mut hashes = vec![0; keys.len()];
    create_hashes(keys.columns(), &QualityRandomState::with_seed(0), &mut hashes)?;
    Ok(hashes)
}

/// Whether grouping the batch is worth it, judged by its first rows. If not, each row becomes a
/// partial result of its own.
fn repeats_keys(keys: &Batch) -> Result<bool> {
    const SAMPLE: usize = 512;
    /// A sample with more stems from so many keys that a batch would hardly halve.
    const MOST_DISTINCT: usize = 484;
    if keys.len() <= 2 * SAMPLE || keys.columns().is_empty() {
        return Ok(true);
    }
    Ok(HashSet::from_iter(hash(&keys.slice(0, SAMPLE))?).len() <= MOST_DISTINCT)
}

fn feed(
    accumulator: &mut dyn Accumulator,
    measure: &Measure,
    reads: Phase,
    rows: &Rows,
    groups: &[usize],
    count: usize,
) -> Result<()> {
    let arguments = &measure.call.arguments;
    let filter = match reads {
        Phase::Values => measure.filter.clone(),
        Phase::States => arguments.first().map(|state| state.clone().is_null().negated()),
    };
    let Selection { arguments, passed } = Selection::new(arguments, filter.as_ref(), rows)?;
    let passed = passed.map(|passed| Vec::from_iter(passed.set_indices().map(|row| groups[row])));
    let groups = passed.as_deref().unwrap_or(groups);
    match reads {
        Phase::Values => accumulator.update(&arguments, groups, count),
        Phase::States => accumulator.merge(arguments[0].as_struct().columns(), groups, count),
    }
}
