//! Where files are copied or moved from, and where to.

use std::path::PathBuf;

use penstock_core::{Code, Error, Result};
use penstock_hop_pipeline::Rows;
use schemars::JsonSchema;
use serde::Deserialize;

use super::require_folder;
use crate::ActionContext;
use crate::results::each_row;

/// The sources and their destinations.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Routes {
    /// Takes the source, the destination and the wildcard from the first three fields of the result
    /// rows.
    arg_from_previous: bool,
    /// Also takes the files in the folders below, at any depth.
    pub include_subfolders: bool,
    /// Takes each destination for a file's new name, unless it is a folder that exists.
    destination_is_a_file: bool,
    /// Creates the destination's folder.
    create_destination_folder: bool,
    /// Adds the new files to the result files.
    #[serde(rename = "add_result_filesname")]
    pub add_to_result: bool,
    /// A line without a source or a destination is skipped.
    #[serde(rename = "fields/field")]
    lines: Vec<Line>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Line {
    /// A file, or a folder to take files from.
    #[serde(rename = "source_filefolder")]
    source: String,
    /// A folder, or a file.
    #[serde(rename = "destination_filefolder")]
    destination: String,
    /// A regular expression that the whole name of a file in the folder must match; empty for all.
    wildcard: String,
}

pub enum Route {
    File { from: PathBuf, to: PathBuf },
    Folder { from: PathBuf, to: PathBuf, wildcard: String },
}

impl Routes {
    pub fn file_names(&self) -> Vec<&str> {
        let listed = self.lines.iter().filter(|_| !self.arg_from_previous);
        listed.flat_map(|line| [bare(&line.source), bare(&line.destination)]).collect()
    }

    pub fn lines(&self, cx: &ActionContext, rows: &Rows) -> Result<Vec<Line>> {
        let mut lines = match self.arg_from_previous {
            false => self.lines.clone(),
            true => each_row(&cx.rules()?, rows)
                .map(|row| {
                    Ok(Line {
                        source: row.text(0)?,
                        destination: row.text(1)?,
                        wildcard: row.text(2)?,
                    })
                })
                .collect::<Result<_>>()?,
        };
        lines.retain(|line| !bare(&line.source).is_empty() && !bare(&line.destination).is_empty());
        Ok(lines)
    }

    /// Creates the destination's folder if that is asked for, unless it is a `dry_run`.
    pub fn open(&self, cx: &ActionContext, line: &Line, dry_run: bool) -> Result<Route> {
        let (from, to) = (cx.path(bare(&line.source))?, cx.path(bare(&line.destination))?);
        let name = from.display();
        if !from.exists() {
            return Err(Error::new(Code::MissingFile, format!("the source {name} does not exist")));
        }
        if from.is_dir() && self.destination_is_a_file {
            return Err(Error::invalid(format!(
                "{name} is a folder, but its destination is a file"
            )));
        }
        let is_file = self.destination_is_a_file && !to.is_dir();
        if !(dry_run && self.create_destination_folder) {
            let folder = to.parent().filter(|_| is_file).unwrap_or(&to);
            require_folder(folder, self.create_destination_folder)?;
        }
        Ok(match from.file_name().filter(|_| !from.is_dir()) {
            Some(_) if is_file => Route::File { from, to },
            Some(name) => Route::File { to: to.join(name), from },
            None => Route::Folder { from, to, wildcard: cx.resolve(&line.wildcard)? },
        })
    }
}

/// Hop's dialog saves names with a mark in front, such as `EMPTY_SOURCE_URL-0-`.
fn bare(name: &str) -> &str {
    let marked =
        ["EMPTY_SOURCE_URL-", "EMPTY_DEST_URL-"].iter().find_map(|mark| name.strip_prefix(mark));
    marked.and_then(|rest| rest.split_once('-')).map_or(name, |(_, name)| name)
}
