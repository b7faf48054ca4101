//! Writes data files, which become part of a table only through a commit.

mod encoding;
mod file;
mod rules;
mod sink;
mod statistics;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow::datatypes::{Schema, SchemaRef};
use parking_lot::Mutex;
use penstock_core::{Error, Input, Node, Owner, Place, Port, Result, Task};
use uuid::Uuid;

pub use self::sink::Sink;
use crate::snapshot::require_local;
use crate::{DataFile, Definition};

/// When it and its sink are dropped, the files are deleted unless they have been committed.
#[derive(Clone)]
pub struct Writer(Arc<Target>);

struct Target {
    location: PathBuf,
    /// The outermost folder that writing makes, or else the table's.
    outermost: PathBuf,
    definition: Definition,
    partition_indices: Vec<usize>,
    /// The other columns, which are stored in the files.
    stored_indices: Vec<usize>,
    schema: SchemaRef,
    /// Starts the name of each file. Later writers have greater ones.
    id: Uuid,
    /// Each file that was begun, with its description once it is complete.
    files: Mutex<Vec<(PathBuf, Option<DataFile>)>>,
    is_finished: AtomicBool,
    is_kept: AtomicBool,
}

impl Writer {
    /// For rows that have exactly the columns of `definition`. It touches no file yet.
    pub fn new(location: &Path, definition: &Definition) -> Result<Self> {
        require_local(location)?;
        // Properties are the commit's to check: a table may have some that penstock would not set.
        let definition = Definition { properties: Default::default(), ..definition.clone() };
        definition.check()?;
        let partition_indices = definition.partition_indices()?;
        let stored = (0..definition.columns.len()).filter(|i| !partition_indices.contains(i));
        let stored_indices = Vec::from_iter(stored);
        let fields = stored_indices.iter().map(|&index| definition.columns[index].field().arrow());
        let missing = location.ancestors().take_while(|own| matches!(own.try_exists(), Ok(false)));
        Ok(Self(Arc::new(Target {
            location: location.to_owned(),
            outermost: missing.last().unwrap_or(location).to_owned(),
            schema: Arc::new(Schema::new(Vec::from_iter(fields))),
            definition,
            partition_indices,
            stored_indices,
            id: Uuid::now_v7(),
            files: Mutex::default(),
            is_finished: AtomicBool::new(false),
            is_kept: AtomicBool::new(false),
        })))
    }

    /// A kernel that takes all rows and gives none. It must be placed on the submitter.
    pub fn sink(&self) -> Sink {
        Sink::new(self.0.clone())
    }

    /// The [`sink`](Self::sink), for the rows of `from`.
    pub fn node(&self, owner: Arc<Owner>, from: Vec<Port>) -> Node {
        let node = Node::new(owner, Task::kernel(self.sink()), vec![Input::new(from)]);
        Node { place: Place::Submitter, ..node }
    }

    /// After a run that succeeded: the files, which are synced to the disk.
    pub fn files(&self) -> Result<Vec<DataFile>> {
        let files: Option<_> = self.0.files.lock().iter().map(|file| file.1.clone()).collect();
        let files = files.filter(|_| self.0.is_finished.load(Ordering::Acquire));
        files.ok_or_else(|| Error::internal("a table's files are not complete"))
    }

    /// After a run that succeeded: how many rows it wrote.
    pub fn rows(&self) -> Result<u64> {
        Ok(self.files()?.iter().filter_map(DataFile::rows).sum())
    }

    pub(crate) fn keep(&self) {
        self.0.is_kept.store(true, Ordering::Release);
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        if *self.is_kept.get_mut() {
            return;
        }
        for (path, _) in self.files.get_mut() {
            // A file that stays is no part of the table, and a vacuum deletes it.
            std::fs::remove_file(&*path).ok();
            remove_empty_folders(path, &self.outermost);
        }
    }
}

/// Removes the folders above `file` that are empty, up to and with `location`.
pub fn remove_empty_folders(file: &Path, location: &Path) {
    let mut folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(location));
    folders.try_for_each(std::fs::remove_dir).ok();
}

/// Whether a writer names its files so. One that was killed, or is at work, has left some.
pub fn is_own_file(name: &str) -> bool {
    let stem = name.strip_prefix("part-").and_then(|own| own.strip_suffix(".snappy.parquet"));
    stem.and_then(|own| own.rsplit_once('-')).is_some_and(|(id, _)| Uuid::try_parse(id).is_ok())
}
