//! The Zip file action.

use std::io::Seek;
use std::path::{Path, PathBuf};

use penstock_core::{Code, Error, LogLevel, Result, WriteMode};
use penstock_hop_pipeline::Outcome;
use penstock_hop_pipeline::file_list::Masks;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::archive::{Afterwards, Effort, Member, pack};
use crate::files::{Place, Stamp, contents, copy_stream, create_folder, unused_name, write_whole};
use crate::results::each_row;
use crate::{Action, ActionContext};

/// Packs a file, or the matching files in a folder, into a zip archive, whose folder is created.
///
/// # Differences from Hop
/// - Appending a name that the archive has replaces that entry. Hop fails, and loses the archive.
/// - An archive within the source folder is not packed into itself.
/// - It fails before packing if files of one name would be moved onto each other afterwards.
/// - A row without a wildcard takes all files. Hop keeps the wildcard of the row before.
/// - Entries have their files' modification times, and not the time of packing.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ZipFile {
    /// The file or the folder to pack.
    sourcedirectory: String,
    /// A regular expression that a file's whole name must match; empty for all. With subfolders, its
    /// whole path must match too.
    wildcard: String,
    /// A regular expression for the names to leave out or, with subfolders, the paths.
    wildcardexclude: String,
    /// Also packs the files in the folders below.
    include_subfolders: bool,
    /// The archive.
    zipfilename: String,
    #[serde(rename = ".")]
    stamp: Stamp,
    /// Takes the source, the two wildcards and the archive from the first four fields of the result
    /// rows. No date or time is added to those names.
    isfromprevious: bool,
    /// How many parts of its path name a single file from a row; 0 for all, empty for 1.
    stored_source_path_depth: String,
    /// How much to compress.
    compressionrate: Effort,
    /// What to do if the archive exists.
    ifzipfileexists: IfExists,
    #[serde(rename = "./.")]
    afterwards: Afterwards,
    /// Adds the archive to the result files.
    addfiletoresult: bool,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
enum IfExists {
    /// Writes another, with the time in its name.
    #[serde(rename = "0")]
    UniqueName,
    /// Adds to it.
    #[serde(rename = "1")]
    Append,
    /// Does nothing, and succeeds.
    #[serde(rename = "2")]
    Keep,
    /// Fails.
    #[serde(rename = "3")]
    Fail,
    /// Replaces it.
    #[default]
    #[serde(rename = "-1", other)]
    Replace,
}

/// The source, the wildcard, the exclusion and the archive, unresolved.
type Order = [String; 4];

impl Action for ZipFile {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.sourcedirectory, &self.zipfilename]
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        for order in self.orders(cx, outcome)? {
            if self.isfromprevious && (order[0].is_empty() || order[3].is_empty()) {
                cx.report(Error::warning("rows without a source or an archive are skipped"));
                continue;
            }
            let archive = self.fill(cx, &order)?;
            if self.addfiletoresult {
                cx.add_result_file(outcome, archive);
            }
        }
        Ok(true)
    }
}

impl ZipFile {
    fn orders(&self, cx: &ActionContext, outcome: &Outcome) -> Result<Vec<Order>> {
        if !self.isfromprevious {
            let order =
                [&self.sourcedirectory, &self.wildcard, &self.wildcardexclude, &self.zipfilename];
            return Ok(vec![order.map(String::clone)]);
        }
        each_row(&cx.rules()?, &outcome.rows)
            .map(|row| Ok([row.text(0)?, row.text(1)?, row.text(2)?, row.text(3)?]))
            .collect()
    }

