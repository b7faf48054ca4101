//! The Process result filenames action.

use std::collections::HashSet;

use penstock_core::{Code, Error, Result};
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::{
    Goal, Place, ResultFilter, Stamp, Tally, copy, delete, move_file, require_folder, require_local,
};
use crate::{Action, ActionContext};

/// Copies, moves or deletes the result files.
///
/// # Differences from Hop
/// - A file that is gone is an error only if the wildcards let it through.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProcessResultFilenames {
    /// What is done with each file.
    action: Operation,
    #[serde(rename = ".")]
    filter: ResultFilter,
    /// The folder to copy or move to.
    destination_folder: String,
    /// Creates that folder.
    #[serde(rename = "CreateDestinationFolder")]
    create_folder: bool,
    /// Replaces a file that is there. Otherwise the source is skipped.
    #[serde(rename = "OverwriteFile")]
    overwrite: bool,
    #[serde(rename = "./.")]
    stamp: Stamp,
    /// Puts the date and time before the extension, and not at the end.
    #[serde(rename = "AddDateBeforeExtension")]
    before_extension: bool,
    /// Takes the source off the result files.
    #[serde(rename = "RemovedSourceFilename")]
    drop_source: bool,
    /// Adds the new file to the result files.
    #[serde(rename = "AddDestinationFilename")]
    add_destination: bool,
    /// When the action succeeds.
    success_condition: Goal,
    /// The limit of that condition; empty for 10.
    nr_errors_less_than: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Operation {
    #[default]
    Copy,
    Move,
    Delete,
}

impl Action for ProcessResultFilenames {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.destination_folder]
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let folder = (self.action != Operation::Delete)
            .then(|| cx.path(&self.destination_folder))
            .transpose()?;
        folder.iter().try_for_each(|folder| require_folder(folder, self.create_folder))?;
        let mut tally = Tally::new(cx, self.success_condition, &self.nr_errors_less_than)?;
        let mut dropped = HashSet::new();
        let files = self.filter.select(cx, outcome)?;
        files.iter().try_for_each(|file| require_local(file))?;
        tally.each(files, |tally, source| {
            if !source.exists() {
                let message = format!("the result file {} does not exist", source.display());
                return Err(Error::new(Code::MissingFile, message));
            }
            if let Some(folder) = &folder {
                let target = folder.join(source.file_name().unwrap_or_default());
                let target =
                    self.stamp.now(cx, &target, Place::before_extension(self.before_extension))?;
                if target.exists() && !self.overwrite {
                    return Ok(());
                }
                let transfer = if self.action == Operation::Move { move_file } else { copy };
                transfer(cx.run, &source, &target)?;
                if self.add_destination {
                    cx.add_result_file(outcome, target);
                }
                dropped.extend(self.drop_source.then_some(source));
            } else {
                delete(&source)?;
                dropped.insert(source);
            }
            tally.add_success();
            Ok(())
        })?;
        outcome.files.retain(|path, _| !dropped.contains(path));
        Ok(tally.conclude(outcome))
    }
}
