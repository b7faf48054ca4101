//! The Add filenames to result action.

use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::{Selection, Tally, files_at};
use crate::{Action, ActionContext};

/// Adds files, or the matching files in folders, to the result files. It fails if a name is missing.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AddResultFilenames {
    #[serde(rename = ".")]
    selection: Selection,
    /// Empties the result files first.
    delete_all_before: bool,
}

impl Action for AddResultFilenames {
    fn file_names(&self) -> Vec<&str> {
        self.selection.file_names()
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        if self.delete_all_before {
            outcome.files.clear();
        }
        let mut tally = Tally::of_errors(cx);
        tally.each(self.selection.resolve(cx, &outcome.rows)?, |_, (path, mask)| {
            let files = files_at(cx.run, &path, &mask, self.selection.include_subfolders)?;
            files.into_iter().for_each(|file| cx.add_result_file(outcome, file));
            Ok(())
        })?;
        outcome.errors = tally.errors();
        Ok(outcome.errors == 0)
    }
}
