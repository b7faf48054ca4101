//! The File exists action.

use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, ActionContext};

/// Succeeds if a file or a folder exists.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileExists {
    /// The file or folder.
    filename: String,
}

impl Action for FileExists {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.filename]
    }

    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        Ok(cx.path(&self.filename)?.exists())
    }
}
