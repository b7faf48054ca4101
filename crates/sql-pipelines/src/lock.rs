//! Keeps two runs of one project apart.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use penstock_core::{Error, Result, is_url};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Spec;

/// It ends with its process, however that ends.
pub struct Lock {
    _file: File,
}

impl Spec {
    /// All that penstock keeps in the storage is in this folder.
    pub(crate) fn own_storage(&self) -> PathBuf {
        self.storage.join("_penstock")
    }

    pub fn lock(&self) -> Result<Lock> {
        // An object store has no locks. There, Delta's commits keep other machines apart.
        let (path, file) = match is_url(&self.storage) {
            true => (self.path.clone(), File::open(&self.path)),
            false => {
                let path = self.own_storage().join(format!("{}.lock", file_name(&self.name)));
                let folder = fs::create_dir_all(self.own_storage());
                (path.clone(), folder.and_then(|()| File::create(path)))
            }
        };
        let file = file.map_err(|cause| Error::io("open", &path, cause).at(self.position()))?;
        match file.try_lock() {
            Ok(()) => Ok(Lock { _file: file }),
            Err(TryLockError::Error(cause)) => Err(Error::io("lock", &path, cause)),
            Err(TryLockError::WouldBlock) => {
                Err(Error::failed(format!("another run of '{}' is under way", self.name)).hint(
                    format!("wait for it, or stop the process that holds {}", path.display()),
                ))
            }
        }
    }
}

/// `name`, fit to be one part of a path.
pub(crate) fn file_name(name: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
    utf8_percent_encode(name, ESCAPED).to_string().replace('%', "=")
}
