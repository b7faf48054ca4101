//! Unique Rows.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, UInt32Array};
use arrow::buffer::BooleanBuffer;
use penstock_core::{Batch, Kernel, Ordered, Output, Result, Spread, Task};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, KeyEncoder, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::duplicates::{Rejection, keep_firsts};
use crate::keys::{Keys, columns_named};
use crate::runs::Runs;

/// Keeps the first row of each run of equal neighbours. Sort the rows first to drop all duplicates.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Unique {
    /// The fields to compare. With none, all are.
    #[serde(rename = "fields/field")]
    fields: Vec<UniqueField>,
    /// Adds the number of rows in the run.
    count_rows: bool,
    /// The field for that number.
    count_field: String,
    /// Sends the duplicates down the error hop.
    reject_duplicate_row: bool,
    /// The description that they get there.
    error_description: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct UniqueField {
    /// The field's name.
    name: String,
    /// Ignores case. The choice stays on the field, and steers later comparisons.
    case_insensitive: bool,
}

impl Transform for Unique {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let columns = match self.fields.is_empty() {
            true => cx.main().columns()?,
            false => columns_named(cx, self.fields.iter().map(|field| &field.name))?,
        };
        let mut output = cx.input().clone();
        for (column, listed) in columns.iter().zip(&self.fields) {
            output.update(column.index(), |field| field.case_insensitive = listed.case_insensitive);
        }
        let key = |column: Column| {
            KeyEncoder::new(cx.rules(), &output[column.index()].eager()).map(|key| (column, key))
        };
        let keys = Keys::from_parts(columns.into_iter().map(key).collect::<Result<_>>()?);
        if self.count_rows {
            let count = Field::new(&self.count_field, ValueType::Integer).with_length(10, 0);
            output.push(count.with_origin(cx.name()));
        }
        let description = self.reject_duplicate_row.then_some(self.error_description.as_str());
        let names = self.fields.iter().map(|field| field.name.as_str());
        let rejection = Rejection::new(cx, description, names, "UNR001");
        let kernel =
            FirstOfRun { keys, counts: self.count_rows, rejection, state: Ordered::default() };
        Ok(Step::new(output, Task::kernel(kernel)))
    }
}

struct FirstOfRun {
    keys: Keys,
    counts: bool,
    rejection: Option<Rejection>,
    state: Ordered<State>,
}

#[derive(Default)]
struct State {
    runs: Runs,
    /// When counting, the first row of the run that has not ended, and its length so far.
    open: Option<(Batch, i64)>,
}

impl Kernel for FirstOfRun {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let keys = self.keys.encode(&batch)?;
        let mut state = out.turn(&self.state)?;
        let starts = state.runs.starts(&keys, batch.len())?;
        if !self.counts {
            drop(state);
            return keep_firsts(&batch, starts, self.rejection.as_ref(), out);
        }
        let ended = state.count(&batch, &starts)?;
        drop(state);
        self.rejection.iter().try_for_each(|rejection| rejection.reject(&batch, &starts, out))?;
        ended.into_iter().try_for_each(|rows| out.emit(rows))
    }

    fn finish(&self, out: &mut Output<'_>) -> Result<()> {
        let open = out.turn(&self.state)?.open.take();
        open.map_or(Ok(()), |(row, count)| out.emit(with_counts(&row, [count])))
    }

    fn lags(&self) -> bool {
        self.counts
    }

    fn spread(&self) -> Spread {
        Spread::Single
    }
}

impl State {
    /// The first rows of the runs that end in `batch`, with their lengths.
    fn count(&mut self, batch: &Batch, starts: &BooleanBuffer) -> Result<Option<Batch>> {
        let starts: Vec<u32> = starts.set_indices_u32().collect();
        if let Some((_, count)) = &mut self.open {
            *count += starts.first().map_or(batch.len() as i64, |&start| start.into());
        }
        let Some((&last, others)) = starts.split_last() else { return Ok(None) };
        let open = (batch.slice(last as usize, 1), batch.len() as i64 - i64::from(last));
        let before = self.open.replace(open).map(|(row, count)| with_counts(&row, [count]));
        let lengths = starts.windows(2).map(|pair| i64::from(pair[1] - pair[0]));
        let within = with_counts(&batch.take(&UInt32Array::from(others.to_vec()))?, lengths);
        Batch::concat(&Vec::from_iter(before.into_iter().chain([within]))).map(Some)
    }
}

fn with_counts(rows: &Batch, counts: impl IntoIterator<Item = i64>) -> Batch {
    rows.append([Arc::new(Int64Array::from_iter_values(counts)) as ArrayRef])
}
