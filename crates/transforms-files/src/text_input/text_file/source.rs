//! Walks the files of a text file input, chunk by chunk.

use std::sync::Arc;

use penstock_core::{
    Batches, Code, FilePart, MemoryReservation, NodeContext, Output, Result, Shard, ShardSize,
    Source, Split, Splits,
};
use penstock_files::charset::Charset;
use penstock_files::compression::{self, Compression};
use penstock_files::text::{Chunk, Chunks, Misfit, cut_files};

use super::errors::BadFiles;
use super::files::{self, Files, InputFile};
use super::lines::{Layout, Lines};
use super::ordered::Queue;
use super::rows::{FileRow, Piece, Rows};
use crate::result_files::ResultFiles;
use crate::text_input::chunk_bytes;
use crate::text_input::fit::{FitCheck, Widths};

pub struct TextSource {
    pub files: Files,
    pub charset: Charset,
    pub compression: Compression,
    pub is_delimited: bool,
    pub layout: Arc<Layout>,
    pub rows: Arc<Rows>,
    pub bad_files: BadFiles,
    pub results: ResultFiles,
    pub fit: FitCheck,
}

impl Source for TextSource {
    fn splits(self: Box<Self>, inputs: Vec<Batches>, cx: &NodeContext) -> Result<Splits> {
        let memory = cx.reserve_memory();
        let mut reader = Reader {
            files: self.files.list(inputs, cx, &self.bad_files, &memory)?.into_iter().enumerate(),
            _files_memory: memory,
            source: *self,
            cx: cx.clone(),
            open: None,
            queue: Queue::default(),
            lines_counted: 0,
            next_row: 1,
        };
        Ok(Box::new(std::iter::from_fn(move || reader.next_split().transpose())))
    }

    fn shards(&self, size: ShardSize) -> Result<Vec<Shard>> {
        let is_divisible = |paths: &Vec<_>| {
            self.layout.is_flat() && self.rows.are_independent(paths.len()) && !self.bad_files.skips
        };
        let Some(paths) = self.files.plain_paths().filter(is_divisible) else {
            return Ok(Vec::new());
        };
        let is_bytewise = self.compression == Compression::None
            && self.rows.dialect.is_bytewise(&self.charset)
            && (self.charset.is_utf8() || self.layout.filters.is_empty());
        let shards = cut_files(&paths, size, |path, cutter| {
            let reader = Compression::None.open(path)?;
            let mut lines = self.lines(reader, &path.to_string_lossy(), Charset::default(), 0);
            while is_bytewise
                && let Some(chunk) = lines.next_chunk()?
                && cutter.show(&lines.chunks, &chunk)
            {}
            Ok(())
        });
        Ok(shards.unwrap_or_default())
    }

    fn narrow(&mut self, shard: Shard) {
        self.files = Files::Shard(shard);
    }
}

impl TextSource {
    /// `counted` is what the files before this one counted towards the limit.
    fn lines(
        &self,
        reader: compression::Reader,
        name: &str,
        charset: Charset,
        counted: u64,
    ) -> Lines {
        let chunks = Chunks::new(reader, name.into(), charset, self.rows.dialect.clone())
            .with_chunk_bytes(chunk_bytes(self.rows.columns.len()));
        Lines::new(chunks, self.layout.clone(), counted)
    }
}

struct Reader {
    source: TextSource,
    cx: NodeContext,
    files: std::iter::Enumerate<std::vec::IntoIter<InputFile>>,
    _files_memory: MemoryReservation,
    open: Option<OpenFile>,
    queue: Queue,
    /// What the limit is compared with.
    lines_counted: u64,
    next_row: u64,
}

struct OpenFile {
    lines: Lines,
    row: Arc<FileRow>,
    /// Known once the first data line is.
    widths: Option<Widths>,
    next_row: u64,
}

impl Reader {
    fn next_split(&mut self) -> Result<Option<Split>> {
        loop {
            self.cx.run().check()?;
            let (mut open, chunk) = match self.open.take() {
                Some(mut open) => {
                    let chunk = open.lines.next_chunk()?;
                    (open, chunk)
                }
                None => {
                    let Some((index, input)) = self.files.next() else { return Ok(None) };
                    match self.start(&input) {
                        Ok(started) => started,
                        Err(cause) if matches!(cause.code, Code::Io | Code::MissingFile) => {
                            let bad_files = &self.source.bad_files;
                            return bad_files.skip(&self.cx, index, &input.file, cause).map(Some);
                        }
                        Err(other) => return Err(other),
                    }
                }
            };
            let counted = std::mem::replace(&mut self.lines_counted, open.lines.picker.input);
            self.cx.counters().input.add((self.lines_counted - counted) as usize);
            let Some(chunk) = chunk else { continue };
            let split = (!chunk.records.is_empty()).then(|| self.split(&mut open, chunk));
            self.open = Some(open);
            if split.is_some() {
                return Ok(split);
            }
        }
    }

    /// Reads the first chunk too, as only that shows whether the file can be unpacked.
    fn start(&mut self, input: &InputFile) -> Result<(OpenFile, Option<Chunk>)> {
        let TextSource { charset, compression, rows, results, .. } = &self.source;
        let reader = files::open(&input.file, *compression, &self.cx)?;
        results.add(&input.file.path);
        let lines =
            self.source.lines(reader, &input.file.to_string(), charset.clone(), self.lines_counted);
        let mut open =
            OpenFile { lines, row: Arc::new(rows.file_row(input)?), widths: None, next_row: 1 };
        if let Some(part) = input.part.as_ref().filter(|_| *compression == Compression::None) {
            self.enter(&mut open, part)?;
        }
        let chunk = open.lines.next_chunk()?;
        self.cx.counters().updated.add(usize::from(open.next_row == 1));
        Ok((open, chunk))
    }

    /// Reads past the header, if it lies before `part`, and goes on there.
    fn enter(&mut self, open: &mut OpenFile, part: &FilePart) -> Result<()> {
        while part.start > 0
            && open.widths.is_none()
            && let Some(chunk) = open.lines.next_chunk()?
        {
            open.widths = (!chunk.records.is_empty()).then(|| self.check_fit(&open.lines, &chunk));
        }
        open.lines.picker.input = self.lines_counted;
        open.next_row += part.rows_before;
        self.next_row = open.next_row;
        open.lines.chunks.enter(part)
    }

    fn split(&mut self, open: &mut OpenFile, chunk: Chunk) -> Split {
        let widths = *open.widths.get_or_insert_with(|| self.check_fit(&open.lines, &chunk));
        let first_row = (open.next_row, self.next_row);
        open.next_row += chunk.records.len() as u64;
        self.next_row += chunk.records.len() as u64;
        let (file, ticket) = (open.row.clone(), self.queue.ticket());
        let (rows, piece) =
            (self.source.rows.clone(), Piece { chunk, file, first_row, widths, ticket });
        Box::new(move |out: &mut Output<'_>| rows.emit(piece, out))
    }

    fn check_fit(&mut self, lines: &Lines, data: &Chunk) -> Widths {
        let TextSource { fit, rows, is_delimited, .. } = &mut self.source;
        if lines.chunks.resembles_utf8() {
            fit.report(&self.cx, &Misfit::Utf8, data);
        }
        match is_delimited {
            true => fit.check(&self.cx, lines.picker.header.as_deref(), data, &rows.dialect),
            false => Widths::ANY,
        }
    }
}
