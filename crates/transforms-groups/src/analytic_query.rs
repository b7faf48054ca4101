//! Analytic Query.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, UInt32Array};
use arrow::compute::take;
use penstock_core::{Batch, Error, MemoryReservation, Output, Result, Stateful, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::integers;
use penstock_sorting::must_hold;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::keys::{Keys, columns_named};
use crate::runs::Runs;

/// Adds values from rows before or after each row, within its run of equal group fields.
///
/// # Differences from Hop
///
/// A negative offset looks the other way, where Hop finds a row only if another offset reaches it.
///
/// # Limits
///
/// As many rows as the offsets span must fit in `--memory`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AnalyticQuery {
    /// The fields whose change begins a group. With none, all rows are one group.
    #[serde(rename = "group/field")]
    group: Vec<GroupField>,
    /// The fields to add.
    #[serde(rename = "fields/field")]
    fields: Vec<QueryField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "AnalyticGroupField")]
struct GroupField {
    /// The field's name.
    #[schemars(extend("inject" = "GROUP_FIELDS"))]
    name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
struct QueryField {
    /// The new field.
    #[schemars(extend("inject" = "OUTPUT.AGGREGATE_FIELD"))]
    aggregate: String,
    /// The field whose value it takes.
    #[schemars(extend("inject" = "OUTPUT.SUBJECT_FIELD"))]
    subject: String,
    /// Which way to look.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "OUTPUT.AGGREGATE_TYPE"))]
    direction: Option<Direction>,
    /// How many rows away. Past the edge of the group the value is null.
    #[schemars(extend("inject" = "OUTPUT.VALUE_FIELD"))]
    valuefield: i32,
}

impl Default for QueryField {
    fn default() -> Self {
        Self { aggregate: String::new(), subject: String::new(), direction: None, valuefield: 1 }
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Direction {
    /// To later rows.
    Lead,
    /// To earlier rows.
    Lag,
}

impl Transform for AnalyticQuery {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let keys = columns_named(cx, self.group.iter().map(|field| &field.name))?;
        let mut output = cx.input().clone();
        let mut shifts = Vec::new();
        for line in &self.fields {
            let subject = cx.main().column(&line.subject)?;
            let offset = match line.direction {
                Some(Direction::Lead) => line.valuefield as isize,
                Some(Direction::Lag) => -(line.valuefield as isize),
                None => {
                    let message = format!("the field {:?} is neither LEAD nor LAG", line.aggregate);
                    return Err(Error::on_first_row(message));
                }
            };
            let field = subject.stored_field().clone().with_fresh_id().with_name(&line.aggregate);
            output.push(field.with_origin(cx.name()));
            shifts.push((subject.index(), offset));
        }
        let reach = |sign: isize| shifts.iter().map(|(_, by)| (by * sign).max(0) as usize).max();
        let window = Window {
            keys: Keys::new(cx.rules(), keys)?,
            ahead: reach(1).unwrap_or(0),
            behind: reach(-1).unwrap_or(0),
            shifts,
            runs: Runs::default(),
            group: 0,
            held: Vec::new(),
            held_rows: 0,
            emitted: 0,
            reservation: None,
        };
        Ok(Step::new(output, Task::stateful(window)))
    }
}

struct Window {
    keys: Keys,
    /// For each new field, the column that it copies and the offset of the row.
    shifts: Vec<(usize, isize)>,
    ahead: usize,
    behind: usize,
    runs: Runs,
    group: i64,
    /// Rows, each followed by the number of its group.
    held: Vec<Batch>,
    held_rows: usize,
    /// How many of the held rows have been passed on, and stay only for later ones to see.
    emitted: usize,
    reservation: Option<MemoryReservation>,
}

impl Stateful for Window {
    const LAGS: bool = true;

    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let starts = self.runs.starts(&self.keys.encode(&batch)?, batch.len())?;
        let groups = starts.iter().map(|starts_group| {
            self.group += i64::from(starts_group);
            self.group
        });
        self.held.push(batch.append([Arc::new(Int64Array::from_iter_values(groups)) as ArrayRef]));
        self.held_rows += batch.len();
        // Waiting for as many new rows as are kept bounds how often a row is copied.
        if self.held_rows > 2 * (self.ahead + self.behind) {
            return self.emit_up_to(self.held_rows - self.ahead, out);
        }
        let reservation = self.reservation.get_or_insert_with(|| out.cx().reserve_memory());
        let size = reservation.size() + batch.memory_size();
        must_hold(out.cx(), reservation, size, "the rows that the offsets span")
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        match self.held_rows > self.emitted {
            true => self.emit_up_to(self.held_rows, out),
            false => Ok(()),
        }
    }
}

impl Window {
    fn emit_up_to(&mut self, end: usize, out: &mut Output<'_>) -> Result<()> {
        let rows = Batch::concat(&std::mem::take(&mut self.held))?;
        let width = rows.columns().len() - 1;
        let groups = integers(rows.column(width))?.values();
        let shift = |&(column, offset): &(usize, isize)| {
            let neighbour = |row: usize| {
                let other = row.checked_add_signed(offset)?;
                (groups.get(other) == groups.get(row)).then_some(other as u32)
            };
            let neighbours: UInt32Array = (self.emitted..end).map(neighbour).collect();
            Ok(take(rows.column(column), &neighbours, None)?)
        };
        let shifted = self.shifts.iter().map(shift).collect::<Result<Vec<_>>>()?;
        let ready = rows.slice(self.emitted, end - self.emitted);
        out.emit(ready.project(&Vec::from_iter(0..width)).append(shifted))?;

        let start = end.saturating_sub(self.behind);
        let kept = rows.take(&(start as u32..rows.len() as u32).collect())?.compact();
        (self.held_rows, self.emitted) = (kept.len(), end - start);
        self.reservation.iter().for_each(|reservation| reservation.resize(kept.memory_size()));
        self.held.extend((!kept.is_empty()).then_some(kept));
        Ok(())
    }
}