    /// Returns the archive.
    fn fill(
        &self,
        cx: &ActionContext,
        [source, wildcard, exclusion, archive]: &Order,
    ) -> Result<PathBuf> {
        let source = cx.path(source)?;
        if !source.exists() {
            return Err(Error::new(
                Code::MissingFile,
                format!("{} does not exist", source.display()),
            ));
        }
        let mut archive = cx.path(archive)?;
        if !self.isfromprevious {
            archive = self.stamp.now(cx, &archive, Place::BeforeExtension)?;
        }
        let (named, mut earlier) = (archive.clone(), None);
        match self.ifzipfileexists {
            _ if !archive.exists() => {}
            IfExists::Replace => {}
            IfExists::Keep => return Ok(archive),
            IfExists::Fail => {
                return Err(Error::failed(format!("{} exists already", archive.display())));
            }
            IfExists::Append => earlier = Some(named.as_path()),
            IfExists::UniqueName => {
                archive = unused_name(cx, &archive, Place::BeforeExtension, "_yyyyddMM_hhmmssSSS")?;
            }
        }
        let mut members = match source.is_dir() {
            true => self.members(cx, &source, &cx.resolve(wildcard)?, &cx.resolve(exclusion)?)?,
            false => vec![Member { name: self.lone_name(cx, &source)?, path: source }],
        };
        if let Ok(itself) = named.canonicalize() {
            members.retain(|member| !member.path.canonicalize().is_ok_and(|path| path == itself));
        }
        self.afterwards.prepare(cx, members.iter().map(|member| member.path.as_path()))?;
        self.write(cx, &archive, earlier, &members)?;
        cx.log(
            LogLevel::Basic,
            &format!("Packed {} files into {}", members.len(), archive.display()),
        );
        members.iter().try_for_each(|member| self.afterwards.dispose(cx, &member.path))?;
        Ok(archive)
    }

    fn write(
        &self,
        cx: &ActionContext,
        archive: &Path,
        earlier: Option<&Path>,
        members: &[Member],
    ) -> Result<()> {
        let failed = |cause| Error::io("write", archive, cause);
        let folder = archive.parent().unwrap_or(archive);
        create_folder(folder)?;
        // The format needs a file that can seek, which a staged one cannot.
        let mut packed = tempfile::tempfile_in(folder).map_err(failed)?;
        pack(cx, &mut packed, earlier, members, self.compressionrate)?;
        packed.rewind().map_err(failed)?;
        write_whole(archive, WriteMode::Replace, |file| copy_stream(cx.run, packed, file, failed))
    }

    fn members(
        &self,
        cx: &ActionContext,
        folder: &Path,
        wildcard: &str,
        exclusion: &str,
    ) -> Result<Vec<Member>> {
        let (masks, inclusion) = (Masks::new(wildcard, exclusion)?, Masks::new(wildcard, "")?);
        let (mut members, mut has_candidates) = (Vec::new(), false);
        for found in contents(cx.run, folder, self.include_subfolders)? {
            let (is_named, path) = (found.is_file_for(&masks)?, found.path.to_string_lossy());
            has_candidates |= if self.include_subfolders { is_named } else { !found.is_folder };
            if is_named && (!self.include_subfolders || masks.accept(&path)?) {
                members.push(Member {
                    name: found.relative.to_string_lossy().into(),
                    path: found.path,
                });
            } else if is_named && !inclusion.accept(&path)? {
                let message =
                    "files are left out whose names match the wildcard, but not their paths";
                cx.report(
                    Error::warning(message).hint("with subfolders, start the wildcard with .*"),
                );
            }
        }
        match has_candidates {
            true => Ok(members),
            false => Err(Error::failed(format!("{} holds no file to pack", folder.display()))),
        }
    }

    fn lone_name(&self, cx: &ActionContext, file: &Path) -> Result<String> {
        let setting = if self.isfromprevious { self.stored_source_path_depth.as_str() } else { "" };
        // The dialog offers choices such as "2 : work/file.txt".
        let depth = cx.number("the path depth", setting.split(':').next().unwrap_or_default())?;
        let path = file.to_string_lossy();
        let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        let kept = Some(depth.unwrap_or(1)).filter(|depth| *depth > 0).unwrap_or(usize::MAX);
        Ok(parts[parts.len().saturating_sub(kept)..].join("/"))
    }
}
