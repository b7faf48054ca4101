//! Small files that appear whole, and that outlast a power cut once they have.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use penstock_core::{Error, Result};
use tempfile::NamedTempFile;

/// Returns false, and changes nothing, if the file is there already. Its folder must exist.
pub fn create_file(path: &Path, content: &[u8]) -> Result<bool> {
    let created = draft(path, content).and_then(|draft| Ok(draft.persist_noclobber(path)?));
    match created {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
        created => conclude(path, created).map(|()| true),
    }
}

pub fn replace_file(path: &Path, content: &[u8]) -> Result<()> {
    conclude(path, draft(path, content).and_then(|draft| Ok(draft.persist(path)?)))
}

/// With the folders above it.
pub fn create_folder(path: &Path) -> Result<()> {
    let missing = Vec::from_iter(path.ancestors().take_while(|folder| !folder.exists()));
    fs::create_dir_all(path).map_err(|cause| Error::io("create", path, cause))?;
    missing.into_iter().for_each(sync_name);
    Ok(())
}

/// Makes the folder of `path` remember it. Some file systems cannot, and need not.
pub fn sync_name(path: &Path) {
    path.parent().and_then(|folder| File::open(folder).ok()?.sync_all().ok());
}

fn draft(path: &Path, content: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    let mut draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

fn conclude(path: &Path, written: io::Result<File>) -> Result<()> {
    written.map(|_| sync_name(path)).map_err(|cause| Error::io("write", path, cause))
}
