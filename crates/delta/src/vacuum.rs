//! Deletes the files that no recent version needs.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use chrono::TimeDelta;
use deltalake_core::operations::vacuum::VacuumMode;
use deltalake_core::table::config::TablePropertiesExt;
use penstock_core::{Error, Result};

use crate::Snapshot;
use crate::snapshot::wait;

/// Longer than any table has existed, and short enough to subtract from the present.
const LONGEST_RETENTION: TimeDelta = TimeDelta::days(365_000);

impl Snapshot {
    /// How long a file must be kept after it has left the table.
    pub fn retention(&self) -> Result<Duration> {
        let state = self.0.table.snapshot().map_err(Error::internal)?;
        Ok(state.table_config().deleted_file_retention_duration())
    }

    /// The files that left the table, or were written and never joined it, over `retention` ago.
    pub fn expired_files(&self, retention: Duration) -> Result<Vec<PathBuf>> {
        self.check_writable()?;
        let retention = TimeDelta::from_std(retention).unwrap_or(LONGEST_RETENTION);
        let search = (self.0.table.clone().vacuum().with_mode(VacuumMode::Full).with_dry_run(true))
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
        Ok(paths.filter(|path| path.starts_with(self.location()) && path.is_file()).collect())
    }

    /// Deletes the [expired files](Self::expired_files), and the folders that this empties.
    pub fn vacuum(&self, retention: Duration) -> Result<()> {
        for path in self.expired_files(retention)? {
            match std::fs::remove_file(&path) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => {
                    return Err(Error::io("delete", path, cause));
                }
                _ => crate::write::remove_empty_folders(&path, self.location()),
            }
        }
        Ok(())
    }
}
