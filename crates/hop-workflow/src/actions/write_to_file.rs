//! The Write to file action.

use std::fs::OpenOptions;
use std::io::Write;

use penstock_core::{Error, Result, WriteMode};
use penstock_files::charset::Charset;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::{require_folder, write_whole};
use crate::{Action, ActionContext, InspectContext};

/// Writes text to a file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[serde(rename_all = "camelCase")]
pub struct WriteToFile {
    /// The file.
    filename: String,
    /// Creates the file's folder.
    create_parent_folder: bool,
    /// Adds to a file that exists.
    append_file: bool,
    /// The text.
    content: String,
    /// The encoding; empty for UTF-8.
    encoding: String,
}

impl Action for WriteToFile {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.filename]
    }

    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        cx.known(&self.encoding).map_or(Ok(()), |name| Charset::named(&name).map(drop))
    }

    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let path = cx.path(&self.filename)?;
        let charset = Charset::named(&cx.resolve(&self.encoding)?)?;
        path.parent().map_or(Ok(()), |folder| require_folder(folder, self.create_parent_folder))?;
        let continues = self.append_file && path.metadata().is_ok_and(|file| file.len() > 0);
        let mut bytes = if continues { Vec::new() } else { charset.bom().to_vec() };
        charset.encode(&cx.resolve(&self.content)?, &mut bytes);
        let failed = |cause| Error::io("write", &path, cause);
        if self.append_file {
            // In place, so that parallel branches which start the same file do not replace each other.
            let file = OpenOptions::new().create(true).append(true).open(&path);
            file.and_then(|mut file| file.write_all(&bytes)).map_err(failed)?;
        } else {
            write_whole(&path, WriteMode::Replace, |file| file.write_all(&bytes).map_err(failed))?;
        }
        Ok(true)
    }
}
