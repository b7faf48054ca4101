//! The Create file action.

use penstock_core::{Error, Result, WriteMode};
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::write_whole;
use crate::{Action, ActionContext};

/// Creates an empty file, with its folder. A file that exists is left as it is.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CreateFile {
    /// The file.
    filename: String,
    /// Fails if it exists.
    fail_if_file_exists: bool,
    /// Adds it to the result files.
    add_filename_result: bool,
}

impl Action for CreateFile {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.filename]
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let path = cx.path(&self.filename)?;
        if !path.exists() {
            write_whole(&path, WriteMode::Append, |_| Ok(()))?;
        } else if self.fail_if_file_exists {
            return Err(Error::failed(format!("{} exists already", path.display())));
        }
        if self.add_filename_result {
            cx.add_result_file(outcome, path);
        }
        Ok(true)
    }
}
