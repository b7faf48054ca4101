//! The options of Text File Output.

use penstock_hop_values::{Field, Rounding, Trim, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::schema_definition::FieldDefinition;

/// Writes rows to delimited or fixed-width text files, and passes them on.
///
/// # Differences from Hop
///
/// - Files appear when the run succeeds. A failed run leaves the previous files as they were.
/// - A UTF-16 file has one byte order mark, and every value is in the chosen encoding.
/// - Copies that would overwrite each other's file stop the run.
/// - With names from a field and a split size, no file loses its earlier rows.
/// - The date and time in a name are those of the start of the run.
///
/// # Limits
///
/// - Hadoop-snappy compression, and output to a command or a servlet, are refused.
/// - An object waits in the temporary folder until the run has succeeded. Appending uploads all of it
///   again, and two processes that do so at once can lose rows.
/// - Of the object stores (`s3://`, `gs://`, `abfs://`), only S3 has been tested against a real server.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct TextFileOutput {
    /// The file and its name.
    pub file: FileOptions,
    /// Creates the file's folder if it is missing.
    #[schemars(extend("inject" = "CREATE_PARENT_FOLDER"))]
    pub create_parent_folder: bool,
    /// Takes each row's file name from a field.
    #[serde(rename = "fileNameInField")]
    #[schemars(extend("inject" = "FILENAME_IN_FIELD"))]
    pub name_in_field: bool,
    /// The field that holds the file name.
    #[serde(rename = "fileNameField")]
    #[schemars(extend("inject" = "FILENAME_FIELD"))]
    pub name_field: String,
    /// `None`, `GZip`, `Zip` or `Snappy`.
    #[schemars(extend("inject" = "COMPRESSION"))]
    pub compression: String,
    /// The text between fields.
    #[schemars(extend("inject" = "SEPARATOR"))]
    pub separator: Option<String>,
    /// The text around a String that holds the separator or the enclosure.
    #[schemars(extend("inject" = "ENCLOSURE"))]
    pub enclosure: Option<String>,
    /// Encloses every String that is not empty.
    #[schemars(extend("inject" = "FORCE_ENCLOSURE"))]
    pub enclosure_forced: bool,
    /// Encloses nothing unless that is forced.
    #[schemars(extend("inject" = "DISABLE_ENCLOSURE_FIX"))]
    pub enclosure_fix_disabled: bool,
    /// Starts each file with the field names.
    #[schemars(extend("inject" = "HEADER"))]
    pub header: bool,
    /// Ends the file with the field names.
    #[schemars(extend("inject" = "FOOTER"))]
    pub footer: bool,
    /// The line end: `DOS`, `UNIX`, `CR` or `None`.
    #[schemars(extend("inject" = "FORMAT"))]
    pub format: String,
    /// The character set; UTF-8 if empty.
    #[schemars(extend("inject" = "ENCODING"))]
    pub encoding: String,
    /// Text after the last line, without a line end.
    #[serde(rename = "endedLine")]
    #[schemars(extend("inject" = "ADD_ENDING_LINE"))]
    pub ending_line: String,
    /// The name of a static schema.
    #[schemars(extend("inject" = "SCHEMA_DEFINITION"))]
    pub schema_definition: String,
    /// Writes the fields of the static schema in place of those listed.
    #[schemars(extend("inject" = "IGNORE_FIELDS"))]
    pub ignore_fields: bool,
    /// The fields to write; all of them if there are none.
    #[serde(rename = "fields/field")]
    pub fields: Vec<OutputField>,
}

