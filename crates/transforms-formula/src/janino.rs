//! The User Defined Java Expression transform's settings.

use penstock_core::Result;
use penstock_hop_model::Located;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::ValueType;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::assignment::{Assignments, Definition};
use crate::java;

/// Adds or replaces fields with the results of Java expressions, in which each field is a variable.
///
/// An Integer field is a `Long`, a Number a `Double` and a BigNumber a `BigDecimal`. A result must
/// already have its field's type. An exception fails the row, with the code `UJE001`.
///
/// No JVM is involved. An expression may use Java's operators, casts, `instanceof`, imports, arrays
/// of strings or objects, and the common methods of `String`, `Character`, `Math`, `Integer`,
/// `Long`, `Float`, `Double`, `Boolean`, `BigDecimal`, `Date`, `Timestamp`, `Objects`, `UUID`,
/// `SimpleDateFormat`, `DecimalFormat`, `StringUtils` and `HopFunctions`. `check` refuses any other.
///
/// # Differences from Hop
///
/// - A result is converted to the type of the field that it replaces. Hop crashes later.
/// - An expression that does not compile stops the run, even with an error hop.
/// - `==` of two objects draws a warning. As in Hop, it holds for two nulls and for equal whole
///   numbers from -128 to 127. For strings it holds only between literals, where in Hop it also does
///   if both sides happen to be the same object.
///
/// # Limits
///
/// - An expression may take 64 KiB and be nested 64 deep.
/// - Repeating, replacing or padding makes a text of up to 16 MiB.
/// - `String.format` has the conversions `s`, `S`, `d`, `x`, `X`, `f`, `b`, `c`, `n` and `%`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Janino {
    /// The expressions. Each can use the results of those before it.
    #[serde(rename = "formula")]
    expressions: Vec<JavaField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct JavaField {
    /// The name of the new field.
    #[schemars(extend("inject" = "FIELD_NAME"))]
    field_name: String,
    /// The Java expression. Variables are not replaced in it.
    #[schemars(extend("inject" = "FIELD_FORMULA"))]
    formula_string: Located<String>,
    /// The type of the result.
    #[schemars(extend("inject" = "VALUE_TYPE"))]
    value_type: ValueType,
    /// The field's length.
    #[schemars(extend("inject" = "VALUE_LENGTH"))]
    value_length: Option<i32>,
    /// The field's precision. It rounds nothing.
    #[schemars(extend("inject" = "VALUE_PRECISION"))]
    value_precision: Option<i32>,
    /// A field that takes the result in place of a new one. It keeps its name and type.
    #[schemars(extend("inject" = "REPLACE_FIELD"))]
    replace_field: String,
}

impl Transform for Janino {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let definitions = self.expressions.iter().map(|field| Definition {
            name: &field.field_name,
            text: &field.formula_string,
            kind: field.value_type,
            length: field.value_length,
            precision: field.value_precision,
            replaces: &field.replace_field,
        });
        let assignments = Assignments {
            error_code: "UJE001",
            names_failed_field: false,
            settle: java::settle,
            result_kinds: |declared| vec![declared],
        };
        assignments.plan(cx, definitions, |number, scope| {
            java::compile(&self.expressions[number].formula_string, scope)
        })
    }
}
