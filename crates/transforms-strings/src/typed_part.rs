//! A field that is read from a part of a text.

use penstock_core::Result;
use penstock_hop_values::{Converter, Field, NullTexts, Rules, Trim, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TypedPart {
    /// The field's name.
    #[schemars(extend("inject" = "NAME"))]
    pub name: String,
    /// The field's type.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "DATA_TYPE"))]
    kind: ValueType,
    /// The mask with which the part is read.
    #[schemars(extend("inject" = "FORMAT"))]
    format: String,
    /// The mask's grouping symbol.
    #[schemars(extend("inject" = "GROUPING"))]
    group: String,
    /// The mask's decimal symbol.
    #[schemars(extend("inject" = "DECIMAL"))]
    decimal: String,
    /// The mask's currency symbol.
    #[schemars(extend("inject" = "CURRENCY"))]
    currency: String,
    /// The field's length.
    #[schemars(extend("inject" = "LENGTH"))]
    length: Option<i32>,
    /// The field's precision.
    #[schemars(extend("inject" = "PRECISION"))]
    precision: Option<i32>,
    /// The text that stands for null, in any letter case.
    #[schemars(extend("inject" = "NULL_IF"))]
    nullif: String,
    /// The text to take for a part that is missing, empty or stands for null.
    #[schemars(extend("inject" = "DEFAULT"))]
    ifnull: String,
    /// The ends from which to remove spaces.
    #[schemars(extend("inject" = "TRIM_TYPE"))]
    trimtype: Trim,
}

impl TypedPart {
    /// Takes what the settings do not say from `replaced`.
    pub fn field(&self, replaced: Option<&Field>, origin: &str) -> Field {
        let kind = self.kind.or(ValueType::String);
        replaced
            .map_or_else(|| Field::new(&self.name, kind), |old| old.retyped(kind).with_fresh_id())
            .with_length(self.length.unwrap_or(-1), self.precision.unwrap_or(-1))
            .with_mask(&self.format)
            .with_symbols(&self.decimal, &self.group, &self.currency)
            .with_trim(self.trimtype)
            .with_origin(origin)
    }

    /// Reads the parts as values of `field`.
    pub fn converter(&self, rules: &Rules, field: &Field) -> Result<Converter> {
        let texts = NullTexts {
            null_if: self.nullif.clone(),
            if_null: self.ifnull.clone(),
            trim: self.trimtype,
        };
        Converter::from_text(rules, field, field, texts)
    }
}
