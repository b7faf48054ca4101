//! Sorts by numbers, dates and booleans whose ranges fit one integer together with the address.

use std::ops::{BitOr, Shl};

use arrow::array::{Array, Int64Array};
use arrow::compute::{SortOptions, max, min};
use penstock_core::{Batch, NodeContext, Result, RowOrder};

use crate::address::{bits_for, low_bits};
use crate::gather::Gatherer;
use crate::keys::{has_ordinals, ordinals};
use crate::partition::{fill_items, sort_in_parts};
use crate::{Key, SortKeys};

/// Midnight is a multiple of this many milliseconds in every time zone, which saves 20 bits.
const QUARTER_HOUR: i64 = 900_000;

trait Item:
    Copy + Default + Ord + Send + From<u64> + Shl<u32, Output = Self> + BitOr<Output = Self>
{
}

impl Item for u64 {}
impl Item for u128 {}

/// What one batch shows of one key.
pub struct Survey {
    range: Range,
    /// Whether the rows are in the order of this key and those after it.
    is_ordered: bool,
    first: i128,
    last: i128,
}

/// One for each key, or none if some key is no integer. `batch` must have rows.
pub fn survey(keys: &SortKeys, batch: &Batch) -> Result<Vec<Survey>> {
    if !keys.keys.iter().all(|key| has_ordinals(&key.data_type)) {
        return Ok(Vec::new());
    }
    // For each row but the last: whether the next one belongs before it.
    let (mut drops, mut surveys) = (vec![false; batch.len() - 1], Vec::new());
    for key in keys.keys.iter().rev() {
        let values = ordinals(&key.values(batch)?)?;
        let rank = |row: usize| rank(values.is_valid(row).then(|| values.value(row)), key.options);
        match (values.null_count(), key.options.descending) {
            (0, false) => note_drops(&mut drops, values.values(), &values.values()[1..]),
            (0, true) => note_drops(&mut drops, &values.values()[1..], values.values()),
            _ => {
                let ranks = Vec::from_iter((0..values.len()).map(rank));
                note_drops(&mut drops, &ranks, &ranks[1..]);
            }
        }
        let (first, last) = (rank(0), rank(drops.len()));
        surveys.insert(
            0,
            Survey { range: Range::of(&values), is_ordered: !drops.contains(&true), first, last },
        );
    }
    Ok(surveys)
}

fn note_drops<T: Ord>(drops: &mut [bool], values: &[T], next: &[T]) {
    for ((drops, value), next) in drops.iter_mut().zip(values).zip(next) {
        *drops = (value > next) | (*drops & (value == next));
    }
}

/// Ascends in the order of the sort.
fn rank(value: Option<i64>, options: SortOptions) -> i128 {
    match value {
        None if options.nulls_first => i128::MIN,
        None => i128::MAX,
        Some(value) if options.descending => -i128::from(value),
        Some(value) => value.into(),
    }
}

/// How the keys of some batches are packed.
pub struct Layout<'a> {
    /// The keys that decide the order; the input is already in the order of the others.
    keys: Vec<(&'a Key, Range)>,
    columns: Vec<usize>,
    rows: &'a Gatherer,
}

impl<'a> Layout<'a> {
    /// Gives none if the keys do not fit. `surveys` are those of each batch.
    pub fn choose(keys: &'a SortKeys, surveys: &[Vec<Survey>], rows: &'a Gatherer) -> Option<Self> {
        surveys.first()?.first()?;
        let is_ordered = |from: &usize| {
            let follows = |pair: &[Vec<Survey>]| {
                pair[0][*from..]
                    .iter()
                    .map(|own| own.last)
                    .le(pair[1][*from..].iter().map(|own| own.first))
            };
            surveys.iter().all(|batch| batch[*from].is_ordered) && surveys.windows(2).all(follows)
        };
        // A stable sort keeps any order that the input has, so such trailing keys can be left out.
        let count = (0..keys.keys.len()).find(is_ordered).unwrap_or(keys.keys.len());
        let range =
            |at: usize| surveys.iter().map(|batch| batch[at].range).fold(Range::EMPTY, Range::with);
        let columns = keys.columns()[..count].to_vec();
        let layout = Self {
            keys: (0..count).map(|at| (&keys.keys[at], range(at))).collect(),
            columns,
            rows,
        };
        (layout.bits() <= u128::BITS).then_some(layout)
    }

