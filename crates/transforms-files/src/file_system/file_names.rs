//! Get file names.

use penstock_core::{Code, Error, NodeContext, Result};
use penstock_hop_model::Element;
use penstock_hop_pipeline::file_list::{self, FileEntry, Kinds, ListedFile};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use super::file_rows::{FileRows, Finder};
use crate::input_files::{self, Fact};
use crate::result_files::ResultFiles;

/// With the length of each text.
const FIELDS: [(&str, Fact, i32); 13] = [
    ("filename", Fact::Name, 500),
    ("short_filename", Fact::ShortName, 500),
    ("path", Fact::Folder, 500),
    ("type", Fact::Kind, 500),
    ("exists", Fact::Exists, -1),
    ("ishidden", Fact::Hidden, -1),
    ("isreadable", Fact::Readable, -1),
    ("iswriteable", Fact::Writable, -1),
    ("lastmodifiedtime", Fact::Modified, -1),
    ("size", Fact::Size, -1),
    ("extension", Fact::Extension, -1),
    ("uri", Fact::Uri, -1),
    ("rooturi", Fact::RootUri, -1),
];

/// Gives a row for each file or folder that matches, with its names, size and time.
///
/// # Differences from Hop
///
/// - A mask that is no regular expression lists nothing, as in Hop, but gives a warning.
///
/// # Limits
///
/// - Of a `zip:` archive only the files are listed.
/// - Of the object stores (`s3://`, `gs://`, `abfs://`), only S3 has been tested against a real server.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetFileNames {
    /// The files, and the folders to look in.
    #[serde(rename = "file")]
    entries: Vec<FileEntry>,
    /// What is listed from a folder: `all_files`, `only_files` or `only_folders`.
    #[serde(rename = "filter/filterfiletype")]
    kinds: Kinds,
    /// Gives no rows, and no error, if the listed entries find nothing at all.
    #[serde(rename = "doNotFailIfNoFile")]
    allows_no_file: bool,
    /// Fails if the listed entries find nothing, unless the option before this one is on.
    #[serde(rename = "raiseAnExceptionIfNoFile")]
    fails_without_file: bool,
    /// Takes a file or folder from each incoming row, and passes the row's fields on.
    filefield: bool,
    /// The incoming field with the file or folder.
    #[serde(rename = "filename_Field")]
    name_field: String,
    /// The incoming field with the mask.
    #[serde(rename = "wildcard_Field")]
    mask_field: String,
    /// The incoming field with the mask of the names to leave out.
    #[serde(rename = "exclude_wildcard_Field")]
    exclude_field: String,
    /// Also looks in the folders below an incoming one.
    dynamic_include_subfolders: bool,
    /// Adds the row's number.
    rownum: bool,
    /// The name of the field with the row's number.
    rownum_field: String,
    /// The most rows to give; 0 for all.
    limit: i64,
    /// Adds each file to the result files.
    isaddresult: bool,
}

impl Default for GetFileNames {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            kinds: Kinds::Both,
            allows_no_file: false,
            fails_without_file: false,
            filefield: false,
            name_field: String::new(),
            mask_field: String::new(),
            exclude_field: String::new(),
            dynamic_include_subfolders: false,
            rownum: false,
            rownum_field: String::new(),
            limit: 0,
            isaddresult: true,
        }
    }
}

impl Transform for GetFileNames {
    fn upgrade(element: &mut Element) {
        file_list::upgrade(element, None);
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let masks = [self.mask_field.as_str(), &self.exclude_field];
        let mut rows = match self.filefield {
            true => {
                FileRows::from_rows(&self.name_field, masks, self.dynamic_include_subfolders, cx)?
            }
            false => FileRows::from_settings(&self.entries, cx)?,
        };
        for (name, fact, length) in FIELDS {
            rows.add_fact(fact, fact.field(name, length), cx);
        }
        if self.rownum {
            rows.add_row_number(&self.rownum_field, cx);
        }
        let finder = Matches {
            kinds: self.kinds,
            allows_none: self.allows_no_file || self.filefield,
            needs_one: self.fails_without_file,
        };
        Ok(rows.into_step(finder, self.limit, ResultFiles::read(cx, self.isaddresult)))
    }
}

struct Matches {
    kinds: Kinds,
    allows_none: bool,
    needs_one: bool,
}

impl Finder for Matches {
    fn find(&self, entries: &[FileEntry], cx: &NodeContext) -> Result<Vec<ListedFile>> {
        let list = input_files::list(entries, self.kinds, cx)?;
        if list.files.is_empty() && self.allows_none {
            return Ok(Vec::new());
        }
        list.require_all()?;
        if list.files.is_empty() && self.needs_one {
            return Err(no_file(entries));
        }
        Ok(list.files)
    }
}

pub fn no_file(entries: &[FileEntry]) -> Error {
    let places = Vec::from_iter(entries.iter().map(|entry| entry.name.as_str())).join(", ");
    match entries.is_empty() {
        true => Error::invalid("no file or folder is listed"),
        false => Error::new(Code::MissingFile, format!("no file is found in {places}")),
    }
}
