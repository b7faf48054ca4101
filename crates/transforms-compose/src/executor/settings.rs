//! The settings that both executors have.

use schemars::JsonSchema;
use serde::Deserialize;

use super::report::ReportFields;
use crate::declared::DeclaredField;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Common {
    /// The file to run.
    pub filename: String,
    /// Whether a field names the file instead. A new name ends the group.
    #[serde(rename = "filenameInField")]
    pub filename_in_field: bool,
    /// That field.
    #[serde(rename = "filenameField")]
    pub filename_field: String,
    /// The run configuration.
    pub run_configuration: String,
    /// Stops an execution after this many milliseconds, and counts it as failed; empty or 0 for no
    /// limit.
    pub wait_timeout: String,
    /// How many rows each execution gets; 0 is all of them.
    pub group_size: String,
    /// Without a size: the field whose change ends a group.
    pub group_field: String,
    /// Without a size or a field: for how many milliseconds a group collects rows.
    pub group_time: String,
    /// The transform that gets a row about each execution.
    #[serde(rename = "execution_result_target_transform")]
    pub execution_result_target: String,
    /// The fields of that row. One without a name is left out.
    #[serde(rename = ".")]
    pub report: ReportFields,
    /// The transform that gets the result rows.
    #[serde(rename = "result_rows_target_transform")]
    pub result_rows_target: String,
    /// The fields of the result rows.
    #[serde(rename = "result_rows_field")]
    pub result_rows_fields: Vec<DeclaredField>,
    /// The transform that gets a row for each result file.
    #[serde(rename = "result_files_target_transform")]
    pub result_files_target: String,
    /// The field for the name of a result file.
    #[serde(rename = "result_files_file_name_field")]
    pub result_file_field: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ParameterValue {
    /// The parameter or variable.
    pub variable: String,
    /// The field that holds its value.
    pub field: String,
    /// Its value, where no field gives one.
    pub input: String,
}

impl Common {
    pub fn targets(&self) -> [&str; 3] {
        [&self.execution_result_target, &self.result_rows_target, &self.result_files_target]
    }
}

impl ParameterValue {
    pub fn is_named(&self) -> bool {
        !self.variable.is_empty()
    }
}
