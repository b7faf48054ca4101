//! Decides which task gets each row.

use std::sync::Arc;

use arrow::array::UInt32Array;
use arrow::compute::SortColumn;
use arrow::row::{RowConverter, Rows, SortField};
use penstock_core::{Batch, Result, RowOrder};
use serde::{Deserialize, Serialize};

/// Between this many keys and twice as many are kept of each task's rows.
const SAMPLED_KEYS: usize = 64;
/// Only a key's start decides its range. That keeps the order, and bounds a sample.
const KEY_BYTES: usize = 128;

pub enum Partitioner {
    Whole,
    Hashed { columns: Vec<usize>, count: usize },
    Sampled(RangeKeys),
    Ranged { keys: RangeKeys, bounds: Vec<Vec<u8>>, count: usize },
}

/// The first `count` keys of a sort.
pub struct RangeKeys {
    order: Arc<dyn RowOrder>,
    count: usize,
}

/// The key of every `2^halvings`th row.
#[derive(Default, Deserialize, Serialize)]
pub struct Sample {
    keys: Vec<Vec<u8>>,
    halvings: u32,
    rows: usize,
}

impl Partitioner {
    pub fn sampled(order: Arc<dyn RowOrder>, keys: usize) -> Self {
        Self::Sampled(RangeKeys { order, count: keys })
    }

    /// `count` ranges with about as many rows in each.
    pub fn ranged(
        order: Arc<dyn RowOrder>,
        keys: usize,
        count: usize,
        samples: &[&Sample],
    ) -> Self {
        let weigh = |sample: &&'_ Sample| -> Vec<(Vec<u8>, u64)> {
            sample.keys.iter().map(|key| (key.clone(), 1 << sample.halvings)).collect()
        };
        let mut weighted: Vec<_> = samples.iter().flat_map(weigh).collect();
        weighted.sort_unstable();
        let total: u64 = weighted.iter().map(|(_, weight)| weight).sum();
        let (mut bounds, mut below) = (Vec::new(), 0);
        for (key, weight) in weighted {
            if below * count as u64 >= total * (bounds.len() as u64 + 1) {
                bounds.push(key);
            }
            below += weight;
        }
        Self::Ranged { keys: RangeKeys { order, count: keys }, bounds, count }
    }

    pub(super) fn count(&self) -> usize {
        match self {
            Self::Whole | Self::Sampled(_) => 1,
            Self::Hashed { count, .. } | Self::Ranged { count, .. } => *count,
        }
    }

    /// The rows of `sent` for each partition that gets any. `batch` has the keys of the same rows.
    pub(super) fn deal(&self, batch: &Batch, sent: &Batch) -> Result<Vec<(usize, Batch)>> {
        let mut hands = vec![Vec::new(); self.count()];
        match self {
            Self::Whole | Self::Sampled(_) => return Ok(vec![(0, sent.clone())]),
            Self::Hashed { columns, count } => {
                let key =
                    |&at: &usize| SortColumn { values: batch.column(at).clone(), options: None };
                // Workers on any kind of processor must agree on the hash.
                let hasher = crc32fast::Hasher::new();
                for (row, key) in (0..).zip(&encode(columns.iter().map(key).collect())?) {
                    let mut hasher = hasher.clone();
                    hasher.update(key.data());
                    hands[scale(hasher.finalize(), *count)].push(row);
                }
            }
            Self::Ranged { keys, bounds, .. } => {
                for (row, key) in (0..).zip(&keys.encode(batch)?) {
                    let key = start_of(key.data());
                    hands[bounds.partition_point(|bound| bound.as_slice() <= key)].push(row);
                }
            }
        }
        let dealt = hands.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty());
        let take = |(partition, rows): (usize, Vec<u32>)| match rows.len() == batch.len() {
            true => Ok((partition, sent.clone())),
            false => Ok((partition, sent.take(&rows.into())?)),
        };
        dealt.map(take).collect()
    }

    pub(super) fn sample(&self, batch: &Batch, sample: &mut Sample) -> Result<()> {
        let Self::Sampled(keys) = self else { return Ok(()) };
        let rows = sample.rows..sample.rows + batch.len();
        sample.rows = rows.end;
        while rows.end >> sample.halvings > 2 * SAMPLED_KEYS {
            sample.keys = std::mem::take(&mut sample.keys).into_iter().step_by(2).collect();
            sample.halvings += 1;
        }
        let stride = 1 << sample.halvings;
        let picked = (rows.start.next_multiple_of(stride)..rows.end).step_by(stride);
        let picked = UInt32Array::from_iter_values(picked.map(|row| (row - rows.start) as u32));
        let picked = keys.encode(&batch.take(&picked)?)?;
        sample.keys.extend(picked.iter().map(|key| start_of(key.data()).to_vec()));
        Ok(())
    }
}

impl RangeKeys {
    fn encode(&self, batch: &Batch) -> Result<Rows> {
        encode(self.order.keys(batch)?.into_iter().take(self.count).collect())
    }
}

/// Bytes that compare as the keys do.
fn encode(keys: Vec<SortColumn>) -> Result<Rows> {
    let field = |key: &SortColumn| {
        SortField::new_with_options(key.values.data_type().clone(), key.options.unwrap_or_default())
    };
    let converter = RowConverter::new(keys.iter().map(field).collect())?;
    Ok(converter.convert_columns(&Vec::from_iter(keys.into_iter().map(|key| key.values)))?)
}

fn start_of(key: &[u8]) -> &[u8] {
    &key[..key.len().min(KEY_BYTES)]
}

/// A checksum's bits follow its input's too closely, so they are stirred first.
fn scale(checksum: u32, count: usize) -> usize {
    ((u64::from(checksum.wrapping_mul(0x9E37_79B1)) * count as u64) >> 32) as usize
}
