use penstock_core::{Error, Result, Task};
use penstock_hop_pipeline::{Links, PlanContext, Step, Transform};
use penstock_hop_values::text::equals_ignore_case;
use schemars::JsonSchema;
use serde::Deserialize;

/// Passes its rows on once other transforms have finished.
///
/// # Differences from Hop
///
/// - It waits for all copies of a transform, whichever copy is named.
/// - It can wait for a transform that its own rows come from, however many rows there are.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BlockUntil {
    /// The transforms to wait for.
    #[serde(rename = "transforms/transform", alias = "steps/step")]
    transforms: Vec<Awaited>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Awaited {
    /// The transform's name.
    name: String,
}

impl Transform for BlockUntil {
    fn links(&self) -> Links {
        let waits_for = self.transforms.iter().map(|awaited| awaited.name.clone()).collect();
        Links { waits_for, ..Links::default() }
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.transforms.is_empty() {
            return Err(Error::invalid("no transform is chosen to wait for"));
        }
        let known = &cx.execution().file.transforms;
        for Awaited { name } in &self.transforms {
            if !known.iter().any(|entry| equals_ignore_case(&entry.name, name)) {
                return Err(Error::invalid(format!("there is no transform {name:?} to wait for")));
            }
        }
        Ok(Step::new(cx.input().clone(), Task::identity()))
    }
}
