//! Fields that the settings announce, for rows that come from elsewhere.

use penstock_core::{Code, Error, Result, Task};
use penstock_hop_pipeline::{Plan, PlanContext, Purpose, Step};
use penstock_hop_values::{Field, Schema, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

const UNKNOWN_FIELDS: &str = "its fields are not known until it runs";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeclaredField {
    /// The field's name.
    pub name: String,
    /// The field's type.
    #[serde(rename = "type")]
    pub kind: ValueType,
    /// The field's length.
    pub length: String,
    /// The field's precision.
    pub precision: String,
}

pub fn schema(cx: &PlanContext, fields: &[DeclaredField]) -> Schema {
    let number = |text: &str| cx.resolve(text).trim().parse().unwrap_or(-1);
    let field = |declared: &DeclaredField| {
        Field::new(cx.resolve(&declared.name), declared.kind.or(ValueType::String))
            .with_length(number(&declared.length), number(&declared.precision))
    };
    fields.iter().map(field).collect()
}

/// The declared fields, for rows that only a run can give. Without any, `check` is told that it
/// cannot know them, lest it report each later use of a field as a mistake.
pub fn expected(cx: &PlanContext, fields: &[DeclaredField]) -> Result<Schema> {
    if fields.is_empty() && cx.execution().purpose == Purpose::Check {
        return Err(
            Error::warning(UNKNOWN_FIELDS).hint("list them, so that their uses are checked")
        );
    }
    Ok(schema(cx, fields))
}

/// Whether the fields that a plan shows are those that a run would give.
pub fn is_reliable(plan: &Plan) -> bool {
    plan.problems.iter().all(|problem| match problem.code {
        Code::Warning => problem.message != UNKNOWN_FIELDS,
        code => code == Code::MissingFile,
    })
}

/// Passes on the rows that come. If none can, the declared fields stand for them.
pub fn entrance(cx: &PlanContext, fields: &[DeclaredField]) -> Result<Step> {
    Ok(match cx.main().is_connected() {
        true => Step::new(cx.input().clone(), Task::identity()),
        false => Step::new(expected(cx, fields)?, Task::rows(Vec::new())),
    })
}
