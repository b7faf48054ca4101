//! Lists and opens the files to read, which may lie within zip archives.

mod described;
mod facts;

use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;

use parking_lot::Mutex;

use penstock_core::{Code, Error, MemoryReservation, NodeContext, Result};
use penstock_files::compression::{Compression, Reader, ZipEntry, zip_entries};
use penstock_hop_model::data_path;
use penstock_hop_pipeline::PlanContext;
use penstock_hop_pipeline::file_list::{FileEntry, FileList, Kinds, ListedFile};
use penstock_storage::Metadata;

pub use self::described::FileFacts;
pub use self::facts::Fact;

const LARGEST_LOADED: u64 = 1 << 30;

/// Resolves the entries of the settings, and has `check` look for the required ones.
pub fn plan(entries: &[FileEntry], cx: &PlanContext) -> Result<Vec<FileEntry>> {
    let mut resolved = Vec::new();
    for entry in entries {
        let entry = entry.resolved(|text| cx.resolve(text));
        if !entry.name.is_empty() {
            let path = cx.data_path(split_archive(&entry.name).0)?;
            if entry.required {
                cx.expect_file(&path);
            }
            resolved.push(entry);
        }
    }
    Ok(resolved)
}

/// The file of that name, which may be `zip:ARCHIVE!/MEMBER`. It need not exist.
pub fn named(name: &str) -> Result<ListedFile> {
    let (name, member) = split_archive(name);
    let member = member.map(|member| member.trim_matches('/').replace("%25", "%"));
    Ok(ListedFile::new(data_path(name)?, member))
}

/// The [`named`] file, with whatever this run has written to it.
pub fn settled(name: &str, cx: &NodeContext) -> Result<ListedFile> {
    let file = named(name)?;
    cx.run().files().settle(&file.path)?;
    Ok(file)
}

/// Lists resolved entries, and shows the warnings.
pub fn list(entries: &[FileEntry], kinds: Kinds, cx: &NodeContext) -> Result<FileList> {
    let mut list = FileList::default();
    for entry in entries {
        match split_archive(&entry.name).1 {
            Some(_) => add_archive(&mut list, entry, kinds, cx)?,
            None => list.add(entry, kinds, Some(cx.run()))?,
        }
    }
    list.warnings.drain(..).for_each(|warning| cx.warn(warning));
    Ok(list)
}

/// The bytes of a file as they are, or those of a member of an archive.
pub fn open(file: &ListedFile) -> Result<Reader> {
    match &file.member {
        Some(member) => find_member(file, member)?.open(),
        None => Compression::None.open(&file.path),
    }
}

/// How many bytes [`open`] gives.
pub fn size(file: &ListedFile) -> Result<u64> {
    match &file.member {
        Some(member) => Ok(find_member(file, member)?.size),
        None => {
            Ok(file.metadata()?.map_or_else(|| penstock_storage::metadata(&file.path), Ok)?.size)
        }
    }
}

/// The whole content. `memory` grows by it, and by the copy that a column will hold.
pub fn load(file: &ListedFile, memory: &mut MemoryReservation) -> Result<Vec<u8>> {
    let too_large =
        || Error::limit(format!("{file} is larger than 1 GB, the most that is loaded whole"));
    let size = Some(size(file)?).filter(|&size| size <= LARGEST_LOADED).ok_or_else(too_large)?;
    memory.try_grow(2 * size as usize).map_err(|_| {
        Error::limit(format!("{file} does not fit in memory")).hint("raise --memory")
    })?;
    let mut bytes = Vec::with_capacity(size as usize);
    let read = open(file)?.take(LARGEST_LOADED + 1).read_to_end(&mut bytes);
    match read.map_err(|cause| Error::io("read", &file.path, cause))? as u64 {
        0..=LARGEST_LOADED => Ok(bytes),
        _ => Err(too_large()),
    }
}

fn split_archive(name: &str) -> (&str, Option<&str>) {
    match name.strip_prefix("zip:").or_else(|| name.strip_prefix("jar:")) {
        Some(rest) => {
            let (archive, member) = rest.rsplit_once('!').unwrap_or((rest, ""));
            (archive, Some(member))
        }
        None => (name, None),
    }
}

fn find_member(file: &ListedFile, member: &str) -> Result<ZipEntry> {
    /// The directory of the last archive, as its members are mostly read one after another.
    type Directory = ((PathBuf, Metadata), HashMap<String, ZipEntry>);
    static LAST: Mutex<Option<Directory>> = Mutex::new(None);

    let archive = (file.path.clone(), penstock_storage::metadata(&file.path)?);
    let mut last = LAST.lock();
    if last.as_ref().is_none_or(|(known, _)| *known != archive) {
        // Of two members with one name, the first counts.
        let entries = zip_entries(&file.path)?.into_iter().rev();
        *last = Some((archive, entries.map(|own| (own.name.clone(), own)).collect()));
    }
    let entry = last.as_ref().and_then(|(_, entries)| entries.get(member).cloned());
    entry.ok_or_else(|| Error::new(Code::MissingFile, format!("{file} does not exist")))
}

fn add_archive(
    list: &mut FileList,
    entry: &FileEntry,
    kinds: Kinds,
    cx: &NodeContext,
) -> Result<()> {
    if kinds == Kinds::Folders {
        return Err(Error::unsupported("listing the folders of a zip archive"));
    }
    let place = named(&entry.name)?;
    cx.run().files().settle(&place.path)?;
    let members = if place.metadata()?.is_some() { zip_entries(&place.path)? } else { Vec::new() };
    let inner = place.member.as_deref().unwrap_or_default();
    let folder = if inner.is_empty() { String::new() } else { format!("{inner}/") };
    if members.iter().any(|member| member.name == inner) {
        list.files.push(place);
    } else if !members.iter().any(|member| member.name.starts_with(&folder)) {
        list.missing.extend(entry.required.then_some(place));
    } else {
        let (masks, mut found) = (list.masks_of(entry), Vec::new());
        for member in members {
            let (Some(masks), Some(below)) = (&masks, member.name.strip_prefix(&folder)) else {
                continue;
            };
            let name = below.rsplit('/').next().unwrap_or_default();
            if (entry.subfolders || name == below) && masks.accept(name)? {
                found.push(ListedFile::new(place.path.clone(), Some(member.name)));
            }
        }
        list.add_contents(entry, place, found);
    }
    Ok(())
}
