//! The order in which Hop's `HashMap` lists the groups: by slot, and within a slot by arrival.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use penstock_core::{Batch, BatchStore, Batches, Emitter, Operator, Result, inputs};
use penstock_hop_values::{Value, ValueType};
use penstock_sorting::{SortKeys, Sorter};

/// Puts groups in that order. Each has `width` columns, and then the number of its first row.
pub struct Listing {
    pub key_kinds: Vec<ValueType>,
    pub width: usize,
    pub when_empty: Option<Batch>,
}

impl Operator for Listing {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [input] = inputs(all)?;
        let (mut store, mut held, mut count) = (BatchStore::new(out.cx()), Vec::new(), 0);
        for groups in input {
            let groups = groups?;
            count += groups.len();
            held.push(store.keep(&groups)?);
        }
        if count == 0 {
            return self.when_empty.map_or(Ok(()), |row| out.emit(row));
        }
        let (width, order) = (self.width, MapOrder::of(count));
        let (first_row, slot) = (width, width + 1);
        let mut sorter = Sorter::new(out.cx(), SortKeys::integers([slot, first_row])?);
        for stored in held {
            let groups = stored.load()?;
            drop(stored);
            sorter.push(groups.append([order.slots(&groups, &self.key_kinds)?]))?;
        }
        sorter.finish(|piece| {
            out.defer(move |out| out.emit(piece()?.project(&Vec::from_iter(0..width))))
        })
    }
}

struct MapOrder {
    slots: u32,
}

impl MapOrder {
    fn of(group_count: usize) -> Self {
        const SLOTS_AT_FIRST: u32 = 8192;
        const MOST_SLOTS: u32 = 1 << 30;
        let mut slots = SLOTS_AT_FIRST;
        while group_count > slots as usize / 4 * 3 && slots < MOST_SLOTS {
            slots *= 2;
        }
        Self { slots }
    }

    /// The slot of each row, whose first columns are keys of these kinds.
    fn slots(&self, groups: &Batch, key_kinds: &[ValueType]) -> Result<ArrayRef> {
        let mut hashes = vec![1u32; groups.len()];
        for (keys, &kind) in groups.columns().iter().zip(key_kinds) {
            for (row, hash) in hashes.iter_mut().enumerate() {
                let key = Value::at(keys, kind, row)?;
                let own = if key.is_null() { 0 } else { key.java_hash() };
                *hash = hash.wrapping_mul(31).wrapping_add_signed(own);
            }
        }
        let slot = |hash: u32| i64::from((hash ^ (hash >> 16)) & (self.slots - 1));
        Ok(Arc::new(Int64Array::from_iter_values(hashes.into_iter().map(slot))))
    }
}
