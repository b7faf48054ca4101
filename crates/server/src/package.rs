//! Checks and unpacks the ZIP of a project.

use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use penstock_control::{Refusal, Result};
use schemars::JsonSchema;
use serde::Serialize;
use zip::ZipArchive;

pub const MOST_BYTES: u64 = 500_000_000;
pub const MOST_UNPACKED_BYTES: u64 = 2_000_000_000;
pub const MOST_ENTRIES: usize = 20_000;
const MOST_TEXT_BYTES: u64 = 2_000_000;
const LONGEST_PATH: usize = 1024;
const LONGEST_PART: usize = 255;
/// The start of the year 2000.
const UNPACKED_EPOCH: Duration = Duration::from_secs(946_684_800);
const DIRECTORY_HEADER: &[u8; 4] = b"PK\x01\x02";

fn bad(message: impl std::fmt::Display) -> Refusal {
    Refusal::new(400, "bad_package", message).at("body")
}

fn open(path: &Path) -> Result<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(File::open(path)?))
        .map_err(|cause| bad(format!("it is no ZIP: {cause}")))
}

/// Inflates all of it, as the sizes that it states may be false.
pub(crate) fn check(path: &Path) -> Result<()> {
    let mut archive = open(path)?;
    if archive.len() > MOST_ENTRIES {
        return Err(bad(format!("it has over {MOST_ENTRIES} entries")));
    }
    let too_large = || bad("it unpacks to over 2 GB");
    if archive.decompressed_size().is_some_and(|size| size > MOST_UNPACKED_BYTES.into()) {
        return Err(too_large());
    }
    if listed_entries(path, archive.central_directory_start(), archive.len() + 1)? > archive.len() {
        return Err(bad("it has two entries of one name"));
    }
    let (mut files, mut folders, mut room) = (HashSet::new(), HashSet::new(), MOST_UNPACKED_BYTES);
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(bad)?;
        let name = entry.name().map_err(bad)?.trim_end_matches('/').to_owned();
        let is_plain = |part: &str| !["", ".", ".."].contains(&part) && part.len() <= LONGEST_PART;
        if name.len() > LONGEST_PATH
            || name.contains(['\\', '\0'])
            || !name.split('/').all(is_plain)
        {
            return Err(bad(format!("{name:?} is no plain path within the project")));
        }
        if entry.is_symlink() {
            return Err(bad(format!("{name:?} is a link")));
        }
        folders.extend(name.match_indices('/').map(|(at, _)| name[..at].to_owned()));
        if entry.is_dir() {
            folders.insert(name.clone())
        } else {
            files.insert(name.clone())
        };
        let size = io::copy(&mut entry.take(room + 1), &mut io::sink());
        let size = size.map_err(|cause| bad(format!("{name:?} is damaged: {cause}")))?;
        room = room.checked_sub(size).ok_or_else(too_large)?;
    }
    files
        .intersection(&folders)
        .next()
        .map_or(Ok(()), |name| Err(bad(format!("{name:?} is a file and a folder"))))
}

/// The library keeps one entry of each name, so repeats only show in the directory's own length.
fn listed_entries(path: &Path, start: u64, at_most: usize) -> io::Result<usize> {
    let (mut file, mut header, mut count) = (BufReader::new(File::open(path)?), [0; 46], 0);
    file.seek(SeekFrom::Start(start))?;
    while count < at_most
        && file.read_exact(&mut header).is_ok()
        && header.starts_with(DIRECTORY_HEADER)
    {
        let length = |at: usize| i64::from(u16::from_le_bytes([header[at], header[at + 1]]));
        file.seek_relative([28, 30, 32].map(length).iter().sum())?;
        count += 1;
    }
    Ok(count)
}

pub(crate) fn has_file(path: &Path, name: &str) -> Result<bool> {
    Ok(open(path)?.by_name(name).is_ok_and(|entry| entry.is_file()))
}

#[derive(JsonSchema, Serialize)]
pub(crate) struct PackagedFile {
    path: String,
    size: u64,
    crc32: u32,
}

pub(crate) fn files(path: &Path) -> Result<Vec<PackagedFile>> {
    let (mut archive, mut files) = (open(path)?, Vec::new());
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(bad)?;
        let path = entry.name().map_err(bad)?.to_string();
        files.extend(entry.is_file().then(|| PackagedFile {
            path,
            size: entry.size(),
            crc32: entry.crc32(),
        }));
    }
    Ok(files)
}

pub(crate) fn text(path: &Path, name: &str) -> Result<String> {
    let (mut archive, mut text) = (open(path)?, String::new());
    let entry = archive.by_name(name).map_err(|_| Refusal::missing("file", name))?;
    match entry.take(MOST_TEXT_BYTES + 1).read_to_string(&mut text) {
        Ok(length) if length as u64 <= MOST_TEXT_BYTES => Ok(text),
        _ => Err(Refusal::conflict("unreadable", "it is no UTF-8 text of up to 2 MB")),
    }
}

/// The package must have been [checked](check).
pub(crate) fn unpack(path: &Path, folder: &Path) -> Result<()> {
    let mut archive = open(path)?;
    fs::create_dir_all(folder)?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(bad)?;
        let target = folder.join(&*entry.name().map_err(bad)?);
        if entry.is_dir() {
            fs::create_dir_all(target)?;
            continue;
        }
        fs::create_dir_all(target.parent().unwrap_or(folder))?;
        let mut file = File::create(target)?;
        io::copy(&mut entry, &mut file)?;
        if entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0) {
            file.set_permissions(Permissions::from_mode(0o755))?;
        }
        // Streams and views tell by size and time whether a file has changed. This time follows
        // the content, so it is the same in each job and in each package that has the file.
        let time = UNPACKED_EPOCH + Duration::from_millis(entry.crc32().into());
        file.set_modified(SystemTime::UNIX_EPOCH + time)?;
    }
    Ok(())
}
