//! Cuts the input into the groups that an executor hands over.

use std::time::{Duration, Instant};

use arrow::array::{Array, ArrayRef};
use arrow::compute::concat;
use penstock_core::{Batch, Failures, Result};
use penstock_hop_pipeline::{Column, PlanContext};
use penstock_hop_values::Comparator;

use super::settings::Common;

pub struct Grouping {
    size: Option<usize>,
    time: Option<Duration>,
    keys: Vec<Key>,
    /// When the last execution began.
    since: Instant,
    held: Vec<Batch>,
    held_rows: usize,
    held_bytes: usize,
}

/// A field whose change ends a group.
struct Key {
    column: Column,
    comparator: Comparator,
    last: Option<ArrayRef>,
}

impl Grouping {
    /// `default_size` applies if the settings say nothing about groups; `None` is all rows.
    pub fn new(cx: &PlanContext, settings: &Common, default_size: Option<usize>) -> Result<Self> {
        let number = |text: &str| cx.resolve(text).trim().parse::<usize>().ok();
        let field = cx.resolve(&settings.group_field);
        let (mut size, mut time, mut keys) = (number(&settings.group_size), None, Vec::new());
        match number(&settings.group_time).filter(|&millis| millis > 0) {
            _ if size.is_some() => {}
            _ if !field.is_empty() => keys.push(Key::new(cx, &field)?),
            Some(millis) => time = Some(Duration::from_millis(millis as u64)),
            None => size = default_size,
        }
        if settings.filename_in_field {
            keys.push(Key::new(cx, &cx.resolve(&settings.filename_field))?);
        }
        let (size, since) = (size.filter(|&size| size > 0), Instant::now());
        Ok(Self { size, time, keys, since, held: Vec::new(), held_rows: 0, held_bytes: 0 })
    }

    /// Executes each group that `batch` completes, and holds the rest of its rows.
    pub fn push(
        &mut self,
        batch: &Batch,
        mut execute: impl FnMut(&[Batch]) -> Result<()>,
    ) -> Result<()> {
        let changes =
            self.keys.iter_mut().map(|key| key.changes(batch)).collect::<Result<Vec<_>>>()?;
        let mut start = 0;
        for row in 0..=batch.len() {
            let is_full = self.size == Some(self.held_rows + row - start);
            let is_late = || self.time.is_some_and(|time| self.since.elapsed() >= time);
            if is_full
                || (row < batch.len() && (changes.iter().any(|changed| changed[row]) || is_late()))
            {
                self.held.extend((row > start).then(|| batch.slice(start, row - start)));
                self.flush(&mut execute)?;
                start = row;
            }
        }
        if start < batch.len() {
            let rest = batch.slice(start, batch.len() - start).compact();
            self.held_rows += rest.len();
            self.held_bytes += rest.memory_size();
            self.held.push(rest);
        }
        Ok(())
    }

    /// Executes the rows that are held, if there are any.
    pub fn flush(&mut self, mut execute: impl FnMut(&[Batch]) -> Result<()>) -> Result<()> {
        if self.held.is_empty() {
            return Ok(());
        }
        (self.since, self.held_rows, self.held_bytes) = (Instant::now(), 0, 0);
        execute(&std::mem::take(&mut self.held))
    }

    pub fn held_bytes(&self) -> usize {
        self.held_bytes
    }
}

impl Key {
    fn new(cx: &PlanContext, name: &str) -> Result<Self> {
        let column = cx.main().column(name)?;
        let comparator = Comparator::new(cx.rules(), column.field(), column.field())?;
        Ok(Self { column, comparator, last: None })
    }

    /// Whether each row differs from the one before it. As in Hop, no value differs from a null
    /// before it.
    fn changes(&mut self, batch: &Batch) -> Result<Vec<bool>> {
        let values = self.column.values(batch)?;
        let last_row = batch.len().saturating_sub(1);
        let first =
            self.last.replace(values.slice(last_row, 1)).unwrap_or_else(|| values.slice(0, 1));
        let before = concat(&[&first, &values.slice(0, last_row)])?;
        let mut failures = Failures::new();
        let order = self.comparator.compare(&before, &values, &mut failures)?;
        failures.check(batch)?;
        Ok(order
            .iter()
            .enumerate()
            .map(|(row, order)| order.is_ne() && before.is_valid(row))
            .collect())
    }
}
