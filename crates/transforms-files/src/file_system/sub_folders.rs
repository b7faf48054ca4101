//! Get subfolder names.

use penstock_core::{Error, NodeContext, Result};
use penstock_hop_model::Element;
use penstock_hop_pipeline::file_list::{self, FileEntry, Kinds, ListedFile};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use super::file_rows::{FileRows, Finder, count_field};
use crate::input_files::{self, Fact};
use crate::result_files::ResultFiles;

/// With the length of each text.
const FIELDS: [(&str, Fact, i32); 9] = [
    ("folderName", Fact::Name, 500),
    ("short_folderName", Fact::ShortName, 500),
    ("path", Fact::Folder, 500),
    ("ishidden", Fact::Hidden, -1),
    ("isreadable", Fact::Readable, -1),
    ("iswriteable", Fact::Writable, -1),
    ("lastmodifiedtime", Fact::Modified, -1),
    ("uri", Fact::Uri, -1),
    ("rooturi", Fact::RootUri, -1),
];

/// Gives a row for each folder below the given ones, at any depth.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetSubFolders {
    /// The folders to look in.
    #[serde(rename = "file")]
    folders: Vec<Folder>,
    /// Takes a folder from each incoming row, and passes the row's fields on.
    foldername_dynamic: bool,
    /// The incoming field with the folder.
    foldername_field: String,
    /// Adds the row's number.
    rownum: bool,
    /// The name of the field with the row's number.
    rownum_field: String,
    /// As in Hop, a limit above 1 gives one row fewer than it says; 0 gives all.
    limit: i64,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Folder {
    /// The folder's path.
    name: String,
    /// Fails if the folder is missing or has no subfolder.
    file_required: bool,
}

impl Transform for GetSubFolders {
    fn upgrade(element: &mut Element) {
        file_list::upgrade(element, None);
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let entry = |folder: &Folder| FileEntry {
            name: folder.name.clone(),
            required: folder.file_required,
            subfolders: true,
            ..FileEntry::default()
        };
        let mut rows = match self.foldername_dynamic {
            true => FileRows::from_rows(&cx.resolve(&self.foldername_field), ["", ""], true, cx)?,
            false => FileRows::from_settings(&Vec::from_iter(self.folders.iter().map(entry)), cx)?,
        };
        for (name, fact, length) in FIELDS {
            rows.add_fact(fact, fact.field(name, length), cx);
        }
        rows.add_fact(Fact::Children, count_field("childrens", cx), cx);
        if self.rownum {
            rows.add_row_number(&self.rownum_field, cx);
        }
        let limit = self.limit - i64::from(self.limit > 1);
        if limit != self.limit {
            let message = format!("as in Hop, the limit of {} gives only {limit}", self.limit);
            cx.warn(Error::warning(message).hint("raise the limit by one"));
        }
        Ok(rows.into_step(Folders, limit, ResultFiles::read(cx, false)))
    }
}

struct Folders;

impl Finder for Folders {
    fn find(&self, entries: &[FileEntry], cx: &NodeContext) -> Result<Vec<ListedFile>> {
        let mut list = input_files::list(entries, Kinds::Folders, cx)?;
        list.require_all()?;
        list.files.retain(ListedFile::is_folder);
        Ok(list.files)
    }
}
