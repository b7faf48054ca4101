//! The Delete folders action.

use penstock_core::{Error, Result};
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::{Goal, Tally};
use crate::results::each_row;
use crate::{Action, ActionContext};

/// Deletes folders with all that they hold. One that is missing counts as deleted.
///
/// # Differences from Hop
/// - Links are deleted, and what they lead to stays.
/// - The root folder, which an empty variable can make of a name, is refused.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeleteFolders {
    /// Takes the folders from the first field of the result rows.
    arg_from_previous: bool,
    /// The folders.
    #[serde(rename = "fields/field")]
    folders: Vec<Folder>,
    /// When the action succeeds.
    success_condition: Goal,
    /// The limit of that condition; empty for 10.
    limit_folders: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Folder {
    /// The folder.
    name: String,
}

impl Action for DeleteFolders {
    fn file_names(&self) -> Vec<&str> {
        self.folders.iter().map(|line| line.name.as_str()).collect()
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let names: Vec<_> = match self.arg_from_previous {
            true => each_row(&cx.rules()?, &outcome.rows)
                .map(|row| row.text(0))
                .collect::<Result<_>>()?,
            false => self.folders.iter().map(|folder| folder.name.clone()).collect(),
        };
        let mut tally = Tally::new(cx, self.success_condition, &self.limit_folders)?;
        tally.each(names.iter().filter(|name| !name.is_empty()), |tally, name| {
            let path = cx.path(name)?;
            if path.parent().is_none() {
                return Err(Error::failed(format!(
                    "{name} is the root folder, which is not deleted"
                )));
            }
            if path.exists() {
                std::fs::remove_dir_all(&path)
                    .map_err(|cause| Error::io("delete the folder", &path, cause))?;
            }
            tally.add_success();
            Ok(())
        })?;
        let written = outcome.lines_written;
        let success = tally.conclude(outcome);
        outcome.lines_deleted = std::mem::replace(&mut outcome.lines_written, written);
        Ok(success)
    }
}
