use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::buffer::BooleanBuffer;
use penstock_core::{Batch, Error, Output, Result, Stateful, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

/// Adds a Boolean that is true in the last row only.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DetectLastRow {
    /// The name of the new field.
    #[serde(rename = "resultfieldname")]
    #[schemars(extend("inject" = "RESULT_FIELD_NAME"))]
    result_field: String,
}

impl Transform for DetectLastRow {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.result_field.is_empty() {
            return Err(Error::invalid("the result field has no name"));
        }
        let mut output = cx.input().clone();
        output.push(
            Field::new(cx.resolve(&self.result_field), ValueType::Boolean).with_origin(cx.name()),
        );
        Ok(Step::new(output, Task::stateful(Flagger { held: None })))
    }
}

struct Flagger {
    held: Option<Batch>,
}

impl Stateful for Flagger {
    const LAGS: bool = true;

    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        self.held.replace(batch).map_or(Ok(()), |earlier| out.emit(flagged(&earlier, false)))
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        self.held.take().map_or(Ok(()), |last| out.emit(flagged(&last, true)))
    }
}

fn flagged(batch: &Batch, is_last: bool) -> Batch {
    let flags = BooleanBuffer::collect_bool(batch.len(), |row| is_last && row + 1 == batch.len());
    batch.append([Arc::new(BooleanArray::new(flags, None)) as ArrayRef])
}
