//! Holds batches in memory while there is room, and on disk when there is not.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::buffer::MutableBuffer;
use datafusion_execution::memory_pool::MemoryReservation;

use crate::{Batch, Error, NodeContext, Result};

/// A file in `TMPDIR` that has no name, so that not even a kill leaves it behind.
/// Threads may write and read it at once. Its space is freed with the last [`Spilled`].
pub struct SpillFile {
    file: File,
    end: AtomicU64,
}

/// A batch in a [`SpillFile`].
#[derive(Clone)]
pub struct Spilled {
    file: Arc<SpillFile>,
    offset: u64,
    size: usize,
}

impl SpillFile {
    pub fn create() -> Result<Arc<Self>> {
        let file = tempfile::tempfile().map_err(spill_error)?;
        Ok(Arc::new(Self { file, end: AtomicU64::new(0) }))
    }

    pub fn write(self: &Arc<Self>, batch: &Batch) -> Result<Spilled> {
        let bytes = batch.encode()?;
        let offset = self.end.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        self.file.write_all_at(&bytes, offset).map_err(spill_error)?;
        Ok(Spilled { file: self.clone(), offset, size: bytes.len() })
    }
}

impl Spilled {
    /// The bytes that the batch takes on disk, and about those that it takes once loaded.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn load(&self) -> Result<Batch> {
        let mut bytes = MutableBuffer::from_len_zeroed(self.size);
        self.file.file.read_exact_at(&mut bytes, self.offset).map_err(spill_error)?;
        Batch::decode(bytes)
    }
}

fn spill_error(cause: std::io::Error) -> Error {
    Error::io("spill rows to", std::env::temp_dir(), cause)
        .hint("point TMPDIR at a folder with more room, or raise --memory")
}

/// For rows that only have to be kept until later.
pub struct BatchStore {
    cx: NodeContext,
    reservation: MemoryReservation,
    file: Option<Arc<SpillFile>>,
}

/// A batch in a [`BatchStore`]. Dropping it frees its memory.
pub enum Stored {
    Memory(Batch, MemoryReservation),
    Disk(Spilled),
}

impl BatchStore {
    pub fn new(cx: &NodeContext) -> Self {
        Self { cx: cx.clone(), reservation: cx.reserve_memory(), file: None }
    }

    pub fn keep(&mut self, batch: &Batch) -> Result<Stored> {
        let batch = batch.compact();
        let size = batch.memory_size();
        let resources = self.cx.run().resources();
        // The other half is for sorts and hash tables, which pay far more for spilling.
        let has_room = resources.pool.reserved() + size <= resources.memory_limit / 2;
        if has_room && self.reservation.try_grow(size).is_ok() {
            return Ok(Stored::Memory(batch, self.reservation.take()));
        }
        let file = self.file.take().map_or_else(SpillFile::create, Ok)?;
        Ok(Stored::Disk(self.file.insert(file).write(&batch)?))
    }
}

impl Stored {
    pub fn load(&self) -> Result<Batch> {
        match self {
            Self::Memory(batch, _) => Ok(batch.clone()),
            Self::Disk(spilled) => spilled.load(),
        }
    }
}
