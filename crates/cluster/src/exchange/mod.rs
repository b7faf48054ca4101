//! The folder that the submitter and the workers share for one run, and the rows that pass through.

mod frame;
mod inlet;
mod outlet;
mod partition;

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use penstock_core::{Error, Result};

pub use self::inlet::Inlet;
pub use self::outlet::{Outlet, Stream, Written};
pub use self::partition::Partitioner;

/// It holds the user's rows and secrets.
const OWNER_ONLY: u32 = 0o700;

#[derive(Clone)]
pub struct Exchange(PathBuf);

impl Exchange {
    /// Makes a new folder within `parent`.
    pub fn create(parent: &str) -> Result<Self> {
        let failure = |cause| Error::io("create a folder in", parent, cause);
        std::fs::create_dir_all(parent).map_err(failure)?;
        let name = format!("penstock-exchange-{}", uuid::Uuid::new_v4());
        let path = std::path::absolute(parent).map_err(failure)?.join(name);
        std::fs::DirBuilder::new().mode(OWNER_ONLY).create(&path).map_err(failure)?;
        Ok(Self(path))
    }

    pub fn open(location: &str) -> Result<Self> {
        Ok(Self(location.into()))
    }

    pub fn location(&self) -> String {
        self.0.to_string_lossy().into_owned()
    }

    pub fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        match std::fs::read(self.0.join(name)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(|cause| Error::io("read", self.0.join(name), cause)),
        }
    }

    /// The file appears whole. Returns false, and changes nothing, if it is there already.
    pub fn put_new(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        let put = || {
            let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
            draft.write_all(bytes)?;
            draft.persist_noclobber(self.0.join(name)).map_err(|failure| failure.error)
        };
        match put() {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
            put => put.map(|_| true).map_err(|cause| Error::io("write", self.0.join(name), cause)),
        }
    }

    /// The file is complete once the writer has been flushed.
    fn writer(&self, name: &str) -> Result<Box<dyn Write + Send>> {
        let path = self.0.join(name);
        Ok(Box::new(File::create(&path).map_err(|cause| Error::io("write", &path, cause))?))
    }

    fn reader(&self, name: &str) -> Result<Box<dyn Read + Send>> {
        let path = self.0.join(name);
        Ok(Box::new(File::open(&path).map_err(|cause| Error::io("read", &path, cause))?))
    }

    /// Moves the folder aside first, so that a task which still runs can add no file to it.
    pub fn remove(&self) -> Result<()> {
        let aside = self.0.with_extension("removed");
        std::fs::rename(&self.0, &aside)
            .and_then(|()| std::fs::remove_dir_all(&aside))
            .map_err(|cause| Error::io("remove", &self.0, cause))
    }
}
