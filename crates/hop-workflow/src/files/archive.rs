//! Zip archives, and what becomes of the files afterwards.

use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io::{BufReader, BufWriter, Seek, Write};
use std::path::{Component, Path, PathBuf};

use chrono::{Datelike, NaiveDate, Timelike, Utc};
use penstock_core::{Code, Error, Result};
use penstock_masks::Zone;
use schemars::JsonSchema;
use serde::Deserialize;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use super::{base_name, copy_stream, delete, move_file, require_folder};
use crate::ActionContext;

/// Below what the plain format holds, as deflate can make a file slightly larger.
const LARGE_FILE_BYTES: u64 = 4_000_000_000;

pub type Archive = ZipArchive<BufReader<File>>;

/// A file, with its name in the archive.
pub struct Member {
    pub path: PathBuf,
    pub name: String,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
pub enum Effort {
    /// None.
    #[serde(rename = "0")]
    None,
    /// The smallest archive.
    #[serde(rename = "2")]
    Smallest,
    /// The fastest.
    #[serde(rename = "3")]
    Fastest,
    /// The usual.
    #[default]
    #[serde(rename = "1", other)]
    Usual,
}

pub fn open(path: &Path) -> Result<Archive> {
    let file = File::open(path).map_err(|cause| Error::io("read", path, cause))?;
    ZipArchive::new(BufReader::new(file)).map_err(|cause| unreadable(path, cause))
}

pub fn unreadable(path: &Path, cause: ZipError) -> Error {
    Error::bad_value(format!("cannot read {} as a zip archive: {cause}", path.display()))
}

/// An entry's name as a path from `folder`, unless it leads out. `folder` must be canonical.
pub fn confined(folder: &Path, name: &str) -> Option<PathBuf> {
    let mut inner = PathBuf::new();
    for part in Path::new(name).components() {
        match part {
            Component::Normal(part) => inner.push(part),
            Component::ParentDir => return None,
            _ => {}
        }
    }
    let target = folder.join(&inner);
    let existing = target.ancestors().find(|path| path.symlink_metadata().is_ok())?;
    existing.canonicalize().ok()?.starts_with(folder).then_some(inner)
}

/// Writes what is in the `earlier` archive, less the names that `members` have, and then those.
pub fn pack(
    cx: &ActionContext,
    out: impl Write + Seek,
    earlier: Option<&Path>,
    members: &[Member],
    effort: Effort,
) -> Result<()> {
    let failed = |cause| Error::new(Code::Io, format!("cannot write the archive: {cause}"));
    let mut writer = ZipWriter::new(BufWriter::new(out));
    if let Some(path) = earlier {
        let replaced: HashSet<_> = members.iter().map(|member| member.name.as_str()).collect();
        let mut archive = open(path)?;
        for index in 0..archive.len() {
            cx.run.check()?;
            let entry = archive.by_index_raw(index).map_err(|cause| unreadable(path, cause))?;
            if !entry.name().is_ok_and(|name| replaced.contains(&*name)) {
                writer.raw_copy_file(entry).map_err(failed)?;
            }
        }
    }
    let (method, level) = match effort {
        Effort::None => (CompressionMethod::Stored, None),
        Effort::Usual => (CompressionMethod::Deflated, None),
        Effort::Smallest => (CompressionMethod::Deflated, Some(9)),
        Effort::Fastest => (CompressionMethod::Deflated, Some(1)),
    };
    let options = SimpleFileOptions::default().compression_method(method).compression_level(level);
    let zone = cx.rules()?.zone;
    for Member { path, name } in members {
        let unpacked = |cause| Error::io("pack", path, cause);
        let file = File::open(path).map_err(unpacked)?;
        let metadata = file.metadata().map_err(unpacked)?;
        let time = modified(&metadata, zone).unwrap_or_default();
        let options =
            options.large_file(metadata.len() >= LARGE_FILE_BYTES).last_modified_time(time);
        writer.start_file(name, options).map_err(failed)?;
        copy_stream(cx.run, file, &mut writer, unpacked)?;
    }
    writer.finish().and_then(|mut out| Ok(out.flush()?)).map_err(failed)
}

fn modified(metadata: &Metadata, zone: Zone) -> Option<DateTime> {
    let millis = chrono::DateTime::<Utc>::from(metadata.modified().ok()?).timestamp_millis();
    let t = chrono::DateTime::from_timestamp_millis(zone.to_local(millis))?;
    let [month, day, hour, minute, second] =
        [t.month(), t.day(), t.hour(), t.minute(), t.second()].map(|part| part as u8);
    DateTime::from_date_and_time(t.year().try_into().ok()?, month, day, hour, minute, second).ok()
}

/// An entry's local time, in milliseconds since 1970.
pub fn instant(t: DateTime, zone: Zone) -> Option<i64> {
    let date = NaiveDate::from_ymd_opt(t.year().into(), t.month().into(), t.day().into())?;
    let local = date.and_hms_opt(t.hour().into(), t.minute().into(), t.second().into())?;
    Some(zone.to_instant(local.and_utc().timestamp_millis()))
}

/// What becomes of the files that were read.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Afterwards {
    /// What is done with them, once all has gone well.
    #[serde(rename = "afterzip", alias = "afterunzip")]
    fate: Fate,
    /// The folder to move them to.
    movetodirectory: String,
    /// Creates that folder.
    #[serde(rename = "createMoveToDirectory", alias = "create_move_to_directory")]
    create_folder: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
enum Fate {
    /// They are deleted.
    #[serde(rename = "1")]
    Deleted,
    /// They are moved.
    #[serde(rename = "2")]
    Moved,
    /// They stay.
    #[default]
    #[serde(rename = "0", other)]
    Kept,
}

impl Afterwards {
    /// Fails now if `files` could not be disposed of later.
    pub fn prepare<'a>(
        &self,
        cx: &ActionContext,
        files: impl IntoIterator<Item = &'a Path>,
    ) -> Result<()> {
        if self.fate != Fate::Moved {
            return Ok(());
        }
        let folder =
            cx.path(&self.movetodirectory).map_err(|e| e.context("the folder to move to"))?;
        let mut names = HashSet::new();
        match files.into_iter().map(base_name).find(|name| !names.insert(name.clone())) {
            Some(name) => Err(Error::failed(format!(
                "several files are named {name}, and only one could be moved to {}",
                folder.display()
            ))),
            None => require_folder(&folder, self.create_folder),
        }
    }

