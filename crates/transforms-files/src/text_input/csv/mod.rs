//! CSV file input.

mod rows;
mod source;

use std::sync::Arc;

use penstock_core::{Error, Result, Task};
use penstock_files::charset::Charset;
use penstock_files::text::Dialect;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, Schema, Trim, ValueType, non_empty};
use schemars::JsonSchema;
use serde::Deserialize;

use self::rows::Rows;
use self::source::{CsvSource, Names};
use super::columns::{Added, Conversion, source_of};
use super::field::{TextField, defined_fields};
use crate::result_files::ResultFiles;

/// Reads a delimited file, or the files that incoming rows name.
///
/// # Differences from Hop
///
/// - A blank line gives no row if there are several fields, and a null if there is one. In Hop that
///   depends on the line ends and on how many blank lines follow each other.
/// - With several fields, a line of only spaces is blank too. Hop takes it for the first field.
/// - A quote that is never closed is an error. Hop takes the rest of the file as one value.
/// - A field with text after its closing quote is kept whole, with a warning. Hop cuts it.
/// - An empty file does not end the reading of those after it.
/// - A byte order mark overrides the encoding. Hop only skips it.
/// - Parallel copies read each row once, also where a value holds a line break.
/// - A BigNumber keeps all its digits.
///
/// # Limits
///
/// - A row may take up to 64 MB.
/// - Of the object stores (`s3://`, `gs://`, `abfs://`), only S3 has been tested against a real server.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {"BUFFER_SIZE": "buffer_size"}))]
pub struct CsvInput {
    /// The file to read, if no hop comes in.
    #[schemars(extend("inject" = "FILENAME"))]
    filename: String,
    /// The incoming field that names the files, and the name of the added field.
    #[schemars(extend("inject" = "FILENAME_FIELD"))]
    filename_field: String,
    /// Adds the file's name to each row.
    #[schemars(extend("inject" = "INCLUDE_FILENAME"))]
    include_filename: bool,
    /// Adds this field, which counts each file's rows from 1.
    #[schemars(extend("inject" = "ROW_NUMBER_FIELDNAME"))]
    rownum_field: String,
    /// Skips each file's first line.
    #[schemars(extend("inject" = "HEADER_PRESENT"))]
    header: bool,
    /// The text between fields. `$[09]` is a tab.
    #[schemars(extend("inject" = "DELIMITER"))]
    separator: String,
    /// The quote, within which separators and line breaks are data.
    #[schemars(extend("inject" = "ENCLOSURE"))]
    enclosure: String,
    /// Leaves values as text until a transform needs them.
    #[schemars(extend("inject" = "LAZY_CONVERSION"))]
    lazy_conversion: bool,
    /// Adds the files to the pipeline's result.
    #[schemars(extend("inject" = "ADD_RESULT"))]
    add_filename_result: bool,
    /// Gives each copy an equal share of the bytes. Without it each copy reads everything.
    #[schemars(extend("inject" = "RUNNING_IN_PARALLEL"))]
    parallel: bool,
    /// Lets a line break without quotes continue any field but the last.
    #[schemars(extend("inject" = "NEWLINES_IN_FIELDS"))]
    newline_possible: bool,
    /// UTF-8 if it is empty.
    #[schemars(extend("inject" = "FILE_ENCODING"))]
    encoding: String,
    /// A static schema of the project.
    #[serde(rename = "schemaDefinition")]
    #[schemars(extend("inject" = "SCHEMA_DEFINITION"))]
    schema_definition: String,
    /// Takes the fields from the static schema in place of those listed here.
    #[serde(rename = "ignoreFields")]
    #[schemars(extend("inject" = "IGNORE_FIELDS"))]
    ignore_fields: bool,
    /// The file's columns, in order.
    #[serde(rename = "fields/field")]
    fields: Vec<CsvField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct CsvField {
    /// The name in the output. Columns are taken by position, whatever a header calls them.
    #[schemars(extend("inject" = "INPUT_NAME"))]
    name: String,
    /// The type to which the text is converted.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "FIELD_TYPE"))]
    kind: ValueType,
    /// The mask of a number or a date.
    #[schemars(extend("inject" = "INPUT_FORMAT"))]
    format: String,
    /// The length with which the value is written later.
    #[schemars(extend("inject" = "INPUT_LENGTH"))]
    length: Option<i32>,
    /// The number of decimals.
    #[schemars(extend("inject" = "INPUT_PRECISION"))]
    precision: Option<i32>,
    /// The currency symbol with which the value is written later.
    #[schemars(extend("inject" = "INPUT_CURRENCY"))]
    currency: String,
    /// The decimal symbol.
    #[schemars(extend("inject" = "INPUT_DECIMAL"))]
    decimal: String,
    /// The grouping symbol.
    #[schemars(extend("inject" = "INPUT_GROUP"))]
    group: String,
    /// Which ends of the text lose their white space.
    #[serde(rename = "trim_type")]
    #[schemars(extend("inject" = "FIELD_TRIM_TYPE"))]
    trim: Trim,
}

impl From<&CsvField> for TextField {
    fn from(field: &CsvField) -> Self {
        Self {
            name: field.name.clone(),
            kind: field.kind,
            format: field.format.clone(),
            length: field.length.unwrap_or(-1),
            precision: field.precision.unwrap_or(-1),
            currency: field.currency.clone(),
            decimal: field.decimal.clone(),
            group: field.group.clone(),
            trim: field.trim,
            ..Self::default()
        }
    }
}

impl Transform for CsvInput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let charset = Charset::named(&cx.resolve(&self.encoding))?;
        let (output, rows) = self.plan_rows(cx)?;
        let lane = cx.lane();
        let source = CsvSource {
            names: self.plan_names(cx)?,
            rows: Arc::new(rows),
            charset,
            has_header: self.header,
            share: (self.parallel && lane.copies > 1).then(|| lane.clone()),
            part: None,
            results: ResultFiles::read(cx, self.add_filename_result),
        };
        Ok(Step::new(output.clone(), Task::source(source)).rejecting(output))
    }
}

