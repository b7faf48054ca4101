//! Any number of output files that are written side by side, with few descriptors and little memory.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use penstock_core::{
    Error, MemoryReservation, NodeContext, Result, Run, RunState, StagedFile, WriteMode, is_url,
};
use penstock_storage::{find, stage};

use crate::compression::{Compression, Encoder};

/// Files beyond these are opened again for each write.
const MOST_HELD_OPEN: usize = 32;
const FILE_BUFFER: usize = 64 << 10;
const ALL_BUFFERS: usize = 16 << 20;
/// About what a deflate stream keeps.
const ENCODER_MEMORY: usize = 400 << 10;

/// The files appear when the run commits, and are whole only after [`FileSet::close_all`].
pub struct FileSet {
    cx: NodeContext,
    compression: Compression,
    mode: WriteMode,
    files: Vec<OutputFile>,
    held_open: usize,
    buffered: usize,
    memory: MemoryReservation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(usize);

struct OutputFile {
    path: PathBuf,
    entry_name: String,
    buffer: Vec<u8>,
    is_held_open: bool,
    state: State,
}

enum State {
    /// Between compressed streams, or before the first.
    Idle(Sink),
    Streaming(Encoder<Sink>),
    Closed,
}

struct Sink {
    cx: NodeContext,
    path: PathBuf,
    held: Option<StagedFile>,
}

/// Makes sure that the folder of `file` is there. An object needs none.
pub fn prepare_folder(file: &Path, may_create: bool, run: &Run) -> Result<()> {
    match file.parent().filter(|folder| !is_url(file) && !folder.is_dir()) {
        None => Ok(()),
        Some(folder) if may_create => run.files().create_folder(folder),
        // A missing permission is not a missing folder.
        Some(folder) => find(folder).and_then(|_| {
            Err(Error::io("write", file, io::Error::other("its folder does not exist"))
                .hint("create the folder, or turn on the option that creates it"))
        }),
    }
}

impl FileSet {
    pub fn new(cx: &NodeContext, compression: Compression, mode: WriteMode) -> Self {
        let (cx, memory) = (cx.clone(), cx.reserve_memory());
        Self { cx, compression, mode, files: Vec::new(), held_open: 0, buffered: 0, memory }
    }

    /// The size of what a file that is opened now would be appended to, if there is such a file.
    pub fn kept_size(&self, path: &Path) -> Result<Option<u64>> {
        Ok(match self.mode {
            WriteMode::Append => {
                self.cx.run().files().size(path, find(path)?.map(|file| file.size))
            }
            WriteMode::Replace => None,
        })
    }

    /// Only a zip file records `entry_name`.
    pub fn open(&mut self, path: &Path, entry_name: String) -> Result<FileId> {
        if !self.compression.can_append() && self.kept_size(path)?.is_some() {
            let message = format!("cannot append to the zip file {}", path.display());
            return Err(Error::failed(message).hint("turn append off, or compress with GZip"));
        }
        let is_held_open = self.held_open < MOST_HELD_OPEN;
        let held = Some(stage(&self.cx, path, self.mode)?).filter(|_| is_held_open);
        self.held_open += usize::from(is_held_open);
        let state = State::Idle(Sink { cx: self.cx.clone(), path: path.to_owned(), held });
        let (path, buffer) = (path.to_owned(), Vec::new());
        self.files.push(OutputFile { path, entry_name, buffer, is_held_open, state });
        Ok(FileId(self.files.len() - 1))
    }

    pub fn write(&mut self, id: FileId, bytes: &[u8]) -> Result<()> {
        let buffer = &mut self.files[id.0].buffer;
        if buffer.len() + bytes.len() >= FILE_BUFFER {
            return self.flush(id, bytes, false);
        }
        buffer.extend_from_slice(bytes);
        self.buffered += bytes.len();
        if self.buffered > ALL_BUFFERS {
            for index in 0..self.files.len() {
                if !self.files[index].buffer.is_empty() {
                    self.flush(FileId(index), &[], false)?;
                }
            }
        }
        Ok(())
    }

    pub fn close(&mut self, id: FileId) -> Result<()> {
        if !matches!(self.files[id.0].state, State::Closed) {
            self.flush(id, &[], true)?;
            self.files[id.0].state = State::Closed;
            self.held_open -= usize::from(self.files[id.0].is_held_open);
        }
        Ok(())
    }

    pub fn close_all(&mut self) -> Result<()> {
        (0..self.files.len()).try_for_each(|index| self.close(FileId(index)))
    }

    /// Writes the buffer and then `more`.
    fn flush(&mut self, id: FileId, more: &[u8], is_last: bool) -> Result<()> {
        let file = &mut self.files[id.0];
        let buffer = std::mem::take(&mut file.buffer);
        self.buffered -= buffer.len();
        self.cx.counters().flushes.add(1);
        // Of the many files that are not held open, only a zip file must keep its encoder.
        let is_counted = !file.is_held_open && !self.compression.can_append();
        let ends_stream = is_last || (!file.is_held_open && !is_counted);
        let failed = |cause| Error::io("write", &file.path, cause);
        let mut encoder = match std::mem::replace(&mut file.state, State::Closed) {
            State::Streaming(encoder) => encoder,
            State::Idle(sink) => {
                if is_counted {
                    self.memory.try_grow(ENCODER_MEMORY).map_err(|_| too_many_archives())?;
                }
                self.compression.encoder(sink, &file.entry_name).map_err(failed)?
            }
            State::Closed => return Err(Error::internal("a write to a closed file")),
        };
        encoder.write_all(&buffer).and_then(|()| encoder.write_all(more)).map_err(failed)?;
        file.state = match ends_stream {
            true => State::Idle(encoder.finish().map_err(failed)?),
            false => State::Streaming(encoder),
        };
        if is_counted && ends_stream {
            self.memory.shrink(ENCODER_MEMORY);
        }
        Ok(())
    }
}

fn too_many_archives() -> Error {
    Error::limit("too many zip files are being written at once")
        .hint("raise --memory, or compress with GZip")
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.held {
            Some(file) => file.write(bytes),
            // An encoder that is dropped after a failure must not start a new draft.
            None if self.cx.run().state() == RunState::Failed => Ok(bytes.len()),
            None => {
                let file = stage(&self.cx, &self.path, WriteMode::Append);
                file.map_err(|error| io::Error::other(error.to_string()))?.write(bytes)
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
