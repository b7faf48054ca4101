//! The added fields that describe the file from which a row was read.

use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::Field;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::input_files::{Fact, FileFacts};

const TEXT_LENGTH: i32 = 100;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FactSettings {
    /// Adds the file's full name.
    #[schemars(extend("inject" = "INCLUDE_FILENAME"))]
    include: bool,
    /// The name of the field with the file's full name.
    #[schemars(extend("inject" = "FILENAME_FIELD"))]
    include_field: String,
    #[serde(rename = ".")]
    facts: FileFacts,
}

impl FactSettings {
    pub fn name_field(&self) -> Option<(Fact, Field)> {
        self.include.then(|| (Fact::Name, Fact::Name.field(&self.include_field, TEXT_LENGTH)))
    }

    pub fn other_fields(&self, cx: &PlanContext) -> Vec<(Fact, Field)> {
        self.facts.fields(cx)
    }
}
