//! Output files that appear whole or not at all.

mod draft;
mod folders;

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use self::draft::Draft;
pub use self::folders::NewFolders;
use crate::{Error, Result};

/// A draft without a name holds a file descriptor until the commit, and those are scarce.
const MOST_UNNAMED: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteMode {
    Replace,
    /// Continues this run's draft of the file if there is one, and else the file itself.
    Append,
}

/// Sends a finished draft to an object store.
pub type Upload = Box<dyn FnOnce(File) -> Result<()> + Send>;

/// Whether a path names an object in a store, such as `s3://bucket/key`, and not a local file.
pub fn is_url(path: &Path) -> bool {
    let text = path.as_os_str().as_encoded_bytes();
    let scheme = text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    scheme > 0 && text[scheme..].starts_with(b"://")
}

/// The files that a run has written so far, by the paths that they will get.
#[derive(Default)]
pub struct StagedFiles {
    entries: Mutex<BTreeMap<PathBuf, Entry>>,
    folders: Mutex<NewFolders>,
}

struct Entry {
    draft: Draft,
    mode: WriteMode,
    upload: Option<Upload>,
    /// Shared with each open [`StagedFile`].
    writers: Arc<()>,
}

/// Unbuffered. Drop it to close it; it can be opened again with [`WriteMode::Append`].
pub struct StagedFile {
    file: File,
    _writers: Arc<()>,
}

impl StagedFiles {
    /// With the folders above it. If the run fails, those that are empty go again.
    pub fn create_folder(&self, folder: &Path) -> Result<()> {
        self.folders.lock().create(folder)
    }

    /// The folder must exist.
    pub fn open(&self, path: &Path, mode: WriteMode) -> Result<StagedFile> {
        self.try_open(&resolved(path), mode).map_err(|cause| Error::io("write", path, cause))
    }

    /// For the object at `url`. The draft lies in the temporary folder until the commit.
    pub fn open_for_upload(
        &self,
        url: &Path,
        mode: WriteMode,
        upload: Upload,
    ) -> Result<StagedFile> {
        self.open_draft(url, mode, Some(upload)).map_err(|cause| Error::io("write", url, cause))
    }

    fn try_open(&self, path: &Path, mode: WriteMode) -> io::Result<StagedFile> {
        if let Ok(existing) = path.metadata() {
            // Fails now, and not at the commit, on a folder or a file that is read-only.
            let file = OpenOptions::new().append(true).open(path)?;
            if !existing.is_file() {
                return Ok(StagedFile { file, _writers: Arc::default() });
            }
        }
        self.open_draft(path, mode, None)
    }

    fn open_draft(
        &self,
        path: &Path,
        mode: WriteMode,
        upload: Option<Upload>,
    ) -> io::Result<StagedFile> {
        let mut entries = self.entries.lock();
        let entry = match entries.remove(path) {
            Some(entry) if mode == WriteMode::Append => entry,
            _ => {
                let prefer_unnamed = entries.len() < MOST_UNNAMED;
                let draft = match upload {
                    Some(_) => Draft::private(prefer_unnamed)?,
                    None => Draft::create(path, prefer_unnamed)?,
                };
                Entry { draft, mode, upload, writers: Arc::default() }
            }
        };
        let entry = entries.entry(path.to_owned()).or_insert(entry);
        Ok(StagedFile { file: entry.draft.open()?, _writers: entry.writers.clone() })
    }

    /// The size that `path` would have if the run committed now, or `None` if it would not exist.
    /// `stored` is the size that it has.
    pub fn size(&self, path: &Path, stored: Option<u64>) -> Option<u64> {
        match self.entries.lock().get(&resolved(path)) {
            None => stored,
            Some(entry) if entry.mode == WriteMode::Replace => Some(entry.draft.size()),
            Some(entry) => Some(entry.draft.size() + stored.unwrap_or(0)),
        }
    }

    /// Commits the closed files at or below `path`. Call it before reading or listing `path`, which
    /// an earlier part of the run may have written, and with `/` before starting another program.
    pub fn settle(&self, path: &Path) -> Result<()> {
        let mut entries = self.entries.lock();
        if entries.is_empty() {
            return Ok(());
        }
        let path = resolved(path);
        let is_due = |target: &PathBuf, entry: &mut Entry| {
            let is_meant = target.starts_with(&path) || path == Path::new("/");
            is_meant && Arc::strong_count(&entry.writers) == 1
        };
        entries.extract_if(.., is_due).try_for_each(commit)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.lock().is_empty()
    }

    pub(crate) fn commit_all(&self) -> Result<()> {
        let mut entries = Vec::from_iter(std::mem::take(&mut *self.entries.lock()));
        // An upload is the likelier to fail, and then no local file has changed.
        entries.sort_by_key(|(_, entry)| entry.upload.is_none());
        entries.into_iter().try_for_each(commit).map(|()| self.folders.lock().keep())
    }

    pub(crate) fn discard(&self) {
        self.entries.lock().clear();
        *self.folders.lock() = NewFolders::default();
    }
}

fn commit((path, entry): (PathBuf, Entry)) -> Result<()> {
    if let Some(upload) = entry.upload {
        return upload(entry.draft.open().map_err(|cause| Error::io("write", &path, cause))?);
    }
    match entry.mode {
        WriteMode::Append if path.exists() => entry.draft.append_to(&path),
        _ => entry.draft.replace(&path),
    }
    .map_err(|cause| Error::io("write", &path, cause))
}

/// One spelling for each file, with links followed, whether or not it exists yet.
fn resolved(path: &Path) -> PathBuf {
    if is_url(path) {
        return path.to_owned();
    }
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path)
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
