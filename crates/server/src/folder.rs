//! Where a server keeps what.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use penstock_control::{Refusal, Result};
use tempfile::NamedTempFile;
use uuid::Uuid;

pub(crate) const DATABASE: &str = "penstock.db";
pub(crate) const PACKAGES: &str = "packages";

#[derive(Clone)]
pub struct DataFolder(pub PathBuf);

impl DataFolder {
    pub fn admin_token(&self) -> PathBuf {
        self.0.join("admin-token")
    }

    /// Holds the address at which the server last listened.
    pub fn url(&self) -> PathBuf {
        self.0.join("url")
    }

    pub fn secrets(&self) -> PathBuf {
        self.0.join("secrets.properties")
    }

    pub fn runners(&self) -> PathBuf {
        self.0.join("runners.yml")
    }

    pub fn catalogs(&self) -> PathBuf {
        self.0.join("catalogs")
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.0.join(DATABASE)
    }

    pub(crate) fn packages(&self) -> PathBuf {
        self.0.join(PACKAGES)
    }

    pub(crate) fn package(&self, sha256: &str) -> PathBuf {
        self.packages().join(format!("{sha256}.zip"))
    }

    pub(crate) fn jobs(&self) -> PathBuf {
        self.0.join("jobs")
    }

    pub(crate) fn job(&self, id: Uuid) -> PathBuf {
        self.jobs().join(id.to_string())
    }

    /// A job's process holds it for as long as it lives.
    pub(crate) fn pipeline_lock(&self, pipeline: Uuid) -> PathBuf {
        self.0.join("locks").join(pipeline.to_string())
    }

    /// It is emptied at each start.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.0.join("tmp")
    }

    /// Creates the folder, which only this account may enter, and admits no second server to it.
    pub(crate) fn claim(&self) -> Result<File> {
        let create = |path: &Path| DirBuilder::new().recursive(true).mode(0o700).create(path);
        create(&self.0)?;
        let lock = File::create(self.0.join("server.lock"))?;
        lock.try_lock().map_err(|cause| match cause {
            TryLockError::Error(cause) => cause.into(),
            TryLockError::WouldBlock => {
                Refusal::conflict("in_use", format!("another server uses {}", self.0.display()))
            }
        })?;
        std::fs::remove_dir_all(self.scratch()).ok();
        let folders = [self.packages(), self.jobs(), self.0.join("locks"), self.scratch()];
        folders.iter().try_for_each(|folder| create(folder))?;
        Ok(lock)
    }

    /// The file is whole or absent, and has the mode 0600.
    pub fn write_private(&self, path: &Path, text: &str) -> Result<()> {
        let mut draft = NamedTempFile::new_in(self.scratch())?;
        writeln!(draft, "{text}")?;
        keep(draft, path)
    }
}

pub(crate) fn keep(draft: NamedTempFile, path: &Path) -> Result<()> {
    draft.as_file().sync_all()?;
    draft.persist(path).map_err(|failure| failure.error)?;
    Ok(File::open(path.parent().unwrap_or(path))?.sync_all()?)
}