    /// Has each row's address in its low bits.
    pub fn sort(self, cx: &NodeContext) -> Result<Vec<u64>> {
        match self.bits() <= u64::BITS {
            true => self.sort_as::<u64>(cx),
            false => Ok(self.sort_as::<u128>(cx)?.iter().map(|&item| item as u64).collect()),
        }
    }

    fn bits(&self) -> u32 {
        let key_bits = self.keys.iter().map(|(_, range)| range.bits() + u32::from(range.has_nulls));
        key_bits.sum::<u32>() + self.rows.addresses.bits()
    }

    fn sort_as<T: Item>(&self, cx: &NodeContext) -> Result<Vec<T>> {
        let addresses = self.rows.addresses;
        let mut items = fill_items(cx, &self.rows.lengths, |batch, items: &mut [T]| {
            let columns = self.rows.unpack(batch, &self.columns)?;
            for (key, range) in &self.keys {
                range.pack(&ordinals(&key.values(&columns)?)?, key.options, items);
            }
            append_bits(items, addresses.bits(), addresses.first_in(batch)..);
            Ok(())
        })?;
        if !self.keys.is_empty() {
            sort_in_parts(cx, &mut items, T::cmp, <[T]>::sort_unstable)?;
        }
        Ok(items)
    }
}

fn append_bits<T: Item>(items: &mut [T], bits: u32, codes: impl Iterator<Item = u64>) {
    items.iter_mut().zip(codes).for_each(|(item, code)| *item = *item << bits | T::from(code));
}

/// The values that a key was seen to take.
#[derive(Clone, Copy)]
struct Range {
    lowest: i64,
    highest: i64,
    in_quarter_hours: bool,
    has_nulls: bool,
}

impl Range {
    const EMPTY: Self =
        Self { lowest: i64::MAX, highest: i64::MIN, in_quarter_hours: true, has_nulls: false };

    fn of(values: &Int64Array) -> Self {
        Self {
            lowest: min(values).unwrap_or(Self::EMPTY.lowest),
            highest: max(values).unwrap_or(Self::EMPTY.highest),
            in_quarter_hours: values.iter().flatten().all(|value| value % QUARTER_HOUR == 0),
            has_nulls: values.null_count() > 0,
        }
    }

    fn with(self, other: Self) -> Self {
        Self {
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
            in_quarter_hours: self.in_quarter_hours && other.in_quarter_hours,
            has_nulls: self.has_nulls || other.has_nulls,
        }
    }

    #[inline]
    fn code(&self, value: i64) -> u64 {
        let distance = value.wrapping_sub(self.lowest) as u64;
        if self.in_quarter_hours { distance / QUARTER_HOUR as u64 } else { distance }
    }

    fn bits(&self) -> u32 {
        bits_for(self.code(self.highest.max(self.lowest)))
    }

    fn pack<T: Item>(&self, values: &Int64Array, options: SortOptions, items: &mut [T]) {
        let bits = self.bits();
        let flip = if options.descending { low_bits(bits) } else { 0 };
        if self.has_nulls {
            append_bits(
                items,
                1,
                values.iter().map(|value| u64::from(value.is_some() == options.nulls_first)),
            );
            append_bits(items, bits, values.iter().map(|v| v.map_or(0, |v| self.code(v) ^ flip)));
        } else {
            append_bits(items, bits, values.values().iter().map(|&value| self.code(value) ^ flip));
        }
    }
}
