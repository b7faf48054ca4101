//! A batch in a stream: three lengths, the name of the file that it was read from, its layout, and
//! Arrow's bytes.

use std::collections::HashMap;
use std::io::Read;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt64Array};
use arrow::datatypes::UInt64Type;
use penstock_core::{Batch, Error, Locator, Position, Result};

pub struct Frame {
    /// If it is not empty, the last column of the body holds each row's line in that file.
    file: Vec<u8>,
    /// For each column of the batch, its index in the body as four bytes.
    layout: Vec<u8>,
    body: Vec<u8>,
}

/// The distinct columns of a batch, and the layout that restores it. A group's key, for one, is
/// there as it is compared and as it is given back, and mostly these are one array.
pub fn without_repeats(batch: &Batch) -> (Batch, Vec<u8>) {
    let (mut distinct, mut layout) = (Vec::new(), Vec::new());
    let mut places = HashMap::new();
    for column in batch.columns() {
        let index = places.entry(Arc::as_ptr(column).cast::<()>()).or_insert_with(|| {
            distinct.push(column.clone());
            distinct.len() as u32 - 1
        });
        layout.extend(index.to_le_bytes());
    }
    (batch.with_columns(distinct), layout)
}

impl Frame {
    pub fn new(batch: &Batch, layout: Vec<u8>, keeps_lines: bool) -> Result<Self> {
        let Some(first) = batch.position(0).filter(|_| keeps_lines) else {
            return Ok(Self { file: Vec::new(), layout, body: batch.encode()? });
        };
        let lines: UInt64Array = (0..batch.len()).map(|row| batch.position(row)?.line).collect();
        let body = batch.append([Arc::new(lines) as ArrayRef]).encode()?;
        Ok(Self { file: first.file.as_bytes().to_vec(), layout, body })
    }

    pub fn parts(&self) -> (Vec<u8>, &[u8]) {
        let lengths = [&self.file, &self.layout, &self.body].map(|own| own.len() as u64);
        let lengths = lengths.map(u64::to_le_bytes);
        ([lengths.as_flattened(), &self.file, &self.layout].concat(), &self.body)
    }

    pub fn read(stream: &mut dyn Read) -> std::io::Result<Self> {
        let mut lengths = [[0; 8]; 3];
        stream.read_exact(lengths.as_flattened_mut())?;
        let [file, layout, body] = lengths.map(|length| {
            let length = u64::from_le_bytes(length);
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(length as usize)?;
            match stream.take(length).read_to_end(&mut bytes)? as u64 == length {
                true => Ok(bytes),
                false => Err(std::io::Error::from(std::io::ErrorKind::UnexpectedEof)),
            }
        });
        Ok(Self { file: file?, layout: layout?, body: body? })
    }

    pub fn into_batch(self) -> Result<Batch> {
        let sent = Batch::decode(self.body)?;
        let column = |index: &[u8; 4]| sent.columns().get(u32::from_le_bytes(*index) as usize);
        let columns = self.layout.as_chunks().0.iter().map(|index| column(index).cloned());
        let columns = columns.collect::<Option<_>>();
        let batch =
            sent.with_columns(columns.ok_or_else(|| Error::internal("a frame lacks a column"))?);
        if self.file.is_empty() {
            return Ok(batch);
        }
        let lines = sent.columns().last().and_then(|own| own.as_primitive_opt::<UInt64Type>());
        let lines = lines.cloned().ok_or_else(|| Error::internal("a frame has no lines"))?;
        let file = String::from_utf8_lossy(&self.file).into();
        Ok(batch.located(Arc::new(Lines { file, lines })))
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
