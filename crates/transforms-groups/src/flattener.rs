//! Row Flattener.

use arrow::array::UInt32Array;
use arrow::compute::take;
use penstock_core::{Batch, Error, Output, Result, Stateful, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

/// Makes one row of every few: a field's values go side by side, and the other fields come from
/// the last of the rows. A short last set is filled with nulls.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Flattener {
    /// The field to flatten.
    field_name: String,
    /// The new fields, one for each row of a set.
    #[serde(rename = "fields/field")]
    targets: Vec<FlattenerTarget>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct FlattenerTarget {
    /// The field's name.
    name: String,
}

impl Transform for Flattener {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let column = cx.main().column(&self.field_name)?.index();
        if self.targets.is_empty() {
            return Err(Error::on_first_row("there are no target fields to flatten into"));
        }
        let mut output = cx.input().clone();
        let source = output.remove(column);
        for target in &self.targets {
            output.push(
                source.clone().with_fresh_id().with_name(&target.name).with_origin(cx.name()),
            );
        }
        let sets = Sets { column, size: self.targets.len(), incomplete: None };
        Ok(Step::new(output, Task::stateful(sets)))
    }
}

struct Sets {
    column: usize,
    size: usize,
    incomplete: Option<Batch>,
}

impl Stateful for Sets {
    const LAGS: bool = true;

    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let rows =
            Batch::concat(&Vec::from_iter(self.incomplete.take().into_iter().chain([batch])))?;
        let complete = rows.len() - rows.len() % self.size;
        if complete < rows.len() {
            self.incomplete = Some(rows.slice(complete, rows.len() - complete).compact());
        }
        out.emit(self.flatten(&rows.slice(0, complete))?)
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        self.incomplete.take().map_or(Ok(()), |rows| out.emit(self.flatten(&rows)?))
    }
}

impl Sets {
    fn flatten(&self, rows: &Batch) -> Result<Batch> {
        let starts = || (0..rows.len()).step_by(self.size);
        let target = |offset: usize| {
            let row =
                |start: usize| (start + offset < rows.len()).then_some((start + offset) as u32);
            Ok(take(rows.column(self.column), &starts().map(row).collect::<UInt32Array>(), None)?)
        };
        let targets = (0..self.size).map(target).collect::<Result<Vec<_>>>()?;
        let others =
            Vec::from_iter((0..rows.columns().len()).filter(|&index| index != self.column));
        let lasts = starts().map(|start| (rows.len().min(start + self.size) - 1) as u32);
        Ok(rows.project(&others).take(&lasts.collect())?.append(targets))
    }
}
