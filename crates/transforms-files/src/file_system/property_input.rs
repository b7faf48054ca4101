//! Properties input.

mod reader;

use penstock_core::{Result, Task};
use penstock_files::charset::Charset;
use penstock_hop_model::Element;
use penstock_hop_pipeline::file_list::{self, FileEntry};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Converter, Field, Schema, Trim, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use self::reader::{Added, Origin, Reader};
use super::file_rows::count_field;
use crate::input_files::{self, Fact, FileFacts};
use crate::result_files::ResultFiles;

/// Gives a row for each key of Java properties files or of INI files. The last value of a key counts.
///
/// # Differences from Hop
///
/// - Properties come in the order of the file, and not in that of a hash table.
/// - A properties file is read in the chosen encoding too, and a byte order mark overrides that.
/// - `${section/key}` in an INI file stays as it is written.
/// - A value that cannot be converted stops the run, also with an error hop.
///
/// # Limits
///
/// - A file may take up to 1 GB, and must fit into `--memory` twice.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PropertyInput {
    /// `property` or `ini`.
    file_type: Format,
    /// The files, and the folders to look in.
    #[serde(rename = "files/file")]
    entries: Vec<FileEntry>,
    /// Takes a file from each incoming row, and passes the row's fields on.
    filefield: bool,
    /// The incoming field with the file name.
    #[serde(rename = "filename_Field")]
    name_field: String,
    /// The character set; UTF-8 if it is empty.
    encoding: String,
    /// The section of an INI file to read; empty for all.
    section: String,
    /// Resolves the variables in the values.
    resolvevaluevariable: bool,
    /// The most rows to give; 0 for all.
    limit: i64,
    /// Adds each file to the result files.
    isaddresult: bool,
    /// The fields to fill.
    #[serde(rename = "fields/field")]
    fields: Vec<PropertyField>,
    /// Adds the file's full name.
    include: bool,
    /// The name of the field with the file's full name.
    include_field: String,
    /// Adds the row's number.
    rownum: bool,
    /// The name of the field with the row's number.
    rownum_field: String,
    /// Numbers the rows of each file from 1.
    resetrownumber: bool,
    /// Adds the name of the INI section.
    ini_section: bool,
    /// The name of the field with the section.
    ini_section_field: String,
    #[serde(rename = ".")]
    facts: FileFacts,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "PropertyFormat")]
enum Format {
    #[default]
    Property,
    Ini,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct PropertyField {
    /// The name of the new field.
    name: String,
    /// `key` or `value`.
    column: Side,
    /// The field's type.
    #[serde(rename = "type")]
    kind: ValueType,
    /// The mask of a number or a date.
    format: String,
    /// The field's length.
    length: Option<i32>,
    /// The field's precision.
    precision: Option<i32>,
    /// The currency symbol.
    currency: String,
    /// The decimal symbol.
    decimal: String,
    /// The grouping symbol.
    group: String,
    /// Where white space is removed from the text.
    trim_type: Trim,
    /// Replaces an empty text with that of the row before.
    repeat: bool,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "PropertySide")]
enum Side {
    #[default]
    Key,
    Value,
}

impl Transform for PropertyInput {
    fn upgrade(element: &mut Element) {
        file_list::upgrade(element, Some("files"));
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (origin, mut output) = match self.filefield {
            true => {
                let names =
                    cx.main().column(&self.name_field)?.as_type(cx.rules(), ValueType::String)?;
                (Origin::Rows(Box::new(names)), cx.input().clone())
            }
            false => (Origin::Settings(input_files::plan(&self.entries, cx)?), Schema::new()),
        };
        let mut added = Vec::new();
        for (column, field) in self.columns(cx)? {
            added.push(column);
            output.push(field.with_origin(cx.name()));
        }
        let results = ResultFiles::read(cx, self.isaddresult);
        let reader = Reader {
            origin,
            added,
            format: self.file_type,
            charset: Charset::named(&cx.resolve(&self.encoding))?,
            section: cx.resolve(&self.section),
            variables: self.resolvevaluevariable.then(|| cx.variables().clone()),
            numbers_each_file: self.resetrownumber,
            limit: usize::try_from(self.limit).ok().filter(|&rows| rows > 0).unwrap_or(usize::MAX),
            sent: 0,
            results: results.clone(),
        };
        Ok(results.place(Step::new(output, Task::operator(reader))))
    }
}

impl PropertyInput {
    fn columns(&self, cx: &PlanContext) -> Result<Vec<(Added, Field)>> {
        let mut columns = Vec::new();
        for line in &self.fields {
            let field = Field::new(cx.resolve(&line.name), line.kind.or(ValueType::String))
                .with_length(line.length.unwrap_or(-1), line.precision.unwrap_or(-1))
                .with_mask(&line.format)
                .with_symbols(&line.decimal, &line.group, &line.currency);
            let converter =
                Box::new(Converter::new(cx.rules(), &field.retyped(ValueType::String), &field)?);
            let last = line.repeat.then(String::new);
            columns.push((
                Added::Text { side: line.column, trim: line.trim_type, last, converter },
                field,
            ));
        }
        let fact =
            |fact: Fact, name, length| (Added::Fact(fact), fact.field(cx.resolve(name), length));
        columns.extend(self.include.then(|| fact(Fact::Name, &self.include_field, 500)));
        columns.extend(self.rownum.then(|| (Added::Number, count_field(&self.rownum_field, cx))));
        if self.ini_section {
            let field = Field::new(cx.resolve(&self.ini_section_field), ValueType::String);
            columns.push((Added::Section, field.with_length(500, -1)));
        }
        columns.extend(
            self.facts.fields(cx).into_iter().map(|(fact, field)| (Added::Fact(fact), field)),
        );
        Ok(columns)
    }
}