impl Default for TextFileOutput {
    fn default() -> Self {
        Self {
            file: FileOptions::default(),
            create_parent_folder: true,
            name_in_field: false,
            name_field: String::new(),
            compression: String::new(),
            separator: Some(";".to_owned()),
            enclosure: Some("\"".to_owned()),
            enclosure_forced: false,
            enclosure_fix_disabled: true,
            header: false,
            footer: false,
            format: "DOS".to_owned(),
            encoding: String::new(),
            ending_line: String::new(),
            schema_definition: String::new(),
            ignore_fields: false,
            fields: Vec::new(),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileOptions {
    /// The path, without the extension.
    #[schemars(extend("inject" = "FILENAME"))]
    pub name: String,
    /// Added to the name after a dot.
    #[serde(alias = "extention")]
    #[schemars(extend("inject" = "EXTENSION"))]
    pub extension: String,
    /// Creates no file if there are no rows.
    #[serde(rename = "do_not_open_new_file_init")]
    #[schemars(extend("inject" = "DO_NOT_CREATE_FILE_AT_STARTUP"))]
    pub only_with_rows: bool,
    /// Adds to the file if it exists.
    #[schemars(extend("inject" = "APPEND"))]
    pub append: bool,
    /// Adds the copy number to the name.
    #[serde(rename = "split")]
    #[schemars(extend("inject" = "INC_TRANSFORMNR_IN_FILENAME"))]
    pub add_copy: bool,
    /// Adds the partition to the name.
    #[serde(rename = "haspartno")]
    #[schemars(extend("inject" = "INC_PARTNR_IN_FILENAME"))]
    pub add_partition: bool,
    /// Adds the date to the name.
    #[schemars(extend("inject" = "INC_DATE_IN_FILENAME"))]
    pub add_date: bool,
    /// Adds the time to the name.
    #[schemars(extend("inject" = "INC_TIME_IN_FILENAME"))]
    pub add_time: bool,
    /// Adds the date and time in the format given.
    #[serde(rename = "SpecifyFormat")]
    #[schemars(extend("inject" = "SPECIFY_DATE_FORMAT"))]
    pub add_formatted_date: bool,
    /// The mask of the date and time in the name.
    #[schemars(extend("inject" = "DATE_FORMAT"))]
    pub date_time_format: String,
    /// Adds each file to the result files.
    #[serde(rename = "add_to_result_filenames")]
    #[schemars(extend("inject" = "ADD_TO_RESULT"))]
    pub add_to_result: bool,
    /// Turns forced enclosure off for values. Strings are padded to their length either way.
    #[schemars(extend("inject" = "RIGHT_PAD_FIELDS"))]
    pub pad: bool,
    /// Writes values without their masks and lengths.
    #[schemars(extend("inject" = "FAST_DATA_DUMP"))]
    pub fast_dump: bool,
    /// Starts a new file after this many lines, header and footer included.
    #[serde(rename = "splitevery")]
    #[schemars(extend("inject" = "SPLIT_EVERY"))]
    pub split_every: String,
    /// Pipes the text to a command. It is refused.
    #[schemars(extend("inject" = "RUN_AS_COMMAND"))]
    pub is_command: bool,
    /// Sends the text to a servlet. It is refused.
    #[schemars(extend("inject" = "PASS_TO_SERVLET"))]
    pub servlet_output: bool,
}

impl Default for FileOptions {
    fn default() -> Self {
        Self {
            name: String::new(),
            extension: String::new(),
            only_with_rows: false,
            append: false,
            add_copy: false,
            add_partition: false,
            add_date: false,
            add_time: false,
            add_formatted_date: false,
            date_time_format: String::new(),
            add_to_result: true,
            pad: false,
            fast_dump: false,
            split_every: String::new(),
            is_command: false,
            servlet_output: false,
        }
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OutputField {
    /// The incoming field.
    #[schemars(extend("inject" = "OUTPUT_FIELDNAME"))]
    pub name: String,
    /// For the reader only: it converts nothing.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "OUTPUT_TYPE"))]
    _kind: String,
    /// The mask; the incoming one if empty.
    #[schemars(extend("inject" = "OUTPUT_FORMAT"))]
    format: String,
    /// Pads or cuts a String, and gives a number without a mask its digits.
    #[schemars(extend("inject" = "OUTPUT_LENGTH"))]
    length: i32,
    /// The decimals of a number that has a length and no mask.
    #[schemars(extend("inject" = "OUTPUT_PRECISION"))]
    precision: i32,
    /// The currency symbol.
    #[schemars(extend("inject" = "OUTPUT_CURRENCY"))]
    currency: String,
    /// The decimal symbol.
    #[schemars(extend("inject" = "OUTPUT_DECIMAL"))]
    decimal: String,
    /// The grouping symbol.
    #[schemars(extend("inject" = "OUTPUT_GROUP"))]
    group: String,
    /// The text that stands for null.
    #[serde(rename = "nullif")]
    #[schemars(extend("inject" = "OUTPUT_NULL"))]
    pub null_text: String,
    /// Where white space is removed from a String.
    #[schemars(extend("inject" = "OUTPUT_TRIM"))]
    trim_type: Trim,
    /// How the mask rounds, such as `half_up`.
    #[serde(rename = "roundingType")]
    #[schemars(extend("inject" = "OUTPUT_ROUNDING"))]
    rounding: String,
}

impl Default for OutputField {
    fn default() -> Self {
        Self {
            name: String::new(),
            _kind: ValueType::None.to_string(),
            format: String::new(),
            length: -1,
            precision: -1,
            currency: String::new(),
            decimal: String::new(),
            group: String::new(),
            null_text: String::new(),
            trim_type: Trim::None,
            rounding: String::new(),
        }
    }
}

impl From<FieldDefinition> for OutputField {
    fn from(definition: FieldDefinition) -> Self {
        Self {
            trim_type: definition.trim(),
            name: definition.name,
            format: definition.format_mask,
            length: definition.length,
            precision: definition.precision,
            currency: definition.currency_symbol,
            decimal: definition.decimal_symbol,
            group: definition.grouping_symbol,
            rounding: definition.rounding_type,
            ..Self::default()
        }
    }
}

impl OutputField {
    /// The field as it is written, and as it is passed on.
    pub fn applied_to(&self, incoming: &Field) -> Field {
        let field = Field {
            rounding: Rounding::from_name(&self.rounding).unwrap_or_default(),
            output_padding: true,
            ..incoming.clone()
        }
        .with_length(self.length, self.precision)
        .with_symbols(&self.decimal, &self.group, &self.currency)
        .with_trim(self.trim_type);
        if self.format.is_empty() { field } else { field.with_mask(&self.format) }
    }
}
