//! The Create a folder action.

use penstock_core::{Error, Result};
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::create_folder;
use crate::{Action, ActionContext};

/// Creates a folder, with the folders above it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CreateFolder {
    /// The folder.
    foldername: String,
    /// Fails if it exists.
    #[serde(rename = "fail_of_folder_exists")]
    fail_if_exists: bool,
}

impl Action for CreateFolder {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.foldername]
    }

    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let path = cx.path(&self.foldername)?;
        if !path.exists() {
            create_folder(&path)?;
        } else if self.fail_if_exists {
            return Err(Error::failed(format!("{} exists already", path.display())));
        } else if !path.is_dir() {
            cx.report(Error::warning(format!(
                "{} is a file, so no folder is made",
                path.display()
            )));
        }
        Ok(true)
    }
}
