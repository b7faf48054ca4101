//! Counts of rows and of values.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array};
use foldhash::fast::RandomState;
use penstock_core::Result;

use super::accumulator::{Accumulator, States, Subject, present};

#[derive(Default)]
pub struct Count {
    skips_nulls: bool,
    counts: States<i64>,
}

impl Count {
    pub fn new(skips_nulls: bool) -> Self {
        Self { skips_nulls, ..Self::default() }
    }
}

impl Accumulator for Count {
    fn update(&mut self, subject: &Subject, groups: &[usize], group_count: usize) -> Result<()> {
        let counts = self.counts.at_least(group_count);
        match subject.values.nulls().filter(|_| self.skips_nulls) {
            Some(nulls) => nulls.valid_indices().for_each(|row| counts[groups[row]] += 1),
            None => groups.iter().for_each(|&group| counts[group] += 1),
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<ArrayRef> {
        Ok(Arc::new(Int64Array::from_iter_values(self.counts.take(count))))
    }

    fn memory_size(&self) -> usize {
        self.counts.memory_size()
    }
}

#[derive(Default)]
pub struct CountDistinct {
    null_for_none: bool,
    seen: States<HashSet<Box<[u8]>, RandomState>>,
    held_bytes: usize,
}

impl CountDistinct {
    pub fn new(null_for_none: bool) -> Self {
        Self { null_for_none, ..Self::default() }
    }
}

/// With its slot in a half-full table, and what the allocator adds.
fn entry_size(rank: &[u8]) -> usize {
    rank.len() + 48
}

impl Accumulator for CountDistinct {
    fn update(&mut self, subject: &Subject, groups: &[usize], group_count: usize) -> Result<()> {
        let seen = self.seen.at_least(group_count);
        let ranks = subject.ranks.as_binary::<i32>();
        let rank = |row| subject.values.is_valid(row).then(|| ranks.value(row));
        for (group, rank) in present((0..groups.len()).map(rank), groups) {
            if !seen[group].contains(rank) {
                seen[group].insert(rank.into());
                self.held_bytes += entry_size(rank);
            }
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<ArrayRef> {
        let counts = self.seen.take(count).map(|seen| {
            self.held_bytes -= seen.iter().map(|rank| entry_size(rank)).sum::<usize>();
            (!(seen.is_empty() && self.null_for_none)).then_some(seen.len() as i64)
        });
        Ok(Arc::new(counts.collect::<Int64Array>()))
    }

    fn memory_size(&self) -> usize {
        self.seen.memory_size() + self.held_bytes
    }
}
