//! Data files on the local disk or in an object store, behind one kind of path.
//!
//! The path of an object is its URL, such as `s3://bucket/orders.csv`, with no character escaped.
//! A path that may be one must only be looked at, read and written through this crate. No thread
//! or client exists until the first URL is used.
//!
//! S3 is tested against a real server. Google Cloud Storage and Azure are not: they differ from it
//! only in how their clients are set up.

mod clients;
mod credentials;
mod object;
mod reader;
mod upload;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use penstock_core::{Error, NodeContext, Result, StagedFile, WriteMode, is_url};

pub use self::clients::runtime;
pub use self::object::Object;
pub use self::reader::ObjectReader;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metadata {
    pub kind: Kind,
    pub size: u64,
    pub modified: Option<SystemTime>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    /// In an object store: a bucket, or what the names of some objects start with, up to a `/`.
    Folder,
    /// A pipe or a device.
    Other,
}

pub fn metadata(path: &Path) -> Result<Metadata> {
    let found = match is_url(path) {
        true => Object::at(path).and_then(|object| object.metadata()?.ok_or_else(object::missing)),
        false => local_metadata(path),
    };
    found.map_err(|cause| Error::io("read", path, cause))
}

/// `None` if nothing is there. A folder or a store that refuses to tell is an error.
pub fn find(path: &Path) -> Result<Option<Metadata>> {
    let found = match is_url(path) {
        true => Object::at(path).and_then(|object| object.metadata()),
        false => unless_absent(local_metadata(path)),
    };
    found.map_err(|cause| Error::io("read", path, cause))
}

/// Unlike [`Path::exists`], it does not take what it may not see for absent.
pub fn exists(path: &Path) -> Result<bool> {
    Ok(find(path)?.is_some())
}

/// The paths in a local folder. There are none if it is not there.
pub fn paths_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = folder.read_dir().and_then(|all| all.map(|own| Ok(own?.path())).collect());
    let paths = unless_absent(paths).map_err(|cause| Error::io("list", folder, cause))?;
    Ok(paths.unwrap_or_default())
}

/// `None` for the errors which say that nothing is, or can be, at a path.
pub fn unless_absent<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{InvalidFilename, InvalidInput, NotADirectory, NotFound};
    match outcome.as_ref().map_err(io::Error::kind) {
        Err(NotFound | NotADirectory | InvalidFilename | InvalidInput) => Ok(None),
        _ => outcome.map(Some),
    }
}

fn local_metadata(path: &Path) -> io::Result<Metadata> {
    let metadata = path.metadata()?;
    let kind = match (metadata.is_file(), metadata.is_dir()) {
        (true, _) => Kind::File,
        (_, true) => Kind::Folder,
        _ => Kind::Other,
    };
    Ok(Metadata { kind, size: metadata.len(), modified: metadata.modified().ok() })
}

/// A file or an object that is open for reading.
pub enum Input {
    File(File),
    Object(Box<ObjectReader>),
}

impl Input {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(match is_url(path) {
            true => Self::Object(Box::new(ObjectReader::open(Object::at(path)?)?)),
            false => Self::File(File::open(path)?),
        })
    }

    /// Reads just these bytes.
    pub fn range(mut self, range: Range<u64>) -> io::Result<io::Take<Self>> {
        self.seek(SeekFrom::Start(range.start))?;
        if let Self::Object(reader) = &mut self {
            reader.stop_at(range.end);
        }
        Ok(self.take(range.end.saturating_sub(range.start)))
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.read(buffer),
            Self::Object(reader) => reader.read(buffer),
        }
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match self {
            Self::File(file) => file.seek(to),
            Self::Object(reader) => reader.seek(to),
        }
    }
}

/// Opens an output that appears when the run commits. Until then, an object's bytes wait in the
/// temporary folder.
pub fn stage(cx: &NodeContext, path: &Path, mode: WriteMode) -> Result<StagedFile> {
    if !is_url(path) {
        return cx.run().files().open(path, mode);
    }
    let object = Object::at(path).map_err(|cause| Error::io("write", path, cause))?;
    let (owner, interrupted) = (cx.shared_owner(), cx.run().resources().interrupted.clone());
    let upload = move |draft: File| {
        let uploaded = match mode {
            WriteMode::Replace => object.replace(draft, &interrupted),
            WriteMode::Append => object.append(draft, &interrupted),
        };
        uploaded.map_err(|cause| owner.blame(Error::io("write", object.url(), cause)))
    };
    cx.run().files().open_for_upload(path, mode, Box::new(upload))
}
