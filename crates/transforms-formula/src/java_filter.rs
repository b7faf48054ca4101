//! The Java Filter transform.

use arrow::array::BooleanArray;
use penstock_core::{Failures, Result, Task};
use penstock_hop_model::Located;
use penstock_hop_pipeline::{Links, PlanContext, Step, Transform};
use penstock_hop_values::ValueType;
use penstock_transforms_flow::branches::Branches;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::assignment::{Scope, located};
use crate::java;
use crate::value::Value;

/// Keeps the rows for which a Java expression is true, or sends them and the others to two
/// transforms.
///
/// The language is that of the User Defined Java Expression transform (`Janino`), with its
/// differences and limits. An exception, or a result that is not true or false, stops the run.
///
/// # Differences from Hop
///
/// - A Timestamp field can be used. Hop crashes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JavaFilter {
    /// The Java expression. Variables are replaced before it is read.
    #[schemars(extend("inject" = "condition"))]
    condition: Located<String>,
    /// The transform for the rows that meet the condition. With neither target, they take every hop.
    #[schemars(extend("inject" = "send_true_to"))]
    send_true_to: String,
    /// The transform for the other rows. Without one, they are dropped.
    #[schemars(extend("inject" = "send_false_to"))]
    send_false_to: String,
}

impl Transform for JavaFilter {
    fn links(&self) -> Links {
        Links::targets([&self.send_true_to, &self.send_false_to])
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let branches = Branches::new(cx, &self.send_true_to, &self.send_false_to);
        let condition = java::compile(&cx.resolve(&self.condition), Scope::new(cx, cx.input()))
            .map_err(|error| located(error, cx, &self.condition, "the condition"))?;
        let task = Task::map(move |batch, out| {
            let mut failures = Failures::new();
            let meets: BooleanArray = condition.evaluate(
                &batch,
                out.cx(),
                &mut failures,
                |value, space| match value {
                    Value::Null => Err("null, which is neither true nor false"),
                    _ => java::settle(value, ValueType::Boolean, space),
                },
                |results, _| Ok(results.iter().map(|r| Some(*r == Value::Boolean(true))).collect()),
            )?;
            failures.check(&batch)?;
            out.reject(&batch, failures)?;
            branches.send(&batch, &meets, out)
        });
        Ok(Step::new(cx.input().clone(), task))
    }
}
