//! Output files that appear whole or not at all.

mod draft;

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use self::draft::Draft;
use crate::{Error, Result};

/// A draft without a name holds a file descriptor until the commit, and those are scarce.
const MOST_UNNAMED: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteMode {
    Replace,
    /// Continues this run's draft of the file if there is one, and else the file itself.
    Append,
}

/// The files that a run has written so far, by the paths that they will get.
#[derive(Default)]
pub struct StagedFiles(Mutex<BTreeMap<PathBuf, Entry>>);

struct Entry {
    draft: Draft,
    mode: WriteMode,
    /// Shared with each open [`StagedFile`].
    writers: Arc<()>,
}

/// Unbuffered. Drop it to close it; it can be opened again with [`WriteMode::Append`].
pub struct StagedFile {
    file: File,
    _writers: Arc<()>,
}

impl StagedFiles {
    /// The folder must exist.
    pub fn open(&self, path: &Path, mode: WriteMode) -> Result<StagedFile> {
        self.try_open(&resolved(path), mode).map_err(|cause| Error::io("write", path, cause))
    }

    fn try_open(&self, path: &Path, mode: WriteMode) -> io::Result<StagedFile> {
        if let Ok(existing) = path.metadata() {
            // Fails now, and not at the commit, on a folder or a file that is read-only.
            let file = OpenOptions::new().append(true).open(path)?;
            if !existing.is_file() {
                return Ok(StagedFile { file, _writers: Arc::default() });
            }
        }
        let mut entries = self.0.lock();
        let entry = match entries.remove(path) {
            Some(entry) if mode == WriteMode::Append => entry,
            _ => {
                let draft = Draft::create(path, entries.len() < MOST_UNNAMED)?;
                Entry { draft, mode, writers: Arc::default() }
            }
        };
        let entry = entries.entry(path.to_owned()).or_insert(entry);
        Ok(StagedFile { file: entry.draft.open()?, _writers: entry.writers.clone() })
    }

    /// The size that `path` would have if the run committed now, or `None` if it would not exist.
    pub fn size(&self, path: &Path) -> Option<u64> {
        let on_disk = path.metadata().ok().map(|metadata| metadata.len());
        match self.0.lock().get(&resolved(path)) {
            None => on_disk,
            Some(entry) if entry.mode == WriteMode::Replace => Some(entry.draft.size()),
            Some(entry) => Some(entry.draft.size() + on_disk.unwrap_or(0)),
        }
    }

    /// Commits the closed files at or below `path`. Call it before reading or listing `path`, which
    /// an earlier part of the run may have written, and with `/` before starting another program.
    pub fn settle(&self, path: &Path) -> Result<()> {
        let mut entries = self.0.lock();
        if entries.is_empty() {
            return Ok(());
        }
        let path = resolved(path);
        let is_due = |target: &PathBuf, entry: &mut Entry| {
            target.starts_with(&path) && Arc::strong_count(&entry.writers) == 1
        };
        entries.extract_if(.., is_due).try_for_each(commit)
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub(crate) fn commit_all(&self) -> Result<()> {
        std::mem::take(&mut *self.0.lock()).into_iter().try_for_each(commit)
    }

    pub(crate) fn discard(&self) {
        self.0.lock().clear();
    }
}

fn commit((path, entry): (PathBuf, Entry)) -> Result<()> {
    match entry.mode {
        WriteMode::Append if path.exists() => entry.draft.append_to(&path),
        _ => entry.draft.replace(&path),
    }
    .map_err(|cause| Error::io("write", &path, cause))
}

/// One spelling for each file, with links followed, whether or not it exists yet.
fn resolved(path: &Path) -> PathBuf {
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
