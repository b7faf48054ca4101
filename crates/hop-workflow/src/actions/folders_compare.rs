//! The Compare folders action.

use std::path::Path;

use penstock_core::{LogLevel, Result};
use penstock_hop_pipeline::Outcome;
use penstock_hop_pipeline::file_list::Masks;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::{Found, base_name, contents, same_content};
use crate::{Action, ActionContext};

/// Succeeds if two folders hold the same names or, given two files, if those hold the same bytes.
///
/// # Differences from Hop
/// - Files are paired by their paths within the folders. Hop pairs them by name alone, and compares
///   only one of those that share a name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FoldersCompare {
    /// One folder.
    filename1: String,
    /// The other folder.
    filename2: String,
    /// Also compares what is in the folders below.
    include_subfolders: bool,
    /// What is compared.
    compareonly: Subjects,
    /// With `specify`, a regular expression for the whole names to compare.
    wildcard: String,
    /// The files must have the same sizes too.
    compare_filesize: bool,
    /// The files must hold the same bytes too.
    compare_filecontent: bool,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Subjects {
    #[default]
    All,
    OnlyFiles,
    OnlyFolders,
    /// What matches the wildcard.
    Specify,
}

impl Action for FoldersCompare {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.filename1, &self.filename2]
    }

    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let (first, second) = (cx.path(&self.filename1)?, cx.path(&self.filename2)?);
        if first.is_file() || second.is_file() {
            return same_content(cx.run, &first, &second);
        }
        let (first, second) = (self.list(cx, &first)?, self.list(cx, &second)?);
        for (left, right) in first.iter().zip(&second) {
            if !self.are_alike(cx, left, right)? {
                let (left, right) = (left.path.display(), right.path.display());
                cx.log(LogLevel::Detailed, &format!("{left} differs from {right}"));
                return Ok(false);
            }
        }
        Ok(first.len() == second.len())
    }
}

impl FoldersCompare {
    fn list(&self, cx: &ActionContext, folder: &Path) -> Result<Vec<Found>> {
        let is_specified = matches!(self.compareonly, Subjects::Specify);
        let masks = Masks::new(&cx.resolve(if is_specified { &self.wildcard } else { "" })?, "")?;
        let mut listed = Vec::new();
        for found in contents(cx.run, folder, self.include_subfolders)? {
            let counts = match self.compareonly {
                Subjects::OnlyFiles => !found.is_folder,
                Subjects::OnlyFolders => found.is_folder,
                Subjects::All | Subjects::Specify => masks.accept(&base_name(&found.path))?,
            };
            listed.extend(counts.then_some(found));
        }
        Ok(listed)
    }

    fn are_alike(&self, cx: &ActionContext, left: &Found, right: &Found) -> Result<bool> {
        if left.relative != right.relative || left.is_folder != right.is_folder {
            return Ok(false);
        }
        let size = |found: &Found| found.path.metadata().ok().map(|metadata| metadata.len());
        Ok(left.is_folder
            || (!self.compare_filesize || size(left) == size(right))
                && (!self.compare_filecontent || same_content(cx.run, &left.path, &right.path)?))
    }
}
