//! The options of Token Replacement.

use schemars::JsonSchema;
use serde::Deserialize;

/// Fills the tokens of a template with each row's values, into a new field or a file.
///
/// A token that is not listed stays as it is, and null gives no text. Variables in a value are
/// replaced.
///
/// # Differences from Hop
///
/// - An empty value never ends the text. In Hop one at the start of the template does.
/// - Files appear when the run succeeds, and the date and time in a name are those of its start.
/// - A byte order mark in a template file sets its encoding, which is otherwise UTF-8.
///
/// # Limits
///
/// - A template file may take up to 1 GB, and must fit into `--memory` twice.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TokenReplacement {
    /// Where the template is: `text`, `field` or `file`.
    #[schemars(extend("inject" = "INPUT_TYPE"))]
    pub input_type: InputType,
    /// The template.
    #[schemars(extend("inject" = "INPUT_TEXT"))]
    pub input_text: String,
    /// The incoming field with the template.
    #[schemars(extend("inject" = "INPUT_FIELD"))]
    pub input_field_name: String,
    /// The file with the template.
    #[schemars(extend("inject" = "INPUT_FILENAME"))]
    pub input_filename: String,
    /// Takes the name of the template file from a field.
    #[schemars(extend("inject" = "INPUT_FILENAME_IN_FIELD"))]
    pub input_filename_in_field: bool,
    /// The incoming field with the name of the template file.
    #[schemars(extend("inject" = "INPUT_FILENAME_FIELD"))]
    pub input_filename_field: String,
    /// Adds each template file to the result files.
    #[schemars(extend("inject" = "ADD_INPUT_FILENAME_TO_RESULT"))]
    pub add_input_filename_to_result: bool,
    /// Where the text goes: `field` or `file`.
    #[schemars(extend("inject" = "OUTPUT_TYPE"))]
    pub output_type: OutputType,
    /// The name of the new field.
    #[schemars(extend("inject" = "OUTPUT_FIELD"))]
    pub output_field_name: String,
    /// The file to write, with its extension.
    #[schemars(extend("inject" = "OUTPUT_FILENAME"))]
    pub output_filename: String,
    /// Takes each row's file name from a field, as it is.
    #[schemars(extend("inject" = "OUTPUT_FILENAME_IN_FIELD"))]
    pub output_filename_in_field: bool,
    /// The incoming field with the file name.
    #[schemars(extend("inject" = "OUTPUT_FILENAME_FIELD"))]
    pub output_filename_field: String,
    /// Adds to the file if it exists, after a line end.
    #[schemars(extend("inject" = "APPEND_OUTPUT_FILE"))]
    pub append_output_filename: bool,
    /// Creates the file's folder if it is missing.
    #[schemars(extend("inject" = "CREATE_PARENT_FOLDER"))]
    pub create_parent_folder: bool,
    /// The line end after each row's text: `DOS`, `UNIX`, `CR` or `None`.
    #[schemars(extend("inject" = "OUTPUT_FORMAT"))]
    pub output_file_format: String,
    /// The character set of the file; UTF-8 if it is empty.
    #[schemars(extend("inject" = "OUTPUT_ENCODING"))]
    pub output_file_encoding: String,
    /// Starts a new file after this many rows. The files are numbered from `_0`.
    #[schemars(extend("inject" = "OUTPUT_SPLIT_EVERY"))]
    pub output_split_every: i64,
    /// Adds the copy number to the name.
    #[schemars(extend("inject" = "OUTPUT_INCLUDE_TRANSFORMNR"))]
    pub include_transform_nr_in_output_filename: bool,
    /// Adds the partition to the name.
    #[schemars(extend("inject" = "OUTPUT_INCLUDE_PARTNR"))]
    pub include_part_nr_in_output_filename: bool,
    /// Adds the date to the name.
    #[schemars(extend("inject" = "OUTPUT_INCLUDE_DATE"))]
    pub include_date_in_output_filename: bool,
    /// Adds the time to the name.
    #[schemars(extend("inject" = "OUTPUT_INCLUDE_TIME"))]
    pub include_time_in_output_filename: bool,
    /// Adds the date and time in the format given.
    #[schemars(extend("inject" = "OUTPUT_SPECIFY_DATE_FORMAT"))]
    pub specify_date_format_output_filename: bool,
    /// The mask of the date and time in the name.
    #[schemars(extend("inject" = "OUTPUT_DATE_FORMAT"))]
    pub date_format_output_filename: String,
    /// Adds each written file to the result files.
    #[schemars(extend("inject" = "ADD_OUTPUT_FILENAME_TO_RESULT"))]
    pub add_output_filename_to_result: bool,
    /// The text before a token's name.
    #[schemars(extend("inject" = "TOKEN_START_STRING"))]
    pub token_start_string: String,
    /// The text after a token's name.
    #[schemars(extend("inject" = "TOKEN_END_STRING"))]
    pub token_end_string: String,
    /// The tokens.
    #[serde(rename = "fields/field")]
    pub tokens: Vec<Token>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InputType {
    #[default]
    Text,
    Field,
    File,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OutputType {
    #[default]
    Field,
    File,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Token {
    /// The incoming field with the value.
    #[schemars(extend("inject" = "TOKEN_FIELDNAME"))]
    pub field_name: String,
    /// The token's name, in its exact letter case.
    #[schemars(extend("inject" = "TOKEN_NAME"))]
    pub token_name: String,
}
