//! The Delete file action.

use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::delete;
use crate::{Action, ActionContext};

/// Deletes a file, or an empty folder.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeleteFile {
    /// The file.
    filename: String,
    /// Fails if it does not exist.
    fail_if_file_not_exists: bool,
}

impl Action for DeleteFile {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.filename]
    }

    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let path = cx.path(&self.filename)?;
        if self.fail_if_file_not_exists || path.symlink_metadata().is_ok() {
            delete(&path)?;
        }
        Ok(true)
    }
}
