//! A project as far as it has been read, for a machine that does not have its files.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{Error, Result};
use serde::{Deserialize, Serialize};

use super::Project;
use super::cache::FileCache;
use crate::Variables;
use crate::paths::absolute;
use crate::xml::read_text;

pub(super) type Texts = BTreeMap<PathBuf, String>;

#[derive(Deserialize, Serialize)]
pub struct FrozenProject {
    home: PathBuf,
    variables: Variables,
    metadata_folders: Vec<PathBuf>,
    texts: Texts,
}

impl Project {
    pub fn freeze(&self) -> FrozenProject {
        let paths = [self.pipelines.paths(), self.workflows.paths(), self.documents.paths()];
        // An earlier action of a workflow may have read a file that is gone by now.
        let text = |path: PathBuf| read_text(&path).ok().map(|text| (path, text));
        FrozenProject {
            home: self.home.clone(),
            variables: self.variables.clone(),
            metadata_folders: self.metadata_folders.clone(),
            texts: paths.concat().into_iter().filter_map(text).collect(),
        }
    }

    pub fn thaw(frozen: FrozenProject) -> Self {
        let FrozenProject { home, variables, metadata_folders, texts } = frozen;
        Self { metadata_folders, frozen: Some(texts), ..Self::empty(home, variables) }
    }

    pub(super) fn has_file(&self, path: &Path) -> bool {
        self.frozen
            .as_ref()
            .map_or_else(|| path.is_file(), |texts| texts.contains_key(&absolute(path)))
    }

    pub(super) fn load<T>(
        &self,
        cache: &FileCache<T>,
        path: &Path,
        parse: fn(&str, &Path) -> Result<T>,
    ) -> Result<Arc<T>> {
        match self.frozen.as_ref().map(|texts| texts.get(&absolute(path))) {
            None => cache.get(path, parse),
            Some(Some(text)) => parse(text, path).map(Arc::new),
            Some(None) => Err(Error::io("read", path, ErrorKind::NotFound.into())),
        }
    }
}
