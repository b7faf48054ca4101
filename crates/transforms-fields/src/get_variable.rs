use penstock_core::Result;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Trim, Value};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::declared::{Declared, read_value};
use crate::planning::{Constants, append_or_generate, fail_on_first_row};

/// Adds the values of variables to each row. If no hop comes in, it makes one row.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetVariable {
    /// The new fields.
    #[serde(rename = "fields/field")]
    fields: Vec<VariableField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct VariableField {
    #[serde(rename = ".")]
    declared: Declared,
    /// Any text with variables, such as `${FOLDER}/in.csv`. One that is not set stays as written.
    #[schemars(extend("inject" = "VARIABLE"))]
    variable: Option<String>,
    /// The ends of the text from which white space is removed.
    #[schemars(extend("inject" = "TRIMTYPE"))]
    trim_type: Trim,
}

impl Transform for GetVariable {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output = cx.input().clone();
        let mut constants = Constants::default();
        let mut first_error = None;
        for line in &self.fields {
            let field = line.declared.field(cx).with_trim(line.trim_type);
            let text =
                line.variable.as_ref().map(|text| cx.variables().try_resolve(text)).transpose();
            let value = text.and_then(|text| {
                read_value(cx.rules(), &field, "", text.as_deref()).map_err(|error| {
                    match text.is_some_and(|text| text.contains("${")) {
                        true => error.hint("the variable is not set"),
                        false => error,
                    }
                })
            });
            let value = value.unwrap_or_else(|error| {
                first_error.get_or_insert(error);
                Value::Null
            });
            constants.add(&mut output, field, value);
        }
        match first_error {
            Some(error) => fail_on_first_row(cx, output, error),
            None => {
                Ok(Step::new(output, append_or_generate(cx, move |len, _| constants.columns(len))))
            }
        }
    }
}
