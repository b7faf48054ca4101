use penstock_core::{Batch, Output, Result, Stateful, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::nulls;
use schemars::JsonSchema;
use serde::Deserialize;

/// Gives one row of nulls if no row comes in, and nothing otherwise.
#[derive(Deserialize, JsonSchema)]
pub struct DetectEmptyStream {}

impl Transform for DetectEmptyStream {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        // Fresh ids, as what reads these nulls does not read the input.
        let fields = cx.input().iter().map(|field| field.clone().with_fresh_id());
        let row = Batch::new(cx.input().iter().map(|field| nulls(field, 1)).collect(), 1);
        Ok(Step::new(fields.collect(), Task::stateful(UnlessAnyRow(Some(row)))))
    }
}

struct UnlessAnyRow(Option<Batch>);

impl Stateful for UnlessAnyRow {
    fn push(&mut self, _: Batch, _: &mut Output<'_>) -> Result<()> {
        self.0 = None;
        Ok(())
    }

    fn finish(&mut self, out: &mut Output<'_>) -> Result<()> {
        self.0.take().map_or(Ok(()), |row| out.emit(row))
    }
}
