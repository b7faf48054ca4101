//! The Check if a folder is empty action.

use penstock_core::{Error, Result};
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::files_at;
use crate::{Action, ActionContext};

/// Succeeds if a folder exists and holds no file. Folders within it do not count.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FolderIsEmpty {
    /// The folder.
    foldername: String,
    /// Also counts the files in the folders below.
    include_subfolders: bool,
    /// Counts only the files that match the wildcard.
    specify_wildcard: bool,
    /// A regular expression for a file's whole name.
    wildcard: String,
}

impl Action for FolderIsEmpty {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.foldername]
    }

    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let folder = cx.path(&self.foldername)?;
        if folder.is_file() {
            return Err(Error::failed(format!("{} is a file, not a folder", folder.display())));
        }
        let wildcard = cx.resolve(if self.specify_wildcard { &self.wildcard } else { "" })?;
        Ok(files_at(cx.run, &folder, &wildcard, self.include_subfolders)?.is_empty())
    }
}
