//! The settings of a text file input.

use schemars::JsonSchema;
use serde::Deserialize;

use super::errors::ErrorSettings;
use super::facts::FactSettings;
use super::files::FileSettings;
use super::filter::FilterSettings;
use crate::text_input::field::TextField;

/// Reads delimited or fixed-width files, with headers, footers, pages, filters and compression.
///
/// # Differences from Hop
///
/// - LF, CRLF and CR all end a line, whatever the format says. Hop fails on a DOS format with LF,
///   sees an empty line in each CRLF of a Unix format, and joins rows at a CR in a mixed one.
/// - A run of doubled quotes is halved. Hop shrinks it to one quote.
/// - A field with text after its closing quote is kept whole, and one whose quote is not closed on
///   its line keeps its last character. Both give a warning.
/// - Where line breaks within quotes are allowed, only a quote at the start of a field opens one,
///   and a quote that is never closed is an error.
/// - A last field that is cut short keeps its last byte when lengths count bytes.
/// - Pages without a header lose no line, and `repeat` also works beside passed-through fields.
/// - The limit ends a file even at a row that is skipped for its errors.
/// - The numbers of bad lines count all lines of the file, also the empty and filtered ones.
/// - The size field is an Integer. Hop declares a String and fails when it is used.
/// - Where their tags are absent, as in a file written by hand, empty lines are skipped and there is
///   no escape. Hop keeps them, and takes a backslash.
///
/// # Limits
///
/// A row may take up to 64 MB.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct TextFileInput {
    /// Which files are read.
    #[serde(rename = ".")]
    pub files: FileSettings,
    /// `CSV` or `Fixed`.
    #[serde(alias = "file/type")]
    #[schemars(extend("inject" = "FILE_TYPE"))]
    pub file_type: String,
    /// `None`, `GZip`, `Zip` or `Snappy`. Of a zip file only the first entry is read.
    #[serde(alias = "file/compression")]
    #[schemars(extend("inject" = "COMPRESSION_TYPE"))]
    pub compression: String,
    /// The text between fields. `$[09]` is a tab.
    #[schemars(extend("inject" = "SEPARATOR"))]
    pub separator: String,
    /// The quote, within which separators are data.
    #[schemars(extend("inject" = "ENCLOSURE"))]
    pub enclosure: String,
    /// Makes a line break within quotes data.
    #[schemars(extend("inject" = "BREAK_IN_ENCLOSURE"))]
    pub enclosure_breaks: bool,
    /// Protects a quote, a separator or itself. With one, doubled quotes stay doubled.
    #[schemars(extend("inject" = "ESCAPE_CHAR"))]
    pub escapechar: String,
    /// Reads an empty field as null only if it has no quotes.
    #[schemars(extend("inject" = "NULL_IF_NOT_ENCLOSED"))]
    pub null_if_not_enclosed: bool,
    /// Skips the first lines of each file or page.
    #[schemars(extend("inject" = "HEADER_PRESENT"))]
    pub header: bool,
    /// How many lines the header has.
    #[schemars(extend("inject" = "NR_HEADER_LINES"))]
    pub nr_headerlines: i32,
    /// Skips the last lines of each file or page.
    #[schemars(extend("inject" = "HAS_FOOTER"))]
    pub footer: bool,
    /// How many lines the footer has.
    #[schemars(extend("inject" = "NR_FOOTER_LINES"))]
    pub nr_footerlines: i32,
    /// Joins each line with those after it.
    #[schemars(extend("inject" = "HAS_WRAPPED_LINES"))]
    pub line_wrapped: bool,
    /// How many further lines a wrapped row takes.
    #[schemars(extend("inject" = "NR_WRAPS"))]
    pub nr_wraps: i32,
    /// Repeats the header and the footer on each page.
    #[schemars(extend("inject" = "HAS_PAGED_LAYOUT"))]
    pub layout_paged: bool,
    /// How many rows a page has.
    #[schemars(extend("inject" = "NR_LINES_PER_PAGE"))]
    pub nr_lines_per_page: i32,
    /// How many lines come before the first page.
    #[schemars(extend("inject" = "NR_DOC_HEADER_LINES"))]
    pub nr_lines_doc_header: i32,
    /// Skips lines of no length.
    #[schemars(extend("inject" = "NO_EMPTY_LINES"))]
    pub noempty: Option<bool>,
    /// Adds the row's number.
    #[schemars(extend("inject" = "INCLUDE_ROW_NUMBER"))]
    pub rownum: bool,
    /// The name of the field with the row's number.
    #[schemars(extend("inject" = "ROW_NUMBER_FIELD"))]
    pub rownum_field: String,
    /// Counts each file's rows from 1.
    #[serde(rename = "rownumByFile")]
    #[schemars(extend("inject" = "ROW_NUMBER_BY_FILE"))]
    pub rownum_by_file: bool,
    /// `DOS`, `Unix` or `mixed`, which leaves out the carriage returns within quotes.
    #[schemars(extend("inject" = "FILE_FORMAT"))]
    pub format: String,
    /// UTF-8 if it is empty. A byte order mark overrides it.
    #[schemars(extend("inject" = "ENCODING"))]
    pub encoding: String,
    /// What fixed positions count: `Characters`, or `Bytes` if an encoding is set.
    #[schemars(extend("inject" = "LENGTH"))]
    pub length: String,
    /// The most lines to read, header lines included. Each later file still gives one row.
    #[schemars(extend("inject" = "ROW_LIMIT"))]
    pub limit: i64,
    /// Rolls impossible dates over, so that 30 February is in March.
    #[schemars(extend("inject" = "DATE_FORMAT_LENIENT"))]
    pub date_format_lenient: bool,
    /// The locale of month and day names.
    #[schemars(extend("inject" = "DATE_FORMAT_LOCALE"))]
    pub date_format_locale: String,
    /// Puts the name of the first file before each field's name.
    #[serde(rename = "prependFileName")]
    #[schemars(extend("inject" = "PREPEND_FILENAME"))]
    pub prepend_file_name: bool,
    /// A static schema of the project.
    #[serde(alias = "schemaDefinition")]
    #[schemars(extend("inject" = "SCHEMA_DEFINITION"))]
    pub schema_definition: String,
    /// Takes the fields from the static schema in place of those listed here.
    #[serde(alias = "ignoreFields")]
    #[schemars(extend("inject" = "IGNORE_FIELDS"))]
    pub ignore_fields: bool,
    /// Tests that drop or keep lines before they are split.
    #[serde(rename = "filters/filter")]
    pub filters: Vec<FilterSettings>,
    /// The file's columns, in order.
    #[serde(rename = "fields/field")]
    pub fields: Vec<TextField>,
    /// What becomes of bad values and bad files.
    #[serde(rename = "./.")]
    pub errors: ErrorSettings,
    /// The added fields that describe the file.
    #[serde(rename = "././.")]
    pub facts: FactSettings,
}

impl Default for TextFileInput {
    fn default() -> Self {
        Self {
            files: FileSettings::default(),
            file_type: "CSV".to_owned(),
            compression: "None".to_owned(),
            separator: String::new(),
            enclosure: String::new(),
            enclosure_breaks: false,
            escapechar: String::new(),
            null_if_not_enclosed: false,
            header: false,
            nr_headerlines: 1,
            footer: false,
            nr_footerlines: 1,
            line_wrapped: false,
            nr_wraps: 1,
            layout_paged: false,
            nr_lines_per_page: 80,
            nr_lines_doc_header: 0,
            noempty: Some(true),
            rownum: false,
            rownum_field: String::new(),
            rownum_by_file: false,
            format: "mixed".to_owned(),
            encoding: String::new(),
            length: "Characters".to_owned(),
            limit: 0,
            date_format_lenient: false,
            date_format_locale: String::new(),
            prepend_file_name: false,
            schema_definition: String::new(),
            ignore_fields: false,
            filters: Vec::new(),
            fields: Vec::new(),
            errors: ErrorSettings::default(),
            facts: FactSettings::default(),
        }
    }
}
