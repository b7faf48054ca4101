//! Reading and combining what actions hand to each other.

use std::collections::HashSet;
use std::sync::Arc;

use penstock_core::{Batch, Error, Result, quoted};
use penstock_hop_pipeline::{Outcome, Rows};
use penstock_hop_values::{Formatter, Rules, Schema, Value};

/// One result row, whose values are read as text.
pub struct Row<'a> {
    rules: &'a Rules,
    schema: &'a Schema,
    batch: &'a Batch,
    index: usize,
}

pub fn each_row<'a>(rules: &'a Rules, rows: &'a Rows) -> impl Iterator<Item = Row<'a>> {
    rows.batches.iter().flat_map(move |batch| {
        (0..batch.len()).map(move |index| Row { rules, schema: &rows.schema, batch, index })
    })
}

impl Row<'_> {
    /// A null gives the empty string.
    pub fn text(&self, column: usize) -> Result<String> {
        let field = self.schema.get(column).ok_or_else(|| {
            let (needed, found) = (column + 1, self.schema.len());
            Error::bad_value(format!("the result rows need {needed} fields, but have {found}"))
        })?;
        let value = Value::at(self.batch.column(column), field.stored_kind(), self.index)?;
        Ok(Formatter::new(self.rules, field)?.format_value(&value)?.unwrap_or_default())
    }

    pub fn field(&self, name: &str) -> Result<String> {
        self.text(self.schema.index_of(name.trim()).ok_or_else(|| {
            let names: Vec<_> = self.schema.iter().map(|field| field.name.as_str()).collect();
            Error::bad_value(format!("the result rows have no field {}", quoted(name)))
                .hint(format!("they have: {}", names.join(", ")))
        })?)
    }

    pub fn texts(&self) -> Result<Vec<String>> {
        (0..self.schema.len()).map(|column| self.text(column)).collect()
    }

    pub fn alone(&self) -> Rows {
        Rows { schema: self.schema.clone(), batches: vec![self.batch.slice(self.index, 1)] }
    }
}

/// Gives `outcome` the counters and files of a pipeline or workflow that ran, and its rows if any.
pub fn take_over(outcome: &mut Outcome, child: Outcome) {
    let mut before = std::mem::replace(outcome, child);
    before.files.extend(std::mem::take(&mut outcome.files));
    outcome.files = before.files;
    outcome.log_text.clear();
    outcome.stopped = false;
    if outcome.rows.is_empty() {
        outcome.rows = before.rows;
    }
}

/// Adds the counters, files and new rows of a parallel branch. Returns false if its rows had to be
/// left out, for having other fields than those that are there.
pub fn add_branch(total: &mut Outcome, branch: Outcome) -> bool {
    for (sum, part) in [
        (&mut total.errors, branch.errors),
        (&mut total.lines_read, branch.lines_read),
        (&mut total.lines_written, branch.lines_written),
        (&mut total.lines_input, branch.lines_input),
        (&mut total.lines_output, branch.lines_output),
        (&mut total.lines_updated, branch.lines_updated),
        (&mut total.lines_rejected, branch.lines_rejected),
        (&mut total.lines_deleted, branch.lines_deleted),
        (&mut total.files_retrieved, branch.files_retrieved),
    ] {
        *sum = sum.saturating_add(part);
    }
    total.files.extend(branch.files);
    total.log_text = branch.log_text;
    add_rows(&mut total.rows, branch.rows)
}

fn add_rows(total: &mut Rows, rows: Rows) -> bool {
    if total.is_empty() {
        *total = rows;
        return true;
    }
    let kinds = |schema: &Schema| schema.iter().map(|field| field.kind).collect::<Vec<_>>();
    if kinds(&total.schema) != kinds(&rows.schema) {
        return rows.is_empty();
    }
    // Each branch hands back the rows that it was given, unless it made others.
    let identity = |batch: &Batch| batch.columns().first().map(|c| Arc::as_ptr(c).cast::<()>());
    let known: HashSet<_> = total.batches.iter().map(identity).collect();
    total
        .batches
        .extend(rows.batches.into_iter().filter(|batch| !known.contains(&identity(batch))));
    true
}
