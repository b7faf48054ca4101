//! Holds the lookup stream, and matches batches against it.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StringViewArray, UInt32Array};
use arrow::compute::take;
use penstock_core::{
    Batch, Batches, Error, Failures, Kernel, Lookup, MemoryReservation, NodeContext, Output,
    Result, inputs,
};
use penstock_hop_pipeline::Column;
use penstock_hop_values::{ColumnBuilder, Value, ValueType, Zone, nulls, strings};
use penstock_transforms_calculator::text::check_damerau_length;

use super::Mode;
use super::algorithm::{Candidates, Measure};

pub(super) struct Search {
    pub source: Column,
    pub key: Column,
    pub values: Vec<Column>,
    pub measure: Measure,
    pub limits_length: bool,
    /// `None` if no field takes the measure.
    pub measure_kind: Option<ValueType>,
    pub mode: Mode,
    pub count: usize,
    pub separator: String,
}

impl Search {
    fn check_lengths(&self, texts: &StringViewArray) -> Result<()> {
        let mut limited = texts.iter().flatten().filter(|_| self.limits_length);
        limited.try_for_each(check_damerau_length).map_err(Error::limit)
    }
}

impl Lookup for Search {
    fn build(self: Box<Self>, sides: Vec<Batches>, cx: &NodeContext) -> Result<Box<dyn Kernel>> {
        let [lookup] = inputs(sides)?;
        let columns = || std::iter::once(&self.key).chain(&self.values);
        let memory = cx.reserve_memory();
        let mut batches =
            vec![Batch::new(columns().map(|column| nulls(column.field(), 0)).collect(), 0)];
        for batch in lookup {
            let batch = batch?;
            let held = Batch::new(
                columns().map(|column| column.values(&batch)).collect::<Result<_>>()?,
                batch.len(),
            )
            .compact();
            // The prepared texts take about twice as much again.
            let size = held.memory_size() + 2 * held.column(0).get_array_memory_size();
            memory.try_grow(size).map_err(|_| {
                Error::limit("the lookup stream does not fit in memory").hint("raise --memory")
            })?;
            batches.push(held);
        }
        let table = Batch::concat(&batches)?;
        self.check_lengths(strings(table.column(0))?)?;
        let texts = strings(table.column(0))?.iter().map(Option::unwrap_or_default);
        let candidates = Candidates::new(self.measure, texts.clone());
        let keys = StringViewArray::from_iter_values(texts);
        let values = table.columns().iter().skip(1).cloned().collect();
        Ok(Box::new(Matcher { search: *self, candidates, keys, values, _memory: memory }))
    }
}

struct Matcher {
    search: Search,
    candidates: Candidates,
    keys: StringViewArray,
    values: Vec<ArrayRef>,
    _memory: MemoryReservation,
}

type Matches = Vec<(usize, Value)>;

impl Kernel for Matcher {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let mut failures = Failures::new();
        let texts = self.search.source.try_values(&batch, &mut failures)?;
        self.search.check_lengths(strings(&texts)?)?;
        let mut found = Vec::with_capacity(batch.len());
        for text in strings(&texts)? {
            out.cx().run().check()?;
            found.push(match (text, self.search.mode) {
                (None, _) => Vec::new(),
                (Some(text), Mode::Closest) => Vec::from_iter(self.candidates.closest(text)),
                (Some(text), _) => self.candidates.best(text, self.search.count),
            });
        }
        let survivors = failures.survivors(batch.len());
        failures.default_code("FuzzyMatch001");
        if self.search.mode == Mode::AllConcat {
            return out.emit_checked(&batch, batch.append(self.joined(&found)), failures);
        }
        out.reject(&batch, failures)?;
        out.emit(self.row_by_match(
            &batch,
            found.into_iter().enumerate().filter(|(row, _)| survivors.value(*row)),
        )?)
    }
}

impl Matcher {
    fn joined(&self, found: &[Matches]) -> Vec<ArrayRef> {
        let column = |text: &dyn Fn(&(usize, Value)) -> String| -> ArrayRef {
            let join = |matches: &Matches| {
                Vec::from_iter(matches.iter().map(text)).join(&self.search.separator)
            };
            Arc::new(StringViewArray::from_iter(
                found.iter().map(|matches| (!matches.is_empty()).then(|| join(matches))),
            ))
        };
        let mut columns = vec![column(&|(row, _)| self.keys.value(*row).to_owned())];
        columns.extend(
            self.search
                .measure_kind
                .map(|_| column(&|(_, measure)| measure.to_java_string(Zone::UTC))),
        );
        columns
    }

    fn row_by_match(
        &self,
        batch: &Batch,
        found: impl Iterator<Item = (usize, Matches)>,
    ) -> Result<Batch> {
        let (mut rows, mut partners) = (Vec::new(), Vec::new());
        let mut measures = ColumnBuilder::new(self.search.measure.kind());
        for (row, matches) in found {
            if matches.is_empty() {
                partners.push(None);
                measures.push_null();
            }
            for (partner, measure) in matches {
                partners.push(Some(partner as u32));
                measures.push(&measure)?;
            }
            rows.resize(partners.len(), row as u32);
        }
        let partners = UInt32Array::from(partners);
        let mut added = vec![take(&self.keys, &partners, None)?];
        added.extend(self.search.measure_kind.map(|_| measures.finish()));
        for values in &self.values {
            added.push(take(values, &partners, None)?);
        }
        Ok(batch.take(&rows.into())?.append(added))
    }
}
