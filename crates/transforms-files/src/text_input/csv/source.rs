//! Walks the files of a CSV input, chunk by chunk.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{
    Batches, FilePart, MemoryReservation, NodeContext, Output, Result, Shard, ShardSize, Source,
    Split, Splits,
};
use penstock_files::charset::Charset;
use penstock_files::compression::Compression;
use penstock_files::text::{Chunk, Chunks, Misfit, Record, cut_files};
use penstock_hop_model::data_path;
use penstock_hop_pipeline::{Column, Lane};
use penstock_hop_values::{Value, strings};

use super::rows::{Piece, Rows};
use crate::result_files::ResultFiles;
use crate::text_input::chunk_bytes;
use crate::text_input::fit::{FitCheck, Widths};

pub enum Names {
    One(String),
    Incoming(Box<Column>),
}

pub struct CsvSource {
    pub names: Names,
    pub rows: Arc<Rows>,
    pub charset: Charset,
    pub has_header: bool,
    /// The copy whose share of the bytes is read, if not all are.
    pub share: Option<Lane>,
    /// The only part of the file that is read, if it is one of several shards.
    pub part: Option<FilePart>,
    pub results: ResultFiles,
}

struct CsvFile {
    name: String,
    path: PathBuf,
    /// The rows that start here are read.
    bytes: Range<u64>,
}

impl Source for CsvSource {
    fn splits(self: Box<Self>, inputs: Vec<Batches>, cx: &NodeContext) -> Result<Splits> {
        let (mut files, memory) = (Vec::new(), cx.reserve_memory());
        for name in self.names.read(inputs, &memory)? {
            let path = data_path(&name)?;
            cx.run().files().settle(&path)?;
            files.push(CsvFile { name, path, bytes: 0..u64::MAX });
        }
        if let Some(lane) = &self.share {
            files = share_of(files, lane)?;
        }
        let names = self.rows.conversions.iter().map(|column| column.field.name.clone());
        let (fit, files) = (FitCheck::new(names.collect()), files.into_iter());
        let mut reader =
            Reader { source: *self, cx: cx.clone(), fit, files, _files_memory: memory, open: None };
        Ok(Box::new(std::iter::from_fn(move || reader.next_split().transpose())))
    }

    fn shards(&self, size: ShardSize) -> Result<Vec<Shard>> {
        let (Names::One(name), None) = (&self.names, &self.share) else { return Ok(Vec::new()) };
        let shards = cut_files(&[data_path(name)?], size, |path, cutter| {
            let mut records = self.open(path, Charset::default())?;
            while self.rows.dialect.is_bytewise(&self.charset)
                && let Some((chunk, _)) = records.next_chunk()?
                && cutter.show(&records.chunks, &chunk)
            {}
            Ok(())
        });
        Ok(shards.unwrap_or_default())
    }

    fn narrow(&mut self, shard: Shard) {
        self.part = shard.into_iter().next();
    }
}

impl CsvSource {
    fn open(&self, path: &Path, charset: Charset) -> Result<Records> {
        let (reader, fields) = (Compression::None.open(path)?, self.rows.conversions.len());
        let name = path.to_string_lossy().into();
        let chunks = Chunks::new(reader, name, charset, self.rows.dialect.clone())
            .with_chunk_bytes(chunk_bytes(fields))
            .with_header(self.has_header);
        let padding = (!self.rows.dialect.separator.starts_with(' ')).then_some(b' ');
        Ok(Records { chunks, awaits_header: self.has_header, skips_blanks: fields > 1, padding })
    }
}

/// The chunks of one file, with one record for each row.
struct Records {
    chunks: Chunks,
    awaits_header: bool,
    skips_blanks: bool,
    /// What a blank line may hold: spaces, unless they separate fields.
    padding: Option<u8>,
}

impl Records {
    /// Also returns the header, if it was in this chunk.
    fn next_chunk(&mut self) -> Result<Option<(Chunk, Option<Record>)>> {
        let Some(mut chunk) = self.chunks.next().transpose()? else { return Ok(None) };
        if self.skips_blanks {
            chunk.retain(|line| !line.iter().all(|&byte| Some(byte) == self.padding));
        }
        let mut header = None;
        if self.awaits_header {
            let blanks = chunk.records.iter().take_while(|record| record.is_empty()).count();
            header = chunk.records.get(blanks).copied();
            chunk.records.drain(..blanks + usize::from(header.is_some()));
            self.awaits_header = header.is_none();
        }
        Ok(Some((chunk, header)))
    }
}

