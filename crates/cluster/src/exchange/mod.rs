//! The folder that the submitter and the workers share for one run, and the rows that pass through.
//! It is on a disk that they all have, or in an object store.

mod frame;
mod inlet;
mod outlet;
mod partition;
mod upload;

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use penstock_core::{Error, Result, is_url};
use penstock_storage::{Input, Object};

pub use self::inlet::Inlet;
pub use self::outlet::{Outlet, Stream, Written};
pub use self::partition::Partitioner;
use self::upload::Upload;

// It holds the user's rows and secrets, yet workers often run under another account. So it is open
// to all, under a random name, inside a folder that only its owner can list.
const UNLISTED: u32 = 0o711;
const OPEN_FOLDER: u32 = 0o777;
const OPEN_FILE: u32 = 0o644;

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
        fs::create_dir_all(parent).map_err(failure)?;
        let mut path = std::path::absolute(parent).map_err(failure)?;
        for (name, mode) in [(name, UNLISTED), (uuid::Uuid::new_v4().to_string(), OPEN_FOLDER)] {
            path.push(name);
            fs::create_dir(&path).map_err(failure)?;
            fs::set_permissions(&path, Permissions::from_mode(mode)).map_err(failure)?;
        }
        Ok(Self(path))
    }

    pub fn at(location: &str) -> Self {
        Self(location.into())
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
            draft.as_file().set_permissions(Permissions::from_mode(OPEN_FILE))?;
            draft.write_all(bytes)?;
            draft.persist_noclobber(&path).map_err(|failure| failure.error)
        };
        match put() {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
            put => put.map(|_| true).map_err(|cause| Error::io("write", &path, cause)),
        }
    }

    /// Reads and removes the files whose names start so, in the order of their names.
    /// On a disk only.
    pub fn take_all(&self, prefix: &str) -> Result<Vec<Vec<u8>>> {
        let take = || {
            let mut names = fs::read_dir(&self.0)?
                .map(|own| Ok(own?.file_name()))
                .collect::<std::io::Result<Vec<_>>>()?;
            names.retain(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes()));
            names.sort();
            let paths = names.into_iter().map(|name| self.0.join(name));
            paths
                .map(|path| {
                    fs::read(&path).and_then(|bytes| fs::remove_file(&path).map(|()| bytes))
                })
                .collect::<std::io::Result<_>>()
        };
        take().map_err(|cause| Error::io("read", &self.0, cause))
    }

    /// The file is complete once the writer has been flushed.
    fn writer(&self, name: &str) -> Result<Box<dyn Write + Send>> {
        let path = self.0.join(name);
        let failure = |cause| Error::io("write", &path, cause);
        Ok(match is_url(&path) {
            true => Box::new(Upload::new(&path).map_err(failure)?),
            false => Box::new(create_open(&path).map_err(failure)?),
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
        let outer = self.0.parent().unwrap_or(&self.0);
        let aside = outer.with_extension("removed");
        fs::rename(outer, &aside)
            .and_then(|()| fs::remove_dir_all(&aside))
            .map_err(|cause| Error::io("remove", outer, cause))
    }
}

fn create_open(path: &Path) -> std::io::Result<File> {
    let file = File::create(path)?;
    file.set_permissions(Permissions::from_mode(OPEN_FILE))?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_account_can_use_it_but_not_find_it() {
        let parent = tempfile::tempdir().unwrap();
        let exchange = Exchange::create(parent.path().to_str().unwrap()).unwrap();
        exchange.put_new("receipt", b"rows").unwrap();
        let for_others = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o7;
        assert_eq!(for_others(exchange.0.parent().unwrap()), 0o1);
        assert_eq!(for_others(&exchange.0), 0o7);
        assert_eq!(for_others(&exchange.0.join("receipt")), 0o4);
        exchange.remove().unwrap();
        assert_eq!(parent.path().read_dir().unwrap().count(), 0);
    }
}
