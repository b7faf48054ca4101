//! The settings that both JSON readers have.

use penstock_hop_pipeline::PlanContext;
use penstock_hop_pipeline::file_list::FileEntry;
use penstock_hop_values::ValueType;
use penstock_transforms_files::input_files::{Fact, FileFacts};

use crate::reading::settings::value_field;
use crate::reading::{Part, Reading};

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct JsonSource {
    /// The files, and the folders to look in.
    #[serde(rename = "files/file")]
    entries: Vec<FileEntry>,
    /// Takes a document from each incoming row, and passes the row's fields on.
    #[serde(rename = "IsInFields")]
    #[schemars(extend("inject" = "SOURCE_IN_FIELD"))]
    is_in_field: bool,
    /// The incoming field.
    #[serde(rename = "valueField")]
    #[schemars(extend("inject" = "SOURCE_FIELD_NAME"))]
    source: String,
    /// That field names a file.
    #[serde(rename = "IsAFile")]
    #[schemars(extend("inject" = "SOURCE_FIELD_IS_FILENAME"))]
    names_file: bool,
    /// That field is a URL. Not implemented.
    #[schemars(extend("inject" = "READ_SOURCE_AS_URL"))]
    readurl: bool,
    /// That field is not passed on.
    #[serde(rename = "removeSourceField")]
    #[schemars(extend("inject" = "REMOVE_SOURCE_FIELDS"))]
    drops_source: bool,
    /// Skips files of no bytes.
    #[serde(rename = "IsIgnoreEmptyFile")]
    #[schemars(extend("inject" = "IGNORE_EMPTY_FILE"))]
    skips_empty: bool,
    /// Finding no file is no error.
    #[serde(rename = "doNotFailIfNoFile")]
    #[schemars(extend("inject" = "DO_NOT_FAIL_IF_NO_FILE"))]
    allows_no_files: bool,
    /// Adds each file to the result files.
    #[schemars(extend("inject" = "ADD_RESULT_FILE"))]
    addresultfile: bool,
    /// The most rows to give; 0 for all.
    #[schemars(extend("inject" = "ROW_LIMIT"))]
    limit: i64,
    /// The fields to fill.
    #[serde(rename = "fields/field")]
    fields: Vec<JsonField>,
    /// Adds the file's full name.
    #[schemars(extend("inject" = "FILE_NAME_OUTPUT"))]
    include: bool,
    /// The name of the field with it.
    #[schemars(extend("inject" = "FILE_NAME_FIELDNAME"))]
    include_field: String,
    /// Adds the row's number.
    #[schemars(extend("inject" = "ROW_NUMBER_OUTPUT"))]
    rownum: bool,
    /// The name of the field with it.
    #[schemars(extend("inject" = "ROW_NUMBER_FIELDNAME"))]
    rownum_field: String,
    #[serde(rename = ".")]
    facts: FileFacts,
}

impl JsonSource {
    pub fn reading(&self, cx: &PlanContext, code: &'static str) -> Reading<'_> {
        let mut parts = Vec::from_iter(self.fields.iter().map(|own| own.part(cx)));
        parts.extend(self.rownum.then(|| Part::row_number(cx.resolve(&self.rownum_field))));
        parts.extend(self.include.then(|| Part::fact(Fact::Name, cx.resolve(&self.include_field))));
        parts.extend(Part::facts(&self.facts, cx));
        Reading {
            entries: &self.entries,
            field: self.is_in_field.then_some(&self.source),
            field_names_file: self.names_file,
            field_names_url: self.readurl,
            drops_field: self.drops_source,
            skips_empty_files: self.skips_empty,
            allows_no_files: self.allows_no_files,
            adds_results: self.addresultfile,
            limit: self.limit,
            parts,
            code,
            ..Reading::default()
        }
    }

    /// The path and the type of each field.
    pub fn paths(&self) -> impl Iterator<Item = (&str, ValueType)> {
        self.fields.iter().map(|own| (&*own.path, own.kind))
    }
}

value_field! {
        JsonField ["FIELD_NAME" "FIELD_TYPE" "FIELD_FORMAT" "FIELD_LENGTH" "FIELD_PRECISION"
            "FIELD_CURRENCY" "FIELD_DECIMAL" "FIELD_GROUP" "FIELD_TRIM_TYPE" "FIELD_REPEAT"] {
/// Where its values are.
#[schemars(extend("inject" = "FIELD_PATH"))]
path: String,
        }
    }
