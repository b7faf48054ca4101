//! The Delete files action.

use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use penstock_hop_pipeline::file_list::Masks;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::{Selection, Tally, delete, removable_contents};
use crate::{Action, ActionContext};

/// Deletes files, or the matching files in folders. Folders stay, and what is missing is no error.
///
/// # Differences from Hop
/// - A link within a folder is deleted like a file. Hop deletes the files that it leads to.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeleteFiles {
    #[serde(rename = ".")]
    selection: Selection,
}

impl Action for DeleteFiles {
    fn file_names(&self) -> Vec<&str> {
        self.selection.file_names()
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let mut tally = Tally::of_errors(cx);
        tally.each(self.selection.resolve(cx, &outcome.rows)?, |tally, (path, mask)| {
            if !path.is_dir() {
                return path.symlink_metadata().map_or(Ok(()), |_| delete(&path));
            }
            let (masks, mut doomed) = (Masks::new(&mask, "")?, Vec::new());
            for found in removable_contents(cx.run, &path, self.selection.include_subfolders)? {
                doomed.extend(found.is_file_for(&masks)?.then_some(found.path));
            }
            tally.each(doomed, |_, file| delete(&file))
        })?;
        outcome.errors = tally.errors();
        Ok(outcome.errors == 0)
    }
}
