//! File definitions: the layouts of delimited files, which are kept in the project's metadata.

use penstock_core::Result;
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::{Field, ValueType};
use serde::Deserialize;

const METADATA_KIND: &str = "file-definition";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FileDefinition {
    pub separator: String,
    pub enclosure: String,
    pub field_definitions: Vec<FieldDefinition>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FieldDefinition {
    name: String,
    hop_type: ValueType,
    length: i32,
    precision: i32,
    format_mask: String,
}

impl FileDefinition {
    /// With the variables in its separator and enclosure replaced.
    pub fn load(cx: &PlanContext, name: &str) -> Result<Self> {
        let (project, name) = (&cx.host().project, cx.resolve(name));
        let stored = project.metadata::<Self>(METADATA_KIND, &name)?;
        let stored = stored.ok_or_else(|| project.missing_metadata(METADATA_KIND, &name))?;
        let (separator, enclosure) = (cx.resolve(&stored.separator), cx.resolve(&stored.enclosure));
        Ok(Self { separator, enclosure, ..stored })
    }
}

impl FieldDefinition {
    pub fn to_field(&self) -> Field {
        Field::new(&self.name, self.hop_type)
            .with_length(self.length, self.precision)
            .with_mask(&self.format_mask)
    }
}
