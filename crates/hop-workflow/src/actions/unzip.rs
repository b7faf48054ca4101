//! The Unzip file action.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use penstock_core::{Error, Result, WriteMode, quoted};
use penstock_hop_model::file_url;
use penstock_hop_pipeline::Outcome;
use penstock_hop_pipeline::file_list::Masks;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::archive::{self, Afterwards, Archive, confined, unreadable};
use crate::files::{
    Goal, Place, Stamp, Tally, base_name, contents, copy_stream, create_folder, require_folder,
    unused_name, write_whole,
};
use crate::results::each_row;
use crate::{Action, ActionContext};

/// Unpacks a zip archive, or the archives in a folder. Each file appears whole or not at all.
///
/// # Differences from Hop
/// - An archive with an entry that would land outside the folder, by `..` or through a link, fails
///   before anything is unpacked. An entry that is a link becomes a plain file.
/// - A unique name is really used. Hop overwrites the file.
/// - An archive is deleted or moved only if all its entries went well.
/// - A file that is skipped keeps its modification time.
///
/// # Limits
/// - Entries must be stored or deflated, and not encrypted.
/// - An archive may unpack to 1,100 times its own size, which no ordinary one reaches, and to no more
///   than the free space. Both are checked before anything is written.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Unzip {
    /// The archive, or a folder of archives.
    zipfilename: String,
    /// A regular expression for the archives in that folder. It must match a whole name or path.
    #[serde(rename = "wildcardSource")]
    source_wildcard: String,
    /// Takes those two from the first two fields of the result rows.
    isfromprevious: bool,
    /// The folder to unpack into.
    targetdirectory: String,
    /// Creates that folder.
    createfolder: bool,
    /// Unpacks each archive into a subfolder of its name.
    rootzip: bool,
    /// A regular expression for the entries to unpack; empty for all. It must match the whole of
    /// `zip:file:///folder/archive.zip!/entry`, so it usually starts with `.*`.
    wildcard: String,
    /// Such an expression for the entries to leave out.
    wildcardexclude: String,
    #[serde(rename = ".")]
    stamp: Stamp,
    /// Puts the entry's time in the name, and not the present one.
    #[serde(rename = "addOriginalTimestamp")]
    stamps_original_time: bool,
    /// Gives each file its entry's modification time.
    #[serde(rename = "setOriginalModificationDate")]
    keeps_time: bool,
    /// What to do if a file exists.
    iffileexists: IfExists,
    #[serde(rename = "./.")]
    afterwards: Afterwards,
    /// Adds the unpacked files to the result files.
    addfiletoresult: bool,
    /// When the action succeeds. An archive counts as one success.
    success_condition: Goal,
    /// The limit of that condition; empty for 10.
    nr_limit: String,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
enum IfExists {
    /// Keeps it.
    #[default]
    #[serde(rename = "0", alias = "SKIP")]
    Skip,
    /// Replaces it.
    #[serde(rename = "1", alias = "OVERWRITE")]
    Overwrite,
    /// Adds the time to the new file's name.
    #[serde(rename = "2", alias = "UNIQ")]
    UniqueName,
    /// Counts an error.
    #[serde(rename = "3", alias = "FAIL")]
    Fail,
    /// Replaces it if the sizes differ.
    #[serde(rename = "4", alias = "OVERWRITE_DIFF_SIZE")]
    Different,
    /// Replaces it if the sizes are equal.
    #[serde(rename = "5", alias = "OVERWRITE_EQUAL_SIZE")]
    Equal,
    /// Replaces it if the entry is larger.
    #[serde(rename = "6", alias = "OVERWRITE_ZIP_BIG")]
    Larger,
    /// Replaces it unless the entry is smaller.
    #[serde(rename = "7", alias = "OVERWRITE_ZIP_BIG_EQUAL")]
    NotSmaller,
    /// Replaces it if the entry is smaller.
    #[serde(rename = "8", alias = "OVERWRITE_ZIP_BIG_SMALL", alias = "OVERWRITE_ZIP_SMALL")]
    Smaller,
    /// Replaces it unless the entry is larger.
    #[serde(
        rename = "9",
        alias = "OVERWRITE_ZIP_BIG_SMALL_EQUAL",
        alias = "OVERWRITE_ZIP_SMALL_EQUAL"
    )]
    NotLarger,
}

struct Entry {
    index: usize,
    target: PathBuf,
    is_folder: bool,
    size: u64,
    /// In milliseconds since 1970.
    modified: i64,
}

impl Action for Unzip {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.zipfilename, &self.targetdirectory]
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let sources: Vec<_> = match self.isfromprevious {
            false => vec![(self.zipfilename.clone(), self.source_wildcard.clone())],
            true if outcome.rows.is_empty() => {
                return Err(Error::failed("no result row names an archive"));
            }
            true => each_row(&cx.rules()?, &outcome.rows)
                .map(|row| Ok((row.text(0)?, row.text(1)?)))
                .collect::<Result<_>>()?,
        };
        let folder = cx.path(&self.targetdirectory).map_err(|e| e.context("the target folder"))?;
        require_folder(&folder, self.createfolder)?;
        self.afterwards.prepare(cx, [])?;
        let mut tally = Tally::new(cx, self.success_condition, &self.nr_limit)?;
        tally.each(sources, |tally, (name, wildcard)| {
            let archives = archives(cx, cx.path(&name)?, &cx.resolve(&wildcard)?)?;
            tally.each(archives, |tally, path| {
                let (mut archive, errors) = (archive::open(&path)?, tally.errors());
                let entries = self.entries(cx, &mut archive, &path, &folder)?;
                archive::admit(&path, entries.iter().map(|entry| entry.size), &folder)?;
                tally.each(entries, |_, entry| {
                    self.unpack(cx, &mut archive, &path, entry, outcome)
                })?;
                if tally.errors() == errors {
                    self.afterwards.dispose(cx, &path)?;
                    tally.add_success();
                }
                Ok(())
            })
        })?;
        Ok(tally.conclude(outcome))
    }
}

