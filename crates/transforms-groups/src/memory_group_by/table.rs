//! Hash aggregation that spills.

use std::sync::Arc;

use penstock_core::{BATCH_ROWS, Batch, Batches, Emitter, Operator, Result, Spread, inputs};

use crate::aggregate::{Aggregate, Subject};
use crate::hashing::{KeyTable, Pass};

/// Its input has the keys as they are compared, the keys as they are given back, the two columns
/// of each aggregate's [`Subject`], and the row's number. It gives the groups in no fixed order,
/// each followed by the number of its first row.
pub struct HashAggregation {
    pub key_count: usize,
    pub aggregates: Arc<[Aggregate]>,
}

impl Operator for HashAggregation {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [input] = inputs(all)?;
        let mut passes = vec![Pass::first(input)];
        while let Some(pass) = passes.pop() {
            passes.extend(self.aggregate(pass, out)?);
        }
        Ok(())
    }

    fn spread(&self) -> Spread {
        match self.key_count {
            0 => Spread::Single,
            count => Spread::Keyed((0..count).collect()),
        }
    }
}

impl HashAggregation {
    /// Finishes as many groups as fit in memory, and returns the rows of the others.
    fn aggregate(&self, pass: Pass, out: &mut Emitter) -> Result<Vec<Pass>> {
        let (cx, key_count) = (&out.cx().clone(), self.key_count);
        let mut table = KeyTable::new(cx, key_count, &pass);
        let mut accumulators: Vec<_> = self.aggregates.iter().map(Aggregate::start).collect();
        // The keys and the number of each group's first row.
        let (mut firsts, mut firsts_size) = (Vec::new(), 0);
        for batch in pass.rows {
            cx.run().check()?;
            let grouped = table.group(batch?)?;
            let columns = grouped.batch.columns();
            if !grouped.firsts.is_empty() {
                let kept = Vec::from_iter((key_count..2 * key_count).chain([columns.len() - 1]));
                let new = grouped.batch.project(&kept).take(&grouped.firsts)?.compact();
                firsts_size += new.memory_size();
                firsts.push(new);
            }
            let (subjects, _) = columns[2 * key_count..].as_chunks();
            for (accumulator, [values, ranks]) in accumulators.iter_mut().zip(subjects) {
                let subject = Subject { values: values.clone(), ranks: ranks.clone() };
                accumulator.update(&subject, &grouped.groups, table.group_count())?;
            }
            let states: usize = accumulators.iter().map(|state| state.memory_size()).sum();
            table.account(firsts_size + states)?;
        }

        let count = table.group_count();
        let (later, _reservation) = table.finish();
        let mut columns = Batch::concat(&std::mem::take(&mut firsts))?.columns().to_vec();
        let first_rows = columns.pop();
        for (aggregate, mut accumulator) in self.aggregates.iter().zip(accumulators) {
            columns.push(aggregate.take(accumulator.as_mut(), count)?);
        }
        let groups = Batch::new(columns, count).append(first_rows);
        for start in (0..count).step_by(BATCH_ROWS) {
            // A copy, as a slice would count as the whole.
            let rows = (start as u32..count.min(start + BATCH_ROWS) as u32).collect();
            out.emit(groups.take(&rows)?)?;
        }
        Ok(later)
    }
}
