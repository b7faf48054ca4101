//! State as files of rows. A file is a run of frames: a length, a checksum and an encoded batch.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{
    Batch, Batches, Code, Counter, Error, Kernel, NodeContext, Ordered, Output, Result, Source,
    Split, Splits, Spread, StagedFile, Task, WriteMode,
};
use penstock_storage::Input;
use serde::{Deserialize, Serialize};

use crate::{Marker, Store, folders};

const FILE_NAME: &str = "rows";
const HEADER_BYTES: u64 = 12;

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct StateFile {
    /// The folder, within its generation's, that holds the file.
    pub name: String,
    pub rows: u64,
    pub bytes: u64,
}

pub(crate) fn name_of(marker: Marker, operator: &str) -> String {
    format!("{}-{operator}", marker.batch)
}

pub(crate) fn path_of(generation: &Path, name: &str) -> PathBuf {
    generation.join(name).join(FILE_NAME)
}

/// Writes one state file, which appears when its run commits.
#[derive(Clone)]
pub struct StateWriter(Arc<Target>);

struct Target {
    name: String,
    generation: PathBuf,
    rows: Counter,
    bytes: Counter,
}

impl StateWriter {
    pub(crate) fn new(generation: PathBuf, name: String) -> Self {
        let (rows, bytes) = Default::default();
        Self(Arc::new(Target { name, generation, rows, bytes }))
    }

    /// A sink, which must run in this process.
    pub fn task(&self) -> Task {
        Task::kernel(Sink { target: self.0.clone(), file: Ordered::new(None) })
    }

    /// After the run: the file, unless it got no rows.
    pub fn written(&self) -> Result<Option<StateFile>> {
        let Target { name, generation, rows, bytes } = &*self.0;
        if rows.get() == 0 {
            return Ok(None);
        }
        folders::make_durable(&path_of(generation, name), 2)?;
        Ok(Some(StateFile { name: name.clone(), rows: rows.get(), bytes: bytes.get() }))
    }
}

struct Sink {
    target: Arc<Target>,
    file: Ordered<Option<StagedFile>>,
}

impl Kernel for Sink {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let Target { name, generation, rows, bytes } = &*self.target;
        let body = batch.encode()?;
        let header = header_of(&body);
        let path = path_of(generation, name);
        let mut file = out.turn(&self.file)?;
        let file = match &mut *file {
            Some(file) => file,
            none => {
                folders::renew(&generation.join(name))?;
                none.insert(penstock_storage::stage(out.cx(), &path, WriteMode::Replace)?)
            }
        };
        let written = file.write_all(&header).and_then(|()| file.write_all(&body));
        written.map_err(|cause| Error::io("write", &path, cause))?;
        rows.add(batch.len());
        bytes.add(header.len() + body.len());
        Ok(())
    }

    fn finish(&self, out: &mut Output<'_>) -> Result<()> {
        *out.turn(&self.file)? = None;
        Ok(())
    }

    fn spread(&self) -> Spread {
        Spread::Single
    }
}

/// A source of these columns of the files' rows. `way_out` is the hint if a file is damaged.
pub fn read_state(
    generation: &Path,
    files: &[StateFile],
    columns: Vec<usize>,
    way_out: &str,
) -> Box<dyn Source> {
    let frames = |file: &StateFile| Frames {
        columns: columns.clone(),
        ..Frames::new(generation, file, way_out)
    };
    Box::new(Reader(files.iter().map(frames).collect()))
}

struct Reader(Vec<Frames>);

impl Source for Reader {
    fn splits(self: Box<Self>, _: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
        Ok(Box::new(self.0.into_iter().flatten()))
    }
}

struct Frames {
    path: PathBuf,
    input: Option<Input>,
    bytes_left: u64,
    columns: Vec<usize>,
    way_out: String,
}

impl Frames {
    fn new(generation: &Path, file: &StateFile, way_out: &str) -> Self {
        Self {
            path: path_of(generation, &file.name),
            input: None,
            bytes_left: file.bytes,
            columns: Vec::new(),
            way_out: way_out.to_owned(),
        }
    }

    fn unreadable(&self, cause: std::io::Error) -> Error {
        Error::io("read the state in", &self.path, cause).hint(&self.way_out)
    }

    fn read(&mut self) -> std::io::Result<Vec<u8>> {
        let input = match &mut self.input {
            Some(input) => input,
            none => none.insert(Input::open(&self.path)?),
        };
        let (mut length, mut checksum) = ([0; 8], [0; 4]);
        input.read_exact(&mut length)?;
        input.read_exact(&mut checksum)?;
        let length = u64::from_le_bytes(length);
        let damaged = || std::io::Error::other("the file is damaged");
        let left = self.bytes_left.checked_sub(length.saturating_add(HEADER_BYTES));
        self.bytes_left = left.ok_or_else(damaged)?;
        let mut body = vec![0; length as usize];
        input.read_exact(&mut body)?;
        (crc32fast::hash(&body) == u32::from_le_bytes(checksum)).then_some(body).ok_or_else(damaged)
    }
}

impl Iterator for Frames {
    type Item = Result<Split>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.bytes_left == 0 {
            return None;
        }
        let columns = self.columns.clone();
        Some(match self.read() {
            Ok(body) => Ok(Box::new(move |out: &mut Output<'_>| {
                let batch = Batch::decode(body)?;
                match columns.iter().all(|&index| index < batch.columns().len()) {
                    true => out.emit(batch.project(&columns)),
                    false => Err(Error::failed("a state file does not fit its checkpoint")),
                }
            })),
            Err(cause) => {
                self.bytes_left = 0;
                Err(self.unreadable(cause).with_code(Code::Io))
            }
        })
    }
}

impl Store {
    /// Stores rows that are in memory.
    pub fn write_state(
        &self,
        marker: Marker,
        operator: &str,
        batches: &[Batch],
    ) -> Result<StateFile> {
        let mut bytes = Vec::new();
        for batch in batches {
            let body = batch.encode()?;
            bytes.extend(header_of(&body).iter().chain(&body));
        }
        let generation = self.generation_folder(marker.generation);
        let name = name_of(marker, operator);
        let path = path_of(&generation, &name);
        folders::renew(&generation.join(&name))?;
        folders::write(&path, &bytes)?;
        folders::make_durable(&path, 2)?;
        let rows = batches.iter().map(|own| own.len() as u64).sum();
        Ok(StateFile { name, rows, bytes: bytes.len() as u64 })
    }

    /// Reads a whole file into memory.
    pub fn load_state(&self, generation: i64, file: &StateFile) -> Result<Vec<Batch>> {
        let mut frames = Frames::new(&self.generation_folder(generation), file, &self.way_out);
        let mut batches = Vec::new();
        while frames.bytes_left > 0 {
            let body = frames.read().map_err(|cause| frames.unreadable(cause))?;
            batches.push(Batch::decode(body)?);
        }
        Ok(batches)
    }
}

fn header_of(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u64).to_le_bytes()[..], &crc32fast::hash(body).to_le_bytes()].concat()
}
