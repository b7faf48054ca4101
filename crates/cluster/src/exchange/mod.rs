//! The folder that the submitter and the workers share for one run, and the rows that pass through.
//! It is on a disk that they all have, or in an object store.

mod frame;
mod inlet;
mod outlet;
mod partition;
mod upload;

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use penstock_core::{Error, Result, is_url};
use penstock_storage::{Input, Object};

pub use self::inlet::Inlet;
pub use self::outlet::{Outlet, Stream, Written};
pub use self::partition::Partitioner;
use self::upload::Upload;

/// It holds the user's rows and secrets.
const OWNER_ONLY: u32 = 0o700;

#[derive(Clone)]
pub struct Exchange(PathBuf);

impl Exchange {
    /// Makes a new folder within `parent`.
    pub fn create(parent: &str) -> Result<Self> {
        let name = format!("penstock-exchange-{}", uuid::Uuid::new_v4());
        if is_url(parent.as_ref()) {
            return Ok(Self(PathBuf::from(parent).join(name)));
        }
        let failure = |cause| Error::io("create a folder in", parent, cause);
        std::fs::create_dir_all(parent).map_err(failure)?;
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
        let (path, mut bytes) = (self.0.join(name), Vec::new());
        match Input::open(&path).and_then(|mut input| input.read_to_end(&mut bytes)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(|_| Some(bytes)).map_err(|cause| Error::io("read", &path, cause)),
        }
    }

    /// The file appears whole. Returns false, and changes nothing, if it is there already.
    pub fn put_new(&self, name: &str, bytes: &[u8]) -> Result<bool> {
        let path = self.0.join(name);
        if is_url(&path) {
            let put = Object::at(&path).and_then(|object| object.put_new(bytes));
            return put.map_err(|cause| Error::io("write", &path, cause));
        }
        let put = || {
            let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
            draft.write_all(bytes)?;
            draft.persist_noclobber(&path).map_err(|failure| failure.error)
        };
        match put() {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
            put => put.map(|_| true).map_err(|cause| Error::io("write", &path, cause)),
        }
    }

    /// The file is complete once the writer has been flushed.
    fn writer(&self, name: &str) -> Result<Box<dyn Write + Send>> {
        let path = self.0.join(name);
        let failure = |cause| Error::io("write", &path, cause);
        Ok(match is_url(&path) {
            true => Box::new(Upload::new(&path).map_err(failure)?),
            false => Box::new(File::create(&path).map_err(failure)?),
        })
    }

    fn reader(&self, name: &str) -> Result<Box<dyn Read + Send>> {
        let path = self.0.join(name);
        Ok(Box::new(Input::open(&path).map_err(|cause| Error::io("read", &path, cause))?))
    }

    /// Moves a folder on disk aside first, so that a task which still runs can add no file to it.
    pub fn remove(&self) -> Result<()> {
        if is_url(&self.0) {
            let removed = Object::at(&self.0).and_then(|folder| folder.remove_contents());
            return removed.map_err(|cause| Error::io("remove", &self.0, cause));
        }
        let aside = self.0.with_extension("removed");
        std::fs::rename(&self.0, &aside)
            .and_then(|()| std::fs::remove_dir_all(&aside))
            .map_err(|cause| Error::io("remove", &self.0, cause))
    }
}