fn archives(cx: &ActionContext, source: PathBuf, wildcard: &str) -> Result<Vec<PathBuf>> {
    if !source.is_dir() {
        return Ok(vec![source]);
    }
    let (masks, mut archives) = (Masks::new(wildcard, "")?, Vec::new());
    for found in contents(cx.run, &source, false)?.into_iter().filter(|found| !found.is_folder) {
        if found.is_file_for(&masks)? || masks.accept(&found.path.to_string_lossy())? {
            archives.push(found.path);
        }
    }
    Ok(archives)
}

/// Warns if the author seems to have written the mask for the name alone.
fn matches_whole(cx: &ActionContext, masks: &Masks, path: &str) -> Result<bool> {
    let matches = masks.accept(path)?;
    if !matches && masks.accept(&base_name(Path::new(path)))? {
        let message = "files are left out for their paths, though their names pass the wildcards";
        cx.report(
            Error::warning(message).hint("a wildcard must match the whole path: start it with .*"),
        );
    }
    Ok(matches)
}

impl Unzip {
    fn entries(
        &self,
        cx: &ActionContext,
        archive: &mut Archive,
        path: &Path,
        folder: &Path,
    ) -> Result<Vec<Entry>> {
        let masks = Masks::new(&cx.resolve(&self.wildcard)?, &cx.resolve(&self.wildcardexclude)?)?;
        let real = folder.canonicalize().map_err(|cause| Error::io("open", folder, cause))?;
        let root = path.file_stem().filter(|_| self.rootzip).unwrap_or_default().to_string_lossy();
        let (zone, now) = (cx.rules()?.zone, Utc::now().timestamp_millis());
        let mut entries = Vec::new();
        for index in 0..archive.len() {
            cx.run.check()?;
            let entry = archive.by_index_raw(index).map_err(|cause| unreadable(path, cause))?;
            let name = entry.name().map_err(|cause| unreadable(path, cause))?.replace('\\', "/");
            let is_folder = name.ends_with('/');
            if !is_folder && !matches_whole(cx, &masks, &format!("zip:{}!/{name}", file_url(path)))?
            {
                continue;
            }
            let modified =
                entry.last_modified().and_then(|t| archive::instant(t, zone)).unwrap_or(now);
            let mut relative = PathBuf::from(format!("{root}/{name}"));
            if !is_folder {
                let time = if self.stamps_original_time { modified } else { now };
                relative = self.stamp.at(cx, &relative, Place::BeforeExtension, time)?;
            }
            let inner = confined(&real, &relative.to_string_lossy()).ok_or_else(|| {
                let (name, path, folder) = (quoted(&name), path.display(), folder.display());
                Error::bad_value(format!("the entry {name} of {path} would land outside {folder}"))
            })?;
            entries.push(Entry {
                index,
                target: folder.join(inner),
                is_folder,
                size: entry.size(),
                modified,
            });
        }
        Ok(entries)
    }

    fn unpack(
        &self,
        cx: &ActionContext,
        archive: &mut Archive,
        path: &Path,
        entry: Entry,
        outcome: &mut Outcome,
    ) -> Result<()> {
        if entry.is_folder {
            return create_folder(&entry.target);
        }
        let Some(target) = self.free_target(cx, &entry)? else { return Ok(()) };
        let failed = |cause| Error::io(&format!("unpack {} to", path.display()), &target, cause);
        let content = archive.by_index(entry.index).map_err(|cause| unreadable(path, cause))?;
        write_whole(&target, WriteMode::Replace, |file| {
            let mut content = content.take(entry.size.saturating_add(1));
            copy_stream(cx.run, &mut content, file, failed)?;
            match content.limit() {
                0 => Err(failed(io::Error::other("the entry is larger than the archive says"))),
                _ => Ok(()),
            }
        })?;
        if let Some(time) =
            DateTime::from_timestamp_millis(entry.modified).filter(|_| self.keeps_time)
        {
            File::open(&target)
                .and_then(|file| file.set_modified(SystemTime::from(time)))
                .map_err(failed)?;
        }
        if self.addfiletoresult {
            cx.add_result_file(outcome, target);
        }
        Ok(())
    }

    /// `None` if the entry is skipped.
    fn free_target(
        &self,
        cx: &ActionContext,
        Entry { target, size, .. }: &Entry,
    ) -> Result<Option<PathBuf>> {
        let Ok(existing) = target.metadata() else { return Ok(Some(target.clone())) };
        let order = size.cmp(&existing.len());
        let replaces = match self.iffileexists {
            IfExists::Fail => {
                return Err(Error::failed(format!("{} exists already", target.display())));
            }
            IfExists::UniqueName => {
                return unused_name(cx, target, Place::BeforeExtension, "yyyyddMM_hhmmssSSS")
                    .map(Some);
            }
            IfExists::Skip => false,
            IfExists::Overwrite => true,
            IfExists::Different => order.is_ne(),
            IfExists::Equal => order.is_eq(),
            IfExists::Larger => order.is_gt(),
            IfExists::NotSmaller => order.is_ge(),
            IfExists::Smaller => order.is_lt(),
            IfExists::NotLarger => order.is_le(),
        };
        Ok(replaces.then(|| target.clone()))
    }
}
