//! A new field, as the transforms that make values from text declare it.

use penstock_core::Result;
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::{Converter, Field, Rules, Value, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct Declared {
    /// The name of the new field.
    #[schemars(extend("inject" = ["name", "FIELDNAME"]))]
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = ["type", "FIELDTYPE"]))]
    pub kind: ValueType,
    /// The mask with which the value is read, and later written.
    #[schemars(extend("inject" = ["format", "FIELDFORMAT"]))]
    pub format: String,
    /// Its length, or -1. A number with a length and no mask is written with leading zeros.
    #[schemars(extend("inject" = ["length", "FIELDLENGTH"]))]
    pub length: i32,
    /// Its number of decimals, or -1.
    #[schemars(extend("inject" = ["precision", "FIELDPRECISION"]))]
    pub precision: i32,
    /// The decimal separator.
    #[schemars(extend("inject" = ["decimal", "DECIMAL"]))]
    pub decimal: String,
    /// The grouping separator.
    #[schemars(extend("inject" = ["group", "GROUP"]))]
    pub group: String,
    /// What `¤` in the mask stands for.
    #[schemars(extend("inject" = ["currency", "CURRENCY"]))]
    pub currency: String,
}

impl Default for Declared {
    fn default() -> Self {
        Self {
            name: String::new(),
            kind: ValueType::None,
            format: String::new(),
            length: -1,
            precision: -1,
            decimal: String::new(),
            group: String::new(),
            currency: String::new(),
        }
    }
}

impl Declared {
    /// A field without a type is a String.
    pub fn field(&self, cx: &PlanContext) -> Field {
        Field::new(&self.name, self.kind.or(ValueType::String))
            .with_length(self.length, self.precision)
            .with_mask(&self.format)
            .with_symbols(&self.decimal, &self.group, &self.currency)
            .with_origin(cx.name())
    }
}

/// Reads a setting as a value of `field`, with `mask` or else the field's own.
pub fn read_value(rules: &Rules, field: &Field, mask: &str, text: Option<&str>) -> Result<Value> {
    let mut source = field.retyped(ValueType::String);
    if !mask.is_empty() {
        source = source.with_mask(mask);
    }
    Converter::new(rules, &source, field)?.convert_value(&text.map_or(Value::Null, Value::from))
}

/// What the option to set an empty string gives: only a String can hold one.
pub fn empty_string(field: &Field) -> Value {
    if field.kind == ValueType::String { "".into() } else { Value::Null }
}
