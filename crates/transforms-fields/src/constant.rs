use penstock_core::{Error, Result, Task, quoted};
use penstock_hop_model::Located;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::text::is_true;
use penstock_hop_values::{Decimal, Field, Rules, Value, ValueType};
use penstock_masks::java;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::declared::{Declared, empty_string, read_value};
use crate::planning::{Constants, as_invalid};

/// Adds fields that have the same value in every row.
///
/// It reads values in its own way. An Integer or a BigNumber is plain digits, whatever its mask. A
/// Number ignores trailing text, and a Date rolls over. Only `Y` and `true` are true. The decimal
/// and grouping symbols are used to read a value, but not to write it.
///
/// # Differences from Hop
///
/// - The mask and symbols of one constant are not used to read the later ones.
/// - A Date without a mask may be written in the default format.
/// - The option to set an empty string gives null in a field that is not a String.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Constant {
    /// The new fields. One without a name is left out.
    #[serde(rename = "fields/field")]
    fields: Vec<Located<ConstantField>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ConstantField {
    #[serde(rename = ".")]
    declared: Declared,
    /// The value; null if empty. Variables are not resolved.
    #[serde(rename = "nullif")]
    #[schemars(extend("inject" = "nullif"))]
    text: String,
    /// Gives an empty string in place of the value.
    #[schemars(extend("inject" = "set_empty_string"))]
    set_empty_string: bool,
}

impl Transform for Constant {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output = cx.input().clone();
        let mut constants = Constants::default();
        for line in self.fields.iter().filter(|line| !line.declared.name.is_empty()) {
            let field = line.declared.field(cx);
            let position = cx.position(line.line);
            let value = line
                .read(cx.rules(), &field)
                .map_err(|error| as_invalid(error).at(position.clone()))?;
            if value == Value::Boolean(false) && is_true(&line.text) {
                let warning =
                    Error::warning(format!("field {:?}: {:?} is false", field.name, line.text));
                cx.warn(warning.hint("only Y and true make a constant true").at(position));
            }
            let Field { decimal, group, currency, .. } = Field::new("", field.kind);
            constants.add(&mut output, Field { decimal, group, currency, ..field }, value);
        }
        let append =
            Task::map(move |batch, out| out.emit(batch.append(constants.columns(batch.len())?)));
        Ok(Step::new(output, append))
    }
}

/// The mask of a `SimpleDateFormat` that was given none, in `en_US`.
const SHORT_DATE_MASK: &str = "M/d/yy, h:mm\u{202f}a";

impl ConstantField {
    fn read(&self, rules: &Rules, field: &Field) -> Result<Value> {
        let (text, name, kind) = (self.text.as_str(), &field.name, self.declared.kind);
        let unreadable = |hint: &str| {
            Error::invalid(format!("field {name:?}: cannot convert {} to {kind}", quoted(text)))
                .hint(hint)
        };
        let digits = "a constant of this type is plain digits, whatever its mask";
        let lenient = Field { lenient_number: Some(true), date_lenient: true, ..field.clone() };
        match kind {
            _ if self.set_empty_string => Ok(empty_string(field)),
            ValueType::None => Err(Error::invalid(format!("field {name:?} has no type"))),
            _ if text.is_empty() => Ok(Value::Null),
            ValueType::Integer => text.parse().map(Value::Integer).map_err(|_| unreadable(digits)),
            ValueType::BigNumber => {
                Decimal::parse(text).map(Value::BigNumber).map_err(|_| unreadable(digits))
            }
            ValueType::Boolean => Ok(Value::Boolean(
                text.eq_ignore_ascii_case("Y") || text.eq_ignore_ascii_case("true"),
            )),
            ValueType::Timestamp => java::parse_timestamp(text, rules.zone)
                .map(Value::Timestamp)
                .ok_or_else(|| unreadable("write it as 2024-03-01 12:00:00.5, whatever its mask")),
            ValueType::Date if field.mask.is_none() => {
                read_value(rules, &lenient, SHORT_DATE_MASK, Some(text))
                    .or_else(|_| read_value(rules, &lenient, "", Some(text)))
            }
            _ => read_value(rules, &lenient, "", Some(text)),
        }
    }
}
