//! Cuts text files into shards at the starts of rows.

use std::path::PathBuf;

use penstock_core::{FilePart, Result, Shard, ShardSize};
use penstock_storage::{Kind, metadata};

use super::{Chunk, Chunks};

/// Cuts `files` into shards. `scan` gets each file that is too large for one, and shows its rows to
/// the [`Cutter`]; a file of which it shows none stays whole.
///
/// There are no shards if a file cannot be read, so that the one reader of them all reports it.
pub fn cut_files(
    files: &[PathBuf],
    size: ShardSize,
    mut scan: impl FnMut(&PathBuf, &mut Cutter) -> Result<()>,
) -> Option<Vec<Shard>> {
    let length =
        |path: &PathBuf| metadata(path).ok().filter(|m| m.kind == Kind::File).map(|m| m.size);
    let lengths = files.iter().map(length).collect::<Option<Vec<u64>>>()?;
    let mut cutter = Cutter { room: size.bytes(lengths.iter().sum()), ..Cutter::default() };
    for (path, length) in files.iter().zip(lengths) {
        cutter.part = FilePart { name: path.to_str()?.to_owned(), ..FilePart::default() };
        cutter.rows = 0;
        if length > cutter.room {
            scan(path, &mut cutter).ok()?;
        }
        cutter.end_part(length);
    }
    cutter.shards.extend((!cutter.shard.is_empty()).then_some(cutter.shard));
    Some(cutter.shards)
}

#[derive(Default)]
pub struct Cutter {
    /// How many bytes make a shard.
    room: u64,
    shards: Vec<Shard>,
    shard: Shard,
    /// How many bytes `shard` has.
    filled: u64,
    /// Its end is not known yet.
    part: FilePart,
    /// How many rows of the file have been shown.
    rows: u64,
}

impl Cutter {
    /// Takes a chunk of `chunks` that has one record for each row. Returns whether the file can be
    /// entered midway, and so whether to go on. Each part gets a row, and so the first the header.
    pub fn show(&mut self, chunks: &Chunks, chunk: &Chunk) -> bool {
        let Some(mark) = chunks.verbatim_start() else { return false };
        loop {
            let end = self.part.start + (self.room - self.filled);
            let fitting = chunk.records.partition_point(|record| mark + chunk.offset(record) < end);
            let index = fitting.max((self.part.rows_before + 1).saturating_sub(self.rows) as usize);
            let Some(first) = chunk.records.get(index) else { break };
            let start = mark + chunk.offset(first);
            self.end_part(start);
            self.part.start = start;
            self.part.lines_before = chunk.first_line + u64::from(first.line) - 1;
            self.part.rows_before = self.rows + index as u64;
        }
        self.rows += chunk.records.len() as u64;
        true
    }

    fn end_part(&mut self, end: u64) {
        self.shard.push(FilePart { end, ..self.part.clone() });
        self.filled += end.saturating_sub(self.part.start);
        if self.filled >= self.room {
            self.shards.push(std::mem::take(&mut self.shard));
            self.filled = 0;
        }
    }
}
