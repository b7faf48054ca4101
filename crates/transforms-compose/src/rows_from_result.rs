//! Get rows from result.

use penstock_core::{Place, Result, Task};
use penstock_hop_pipeline::{PlanContext, Purpose, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::declared::{self, DeclaredField};
use crate::layout::detached;

/// Gives the rows that an executor or an earlier action handed to this pipeline.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RowsFromResult {
    /// The fields to expect. Rows that come keep their own.
    #[serde(rename = "fields/field")]
    fields: Vec<DeclaredField>,
}

impl Transform for RowsFromResult {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let rows = &cx.execution().previous.rows;
        let is_announced = cx.execution().purpose == Purpose::Check && !rows.schema.is_empty();
        let output = match is_announced || !rows.is_empty() {
            true => detached(&rows.schema),
            false => declared::expected(cx, &self.fields)?,
        };
        Ok(Step::new(output, Task::rows(rows.batches.clone())).placed(Place::Submitter))
    }
}
