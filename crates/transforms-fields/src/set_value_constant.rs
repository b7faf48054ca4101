use std::collections::HashSet;

use penstock_core::{Error, Failures, Result, Task};
use penstock_hop_model::Element;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::declared::read_value;
use crate::planning::row_fault;

/// Gives fields one value in every row. They keep their types and masks.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetValueConstant {
    /// The fields to set.
    #[serde(rename = "fields/field")]
    fields: Vec<ConstantLine>,
    /// Resolves variables in the values.
    #[serde(rename = "usevar")]
    #[schemars(extend("inject" = "USE_VARIABLE"))]
    resolves: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ConstantLine {
    /// The incoming field.
    #[schemars(extend("inject" = "FIELD_NAME"))]
    name: String,
    /// Its new value. It is null if the tag is absent, and an empty string if the tag is empty.
    #[schemars(extend("inject" = "REPLACE_VALUE"))]
    value: Option<String>,
    /// The mask with which the value is read; the field's own if empty.
    #[schemars(extend("inject" = "REPLACE_MASK"))]
    mask: String,
    /// Sets an empty string, which is null in other types.
    #[schemars(extend("inject" = "EMPTY_STRING"))]
    set_empty_string: bool,
}

impl Transform for SetValueConstant {
    fn upgrade(element: &mut Element) {
        for line in element.children_mut("fields/field") {
            if line.child("value").is_some_and(Element::is_empty) {
                line.set("set_empty_string", "Y");
            }
        }
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.fields.is_empty() {
            return Err(Error::on_first_row("no field is listed"));
        }
        let mut output = cx.input().clone();
        let mut seen = HashSet::new();
        let mut values = Vec::new();
        let mut fault = None;
        for line in &self.fields {
            let index = cx.main().index_of(&line.name)?;
            if !seen.insert(index) {
                return Err(Error::on_first_row(format!("field {:?} is listed twice", line.name)));
            }
            let text = match &line.value {
                _ if line.set_empty_string => Some(String::new()),
                Some(text) if self.resolves => Some(cx.resolve(text)),
                text => text.clone(),
            };
            let field = output[index].eager().with_fresh_id();
            match row_fault(read_value(cx.rules(), &field, &line.mask, text.as_deref()))? {
                // Every row is rejected, with only the fields before the faulty one set.
                _ if fault.is_some() => {}
                Err(first) => fault = Some(first),
                Ok(value) => {
                    values.push((index, value, field.kind));
                    output.set(index, field);
                }
            }
        }
        let task = Task::map(move |mut batch, out| {
            for (index, value, kind) in &values {
                batch.replace(*index, value.repeat(*kind, batch.len())?);
            }
            let Some(fault) = &fault else { return out.emit(batch) };
            let mut failures = Failures::new();
            (0..batch.len()).for_each(|row| failures.push(fault.at(row).code("SVC001")));
            out.reject(&batch, failures)
        });
        Ok(Step::new(output.clone(), task).rejecting(output))
    }
}
