use penstock_core::{Result, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

/// Passes every row on. It is where streams meet, or where one ends.
#[derive(Deserialize, JsonSchema)]
pub struct Dummy {}

impl Transform for Dummy {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        Ok(Step::new(cx.input().clone(), Task::identity()))
    }
}
