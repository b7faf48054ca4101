//! Packs a project so that equal files give equal bytes.

use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use penstock_core::{Error, Result};
use penstock_server::package::{MOST_BYTES, MOST_ENTRIES, MOST_UNPACKED_BYTES};
use walkdir::{DirEntry, WalkDir};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// Hidden files, the local warehouse and the folders in `left_out` stay behind.
pub fn zip_folder(folder: &Path, left_out: &[PathBuf]) -> Result<File> {
    let is_kept = |entry: &DirEntry| {
        let (name, path) = (entry.file_name(), entry.path());
        let is_local =
            (entry.depth() == 1 && name == "warehouse") || left_out.iter().any(|own| own == path);
        !name.as_encoded_bytes().starts_with(b".") && !is_local
    };
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    let entries =
        walk.filter_entry(is_kept).take(MOST_ENTRIES + 1).collect::<walkdir::Result<Vec<_>>>();
    let entries = entries.map_err(|cause| Error::io("list", folder, io::Error::other(cause)))?;
    let size: u64 =
        entries.iter().filter_map(|entry| entry.metadata().ok()).map(|own| own.len()).sum();
    let too_large = || {
        Error::limit(format!(
            "a package takes {MOST_ENTRIES} files and 2 GB, or 500 MB when packed"
        ))
        .hint(format!("keep large data outside {}", folder.display()))
    };
    if entries.len() > MOST_ENTRIES || size > MOST_UNPACKED_BYTES {
        return Err(too_large());
    }
    let unwritable = |cause| Error::io("write to", std::env::temp_dir(), cause);
    let mut archive = ZipWriter::new(tempfile::tempfile().map_err(unwritable)?);
    for entry in &entries {
        add(&mut archive, folder, entry).map_err(|cause| Error::io("pack", entry.path(), cause))?;
    }
    let mut file = archive.finish().map_err(|cause| unwritable(cause.into()))?;
    if file.stream_position().map_err(unwritable)? > MOST_BYTES {
        return Err(too_large());
    }
    file.rewind().map_err(unwritable).map(|()| file)
}

fn add(archive: &mut ZipWriter<File>, folder: &Path, entry: &DirEntry) -> io::Result<()> {
    let name = entry.path().strip_prefix(folder).map_err(io::Error::other)?.to_string_lossy();
    let mode = if entry.metadata()?.permissions().mode() & 0o100 == 0 { 0o644 } else { 0o755 };
    let options = SimpleFileOptions::default()
        .last_modified_time(zip::DateTime::default())
        .unix_permissions(mode);
    if entry.file_type().is_dir() {
        archive.add_directory(name, options)?;
    } else if entry.file_type().is_file() {
        archive.start_file(name, options)?;
        io::copy(&mut File::open(entry.path())?, archive)?;
    }
    Ok(())
}
