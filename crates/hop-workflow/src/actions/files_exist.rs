//! The Check if files exist action.

use penstock_core::{LogLevel, Result};
use penstock_hop_pipeline::Outcome;
use penstock_hop_pipeline::file_list::Masks;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::contents;
use crate::{Action, ActionContext};

/// Succeeds if all the listed files and folders exist.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilesExist {
    /// What must exist.
    #[serde(rename = "fields/field")]
    lines: Vec<Line>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Line {
    /// A file or a folder.
    name: String,
    /// A regular expression. If there is one, the whole name of a file in the folder must match it.
    filemask: String,
    /// A regular expression for the names that do not count.
    exclude_filemask: String,
    /// Also looks for such a file in the folders below.
    include_subfolders: bool,
}

impl Action for FilesExist {
    fn file_names(&self) -> Vec<&str> {
        self.lines.iter().map(|line| line.name.as_str()).collect()
    }

    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        for line in &self.lines {
            if !line.is_met(cx)? {
                cx.log(LogLevel::Detailed, &format!("Not found: {}", cx.resolve(&line.name)?));
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Line {
    fn is_met(&self, cx: &ActionContext) -> Result<bool> {
        let path = cx.path(&self.name)?;
        let (mask, exclusion) = (cx.resolve(&self.filemask)?, cx.resolve(&self.exclude_filemask)?);
        if mask.is_empty() && exclusion.is_empty() || !path.is_dir() {
            return Ok(path.exists());
        }
        let (masks, found) =
            (Masks::new(&mask, &exclusion)?, contents(cx.run, &path, self.include_subfolders)?);
        found.iter().try_fold(false, |any, found| Ok(any || found.is_file_for(&masks)?))
    }
}
