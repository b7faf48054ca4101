//! Load file content in memory.

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, StringViewArray};
use penstock_core::{Error, Failures, LogLevel, NodeContext, Result};
use penstock_files::charset::Charset;
use penstock_hop_model::Element;
use penstock_hop_pipeline::file_list::{self, FileEntry, Kinds, ListedFile};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Converter, Field, Trim, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use super::file_rows::{FileRows, Finder};
use crate::input_files::{self, Fact};
use crate::result_files::ResultFiles;

/// Gives a row for each file, with its whole content or its size.
///
/// # Differences from Hop
///
/// - A byte order mark sets the encoding, and is not part of the text.
/// - The repeat option does nothing. In Hop it gives every row the bytes of the first file.
///
/// # Limits
///
/// - A file may take up to 1 GB, and must fit into `--memory` twice.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LoadFileInput {
    /// The files, and the folders to look in.
    #[serde(rename = "files/file")]
    entries: Vec<FileEntry>,
    /// Takes a file from each incoming row, and passes the row's fields on.
    #[serde(rename = "IsInFields")]
    name_in_field: bool,
    /// The incoming field with the file name.
    #[serde(rename = "DynamicFilenameField")]
    name_field: String,
    /// The character set; UTF-8 if it is empty.
    encoding: String,
    /// Gives no row for an empty file.
    #[serde(rename = "IsIgnoreEmptyFile")]
    skips_empty: bool,
    /// Gives no row, and no error, for an incoming name that no file has.
    #[serde(rename = "IsIgnoreMissingPath")]
    skips_missing: bool,
    /// The most rows to give; 0 for all.
    limit: i64,
    /// Adds each file to the result files.
    addresultfile: bool,
    /// The fields to fill.
    #[serde(rename = "fields/field")]
    fields: Vec<LoadedField>,
    /// Adds the file's full name.
    include: bool,
    /// The name of the field with the file's full name.
    include_field: String,
    /// Adds the row's number.
    rownum: bool,
    /// The name of the field with the row's number.
    rownum_field: String,
    /// Adds this field with the file's name without its folder.
    #[serde(rename = "shortFileFieldName")]
    short_name: String,
    /// Adds this field with the file's extension.
    #[serde(rename = "extensionFieldName")]
    extension: String,
    /// Adds this field with the file's folder.
    #[serde(rename = "pathFieldName")]
    folder: String,
    /// Adds this field, which says whether the file is hidden.
    #[serde(rename = "hiddenFieldName")]
    hidden: String,
    /// Adds this field with the time of the file's last change.
    #[serde(rename = "lastModificationTimeFieldName")]
    modified: String,
    /// Adds this field with the file's URI.
    #[serde(rename = "uriNameFieldName")]
    uri: String,
    /// Adds this field with the URI of the file system's root.
    #[serde(rename = "rootUriNameFieldName")]
    root_uri: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {"repeat": "repeat"}))]
