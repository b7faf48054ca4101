//! The settings of one field of a text file.

use penstock_core::Result;
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::{Field, Trim, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::schema_definition::{FieldDefinition, SchemaDefinition};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TextField {
    /// The name in the output. Columns are taken by position, whatever a header calls them.
    #[schemars(extend("inject" = "FIELD_NAME"))]
    pub name: String,
    /// The type to which the text is converted.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "FIELD_TYPE"))]
    pub kind: ValueType,
    /// The mask of a number or a date.
    #[schemars(extend("inject" = "FIELD_FORMAT"))]
    pub format: String,
    /// Where the field starts in a fixed-width line, from 0.
    #[schemars(extend("inject" = "FIELD_POSITION"))]
    pub position: i32,
    /// In a fixed-width file, the field's width.
    #[schemars(extend("inject" = "FIELD_LENGTH"))]
    pub length: i32,
    /// The number of decimals.
    #[schemars(extend("inject" = "FIELD_PRECISION"))]
    pub precision: i32,
    /// The currency symbol with which the value is written later.
    #[schemars(extend("inject" = "FIELD_CURRENCY"))]
    pub currency: String,
    /// The decimal symbol.
    #[schemars(extend("inject" = "FIELD_DECIMAL"))]
    pub decimal: String,
    /// The grouping symbol.
    #[schemars(extend("inject" = "FIELD_GROUP"))]
    pub group: String,
    /// Which ends of the text lose their white space.
    #[serde(rename = "trim_type")]
    #[schemars(extend("inject" = "FIELD_TRIM_TYPE"))]
    pub trim: Trim,
    /// The text that stands for null, in any letter case.
    #[serde(rename = "null_string", alias = "nullif")]
    #[schemars(extend("inject" = "FIELD_NULL_STRING"))]
    pub null_if: String,
    /// The text that takes the place of an empty value and of the null text.
    #[serde(rename = "if_null_value", alias = "ifnull")]
    #[schemars(extend("inject" = "FIELD_IF_NULL"))]
    pub if_null: String,
    /// Has no effect, as in Hop: the field is read all the same.
    #[schemars(extend("inject" = "FIELD_IGNORE"))]
    pub ignore: bool,
    /// Replaces a null with the last value that was not null.
    #[schemars(extend("inject" = "FIELD_REPEAT"))]
    pub repeat: bool,
}

impl Default for TextField {
    fn default() -> Self {
        Self {
            name: String::new(),
            kind: ValueType::String,
            format: String::new(),
            position: -1,
            length: -1,
            precision: -1,
            currency: String::new(),
            decimal: String::new(),
            group: String::new(),
            trim: Trim::None,
            null_if: String::new(),
            if_null: String::new(),
            ignore: false,
            repeat: false,
        }
    }
}

impl TextField {
    pub fn to_field(&self, cx: &PlanContext) -> Field {
        Field::new(&self.name, self.kind.or(ValueType::String))
            .with_mask(&self.format)
            .with_length(self.length, self.precision)
            .with_symbols(&self.decimal, &self.group, &self.currency)
            .with_trim(self.trim)
            .with_origin(cx.name())
    }
}

/// The fields of one of the project's static schemas.
pub fn defined_fields(cx: &PlanContext, schema: &str) -> Result<Vec<TextField>> {
    let convert = |field: FieldDefinition| TextField {
        trim: field.trim(),
        name: field.name,
        kind: field.hop_type,
        format: field.format_mask,
        length: field.length,
        precision: field.precision,
        currency: field.currency_symbol,
        decimal: field.decimal_symbol,
        group: field.grouping_symbol,
        if_null: field.if_null_value,
        ..TextField::default()
    };
    Ok(SchemaDefinition::load(cx, schema)?.field_definitions.into_iter().map(convert).collect())
}
