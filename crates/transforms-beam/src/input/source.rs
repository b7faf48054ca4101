//! Walks the files of a Beam input, chunk by chunk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{
    Batches, Error, FilePart, NodeContext, Output, Position, Result, Shard, ShardSize, Source,
    Split, Splits,
};
use penstock_files::charset::Charset;
use penstock_files::compression::Compression;
use penstock_files::text::{Chunk, Chunks, cut_files};
use penstock_transforms_files::text::{FitCheck, Widths, chunk_bytes};

use super::glob::Glob;
use super::rows::Rows;
use super::separator::Separator;

pub struct BeamSource {
    pub glob: Glob,
    pub rows: Arc<Rows>,
    /// The definition's, which is only warned about.
    pub enclosure: String,
    pub shard: Option<Shard>,
}

impl Source for BeamSource {
    fn splits(mut self: Box<Self>, _: Vec<Batches>, cx: &NodeContext) -> Result<Splits> {
        let files: Vec<_> = match self.shard.take() {
            Some(parts) => {
                parts.into_iter().map(|at| (PathBuf::from(&at.name), Some(at))).collect()
            }
            None => self.glob.files(Some(cx.run()))?.into_iter().map(|path| (path, None)).collect(),
        };
        let names = self.rows.conversions.iter().map(|column| column.field.name.clone());
        let (fit, files) = (FitCheck::new(names.collect()), files.into_iter());
        let mut reader = Reader { source: *self, cx: cx.clone(), fit, files, open: None };
        Ok(Box::new(std::iter::from_fn(move || reader.next_split().transpose())))
    }

    fn shards(&self, size: ShardSize) -> Result<Vec<Shard>> {
        // The one reader of all the files reports what is wrong.
        let Ok(files) = self.glob.files(None) else { return Ok(Vec::new()) };
        let shards = cut_files(&files, size, |path, cutter| {
            let mut chunks = self.open(path)?;
            while compression(path) == Compression::None
                && let Some(chunk) = chunks.next().transpose()?
                && cutter.show(&chunks, &chunk)
            {}
            Ok(())
        });
        Ok(shards.unwrap_or_default())
    }

    fn narrow(&mut self, shard: Shard) {
        self.shard = Some(shard);
    }
}

impl BeamSource {
    fn open(&self, path: &Path) -> Result<Chunks> {
        let (reader, name) = (compression(path).open(path)?, path.to_string_lossy().into());
        let chunks = Chunks::new(reader, name, Charset::default(), self.rows.dialect.clone());
        Ok(chunks.with_chunk_bytes(chunk_bytes(self.rows.conversions.len())))
    }
}

fn compression(path: &Path) -> Compression {
    match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
        true => Compression::Gzip,
        false => Compression::None,
    }
}

struct Reader {
    source: BeamSource,
    cx: NodeContext,
    fit: FitCheck,
    files: std::vec::IntoIter<(PathBuf, Option<FilePart>)>,
    open: Option<(Chunks, Widths)>,
}

impl Reader {
    fn next_split(&mut self) -> Result<Option<Split>> {
        loop {
            self.cx.run().check()?;
            let next = match &mut self.open {
                Some((chunks, widths)) => chunks.next().transpose()?.map(|chunk| (chunk, *widths)),
                None => match self.files.next() {
                    Some((path, part)) => self.start(&path, part)?,
                    None => return Ok(None),
                },
            };
            match next {
                None => self.open = None,
                Some((chunk, _)) if chunk.records.is_empty() => {}
                Some((chunk, widths)) => {
                    let rows = self.source.rows.clone();
                    let split = move |out: &mut Output<'_>| rows.emit(chunk, widths, out);
                    return Ok(Some(Box::new(split)));
                }
            }
        }
    }

    /// Returns the file's first chunk, which is emptied if `part` starts later.
    fn start(&mut self, path: &Path, part: Option<FilePart>) -> Result<Option<(Chunk, Widths)>> {
        let mut chunks = self.source.open(path)?;
        let mut part = part.filter(|_| compression(path) == Compression::None);
        if let Some(first_part) = part.take_if(|part| part.start == 0) {
            chunks.enter(&first_part)?;
        }
        let Some(mut chunk) = chunks.next().transpose()? else { return Ok(None) };
        let widths = self.check_fit(&chunk);
        if let Some(later_part) = part {
            chunks.enter(&later_part)?;
            chunk.records.clear();
        }
        self.open = Some((chunks, widths));
        Ok(Some((chunk, widths)))
    }

    fn check_fit(&mut self, chunk: &Chunk) -> Widths {
        let BeamSource { rows, enclosure, .. } = &mut self.source;
        let mut lines = chunk.records.iter().map(|record| chunk.bytes(record));
        if !enclosure.is_empty()
            && lines.any(|line| memchr::memmem::find(line, enclosure.as_bytes()).is_some())
        {
            let message = format!("the enclosure {enclosure} is read as part of the values");
            let warning = Error::warning(message).hint("read such files with CSV Input");
            self.cx.warn(warning.in_data(Some(Position::file(chunk.file().clone()))));
            enclosure.clear();
        }
        match rows.separator {
            Separator::Text(_) => self.fit.check(&self.cx, None, chunk, &rows.dialect),
            Separator::Pattern(_) => Widths::ANY,
        }
    }
}
