//! Finds the row of the lookup table that holds a key. Of equal keys the last one counts.

use std::hash::BuildHasher;

use arrow::array::{Array, Int64Array, LargeBinaryArray};
use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashTable};

/// A bitmap pays off up to this many possible keys for each row.
const MOST_SPAN_PER_ROW: u64 = 64;

fn hash_of(key: &[u8]) -> u64 {
    FixedState::default().hash_one(key)
}

/// For a key of one Integer.
pub struct IntegerIndex {
    null_row: Option<u32>,
    rows: IntegerRows,
}

enum IntegerRows {
    Dense(RankedKeys),
    Sparse(HashMap<i64, u32>),
}

impl IntegerIndex {
    pub fn new(chunks: &[Int64Array]) -> Self {
        let all = || chunks.iter().flatten().zip(0u32..);
        let keys = || all().filter_map(|(key, row)| Some((key?, row)));
        let (mut least, mut most, mut count, mut null_row) = (i64::MAX, i64::MIN, 0u64, None);
        let mut ascends = true;
        for (key, row) in all() {
            match key {
                Some(key) => {
                    ascends &= key > most;
                    (least, most, count) = (least.min(key), most.max(key), count + 1);
                }
                None => null_row = Some(row),
            }
        }
        let span = most.abs_diff(least);
        let rows = if span / MOST_SPAN_PER_ROW < count {
            let mut ranked = RankedKeys::new(least, span, keys().map(|(key, _)| key));
            if !ascends || null_row.is_some() {
                ranked.map_to_rows(count as usize, keys());
            }
            IntegerRows::Dense(ranked)
        } else {
            let mut rows = HashMap::with_capacity(count as usize);
            rows.extend(keys());
            IntegerRows::Sparse(rows)
        };
        Self { null_row, rows }
    }

    /// Gives `miss` for a key that is not there.
    pub fn find(&self, keys: &Int64Array, miss: u32) -> Vec<u32> {
        let values = keys.values().iter();
        let mut found: Vec<u32> = match &self.rows {
            IntegerRows::Dense(ranked) => values.map(|&k| ranked.row(k).unwrap_or(miss)).collect(),
            IntegerRows::Sparse(rows) => values.map(|k| *rows.get(k).unwrap_or(&miss)).collect(),
        };
        if let Some(nulls) = keys.nulls() {
            (!nulls.inner()).set_indices().for_each(|at| found[at] = self.null_row.unwrap_or(miss));
        }
        found
    }

    pub fn memory_size(&self) -> usize {
        match &self.rows {
            IntegerRows::Dense(ranked) => {
                size_of_val(ranked.words.as_slice()) + ranked.rows.as_deref().map_or(0, size_of_val)
            }
            IntegerRows::Sparse(rows) => rows.allocation_size(),
        }
    }
}

/// One bit for each possible key. Counting the bits before a key gives its rank, which in a table
/// that is sorted by its key is its row. That is small enough to stay in the processor's cache.
struct RankedKeys {
    least: i64,
    /// The bits of 64 keys, and how many are set in earlier words.
    words: Vec<(u64, u32)>,
    /// The row for each rank, where they differ.
    rows: Option<Vec<u32>>,
}

impl RankedKeys {
    fn new(least: i64, span: u64, keys: impl Iterator<Item = i64>) -> Self {
        let mut words = vec![(0u64, 0u32); (span / 64) as usize + 1];
        for offset in keys.map(|key| key.abs_diff(least)) {
            words[(offset / 64) as usize].0 |= 1 << (offset % 64);
        }
        let mut seen = 0;
        for (bits, before) in &mut words {
            *before = seen;
            seen += bits.count_ones();
        }
        Self { least, words, rows: None }
    }

    fn map_to_rows(&mut self, count: usize, keys: impl Iterator<Item = (i64, u32)>) {
        let mut rows = vec![0; count];
        for (rank, row) in keys.filter_map(|(key, row)| Some((self.rank(key)?, row))) {
            rows[rank as usize] = row;
        }
        self.rows = Some(rows);
    }

    fn rank(&self, key: i64) -> Option<u32> {
        let offset = u64::try_from(key.checked_sub(self.least)?).ok()?;
        let &(bits, before) = self.words.get((offset / 64) as usize)?;
        let bit = 1u64 << (offset % 64);
        (bits & bit != 0).then(|| before + (bits & (bit - 1)).count_ones())
    }

    fn row(&self, key: i64) -> Option<u32> {
        let rank = self.rank(key)?;
        Some(self.rows.as_ref().map_or(rank, |rows| rows[rank as usize]))
    }
}

/// For any other key, as bytes.
pub struct ByteIndex {
    keys: LargeBinaryArray,
    rows: HashTable<u32>,
}

impl ByteIndex {
    pub fn new(keys: LargeBinaryArray) -> Self {
        let key_at = |row: &u32| keys.value(*row as usize);
        let mut rows = HashTable::with_capacity(keys.len());
        for row in 0..keys.len() as u32 {
            let key = key_at(&row);
            rows.entry(hash_of(key), |known| key_at(known) == key, |known| hash_of(key_at(known)))
                .insert(row);
        }
        Self { keys, rows }
    }

    /// Gives `miss` for a key that is not there.
    pub fn find(&self, keys: &LargeBinaryArray, miss: u32) -> Vec<u32> {
        let find = |key| self.rows.find(hash_of(key), |&row| self.keys.value(row as usize) == key);
        (0..keys.len()).map(|row| *find(keys.value(row)).unwrap_or(&miss)).collect()
    }

    pub fn memory_size(&self) -> usize {
        self.keys.get_array_memory_size() + self.rows.allocation_size()
    }
}
