//! Finds the build rows that have a key.

use std::hash::BuildHasher;

use arrow::array::{Array, ArrayRef, Int64Array};
use arrow::buffer::NullBuffer;
use arrow::compute::{max, min};
use arrow::row::{RowConverter, Rows, SortField};
use foldhash::fast::RandomState;
use foldhash::{HashMap, HashMapExt};
use hashbrown::HashTable;
use penstock_core::{Error, Result};
use penstock_sorting::{has_ordinals, ordinals};

/// Ends a chain.
pub const NO_ROW: u32 = u32::MAX;

/// A table with a slot for each integer may have this many for each row.
const MOST_SLOTS_PER_ROW: u64 = 8;

/// The rows of one key form a chain, in their order.
pub struct Index {
    heads: Heads,
    /// For each row, the next of its chain. It is empty if no chain has two.
    next: Vec<u32>,
    null_safe: Vec<bool>,
}

enum Heads {
    /// There is no key, or no row.
    Always(u32),
    Dense {
        lowest: i64,
        slots: Vec<u32>,
    },
    Integers(HashMap<i64, u32>),
    Encoded {
        converter: RowConverter,
        keys: Rows,
        table: HashTable<u32>,
        hasher: RandomState,
    },
}

impl Index {
    pub fn new(keys: &[ArrayRef], null_safe: &[bool], len: usize) -> Result<Self> {
        if len >= NO_ROW as usize {
            return Err(Error::limit("a join holds too many rows at once").hint("lower --memory"));
        }
        let missing = unmatchable(keys, null_safe);
        // Backwards, so that each row goes before the later ones of its chain.
        let rows =
            (0..len).rev().filter(|&row| missing.as_ref().is_none_or(|own| own.is_valid(row)));
        let mut next = Vec::new();
        let mut link = |row: usize, head: &mut u32| {
            if *head != NO_ROW {
                next.resize(len, NO_ROW);
                next[row] = *head;
            }
            *head = row as u32;
        };
        let heads = match (keys, null_safe) {
            ([], _) => {
                let mut head = NO_ROW;
                rows.for_each(|row| link(row, &mut head));
                Heads::Always(head)
            }
            ([key], [false]) if has_ordinals(key.data_type()) => {
                Heads::of_integers(&ordinals(key)?, rows, link)
            }
            _ => {
                let (converter, hasher) = (converter_for(keys)?, RandomState::default());
                let keys = converter.convert_columns(keys)?;
                let hash = |row: &u32| hasher.hash_one(keys.row(*row as usize).data());
                let mut table = HashTable::with_capacity(len);
                for row in rows {
                    let (key, code) = (keys.row(row), hash(&(row as u32)));
                    match table.find_mut(code, |head: &u32| keys.row(*head as usize) == key) {
                        Some(head) => link(row, head),
                        None => _ = table.insert_unique(code, row as u32, hash),
                    }
                }
                Heads::Encoded { converter, keys, table, hasher }
            }
        };
        Ok(Self { heads, next, null_safe: null_safe.to_vec() })
    }

    /// For each of `len` probe rows, the first build row that has its key.
    pub fn heads(&self, keys: &[ArrayRef], len: usize) -> Result<Vec<u32>> {
        let mut heads: Vec<u32> = match (&self.heads, keys) {
            (Heads::Always(head), _) => return Ok(vec![*head; len]),
            (Heads::Dense { lowest, slots }, [key]) => {
                let slot = |key: &i64| slots.get(key.wrapping_sub(*lowest) as usize);
                ordinals(key)?.values().iter().map(|key| *slot(key).unwrap_or(&NO_ROW)).collect()
            }
            (Heads::Integers(map), [key]) => {
                ordinals(key)?.values().iter().map(|key| *map.get(key).unwrap_or(&NO_ROW)).collect()
            }
            (Heads::Encoded { converter, keys: built, table, hasher }, _) => {
                let find = |key: arrow::row::Row<'_>| {
                    let is_equal = |head: &u32| built.row(*head as usize) == key;
                    *table.find(hasher.hash_one(key.data()), is_equal).unwrap_or(&NO_ROW)
                };
                converter.convert_columns(keys)?.iter().map(find).collect()
            }
            _ => return Err(Error::internal("the sides of a join differ in their keys")),
        };
        if let Some(missing) = unmatchable(keys, &self.null_safe) {
            (!missing.inner()).set_indices().for_each(|row| heads[row] = NO_ROW);
        }
        Ok(heads)
    }

    #[inline]
    pub fn after(&self, row: u32) -> u32 {
        *self.next.get(row as usize).unwrap_or(&NO_ROW)
    }
}

impl Heads {
    fn of_integers(
        keys: &Int64Array,
        rows: impl Iterator<Item = usize>,
        mut link: impl FnMut(usize, &mut u32),
    ) -> Self {
        let (lowest, values) = (min(keys).unwrap_or(0), keys.values());
        let span = max(keys).unwrap_or(0).abs_diff(lowest);
        if span / MOST_SLOTS_PER_ROW <= keys.len() as u64 {
            let mut slots = vec![NO_ROW; span as usize + 1];
            rows.for_each(|row| link(row, &mut slots[values[row].abs_diff(lowest) as usize]));
            return Self::Dense { lowest, slots };
        }
        let mut map = HashMap::with_capacity(keys.len());
        rows.for_each(|row| link(row, map.entry(values[row]).or_insert(NO_ROW)));
        Self::Integers(map)
    }
}

pub fn converter_for(keys: &[ArrayRef]) -> Result<RowConverter> {
    Ok(RowConverter::new(keys.iter().map(|key| SortField::new(key.data_type().clone())).collect())?)
}

/// Null where a key is, unless that key is null-safe.
fn unmatchable(keys: &[ArrayRef], null_safe: &[bool]) -> Option<NullBuffer> {
    let strict = keys.iter().zip(null_safe).filter(|(_, is_safe)| !**is_safe);
    strict.fold(None, |all, (key, _)| NullBuffer::union(all.as_ref(), key.logical_nulls().as_ref()))
}