impl CsvInput {
    fn plan_names(&self, cx: &PlanContext) -> Result<Names> {
        if cx.main().is_connected() {
            let column = cx.main().column(&cx.resolve(&self.filename_field))?;
            return Ok(Names::Incoming(Box::new(column.as_type(cx.rules(), ValueType::String)?)));
        }
        cx.expect_file(&cx.data_path(&self.filename)?);
        Ok(Names::One(cx.resolve(&self.filename)))
    }

    fn plan_rows(&self, cx: &PlanContext) -> Result<(Schema, Rows)> {
        let fields = match self.ignore_fields && !self.schema_definition.is_empty() {
            true => defined_fields(cx, &self.schema_definition)?,
            false => self.fields.iter().map(TextField::from).collect(),
        };
        if fields.is_empty() {
            return Err(Error::invalid("no fields are listed").hint("list the file's columns"));
        }
        let mut output = Schema::new();
        let encoding = non_empty(&cx.resolve(&self.encoding));
        let convert = |settings: &TextField| {
            let mut field = Field { encoding: encoding.clone(), ..settings.to_field(cx) };
            field.lazy = self.lazy_conversion.then(|| Box::new(source_of(&field)));
            Conversion::new(cx, field, &mut output)
        };
        let conversions = fields.iter().map(convert).collect::<Result<_>>()?;
        let file_name = (self.include_filename && !self.filename_field.is_empty()).then(|| {
            Added::new(cx, Field::new(&self.filename_field, ValueType::String), &mut output)
        });
        let has_row_number = !self.rownum_field.is_empty();
        if has_row_number {
            let field = Field::new(&self.rownum_field, ValueType::Integer).with_length(10, 0);
            output.push(field.with_origin(cx.name()));
        }
        let dialect = Dialect {
            separator: cx.resolve(&self.separator),
            quote: cx.resolve(&self.enclosure),
            escape: String::new(),
            quoted_breaks: true,
            min_fields: if self.newline_possible { fields.len() } else { 0 },
        };
        let keeps_empty = cx.rules().empty_differs_from_null;
        Ok((output, Rows { dialect, conversions, keeps_empty, file_name, has_row_number }))
    }
}
