//! The settings of ETL metadata injection.

use penstock_hop_values::ValueType;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::declared::DeclaredField;

/// Fills in the settings of a template pipeline from rows and constants, and then runs or saves it.
///
/// A list gets as many entries as its longest source has rows. Entries that the template has keep
/// what is not injected, and a null or empty value changes nothing.
///
/// # Differences from Hop
///
/// - A key that the target transform does not have is refused; Hop may only log it.
/// - A list that gets only constants keeps all its entries.
/// - The template also runs when the stream is the only input.
/// - The fields of the rows that are read back must be known before the run. To learn them, the
///   transforms that give the settings run once beforehand, without any that write. Where that
///   does not work out, the listed fields are passed on, found by name.
///
/// # Limits
///
/// - The injected values are held in memory, within `--memory`.
/// - A choice that is injected by its number or its description is saved in that spelling, which
///   Hop may not read back. Inject its code where Hop is to open the saved file.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct MetaInject {
    /// The template.
    #[schemars(extend("inject" = "FILE_NAME"))]
    pub(super) filename: String,
    /// The run configuration.
    #[schemars(extend("inject" = "RUN_CONFIGURATION"))]
    pub(super) run_configuration: String,
    /// What to inject where.
    #[serde(rename = "mappings/mapping")]
    pub(super) mappings: Vec<Mapping>,
    /// The transform of the template whose rows are this transform's output.
    #[schemars(extend("inject" = "SOURCE_TRANSFORM_NAME"))]
    pub(super) source_transform: String,
    /// The fields of those rows.
    #[serde(rename = "source_output_fields/source_output_field")]
    pub(super) source_fields: Vec<OutputField>,
    /// The transform of this pipeline whose rows stream into the template.
    #[schemars(extend("inject" = "STREAMING_SOURCE_TRANSFORM"))]
    pub(super) stream_source_transform: String,
    /// The transform of the template that gets them.
    #[schemars(extend("inject" = "STREAMING_TARGET_TRANSFORM"))]
    pub(super) stream_target_transform: String,
    /// Where to save the filled-in pipeline.
    #[schemars(extend("inject" = "TARGET_FILE"))]
    pub(super) target_file: String,
    /// Whether to create that file's folder.
    #[schemars(extend("inject" = "CREATE_PARENT_FOLDER"))]
    pub(super) create_parent_folder: bool,
    /// Whether only to save the pipeline, and not run it.
    #[schemars(extend("inject" = "NO_EXECUTION"))]
    pub(super) no_execution: bool,
    /// Whether to go on when some, but not all, sources of settings have no rows.
    #[schemars(extend("inject" = "ALLOW_EMPTY_STREAM_ON_EXECUTION"))]
    pub(super) allow_empty_stream_on_execution: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {"MAPPING_TARGET_DETAIL": "target_detail"}))]
pub(super) struct Mapping {
    /// The transform of the template.
    #[schemars(extend("inject" = "MAPPING_TARGET_TRANSFORM"))]
    pub(super) target_transform_name: String,
    /// The injection key of its setting.
    #[schemars(extend("inject" = "MAPPING_TARGET_FIELD"))]
    pub(super) target_attribute_key: String,
    /// The transform whose rows give the values. Without one, the value is a constant.
    #[schemars(extend("inject" = "MAPPING_SOURCE_TRANSFORM"))]
    pub(super) source_transform: String,
    /// The field that holds the values, or the constant.
    #[schemars(extend("inject" = "MAPPING_SOURCE_FIELD"))]
    pub(super) source_field: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct OutputField {
    /// The field's name.
    #[serde(rename = "source_output_field_name")]
    #[schemars(extend("inject" = "SOURCE_OUTPUT_NAME"))]
    name: String,
    /// The field's type.
    #[serde(rename = "source_output_field_type")]
    #[schemars(extend("inject" = "SOURCE_OUTPUT_TYPE"))]
    kind: ValueType,
    /// The field's length.
    #[serde(rename = "source_output_field_length")]
    #[schemars(extend("inject" = "SOURCE_OUTPUT_LENGTH"))]
    length: String,
    /// The field's precision.
    #[serde(rename = "source_output_field_precision")]
    #[schemars(extend("inject" = "SOURCE_OUTPUT_PRECISION"))]
    precision: String,
}

impl From<&OutputField> for DeclaredField {
    fn from(OutputField { name, kind, length, precision }: &OutputField) -> Self {
        let [name, length, precision] = [name, length, precision].map(String::clone);
        Self { name, kind: *kind, length, precision }
    }
}

impl Default for MetaInject {
    fn default() -> Self {
        Self {
            filename: String::new(),
            run_configuration: String::new(),
            mappings: Vec::new(),
            source_transform: String::new(),
            source_fields: Vec::new(),
            stream_source_transform: String::new(),
            stream_target_transform: String::new(),
            target_file: String::new(),
            create_parent_folder: true,
            no_execution: false,
            allow_empty_stream_on_execution: false,
        }
    }
}
