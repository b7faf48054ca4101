//! A batch in a stream: two lengths, the name of the file that it was read from, and Arrow's bytes.

use std::io::Read;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt64Array};
use arrow::datatypes::UInt64Type;
use penstock_core::{Batch, Error, Locator, Position, Result};

pub struct Frame {
    /// If it is not empty, the last column holds each row's line in that file.
    file: Vec<u8>,
    body: Vec<u8>,
}

impl Frame {
    pub fn new(batch: &Batch, keeps_lines: bool) -> Result<Self> {
        let Some(first) = batch.position(0).filter(|_| keeps_lines) else {
            return Ok(Self { file: Vec::new(), body: batch.encode()? });
        };
        let lines: UInt64Array = (0..batch.len()).map(|row| batch.position(row)?.line).collect();
        let body = batch.append([Arc::new(lines) as ArrayRef]).encode()?;
        Ok(Self { file: first.file.as_bytes().to_vec(), body })
    }

    pub fn parts(&self) -> (Vec<u8>, &[u8]) {
        let lengths = [self.file.len(), self.body.len()].map(|len| (len as u64).to_le_bytes());
        ([lengths.as_flattened(), &self.file].concat(), &self.body)
    }

    pub fn read(stream: &mut dyn Read) -> std::io::Result<Self> {
        let mut lengths = [[0; 8]; 2];
        stream.read_exact(lengths.as_flattened_mut())?;
        let [file, body] = lengths.map(|length| {
            let length = u64::from_le_bytes(length);
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(length as usize)?;
            match stream.take(length).read_to_end(&mut bytes)? as u64 == length {
                true => Ok(bytes),
                false => Err(std::io::Error::from(std::io::ErrorKind::UnexpectedEof)),
            }
        });
        Ok(Self { file: file?, body: body? })
    }

    pub fn into_batch(self) -> Result<Batch> {
        let batch = Batch::decode(self.body)?;
        let Some((lines, columns)) = batch.columns().split_last().filter(|_| !self.file.is_empty())
        else {
            return Ok(batch);
        };
        let lines = lines.as_primitive_opt::<UInt64Type>().cloned();
        let lines = lines.ok_or_else(|| Error::internal("a frame has no lines"))?;
        let file = String::from_utf8_lossy(&self.file).into();
        Ok(batch.with_columns(columns.to_vec()).located(Arc::new(Lines { file, lines })))
    }
}

struct Lines {
    file: Arc<str>,
    lines: UInt64Array,
}

impl Locator for Lines {
    fn locate(&self, row: usize) -> Position {
        let line = self.lines.values().get(row).copied().filter(|&line| line > 0);
        Position { file: self.file.clone(), line, column: None }
    }
}
