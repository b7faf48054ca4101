//! The folders that are made for output, which go again if the output does not come.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Dropping it removes those that are still empty.
#[derive(Default)]
pub struct NewFolders(Vec<PathBuf>);

impl NewFolders {
    /// Those that making `folder` would add.
    pub fn down_to(folder: &Path) -> Self {
        Self(missing(folder))
    }

    /// With the folders above it.
    pub fn create(&mut self, folder: &Path) -> Result<()> {
        self.0.extend(missing(folder));
        std::fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))
    }

    pub fn keep(&mut self) {
        self.0.clear();
    }
}

/// Outermost first.
fn missing(folder: &Path) -> Vec<PathBuf> {
    let missing = folder.ancestors().take_while(|own| matches!(own.try_exists(), Ok(false)));
    Vec::from_iter(missing).into_iter().rev().map(Path::to_owned).collect()
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        for folder in self.0.iter().rev() {
            std::fs::remove_dir(folder).ok();
        }
    }
}