impl Names {
    fn read(&self, inputs: Vec<Batches>, memory: &MemoryReservation) -> Result<Vec<String>> {
        let column = match self {
            Self::One(name) => return Ok(vec![name.clone()]),
            Self::Incoming(column) => column,
        };
        let mut names = Vec::new();
        for batch in inputs.into_iter().flatten() {
            let values = column.values(&batch?)?;
            for name in strings(&values)?.iter().map(Option::unwrap_or_default) {
                memory.try_grow(size_of::<CsvFile>() + 2 * name.len())?;
                names.push(name.to_owned());
            }
        }
        Ok(names)
    }
}

/// Cuts the files' bytes, laid end to end, into one equal range for each copy.
fn share_of(files: Vec<CsvFile>, lane: &Lane) -> Result<Vec<CsvFile>> {
    let size = |file: &CsvFile| Ok(penstock_storage::metadata(&file.path)?.size);
    let sizes = files.iter().map(size).collect::<Result<Vec<u64>>>()?;
    let (copy, copies) = (lane.copy as u64, lane.copies as u64);
    let block = (sizes.iter().sum::<u64>() + copies / 2) / copies;
    let mut start = block * copy;
    let mut end = if copy + 1 == copies { u64::MAX } else { start + block };
    let mut shares = Vec::new();
    for (file, size) in files.into_iter().zip(sizes) {
        if start < size.min(end) {
            // Decoded text may be longer than its file.
            shares.push(CsvFile { bytes: start..if end < size { end } else { u64::MAX }, ..file });
        }
        (start, end) = (start.saturating_sub(size), end.saturating_sub(size));
    }
    Ok(shares)
}

struct Reader {
    source: CsvSource,
    cx: NodeContext,
    fit: FitCheck,
    files: std::vec::IntoIter<CsvFile>,
    _files_memory: MemoryReservation,
    open: Option<OpenFile>,
}

struct OpenFile {
    file: CsvFile,
    records: Records,
    /// Where to go once the header is known.
    later_part: Option<FilePart>,
    /// Known once the first line is.
    widths: Option<Widths>,
    next_row: u64,
}

impl Reader {
    fn next_split(&mut self) -> Result<Option<Split>> {
        loop {
            self.cx.run().check()?;
            if let Some(piece) = self.next_piece()? {
                if piece.chunk.records.is_empty() {
                    continue;
                }
                let rows = self.source.rows.clone();
                return Ok(Some(Box::new(move |out: &mut Output<'_>| rows.emit(piece, out))));
            }
            let Some(file) = self.files.next() else { return Ok(None) };
            self.open = Some(self.open_file(file)?);
        }
    }

    fn open_file(&self, file: CsvFile) -> Result<OpenFile> {
        let mut records = self.source.open(&file.path, self.source.charset.clone())?;
        self.source.results.add(&file.path);
        let mut later_part = self.source.part.clone();
        if let Some(first_part) = later_part.take_if(|part| part.start == 0) {
            records.chunks.enter(&first_part)?;
        }
        Ok(OpenFile { file, records, later_part, widths: None, next_row: 1 })
    }

    /// A copy scans the text before its range too, as only that tells which line ends are quoted.
    fn next_piece(&mut self) -> Result<Option<Piece>> {
        let Some(open) = &mut self.open else { return Ok(None) };
        let Some((mut chunk, header)) = open.records.next_chunk()? else { return Ok(None) };
        if header.is_some() && open.file.bytes.start == 0 && open.later_part.is_none() {
            self.cx.counters().input.add(1);
        }
        if open.widths.is_none() && !open.records.awaits_header {
            if open.records.chunks.resembles_utf8() {
                self.fit.report(&self.cx, &Misfit::Utf8, &chunk);
            }
            let header = header.map(|record| chunk.bytes(&record));
            open.widths = Some(self.fit.check(&self.cx, header, &chunk, &self.source.rows.dialect));
            if let Some(part) = open.later_part.take() {
                open.records.chunks.enter(&part)?;
                open.next_row += part.rows_before;
                chunk.records.clear();
            }
        }

        let before = |offset| chunk.records.partition_point(|r: &Record| chunk.offset(r) < offset);
        let (first, end) = (before(open.file.bytes.start), before(open.file.bytes.end));
        let is_last = end < chunk.records.len();
        chunk.records.truncate(end);
        chunk.records.drain(..first);
        let (first_row, widths) = (open.next_row, open.widths.unwrap_or(Widths::ANY));
        open.next_row += chunk.records.len() as u64;
        let file_name = Value::String(open.file.name.clone());
        self.open.take_if(|_| is_last);
        Ok(Some(Piece { chunk, file_name, first_row, widths }))
    }
}
