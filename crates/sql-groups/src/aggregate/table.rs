//! The groups of one partition, in memory.

use std::sync::Arc;

use arrow::array::{ArrayRef, StructArray};
use penstock_core::{Batch, Result, unused_column};
use penstock_spark_aggregates::Interner;
use penstock_spark_values::{Accumulator, Field};
use penstock_sql_plan::Phase;

use super::{Grouping, first_rows};
use crate::measure::state_fields;

pub struct Table {
    grouping: Arc<Grouping>,
    keys: Interner,
    accumulators: Vec<Box<dyn Accumulator>>,
    /// What the groups keep of their first rows, in the order of their numbers.
    kept: Vec<Batch>,
    kept_size: usize,
}

impl Table {
    pub fn new(grouping: Arc<Grouping>) -> Self {
        let keys = grouping.interner();
        let accumulators = grouping.functions.iter().map(|own| own.accumulator()).collect();
        Self { grouping, keys, accumulators, kept: Vec::new(), kept_size: 0 }
    }

    pub fn group_count(&self) -> usize {
        self.keys.count()
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        let states: usize = self.accumulators.iter().map(|own| own.size()).sum();
        self.keys.size() + states + self.kept_size
    }

    pub fn merge(&mut self, partials: &Batch) -> Result<()> {
        let [keys, mut states, kept] = self.grouping.split(partials);
        let known = self.keys.count();
        let groups = self.keys.intern(keys, partials.len())?;
        let count = self.keys.count();
        if count > known {
            let firsts = first_rows(&groups, known, count).into();
            let kept = Batch::new(kept.to_vec(), partials.len()).take(&firsts)?.compact();
            self.kept_size += kept.memory_size();
            self.kept.push(kept);
        }
        for (accumulator, &width) in self.accumulators.iter_mut().zip(&self.grouping.widths) {
            let (own, rest) = states.split_at(width);
            accumulator.merge(own, &groups, count)?;
            states = rest;
        }
        Ok(())
    }

    /// One partial result for each group.
    pub fn into_partials(self) -> Result<Batch> {
        let count = self.group_count();
        let mut columns = self.keys.into_keys()?;
        for accumulator in self.accumulators {
            columns.extend(accumulator.state(count)?);
        }
        columns.extend_from_slice(Batch::concat(&self.kept)?.columns());
        Ok(Batch::new(columns, count))
    }

    /// If it has no group, it gives the total of no rows.
    pub fn into_groups(self) -> Result<Batch> {
        let count = self.group_count().max(1);
        let mut columns = self.keys.into_keys()?;
        for (accumulator, function) in self.accumulators.into_iter().zip(&self.grouping.functions) {
            columns.push(match self.grouping.gives {
                Phase::Values => accumulator.finish(count)?,
                Phase::States => {
                    let fields = state_fields(&**function).iter().map(Field::arrow).collect();
                    Arc::new(StructArray::try_new(fields, accumulator.state(count)?, None)?)
                        as ArrayRef
                }
            });
        }
        match Batch::concat(&self.kept)?.columns() {
            [kept @ .., _hashes] => columns.extend_from_slice(kept),
            [] => columns.push(unused_column(count)),
        }
        Ok(Batch::new(columns, count))
    }
}
