//! The Copy files action.

use std::path::{Path, PathBuf};

use penstock_core::{LogLevel, Result};
use penstock_hop_pipeline::Outcome;
use penstock_hop_pipeline::file_list::Masks;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::{Route, Routes, Tally, contents, copy, create_folder, delete};
use crate::{Action, ActionContext};

/// Copies files, or the matching files in folders. Each copy appears whole or not at all.
///
/// # Differences from Hop
/// - A single file that is copied into a folder replaces one of its name only if overwriting is on.
/// - It fails if the destination's folder is missing, or a folder is to be copied to a file. Hop
///   logs that and succeeds.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CopyFiles {
    #[serde(rename = ".")]
    routes: Routes,
    /// Copies empty subfolders too, if there is no wildcard.
    copy_empty_folders: bool,
    /// Replaces a file that is there. Otherwise the source is skipped.
    overwrite_files: bool,
    /// Deletes each file once it is copied.
    remove_source_files: bool,
}

impl Action for CopyFiles {
    fn file_names(&self) -> Vec<&str> {
        self.routes.file_names()
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let mut tally = Tally::of_errors(cx);
        tally.each(self.routes.lines(cx, &outcome.rows)?, |_, line| {
            let (from, to, wildcard) = match self.routes.open(cx, &line, false)? {
                Route::File { from, to } => return self.copy_file(cx, &from, &to, outcome),
                Route::Folder { from, to, wildcard } => (from, to, wildcard),
            };
            let (masks, is_deep) = (Masks::new(&wildcard, "")?, self.routes.include_subfolders);
            let takes_folders = is_deep && self.copy_empty_folders && wildcard.is_empty();
            let own_copies = place_within(&from, &to);
            for found in contents(cx.run, &from, is_deep)? {
                if own_copies.as_ref().is_some_and(|inner| found.relative.starts_with(inner)) {
                    continue;
                }
                if found.is_file_for(&masks)? {
                    self.copy_file(cx, &found.path, &to.join(&found.relative), outcome)?;
                } else if found.is_folder && takes_folders {
                    create_folder(&to.join(&found.relative))?;
                }
            }
            Ok(())
        })?;
        outcome.errors = tally.errors();
        Ok(outcome.errors == 0)
    }
}

/// The way from `outer` down to `inner`, if that lies below it.
fn place_within(outer: &Path, inner: &Path) -> Option<PathBuf> {
    let (outer, inner) = (outer.canonicalize().ok()?, inner.canonicalize().ok()?);
    inner.strip_prefix(&outer).ok().filter(|_| inner != outer).map(Path::to_owned)
}

impl CopyFiles {
    fn copy_file(
        &self,
        cx: &ActionContext,
        from: &Path,
        to: &Path,
        outcome: &mut Outcome,
    ) -> Result<()> {
        if to.exists() && !self.overwrite_files {
            cx.log(LogLevel::Detailed, &format!("{} exists, and is kept", to.display()));
            return Ok(());
        }
        copy(cx.run, from, to)?;
        cx.log(LogLevel::Detailed, &format!("Copied {} to {}", from.display(), to.display()));
        if self.routes.add_to_result {
            cx.add_result_file(outcome, to.to_owned());
        }
        if self.remove_source_files { delete(from) } else { Ok(()) }
    }
}
