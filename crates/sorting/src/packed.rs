//! Sorts by numbers, dates and booleans whose ranges fit one integer together with the address.

use std::cmp::Ordering;
use std::ops::{BitOr, Shl};

use arrow::array::{Array, Int64Array};
use arrow::compute::{SortOptions, max, min};
use penstock_core::{Batch, NodeContext, Result};

use super::SortKeys;
use super::address::{Addresses, bits_for, low_bits};
use super::partition::{fill_items, sort_in_parts};
use crate::keys::{has_ordinals, ordinals};

/// Midnight is a multiple of this many milliseconds in every time zone, which saves 20 bits.
const QUARTER_HOUR: i64 = 900_000;

trait Item:
    Copy + Default + Ord + Send + From<u64> + Shl<u32, Output = Self> + BitOr<Output = Self>
{
}

impl Item for u64 {}
impl Item for u128 {}

/// How the keys of some batches are packed.
pub struct Layout {
    /// The keys that decide the order; the input is already in the order of the others.
    keys: Vec<(Key, Range)>,
    lengths: Vec<usize>,
    addresses: Addresses,
}

impl Layout {
    /// Gives none if the keys do not fit.
    pub fn choose(
        cx: &NodeContext,
        keys: &SortKeys,
        batches: &[Batch],
        addresses: Addresses,
    ) -> Result<Option<Self>> {
        if !keys.keys.iter().all(|key| has_ordinals(&key.data_type)) {
            return Ok(None);
        }
        let read = |key: &crate::Key| {
            let part = |batch: &Batch| ordinals(&key.values(batch)?);
            let parts = cx.parallel(batches.iter().collect(), part)?;
            Ok(Key { parts, options: key.options })
        };
        let mut keys = keys.keys.iter().map(read).collect::<Result<Vec<Key>>>()?;
        let lengths: Vec<usize> = batches.iter().map(Batch::len).collect();

        // A stable sort keeps any order that the input has, so such trailing keys can be left out.
        for first in 0..keys.len() {
            if is_ordered(cx, &keys[first..], &lengths)? {
                keys.truncate(first);
                break;
            }
        }
        let measure = |key: Key| Range::of(cx, &key).map(|range| (key, range));
        let keys = keys.into_iter().map(measure).collect::<Result<_>>()?;
        let layout = Self { keys, lengths, addresses };
        Ok((layout.bits() <= u128::BITS).then_some(layout))
    }

    /// Gives none if the rows are in order already.
    pub fn sort(self, cx: &NodeContext) -> Result<Option<Vec<u64>>> {
        Ok(if self.keys.is_empty() {
            None
        } else if self.bits() <= u64::BITS {
            Some(self.sort_as::<u64>(cx)?)
        } else {
            Some(self.sort_as::<u128>(cx)?.iter().map(|&item| item as u64).collect())
        })
    }

    fn bits(&self) -> u32 {
        let key_bits = self.keys.iter().map(|(_, range)| range.bits() + u32::from(range.has_nulls));
        key_bits.sum::<u32>() + self.addresses.bits()
    }

    fn sort_as<T: Item>(self, cx: &NodeContext) -> Result<Vec<T>> {
        let mut items = fill_items(cx, &self.lengths, |batch, items: &mut [T]| {
            self.keys.iter().for_each(|(key, range)| key.pack(batch, range, items));
            append_bits(items, self.addresses.bits(), self.addresses.first_in(batch)..);
        })?;
        sort_in_parts(cx, &mut items, T::cmp, <[T]>::sort_unstable)?;
        Ok(items)
    }
}

fn append_bits<T: Item>(items: &mut [T], bits: u32, codes: impl Iterator<Item = u64>) {
    items.iter_mut().zip(codes).for_each(|(item, code)| *item = *item << bits | T::from(code));
}

/// One key, in each batch.
struct Key {
    parts: Vec<Int64Array>,
    options: SortOptions,
}

impl Key {
    fn compare(&self, left: (usize, usize), right: (usize, usize)) -> Ordering {
        let value = |(batch, row): (usize, usize)| {
            let part = &self.parts[batch];
            part.is_valid(row).then(|| part.value(row))
        };
        let (left, right) = (value(left), value(right));
        let is_reversed = match left.is_some() && right.is_some() {
            true => self.options.descending,
            false => !self.options.nulls_first,
        };
        if is_reversed { right.cmp(&left) } else { left.cmp(&right) }
    }

    fn pack<T: Item>(&self, batch: usize, range: &Range, items: &mut [T]) {
        let (part, bits) = (&self.parts[batch], range.bits());
        let flip = if self.options.descending { low_bits(bits) } else { 0 };
        if range.has_nulls {
            let present =
                part.iter().map(|value| u64::from(value.is_some() == self.options.nulls_first));
            append_bits(items, 1, present);
            append_bits(items, bits, part.iter().map(|v| v.map_or(0, |v| range.code(v) ^ flip)));
        } else {
            append_bits(items, bits, part.values().iter().map(|&value| range.code(value) ^ flip));
        }
    }
}

fn is_ordered(cx: &NodeContext, keys: &[Key], lengths: &[usize]) -> Result<bool> {
    let in_order = |left, right| {
        let mut orders = keys.iter().map(|key| key.compare(left, right));
        orders.find(|order| order.is_ne()) != Some(Ordering::Greater)
    };
    let seams = (1..lengths.len()).all(|at| in_order((at - 1, lengths[at - 1] - 1), (at, 0)));
    let within = |at: usize| Ok((1..lengths[at]).all(|row| in_order((at, row - 1), (at, row))));
    Ok(seams && !cx.parallel((0..lengths.len()).collect(), within)?.contains(&false))
}

/// The values that a key was seen to take.
struct Range {
    lowest: i64,
    highest: i64,
    in_quarter_hours: bool,
    has_nulls: bool,
}

impl Range {
    fn of(cx: &NodeContext, key: &Key) -> Result<Self> {
        let seen = cx.parallel(key.parts.iter().collect(), |part| {
            let is_round = part.iter().flatten().all(|value| value % QUARTER_HOUR == 0);
            Ok((min(part), max(part), is_round))
        })?;
        Ok(Self {
            lowest: seen.iter().filter_map(|(lowest, ..)| *lowest).min().unwrap_or(0),
            highest: seen.iter().filter_map(|(_, highest, _)| *highest).max().unwrap_or(0),
            in_quarter_hours: seen.iter().all(|(.., is_round)| *is_round),
            has_nulls: key.parts.iter().any(|part| part.null_count() > 0),
        })
    }

    #[inline]
    fn code(&self, value: i64) -> u64 {
        let distance = value.wrapping_sub(self.lowest) as u64;
        if self.in_quarter_hours { distance / QUARTER_HOUR as u64 } else { distance }
    }

    fn bits(&self) -> u32 {
        bits_for(self.code(self.highest))
    }
}
