//! Sorts by keys of any type and size, through their bytes.
//!
//! An item holds as many leading bytes of its key as fit beside the address. Items that tie on
//! those load the next bytes and are sorted again, so that keys are seldom fetched to be compared.

use std::cmp::Ordering;

use arrow::row::Rows;
use penstock_core::{NodeContext, Result, RowOrder};

use crate::SortKeys;
use crate::address::Addresses;
use crate::gather::Gatherer;
use crate::partition::{fill_items, sort_in_parts};

/// So few ties are compared by their whole keys.
const FEW: usize = 8;

/// The rows' addresses in sorted order.
pub fn sort(cx: &NodeContext, keys: &SortKeys, held: &Gatherer) -> Result<Vec<u64>> {
    let (addresses, columns) = (held.addresses, keys.columns());
    let rows = cx.parallel((0..held.lengths.len()).collect(), |batch| {
        keys.encode(&held.unpack(batch, &columns)?)
    })?;
    let is_ordered = rows.iter().flatten().is_sorted();
    let width = (u128::BITS - addresses.bits()) as usize / 8;
    let keys = KeyBytes { rows, addresses, width };
    let mut items = fill_items(cx, &held.lengths, |batch, items: &mut [u128]| {
        for (item, address) in items.iter_mut().zip(addresses.first_in(batch)..) {
            *item = keys.load(address.into(), 0);
        }
        Ok(())
    })?;
    if !is_ordered {
        sort_in_parts(cx, &mut items, |a, b| keys.compare(*a, *b), |part| keys.sort(part))?;
    }
    drop(keys);
    Ok(items.iter().map(|&item| item as u64).collect())
}

struct KeyBytes {
    rows: Vec<Rows>,
    addresses: Addresses,
    /// How many bytes of its key an item holds.
    width: usize,
}

impl KeyBytes {
    fn key(&self, item: u128) -> &[u8] {
        let (batch, row) = self.addresses.locate(item as u64);
        self.rows[batch].row(row).data()
    }

    fn prefix_mask(&self) -> u128 {
        !(u128::MAX >> (self.width * 8))
    }

    /// The same row's item, with the bytes of its key from `depth` on.
    fn load(&self, item: u128, depth: usize) -> u128 {
        let rest = self.key(item).get(depth..).unwrap_or_default();
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        u128::from_be_bytes(bytes) & self.prefix_mask() | item & !self.prefix_mask()
    }

    fn tie(&self, left: u128, right: u128) -> bool {
        (left ^ right) & self.prefix_mask() == 0
    }

    fn compare(&self, left: u128, right: u128) -> Ordering {
        match self.tie(left, right) {
            true => self.key(left).cmp(self.key(right)).then(left.cmp(&right)),
            false => left.cmp(&right),
        }
    }

    fn sort(&self, items: &mut [u128]) {
        let mut unsorted = vec![(items, self.width)];
        while let Some((items, depth)) = unsorted.pop() {
            items.sort_unstable();
            for ties in items.chunk_by_mut(|left, right| self.tie(*left, *right)) {
                if ties.len() <= FEW {
                    ties.sort_unstable_by(|left, right| self.compare(*left, *right));
                } else if self.key(ties[0]).len() > depth {
                    // No key is the start of another: if one has ended, all are equal.
                    ties.iter_mut().for_each(|item| *item = self.load(*item, depth));
                    unsorted.push((ties, depth + self.width));
                }
            }
        }
    }
}