    pub fn dispose(&self, cx: &ActionContext, file: &Path) -> Result<()> {
        match self.fate {
            Fate::Kept => Ok(()),
            Fate::Deleted => delete(file),
            Fate::Moved => {
                let name = file.file_name().unwrap_or_default();
                move_file(cx.run, file, &cx.path(&self.movetodirectory)?.join(name))
            }
        }
    }
}

/// Refuses to unpack entries of these sizes from the archive at `path` if they cannot be meant or
/// cannot fit. Only entries that share their data can outgrow the limit.
pub fn admit(path: &Path, sizes: impl Iterator<Item = u64>, folder: &Path) -> Result<()> {
    /// Deflate itself reaches 1,032.
    const MOST_GROWTH: u64 = 1100;
    let total = sizes.fold(0, u64::saturating_add);
    let refuse = |bound: String| {
        Err(Error::limit(format!("{} unpacks to {total} bytes, more than {bound}", path.display())))
    };
    let packed = path.metadata().map_err(|cause| Error::io("read", path, cause))?.len();
    if total > packed.saturating_mul(MOST_GROWTH) {
        return refuse(format!("{MOST_GROWTH} times its own size"));
    }
    // Some network file systems report no size at all.
    let disk = rustix::fs::statvfs(folder).ok().filter(|disk| disk.f_blocks > 0);
    match disk.map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize)) {
        Some(free) if total > free => {
            refuse(format!("the {free} that are free in {}", folder.display()))
        }
        _ => Ok(()),
    }
}
