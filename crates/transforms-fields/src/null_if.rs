use arrow::array::ArrayRef;
use arrow::compute::nullif;
use penstock_core::{Batch, Failures, Result, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Comparator, Comparison, Converter, Field, Value, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::planning::fail_on_first_row;

/// Makes a field null where it has a given value.
///
/// # Differences from Hop
///
/// A lazily read field is compared by its value; Hop fails on it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NullIf {
    /// The fields and their values. A field may be listed several times.
    #[serde(rename = "fields/field")]
    fields: Vec<NullLine>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct NullLine {
    /// The incoming field.
    #[schemars(extend("inject" = ["FIELDNAME", "name"]))]
    name: String,
    /// The value that becomes null. It is read with the field's mask, but not with its symbols.
    #[schemars(extend("inject" = ["FIELDVALUE", "value"]))]
    value: Option<String>,
}

struct Check {
    index: usize,
    comparator: Comparator,
    key: ArrayRef,
}

impl Transform for NullIf {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut checks = Vec::new();
        for line in &self.fields {
            let column = cx.main().column(&line.name)?;
            let field = column.field();
            let text = Field::new(&field.name, ValueType::String)
                .with_mask(cx.rules().own_mask(field).unwrap_or_default());
            let value = line.value.as_deref().map_or(Value::Null, Value::from);
            let value = match Converter::new(cx.rules(), &text, field)?.convert_value(&value) {
                Ok(value) => value,
                Err(error) => return fail_on_first_row(cx, cx.input().clone(), error),
            };
            let comparator = Comparator::new(cx.rules(), column.stored_field(), field)?;
            let key = comparator.right_keys(&value.repeat(field.kind, 1)?, &mut Failures::new())?;
            checks.push(Check { index: column.index(), comparator, key });
        }
        Ok(Step::new(
            cx.input().clone(),
            Task::map(move |mut batch: Batch, out| {
                let mut failures = Failures::new();
                for Check { index, comparator, key } in &checks {
                    let keys = comparator.left_keys(batch.column(*index), &mut failures)?;
                    failures.check(&batch)?;
                    let matches = comparator.test_keys(Comparison::Equal, &keys, key)?;
                    batch.replace(*index, nullif(batch.column(*index), &matches)?);
                }
                out.emit_checked(&batch, batch.clone(), failures)
            }),
        ))
    }
}
