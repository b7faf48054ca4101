//! The File compare action.

use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::same_content;
use crate::{Action, ActionContext};

/// Succeeds if two files hold the same bytes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileCompare {
    /// One file.
    filename1: String,
    /// The other file.
    filename2: String,
    /// Adds both to the result files.
    add_filename_result: bool,
}

impl Action for FileCompare {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.filename1, &self.filename2]
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let (first, second) = (cx.path(&self.filename1)?, cx.path(&self.filename2)?);
        let is_same = same_content(cx.run, &first, &second)?;
        if self.add_filename_result {
            cx.add_result_file(outcome, first);
            cx.add_result_file(outcome, second);
        }
        Ok(is_same)
    }
}
