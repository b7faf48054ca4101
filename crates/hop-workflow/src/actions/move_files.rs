//! The Move files action.

use std::path::{Path, PathBuf};

use penstock_core::{Error, LogLevel, Result};
use penstock_hop_pipeline::Outcome;
use penstock_hop_pipeline::file_list::Masks;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::{
    Found, Goal, Place, Route, Routes, Stamp, Tally, create_folder, delete, move_file,
    removable_contents, require_folder, unused_name,
};
use crate::{Action, ActionContext};

/// Moves files, or the matching files in folders.
///
/// # Differences from Hop
/// - A subfolder is removed once it is empty, and never replaces the folder that its files went to.
/// - A file is never deleted for being its own destination.
/// - A simulation creates no folder.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MoveFiles {
    #[serde(rename = ".")]
    routes: Routes,
    /// Moves the subfolders too, if there is no wildcard.
    move_empty_folders: bool,
    /// Puts the files of subfolders straight into the destination.
    #[serde(rename = "DoNotKeepFolderStructure")]
    flatten: bool,
    /// Only logs what would be moved.
    simulate: bool,
    #[serde(rename = "./.")]
    stamp: Stamp,
    /// Puts the date and time before the extension, and not at the end.
    #[serde(rename = "AddDateBeforeExtension")]
    before_extension: bool,
    /// What to do if the destination exists.
    iffileexists: IfExists,
    #[serde(rename = "././.")]
    aside: Aside,
    /// When the action succeeds.
    success_condition: Goal,
    /// The limit of that condition; empty for 10.
    nr_errors_less_than: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum IfExists {
    OverwriteFile,
    /// Adds the time to the name.
    UniqueName,
    /// Deletes the source.
    DeleteFile,
    /// Moves the source to another folder.
    MoveFile,
    Fail,
    #[default]
    #[serde(other)]
    DoNothing,
}

/// Where a file goes whose destination exists, with `move_file`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Aside {
    /// The other folder.
    #[serde(rename = "destinationFolder")]
    folder: String,
    /// Creates it.
    create_move_to_folder: bool,
    /// Adds `_yyyyMMdd` to the name there.
    add_moved_date: bool,
    /// Adds `_HHmmssSSS` to the name there.
    add_moved_time: bool,
    /// Adds the time in a format of your own instead.
    #[serde(rename = "SpecifyMoveFormat")]
    has_format: bool,
    /// That format, as a date mask.
    moved_date_time_format: String,
    /// Puts these, and the time of a unique name, before the extension.
    #[serde(rename = "AddMovedDateBeforeExtension")]
    before_extension: bool,
    /// What to do if the file exists there too.
    ifmovedfileexists: IfExists,
}

impl Action for MoveFiles {
    fn file_names(&self) -> Vec<&str> {
        self.routes.file_names()
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let Aside { folder, create_move_to_folder: creates, .. } = &self.aside;
        if self.iffileexists == IfExists::MoveFile && !(self.simulate && *creates) {
            require_folder(&cx.path(folder)?, *creates)?;
        }
        let mut tally = Tally::new(cx, self.success_condition, &self.nr_errors_less_than)?;
        tally.each(self.routes.lines(cx, &outcome.rows)?, |tally, line| {
            let (from, to, wildcard) = match self.routes.open(cx, &line, self.simulate)? {
                Route::File { from, to } => return self.move_one(cx, &from, &to, tally, outcome),
                Route::Folder { from, to, wildcard } => (from, to, wildcard),
            };
            let (masks, is_deep) = (Masks::new(&wildcard, "")?, self.routes.include_subfolders);
            let takes_folders = is_deep && self.move_empty_folders && wildcard.is_empty();
            let mut found = removable_contents(cx.run, &from, is_deep)?;
            // What is in a destination below the source has arrived already.
            found.retain(|found| from.starts_with(&to) || !found.path.starts_with(&to));
            tally.each(found, |tally, found| {
                if found.is_file_for(&masks)? {
                    self.move_one(cx, &found.path, &self.target(&found, &to), tally, outcome)?;
                } else if found.is_folder
                    && takes_folders
                    && !self.simulate
                    && is_empty(&found.path)
                {
                    delete(&found.path)?;
                    create_folder(&self.target(&found, &to))?;
                }
                Ok(())
            })
        })?;
        Ok(tally.conclude(outcome))
    }
}

fn is_empty(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

impl MoveFiles {
    fn target(&self, found: &Found, folder: &Path) -> PathBuf {
        let name = found.path.file_name().filter(|_| self.flatten);
        folder.join(name.map_or(found.relative.as_path(), Path::new))
    }

    fn move_one(
        &self,
        cx: &ActionContext,
        from: &Path,
        to: &Path,
        tally: &mut Tally,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let mut to = self.stamp.now(cx, to, Place::before_extension(self.before_extension))?;
        let mut unique =
            (Place::before_extension(self.aside.before_extension), "ddMMyyyy_HHmmssSSS");
        let mut rule = self.iffileexists;
        if to.exists() && rule == IfExists::MoveFile {
            (to, rule) = (self.aside.target(cx, &to)?, self.aside.ifmovedfileexists);
            unique = (Place::AtEnd, "_ddMMyyyy_HHmmssSSS");
        }
        if to.exists() {
            let is_itself = from.canonicalize().ok() == to.canonicalize().ok();
            match rule {
                IfExists::Fail => {
                    return Err(Error::failed(format!("{} exists already", to.display())));
                }
                IfExists::UniqueName => to = unused_name(cx, &to, unique.0, unique.1)?,
                IfExists::DoNothing | IfExists::MoveFile => return Ok(()),
                IfExists::OverwriteFile | IfExists::DeleteFile if is_itself => return Ok(()),
                IfExists::OverwriteFile => {}
                IfExists::DeleteFile => {
                    if !self.simulate {
                        delete(from)?;
                    }
                    tally.add_success();
                    return Ok(());
                }
            }
        }
        let route = format!("{} to {}", from.display(), to.display());
        if self.simulate {
            cx.log(LogLevel::Basic, &format!("Would move {route}"));
        } else {
            move_file(cx.run, from, &to)?;
            cx.log(LogLevel::Detailed, &format!("Moved {route}"));
        }
        if self.routes.add_to_result {
            cx.add_result_file(outcome, to);
        }
        tally.add_success();
        Ok(())
    }
}

impl Aside {
    fn target(&self, cx: &ActionContext, taken: &Path) -> Result<PathBuf> {
        let stamp = Stamp {
            add_date: self.add_moved_date,
            add_time: self.add_moved_time,
            has_format: self.has_format,
            format: self.moved_date_time_format.clone(),
        };
        let path = cx.path(&self.folder)?.join(taken.file_name().unwrap_or_default());
        stamp.now(cx, &path, Place::before_extension(self.before_extension))
    }
}
