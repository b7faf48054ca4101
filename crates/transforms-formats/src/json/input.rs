//! JSON input

use penstock_core::{Error, Result, quoted};
use penstock_documents::json::{Json, Path};
use penstock_hop_model::Element;
use penstock_hop_pipeline::file_list::{self, FileEntry};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::ValueType;
use penstock_transforms_files::input_files::Fact;

use super::values::{cell, with_json};
use crate::reading::settings::{value_field, with_file_facts};
use crate::reading::{Cell, Document, Format, Part, Reading, Rows};

/// Declares a JSON reader's settings, with those that both readers have.
macro_rules! json_reader {
    ($(#[$about:meta])* pub struct $own:ident { $($settings:tt)* }) => {
        with_file_facts! {
            $(#[$about])*
            pub struct $own {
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
    #[serde(rename = "readurl")]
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
    #[serde(rename = "addresultfile")]
    #[schemars(extend("inject" = "ADD_RESULT_FILE"))]
    addresultfile: bool,
    /// The most rows to give; 0 for all.
    #[serde(rename = "limit")]
    #[schemars(extend("inject" = "ROW_LIMIT"))]
    limit: i64,
    /// The fields to fill.
    #[serde(rename = "fields/field")]
    fields: Vec<JsonField>,
    /// Adds the file's full name.
    #[serde(rename = "include")]
    #[schemars(extend("inject" = "FILE_NAME_OUTPUT"))]
    include: bool,
    /// The name of the field with it.
    #[serde(rename = "include_field")]
    #[schemars(extend("inject" = "FILE_NAME_FIELDNAME"))]
    include_field: String,
    /// Adds the row's number.
    #[serde(rename = "rownum")]
    #[schemars(extend("inject" = "ROW_NUMBER_OUTPUT"))]
    rownum: bool,
    /// The name of the field with it.
    #[serde(rename = "rownum_field")]
    #[schemars(extend("inject" = "ROW_NUMBER_FIELDNAME"))]
    rownum_field: String,
                $($settings)*
            }
        }

        impl $own {
            fn reading(&self, cx: &PlanContext, code: &'static str) -> Reading<'_> {
                let mut parts = Vec::from_iter(self.fields.iter().map(|own| own.part(cx)));
                parts.extend(self.rownum.then(|| Part::row_number(cx.resolve(&self.rownum_field))));
                parts.extend(self.include.then(|| Part::fact(Fact::Name, cx.resolve(&self.include_field))));
                parts.extend(self.facts(cx));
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
        }

        value_field! {
            JsonField ["FIELD_NAME" "FIELD_TYPE" "FIELD_FORMAT" "FIELD_LENGTH" "FIELD_PRECISION"
                "FIELD_CURRENCY" "FIELD_DECIMAL" "FIELD_GROUP" "FIELD_TRIM_TYPE" "FIELD_REPEAT"] {
    /// Where its values are.
    #[serde(rename = "path")]
    #[schemars(extend("inject" = "FIELD_PATH"))]
    path: String,
            }
        }
    };
}

pub(super) use json_reader;

json_reader! {
    /// Fills each field with the matches of its JSONPath. The first matches make the first row, and so on.
    ///
    /// # Differences from Hop
    ///
    /// - A number that is too large for an Integer field fails its row.
    ///
    /// # Limits
    ///
    /// - A file may take up to 1 GB, and nest 200 levels deep.
    /// - Of JSONPath's functions, there are `length`, `size`, `min`, `max`, `sum`, `avg` and `keys`.
    pub struct JsonInput {
    /// A path that finds no value is no error.
    #[serde(rename = "ignoreMissingPath")]
    #[schemars(extend("inject" = "IGNORE_MISSING_PATH"))]
    allows_missing: bool,
    /// An object that lacks a path's last name gives a null. On by default.
    #[serde(rename = "defaultPathLeafToNull")]
    #[schemars(extend("inject" = "defaultPathLeafToNull"))]
    null_leaves: Option<bool>,
    }
}

impl Transform for JsonInput {
    fn upgrade(element: &mut Element) {
        file_list::upgrade(element, Some("files"));
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let selector = |own: &JsonField| {
            let text = cx.resolve(&own.path);
            if own.path.starts_with("$[") && !text.starts_with("$[") {
                cx.warn(
                    Error::warning(format!(
                        "as in Hop, {} is read as a character code, and matches nothing",
                        quoted(&own.path)
                    ))
                    .hint("write $.[ for $["),
                );
            }
            Ok((Path::new(&text)?, own.kind, own.path.clone()))
        };
        let fields = self.fields.iter().map(selector).collect::<Result<_>>()?;
        self.reading(cx, "JsonInput001").step(
            cx,
            Selecting {
                fields,
                allows_missing: self.allows_missing,
                null_leaves: self.null_leaves.unwrap_or(true),
            },
        )
    }
}

struct Selecting {
    fields: Vec<(Path, ValueType, String)>,
    allows_missing: bool,
    null_leaves: bool,
}

impl Format for Selecting {
    fn read(&self, document: &Document, rows: &mut Rows) -> Result<()> {
        with_json(document, |json| {
            let count = self.fields.len();
            let (mut found, mut ranges, mut longest) =
                (Vec::with_capacity(count), Vec::with_capacity(count), (0, ""));
            for (path, _, text) in &self.fields {
                let start = found.len();
                path.select(json, self.null_leaves, &mut found);
                let matches = &found[start..];
                if !self.allows_missing && matches.iter().all(|own| **own == Json::Null) {
                    return Err(Error::bad_value(format!(
                        "the path {} finds no value",
                        quoted(text)
                    )));
                }
                if !matches.is_empty() && longest.0 > 0 && matches.len() != longest.0 {
                    let message = format!(
                        "the path {} finds {} values, but {} finds {}",
                        quoted(text),
                        matches.len(),
                        quoted(longest.1),
                        longest.0
                    );
                    return Err(Error::bad_value(message).hint(
                        "read the outer objects first, and their parts in a second JSON input",
                    ));
                }
                longest = longest.max((matches.len(), text));
                ranges.push(start..found.len());
            }
            (0..longest.0.max(1)).try_for_each(|row| {
                rows.push(ranges.iter().zip(&self.fields).map(|(range, (_, kind, _))| {
                    range.clone().nth(row).map_or(Cell::Null, |at| cell(&found[at], *kind))
                }))
            })
        })
    }
}
