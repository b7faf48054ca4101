use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, StringViewBuilder};
use penstock_core::{Error, Failures, Result, Task};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType, non_empty, numbers};
use penstock_masks::java::parse_double;
use schemars::JsonSchema;
use serde::Deserialize;

/// Adds the name of the range that a number lies in. The names of overlapping ranges are joined by
/// commas.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NumberRange {
    /// The field with the number.
    #[serde(rename = "inputField")]
    #[schemars(extend("inject" = "INPUT_FIELD"))]
    input: String,
    /// The name of the new field, a String of length 255.
    #[serde(rename = "outputField")]
    #[schemars(extend("inject" = "OUTPUT_FIELD"))]
    output: String,
    /// The result for null and for a number in no range.
    #[serde(rename = "fallBackValue")]
    #[schemars(extend("inject" = "FALL_BACK_VALUE"))]
    fallback: String,
    /// The ranges.
    #[serde(rename = "rules/rule")]
    rules: Vec<Rule>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Rule {
    /// The least number in the range. Empty means no bound.
    #[schemars(extend("inject" = "LOWER_BOUND"))]
    lower_bound: String,
    /// The first number after the range. Empty means no bound.
    #[schemars(extend("inject" = "UPPER_BOUND"))]
    upper_bound: String,
    /// The range's name.
    #[schemars(extend("inject" = "VALUE"))]
    value: String,
}

impl Transform for NumberRange {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let input = cx.main().column(&self.input)?.as_type(cx.rules(), ValueType::Number)?;
        let range = |rule: &Rule| {
            let bounds = bound(&rule.lower_bound, f64::MIN)?..bound(&rule.upper_bound, f64::MAX)?;
            Ok((bounds, rule.value.clone()))
        };
        let ranges = Ranges {
            named: self.rules.iter().map(range).collect::<Result<_>>()?,
            fallback: non_empty(&self.fallback),
        };
        let mut output = cx.input().clone();
        output.push(
            Field::new(&self.output, ValueType::String).with_length(255, -1).with_origin(cx.name()),
        );
        let task = Task::map(move |batch, out| {
            let mut failures = Failures::new();
            let names = ranges.names_of(numbers(&input.try_values(&batch, &mut failures)?)?);
            failures.default_code("NumberRange001");
            out.emit_checked(&batch, batch.append([names]), failures)
        });
        Ok(Step::new(output, task))
    }
}

fn bound(text: &str, open: f64) -> Result<f64> {
    if text.trim().is_empty() {
        return Ok(open);
    }
    parse_double(text).ok_or_else(|| {
        Error::on_first_row(format!("the bound {text:?} is no number"))
            .hint("write bounds as 1234.5; they take no variables")
    })
}

struct Ranges {
    named: Vec<(std::ops::Range<f64>, String)>,
    fallback: Option<String>,
}

impl Ranges {
    fn names_of(&self, values: &Float64Array) -> ArrayRef {
        let mut names = StringViewBuilder::with_capacity(values.len());
        let mut joined = String::new();
        for value in values {
            let value = value.unwrap_or(f64::NAN);
            joined.clear();
            for (_, name) in self.named.iter().filter(|(bounds, _)| bounds.contains(&value)) {
                joined.extend([if joined.is_empty() { "" } else { "," }, name]);
            }
            names.append_option(if joined.is_empty() {
                self.fallback.as_ref()
            } else {
                Some(&joined)
            });
        }
        Arc::new(names.finish())
    }
}
