//! The user's cache folder, which several processes may fill at once.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use penstock_core::{Error, Result};
use tempfile::NamedTempFile;

const LOG_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// Creates it if need be.
pub fn folder(name: &str) -> Result<PathBuf> {
    let given = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let root = given
        .filter(|path| path.is_absolute())
        .or_else(|| Some(std::env::home_dir()?.join(".cache")))
        .ok_or_else(|| Error::invalid("there is no home folder").hint("set XDG_CACHE_HOME"))?;
    let folder = root.join("penstock").join(name);
    std::fs::create_dir_all(&folder).map_err(|cause| {
        Error::io("create", &folder, cause).hint("XDG_CACHE_HOME names another cache folder")
    })?;
    Ok(folder)
}

/// Nobody sees the file until `write` has succeeded.
pub fn publish(path: &Path, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let failed = |cause| Error::io("write", path, cause);
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).map_err(failed)?;
    let mut draft = NamedTempFile::new_in(folder).map_err(failed)?;
    write(draft.as_file_mut())?;
    draft.as_file().sync_data().map_err(failed)?;
    draft.persist(path).map(drop).map_err(|failure| failed(failure.error))
}

/// A new log file. Old ones are removed.
pub fn new_log(prefix: &str) -> Result<(File, PathBuf)> {
    let folder = folder("logs")?;
    let failed = |cause| Error::io("write to", &folder, cause);
    for entry in folder.read_dir().map_err(failed)?.flatten() {
        let age = entry.metadata().and_then(|about| about.modified()).map(|time| time.elapsed());
        if matches!(age, Ok(Ok(age)) if age > LOG_LIFETIME) {
            // Another process may have been quicker.
            std::fs::remove_file(entry.path()).ok();
        }
    }
    let log = tempfile::Builder::new().prefix(prefix).suffix(".log").tempfile_in(&folder);
    log.map_err(failed)?.keep().map_err(|failure| failed(failure.error))
}
