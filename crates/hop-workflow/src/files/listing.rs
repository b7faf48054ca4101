//! Finding the files that an action works on.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use penstock_core::{Code, Error, Result, Run};
use penstock_hop_model::local_path;
use penstock_hop_pipeline::file_list::Masks;
use penstock_hop_pipeline::{Outcome, Rows};
use schemars::JsonSchema;
use serde::Deserialize;
use walkdir::WalkDir;

use crate::ActionContext;
use crate::results::each_row;

/// A file or a folder within a folder.
pub struct Found {
    pub path: PathBuf,
    /// From the folder that was listed.
    pub relative: PathBuf,
    pub is_folder: bool,
}

impl Found {
    pub fn is_file_for(&self, masks: &Masks) -> Result<bool> {
        Ok(!self.is_folder && masks.accept(&base_name(&self.path))?)
    }
}

pub fn base_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// In order of name, with each folder after what it holds.
pub fn contents(run: &Run, folder: &Path, is_deep: bool) -> Result<Vec<Found>> {
    list(run, folder, is_deep, true)
}

/// As [`contents`], but a link counts as a file, so that what it leads to is left alone.
pub fn removable_contents(run: &Run, folder: &Path, is_deep: bool) -> Result<Vec<Found>> {
    list(run, folder, is_deep, false)
}

fn list(run: &Run, folder: &Path, is_deep: bool, follow_links: bool) -> Result<Vec<Found>> {
    let walk = WalkDir::new(folder).min_depth(1).max_depth(if is_deep { usize::MAX } else { 1 });
    let mut found = Vec::new();
    for item in walk.follow_links(follow_links).contents_first(true).sort_by_file_name() {
        run.check()?;
        match item {
            Ok(item) => found.push(Found {
                relative: item.path().strip_prefix(folder).unwrap_or(item.path()).to_owned(),
                is_folder: item.file_type().is_dir(),
                path: item.into_path(),
            }),
            // A link to nothing, or a file that has gone since the folder was read.
            Err(cause) if cause.depth() > 0 && cause.path().is_some_and(is_gone) => {}
            Err(cause) => return Err(Error::io("list", folder, cause.into())),
        }
    }
    Ok(found)
}

fn is_gone(path: &Path) -> bool {
    matches!(path.try_exists(), Ok(false))
}

/// The file at `path`, or the files in that folder whose names match.
pub fn files_at(run: &Run, path: &Path, wildcard: &str, is_deep: bool) -> Result<Vec<PathBuf>> {
    if !path.try_exists().map_err(|cause| Error::io("read", path, cause))? {
        return Err(Error::new(Code::MissingFile, format!("{} does not exist", path.display())));
    }
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let (masks, mut files) = (Masks::new(wildcard, "")?, Vec::new());
    for found in contents(run, path, is_deep)? {
        files.extend(found.is_file_for(&masks)?.then_some(found.path));
    }
    Ok(files)
}

/// The files to work on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Selection {
    /// Takes the names and the masks from the first two fields of the result rows.
    arg_from_previous: bool,
    /// Also looks in the folders below, at any depth.
    pub include_subfolders: bool,
    /// The files and folders.
    #[serde(rename = "fields/field")]
    lines: Vec<Line>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Line {
    /// A file, or a folder to look in.
    name: String,
    /// A regular expression that the whole name of a file in the folder must match; empty for all.
    filemask: String,
}

impl Selection {
    pub fn file_names(&self) -> Vec<&str> {
        let listed = self.lines.iter().filter(|_| !self.arg_from_previous);
        listed.map(|line| line.name.as_str()).collect()
    }

    /// Each file or folder that is named, with its mask.
    pub fn resolve(&self, cx: &ActionContext, rows: &Rows) -> Result<Vec<(PathBuf, String)>> {
        let mut lines = Vec::new();
        let mut add = |name: &str, mask: &str| {
            let name = cx.resolve(name)?;
            if !name.trim().is_empty() {
                lines.push((local_path(&name)?, cx.resolve(mask)?));
            }
            Ok(())
        };
        match self.arg_from_previous {
            true => {
                each_row(&cx.rules()?, rows).try_for_each(|row| add(&row.text(0)?, &row.text(1)?))
            }
            false => self.lines.iter().try_for_each(|line| add(&line.name, &line.filemask)),
        }
        .map(|()| lines)
    }
}

/// Which of the result files count.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ResultFilter {
    /// Takes only the files that the two wildcards let through.
    specify_wildcard: bool,
    /// A regular expression that a file's whole name must match; empty for all.
    wildcard: String,
    /// A regular expression for the names to leave out.
    wildcardexclude: String,
}

impl ResultFilter {
    pub fn select(&self, cx: &ActionContext, outcome: &Outcome) -> Result<Vec<PathBuf>> {
        let masks = match self.specify_wildcard {
            true => Masks::new(&cx.resolve(&self.wildcard)?, &cx.resolve(&self.wildcardexclude)?)?,
            false => Masks::new("", "")?,
        };
        matching_result_files(outcome, &masks)
    }
}

pub fn matching_result_files(outcome: &Outcome, masks: &Masks) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in outcome.files.keys() {
        files.extend(masks.accept(&base_name(path))?.then(|| path.clone()));
    }
    Ok(files)
}

/// Fails on a result file that lies in an object store, which no action reaches.
pub fn require_local(path: &Path) -> Result<()> {
    match penstock_core::is_url(path) {
        true => local_path(&path.to_string_lossy()).map(drop),
        false => Ok(()),
    }
}
