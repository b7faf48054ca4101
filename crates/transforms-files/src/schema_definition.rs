//! Static schemas: lists of fields that are kept in the project's metadata.

use penstock_core::Result;
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::{Trim, ValueType};
use serde::Deserialize;

const METADATA_KIND: &str = "schema-definition";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SchemaDefinition {
    pub field_definitions: Vec<FieldDefinition>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FieldDefinition {
    pub name: String,
    pub hop_type: ValueType,
    pub length: i32,
    pub precision: i32,
    pub format_mask: String,
    pub currency_symbol: String,
    pub decimal_symbol: String,
    pub grouping_symbol: String,
    pub if_null_value: String,
    trim_type: u8,
    pub rounding_type: String,
}

impl SchemaDefinition {
    pub fn load(cx: &PlanContext, name: &str) -> Result<Self> {
        let (project, name) = (&cx.host().project, cx.resolve(name));
        let definition = project.metadata(METADATA_KIND, &name)?;
        definition.ok_or_else(|| project.missing_metadata(METADATA_KIND, &name))
    }
}

impl FieldDefinition {
    pub fn trim(&self) -> Trim {
        match self.trim_type {
            1 => Trim::Left,
            2 => Trim::Right,
            3 => Trim::Both,
            _ => Trim::None,
        }
    }
}