struct LoadedField {
    /// The name of the new field.
    name: String,
    /// `content`, or `size` in bytes.
    element_type: Part,
    /// The field's type. Only a Binary takes the content without decoding it.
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
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Part {
    #[serde(alias = "file_size")]
    Size,
    #[default]
    #[serde(other)]
    Content,
}

impl LoadedField {
    fn to_field(&self, cx: &PlanContext) -> Field {
        let usual =
            if self.element_type == Part::Size { ValueType::Integer } else { ValueType::String };
        Field::new(cx.resolve(&self.name), self.kind.or(usual))
            .with_length(self.length.unwrap_or(-1), self.precision.unwrap_or(-1))
            .with_mask(&self.format)
            .with_symbols(&self.decimal, &self.group, &self.currency)
            .with_trim(self.trim_type)
            .with_origin(cx.name())
    }
}

impl Transform for LoadFileInput {
    fn upgrade(element: &mut Element) {
        file_list::upgrade(element, Some("files"));
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut rows = match self.name_in_field {
            true => FileRows::from_rows(&self.name_field, ["", ""], false, cx)?,
            false => FileRows::from_settings(&self.entries, cx)?,
        };
        let mut columns = Vec::new();
        for settings in &self.fields {
            let field = settings.to_field(cx);
            let from_text = Converter::new(cx.rules(), &field.retyped(ValueType::String), &field)?;
            columns.push(match (settings.element_type, field.kind) {
                (Part::Size, _) => Loaded::Size(from_text),
                (Part::Content, ValueType::Binary) => Loaded::Bytes,
                (Part::Content, _) => Loaded::Text(field.trim, from_text),
            });
            rows.output.push(field);
        }
        if self.include {
            rows.add_fact(Fact::Name, Fact::Name.field(cx.resolve(&self.include_field), 250), cx);
        }
        if self.rownum {
            rows.add_row_number(&self.rownum_field, cx);
        }
        let facts = [
            (Fact::ShortName, &self.short_name),
            (Fact::Extension, &self.extension),
            (Fact::Folder, &self.folder),
            (Fact::Hidden, &self.hidden),
            (Fact::Modified, &self.modified),
            (Fact::Uri, &self.uri),
            (Fact::RootUri, &self.root_uri),
        ];
        for (fact, name) in facts.into_iter().filter(|(_, name)| !name.is_empty()) {
            rows.add_fact(fact, fact.field(cx.resolve(name), 100), cx);
        }
        let loader = Loader {
            columns,
            charset: Charset::named(&cx.resolve(&self.encoding))?,
            takes_one_name: self.name_in_field,
            skips_empty: self.skips_empty,
            skips_missing: self.skips_missing,
        };
        Ok(rows.into_step(loader, self.limit, ResultFiles::read(cx, self.addresultfile)))
    }
}

enum Loaded {
    Size(Converter),
    Bytes,
    Text(Trim, Converter),
}

struct Loader {
    columns: Vec<Loaded>,
    charset: Charset,
    takes_one_name: bool,
    skips_empty: bool,
    skips_missing: bool,
}

impl Finder for Loader {
    fn find(&self, entries: &[FileEntry], cx: &NodeContext) -> Result<Vec<ListedFile>> {
        let named = match entries {
            [entry] if self.takes_one_name => vec![input_files::settled(&entry.name, cx)?],
            _ => {
                let list = input_files::list(entries, Kinds::Files, cx)?;
                list.require_all()?;
                list.files
            }
        };
        let mut files = Vec::new();
        for file in named {
            match input_files::size(&file) {
                Ok(0) if self.skips_empty => cx.log(LogLevel::Basic, &format!("{file} is empty")),
                Ok(_) => files.push(file),
                Err(_)
                    if self.skips_missing
                        && (file.member.is_some() || file.metadata()?.is_none()) =>
                {
                    cx.log(LogLevel::Basic, &format!("{file} does not exist"));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(files)
    }

    fn weight(&self, file: &ListedFile) -> u64 {
        input_files::size(file).unwrap_or(0)
    }

    fn read(
        &self,
        files: &[ListedFile],
        failures: &mut Failures,
        cx: &NodeContext,
    ) -> Result<Vec<ArrayRef>> {
        let (mut memory, mut contents) = (cx.reserve_memory(), Vec::new());
        if self.columns.iter().any(|column| !matches!(column, Loaded::Size(_))) {
            for file in files {
                contents.push(input_files::load(file, &mut memory)?);
            }
        }
        let mut columns = Vec::new();
        for column in &self.columns {
            columns.push(match column {
                Loaded::Bytes => Arc::new(BinaryViewArray::from_iter_values(&contents)),
                Loaded::Size(converter) => {
                    let sizes =
                        files.iter().map(|file| Ok(Some(input_files::size(file)?.to_string())));
                    let sizes: ArrayRef = Arc::new(sizes.collect::<Result<StringViewArray>>()?);
                    converter.convert(&sizes, failures)?
                }
                Loaded::Text(trim, converter) => {
                    let texts =
                        files.iter().zip(&contents).enumerate().map(|(row, (file, bytes))| {
                            let text = self.charset.decode_file(bytes);
                            if text.contains(char::REPLACEMENT_CHARACTER) {
                                failures.doubt("encoding", row, || undecodable(file));
                            }
                            trim.apply(&text).to_owned()
                        });
                    let texts: ArrayRef = Arc::new(StringViewArray::from_iter_values(texts));
                    converter.convert(&texts, failures)?
                }
            });
        }
        for failure in failures.iter_mut() {
            failure.description = format!("{}: {}", files[failure.row], failure.description);
        }
        cx.counters().input.add(files.len());
        Ok(columns)
    }
}

fn undecodable(file: &ListedFile) -> Error {
    Error::warning(format!("{file} holds bytes that are not in the chosen encoding"))
        .hint("set its encoding, or read it as Binary")
}
