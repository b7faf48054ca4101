//! Reads CSV, JSON and text files: one thread cuts chunks, and all threads decode them.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use penstock_core::{
    BATCH_ROWS, Batch, Batches, Error, FilePart, MemoryReservation, NodeContext, Output, Position,
    Result, Shard, ShardSize, Source, Split, Splits,
};
use penstock_files::text::{Chunk, Framing, Misfit, cut_files};

use super::{Layout, ParquetPart, Records, Scan, assemble, stored_fields, without_codec};

/// What a file that is one record takes in memory while it is decoded, over its size.
const WHOLE_FILE_FACTOR: usize = 4;
const MOST_BATCH_ROWS: usize = 8 * BATCH_ROWS;

pub trait Decoder: Send + Sync {
    fn layout(&self) -> &Layout;

    /// Another decoder, if this file needs its own.
    fn for_file(&self, _path: &str, _size: u64) -> Result<Option<Arc<dyn Decoder>>> {
        Ok(None)
    }

    /// Looks at a file's header and its first records, and may give a warning.
    fn check_start(&self, _header: Option<&[u8]>, _first: &Chunk) -> Result<Option<Error>> {
        Ok(None)
    }

    /// The rows of `chunk`, with the fields at `wanted`.
    fn decode(&self, chunk: Chunk, wanted: &[usize], out: &mut Output<'_>) -> Result<Batch>;
}

pub struct TextSource {
    scan: Scan,
    decoder: Arc<dyn Decoder>,
}

impl TextSource {
    pub fn new(scan: Scan, decoder: Arc<dyn Decoder>) -> Self {
        Self { scan, decoder }
    }
}

impl Source for TextSource {
    fn splits(mut self: Box<Self>, _: Vec<Batches>, cx: &NodeContext) -> Result<Splits> {
        let files = self.scan.start(cx)?.into_iter();
        let mut reader =
            Reader { source: *self, cx: cx.clone(), files, open: None, warned: HashSet::new() };
        Ok(Box::new(std::iter::from_fn(move || reader.next_split().transpose())))
    }

    fn shards(&self, size: ShardSize) -> Result<Vec<Shard>> {
        let layout = self.decoder.layout();
        let paths = Vec::from_iter(self.scan.files.iter().map(|file| PathBuf::from(&file.path)));
        let shards = cut_files(&paths, size, |path, cutter| {
            let path = path.to_string_lossy();
            if without_codec(&path) == path
                && layout.documents.is_none()
                && !matches!(layout.framing, Framing::Whole)
            {
                let mut records = layout.open(&path, u64::MAX)?;
                while let Some(chunk) = records.next().transpose()?
                    && cutter.show(&records.chunks, &chunk)
                {}
            }
            Ok(())
        });
        Ok(shards.unwrap_or_default())
    }

    fn narrow(&mut self, shard: Shard) {
        self.scan.shard = Some(shard);
    }
}

struct Reader {
    source: TextSource,
    cx: NodeContext,
    files: std::vec::IntoIter<(Arc<ParquetPart>, Option<FilePart>)>,
    open: Option<OpenFile>,
    /// Many files may share a misfit, which is told once.
    warned: HashSet<String>,
}

struct OpenFile {
    file: Arc<ParquetPart>,
    decoder: Arc<dyn Decoder>,
    records: Records,
    is_at_start: bool,
}

impl Reader {
    fn next_split(&mut self) -> Result<Option<Split>> {
        loop {
            self.cx.run().check()?;
            if let Some(open) = &mut self.open
                && let Some(chunk) = open.records.next().transpose()?
            {
                if std::mem::take(&mut open.is_at_start)
                    && let Some(warning) = check_start(&*open.decoder, &open.records, &chunk)?
                    && self.warned.insert(warning.message.clone())
                {
                    self.cx.warn(warning);
                }
                let (file, decoder) = (open.file.clone(), open.decoder.clone());
                return Ok(Some(self.split(file, decoder, chunk)));
            }
            let Some((file, part)) = self.files.next() else { return Ok(None) };
            self.open = self.source.scan.opened(self.open_file(file, part))?;
            for warning in self.open.iter_mut().flat_map(|open| open.records.doubts.drain(..)) {
                if self.warned.insert(warning.message.clone()) {
                    self.cx.warn(warning);
                }
            }
        }
    }

    fn open_file(&self, file: Arc<ParquetPart>, part: Option<FilePart>) -> Result<OpenFile> {
        let layout = self.source.decoder.layout();
        reserve_whole(layout, file.size as usize, &self.cx)?;
        let mut records = layout.open(&file.path, file.size)?;
        let is_at_start = part.as_ref().is_none_or(|part| part.start == 0);
        if let Some(part) = part.filter(|part| part.start > 0 || part.end < file.size) {
            records.chunks.enter(&FilePart { end: part.end.min(file.size), ..part })?;
        }
        if !is_at_start {
            records.expect_rows();
        }
        let own = self.source.decoder.for_file(&file.path, file.size)?;
        let decoder = own.unwrap_or_else(|| self.source.decoder.clone());
        Ok(OpenFile { file, decoder, records, is_at_start })
    }

    fn split(&self, file: Arc<ParquetPart>, decoder: Arc<dyn Decoder>, chunk: Chunk) -> Split {
        let request = self.source.scan.request.clone();
        Box::new(move |out: &mut Output<'_>| {
            let first = chunk.records.first().map_or(0, |record| chunk.bytes(record).len());
            let _memory = reserve_whole(decoder.layout(), first, out.cx())?;
            let rows = decoder.decode(chunk, &stored_fields(&request, &file), out)?;
            let len = rows.len();
            let columns = assemble(&request, &file, len, &mut rows.columns().iter().cloned())?;
            let rows = rows.with_columns(columns);
            out.cx().counters().input.add(len);
            if len <= MOST_BATCH_ROWS {
                return out.emit(rows);
            }
            let mut starts = (0..len).step_by(BATCH_ROWS);
            starts.try_for_each(|start| out.emit(rows.slice(start, BATCH_ROWS.min(len - start))))
        })
    }
}

/// Room for a file of so many bytes, if it is one record.
fn reserve_whole(
    layout: &Layout,
    bytes: usize,
    cx: &NodeContext,
) -> Result<Option<MemoryReservation>> {
    if !matches!(layout.framing, Framing::Whole) {
        return Ok(None);
    }
    let memory = cx.reserve_memory();
    memory.try_grow(bytes.saturating_mul(WHOLE_FILE_FACTOR))?;
    Ok(Some(memory))
}

fn check_start(decoder: &dyn Decoder, records: &Records, first: &Chunk) -> Result<Option<Error>> {
    let (header, position) = match &records.header {
        Some((text, position)) => (Some(text.as_slice()), position.clone()),
        None => (None, Position::file(first.file().clone())),
    };
    let locate = |error: Error| error.in_data(Some(position.clone()));
    let warning = decoder.check_start(header, first).map_err(locate)?;
    let encoding = records.chunks.resembles_utf8().then(|| Misfit::Utf8.to_warning());
    Ok(encoding.or(warning).map(locate))
}
