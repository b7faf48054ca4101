//! Deletes the files that no recent version needs.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::TimeDelta;
use deltalake_core::operations::vacuum::VacuumMode;
use deltalake_core::table::config::TablePropertiesExt;
use penstock_core::{Error, Result};

use crate::snapshot::wait;
use crate::write::{is_own_file, remove_empty_folders};
use crate::{Snapshot, is_table};

/// Longer than any table has existed, and short enough to subtract from the present.
const LONGEST_RETENTION: TimeDelta = TimeDelta::days(365_000);

impl Snapshot {
    /// How long a file must be kept after it has left the table.
    pub fn retention(&self) -> Result<Duration> {
        let table = self.table_at(self.version())?;
        let state = table.snapshot().map_err(Error::internal)?;
        Ok(state.table_config().deleted_file_retention_duration())
    }

    /// The files that left the table, or were written and never joined it, over `retention` ago.
    pub fn expired_files(&self, retention: Duration) -> Result<Vec<PathBuf>> {
        self.check_writable()?;
        let retention = TimeDelta::from_std(retention).unwrap_or(LONGEST_RETENTION);
        let search = (self
            .table_at(self.version())?
            .vacuum()
            .with_mode(VacuumMode::Full)
            .with_dry_run(true))
        .with_retention_period(retention.min(LONGEST_RETENTION))
        .with_enforce_retention_duration(false);
        let mut names = wait(self.location(), search)?.1.files_deleted;
        names.sort();
        names.dedup();
        // The search does not know a file again that the log names by its absolute path.
        let live: HashSet<_> =
            self.files().iter().map(|file| file.place(self.location())).collect();
        let paths = names.into_iter().map(|name| self.location().join(name));
        let paths = paths.filter(|path| !live.contains(path));
        Ok(paths.filter(|path| self.may_have_written(path)).collect())
    }

    /// Notes that were put beside the data, and tables within this one's folder, are not its own.
    fn may_have_written(&self, path: &Path) -> bool {
        let mut folders = path.ancestors().skip(1).take_while(|own| *own != self.location());
        path.starts_with(self.location())
            && path.extension().is_some_and(|own| own == "parquet")
            && path.is_file()
            && folders.all(|folder| is_table(folder) == Ok(false))
    }

    /// Deletes the [expired files](Self::expired_files), and the folders that this empties.
    pub fn vacuum(&self, retention: Duration) -> Result<()> {
        for path in self.expired_files(retention)? {
            match std::fs::remove_file(&path) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => {
                    return Err(Error::io("delete", path, cause));
                }
                _ => remove_empty_folders(&path, self.location()),
            }
        }
        Ok(())
    }
}

/// A new table takes over its folder, so a vacuum or a drop would delete what was there before.
pub(crate) fn require_no_other_files(folder: &Path) -> Result<()> {
    let entries = match folder.read_dir() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries.map_err(|cause| Error::io("list", folder, cause))?,
    };
    for entry in entries {
        let entry = entry.map_err(|cause| Error::io("list", folder, cause))?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        if name.starts_with(['.', '_']) || is_own_file(&name) {
            continue;
        }
        if !entry.file_type().is_ok_and(|own| own.is_dir()) {
            let message =
                format!("a new table needs an empty folder, but {} is there", path.display());
            return Err(Error::invalid(message)
                .condition("DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION")
                .hint("move it away, or read such files with USING csv, json or parquet"));
        }
        require_no_other_files(&path)?;
    }
    Ok(())
}
