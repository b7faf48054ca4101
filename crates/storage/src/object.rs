//! A name in an object store, and what can be asked about it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use object_store::path::Path as Key;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};

use crate::clients::{client, failure, wait};
use crate::{Kind, Metadata};

const FOLDER: Metadata = Metadata { kind: Kind::Folder, size: 0, modified: None };

/// It need not exist, and may be a folder.
#[derive(Clone)]
pub struct Object {
    pub(crate) store: Arc<dyn ObjectStore>,
    pub(crate) key: Key,
    /// A URL without a path.
    bucket: String,
}

impl Object {
    /// Sends no request.
    pub fn at(url: &Path) -> io::Result<Self> {
        let url = url.to_string_lossy();
        let (scheme, rest) = url.split_once("://").ok_or(io::ErrorKind::InvalidInput)?;
        let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-._@$".contains(letter);
        if bucket.is_empty() || !bucket.chars().all(is_allowed) {
            return Err(io::Error::other("it does not start with the name of a bucket"));
        }
        let (bucket, key) = (format!("{scheme}://{bucket}"), Key::parse(key));
        Ok(Self { key: key.map_err(io::Error::other)?, store: client(&bucket)?, bucket })
    }

    pub fn url(&self) -> PathBuf {
        self.url_of(&self.key)
    }

    /// `None` if it is neither an object nor a folder.
    pub fn metadata(&self) -> io::Result<Option<Metadata>> {
        let object = if self.key.is_root() { None } else { self.head()? };
        // Some stores keep an empty object for each folder.
        if object.as_ref().is_none_or(|object| object.size == 0) && self.is_folder()? {
            return Ok(Some(FOLDER));
        }
        Ok(object.as_ref().map(file))
    }

    /// The objects and folders that are directly in this folder, in the order of their names.
    pub fn children(&self) -> io::Result<Vec<(PathBuf, Metadata)>> {
        let list = async { self.store.list_with_delimiter(Some(&self.key)).await.map_err(failure) };
        let list = wait(list)?;
        let folders = list.common_prefixes.iter().map(|key| (key, FOLDER));
        let objects = list.objects.iter().map(|object| (&object.location, file(object)));
        let mut children: Vec<_> =
            folders.chain(objects).filter(|(key, _)| **key != self.key).collect();
        children.sort_by_key(|&(key, _)| key);
        children.dedup_by(|(key, found), (folder, _)| key == folder && found.size == 0);
        Ok(children.into_iter().map(|(key, found)| (self.url_of(key), found)).collect())
    }

    /// Deletes all the objects below this folder.
    pub fn remove_contents(&self) -> io::Result<()> {
        wait(async {
            let keys = self.store.list(Some(&self.key)).map_ok(|object| object.location);
            let removed = self.store.delete_stream(keys.boxed());
            removed.try_for_each(|_| async { Ok(()) }).await.map_err(failure)
        })
    }

    pub(crate) fn head(&self) -> io::Result<Option<ObjectMeta>> {
        match wait(async { self.store.head(&self.key).await.map_err(failure) }) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    fn is_folder(&self) -> io::Result<bool> {
        let first = async { self.store.list(Some(&self.key)).try_next().await.map_err(failure) };
        Ok(wait(first)?.is_some() || self.key.is_root())
    }

    fn url_of(&self, key: &Key) -> PathBuf {
        format!("{}/{key}", self.bucket).into()
    }
}

fn file(object: &ObjectMeta) -> Metadata {
    Metadata { kind: Kind::File, size: object.size, modified: Some(object.last_modified.into()) }
}

pub fn missing() -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, "there is no such object")
}
