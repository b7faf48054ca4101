use penstock_core::{Result, Task};
use penstock_hop_pipeline::{Links, PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::branches::Branches;
use crate::condition::{Condition, Operand};

/// Keeps the rows that meet a condition, or sends them and the others to two transforms.
///
/// # Differences from Hop
///
/// `CONTAINS`, `STARTS WITH` and `ENDS WITH` are false for a null on the right, where Hop crashes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilterRows {
    /// The transform for the rows that meet the condition. With neither target, they take every hop.
    #[schemars(extend("inject" = "SEND_TRUE_TRANSFORM"))]
    send_true_to: String,
    /// The transform for the other rows.
    #[schemars(extend("inject" = "SEND_FALSE_TRANSFORM"))]
    send_false_to: String,
    /// What a row must meet.
    #[serde(rename = "compare/condition")]
    #[schemars(extend("inject" = "CONDITION"))]
    condition: Condition,
}

impl Transform for FilterRows {
    fn links(&self) -> Links {
        Links::targets([&self.send_true_to, &self.send_false_to])
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let predicate = self.condition.compile(cx, &|name| {
            let column = cx.main().column(name)?;
            Ok(Some(Operand { index: column.index(), field: column.stored_field().clone() }))
        })?;
        let branches = Branches::new(cx, &self.send_true_to, &self.send_false_to);
        let task = Task::map(move |batch, out| {
            let meets = predicate.evaluate(&batch, out)?;
            branches.send(&batch, &meets, out)
        });
        Ok(Step::new(cx.input().clone(), task))
    }
}
