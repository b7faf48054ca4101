//! A data file whose row groups are encoded by several threads, and stored in order.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions,
    compute_leaves,
};
use parquet::errors::ParquetError;
use parquet::file::writer::SerializedFileWriter;
use penstock_core::{Batch, Error, NodeContext, Result, blocking};

use super::sink::Key;
use super::{Target, encoding, statistics};
use crate::{DataFile, durable, partition};

pub struct OpenFile {
    target: Arc<Target>,
    /// Its place among the target's files.
    number: usize,
    /// Within the table's folder.
    name: String,
    key: Key,
    factory: ArrowRowGroupWriterFactory,
    /// For each of Parquet's columns, the index of the field that it is part of.
    roots: Vec<usize>,
    progress: Mutex<Progress>,
}

struct Progress {
    writer: SerializedFileWriter<Appender>,
    next: usize,
    /// Groups that wait for an earlier one, each with whether it ends the file.
    early: BTreeMap<usize, (Vec<ArrowColumnChunk>, bool)>,
}

pub struct Group {
    pub file: Arc<OpenFile>,
    pub index: usize,
    /// Empty if it only ends the file.
    pub batches: Vec<Batch>,
    pub ends_file: bool,
}

impl Group {
    /// With `spare_cores`, its columns are encoded side by side.
    pub fn write(self, spare_cores: Option<&NodeContext>) -> Result<()> {
        let Self { file, index, batches, ends_file } = self;
        let chunks = match batches.is_empty() {
            true => Vec::new(),
            false => file.encode(index, &batches, spare_cores)?,
        };
        drop(batches);
        blocking(|| file.store(index, chunks, ends_file)).map_err(|cause| file.unwritable(cause))
    }
}

impl OpenFile {
    pub(super) fn new(target: &Arc<Target>, key: &Key, first_rows: &[Batch]) -> Result<Self> {
        let columns = target.definition.partition_columns.iter().zip(key);
        let folders = columns.map(|(column, value)| partition::folder(column, value.as_deref()));
        let mut files = target.files.lock();
        let (number, folder) = (files.len(), String::from_iter(folders));
        let name = format!("{folder}part-{}-{number:05}.snappy.parquet", target.id);
        let path = target.location.join(&name);
        files.push((path.clone(), None));
        drop(files);
        let options = ArrowWriterOptions::new()
            .with_properties(encoding::properties(&target.schema, first_rows)?)
            .with_skip_arrow_metadata(true);
        let sink = Appender { path, file: None, exists: false };
        let (writer, factory) =
            ArrowWriter::try_new_with_options(sink, target.schema.clone(), options)
                .and_then(ArrowWriter::into_serialized_writer)
                .map_err(Error::internal)?;
        let layout = writer.schema_descr();
        let roots =
            (0..layout.num_columns()).map(|leaf| layout.get_column_root_idx(leaf)).collect();
        let progress = Mutex::new(Progress { writer, next: 0, early: BTreeMap::new() });
        Ok(Self {
            target: target.clone(),
            number,
            name,
            key: key.clone(),
            factory,
            roots,
            progress,
        })
    }

    fn encode(
        &self,
        index: usize,
        batches: &[Batch],
        spare_cores: Option<&NodeContext>,
    ) -> Result<Vec<ArrowColumnChunk>> {
        let schema = &self.target.schema;
        let mut fields = Vec::from_iter((0..schema.fields().len()).map(|own| (own, Vec::new())));
        let writers = self.factory.create_column_writers(index).map_err(Error::internal)?;
        writers.into_iter().zip(&self.roots).for_each(|(own, &root)| fields[root].1.push(own));
        let encode = |(field, mut writers): (usize, Vec<ArrowColumnWriter>)| {
            for batch in batches {
                let leaves = compute_leaves(schema.field(field), batch.column(field))?;
                writers.iter_mut().zip(&leaves).try_for_each(|(own, leaf)| own.write(leaf))?;
            }
            writers.into_iter().map(ArrowColumnWriter::close).collect::<Result<Vec<_>, _>>()
        };
        let encode = |field| encode(field).map_err(|cause| self.unwritable(cause));
        let chunks = match spare_cores {
            Some(cx) => cx.parallel(fields, encode)?,
            None => fields.into_iter().map(encode).collect::<Result<_>>()?,
        };
        Ok(chunks.into_iter().flatten().collect())
    }

    fn store(
        &self,
        index: usize,
        chunks: Vec<ArrowColumnChunk>,
        ends_file: bool,
    ) -> Result<(), ParquetError> {
        let Progress { writer, next, early } = &mut *self.progress.lock();
        early.insert(index, (chunks, ends_file));
        while let Some((chunks, ends_file)) = early.remove(next) {
            *next += 1;
            if !chunks.is_empty() {
                let mut group = writer.next_row_group()?;
                chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
                group.close()?;
            }
            match ends_file {
                true => self.close(writer)?,
                false => writer.flush()?,
            }
        }
        Ok(())
    }

    fn close(&self, writer: &mut SerializedFileWriter<Appender>) -> Result<(), ParquetError> {
        let Target { location, definition, stored_indices, files, .. } = &*self.target;
        let footer = writer.finish()?;
        writer.flush()?;
        let path = location.join(&self.name);
        File::open(&path)?.sync_all()?;
        durable::sync_name(&path);
        let columns = self.roots.iter().map(|&root| &definition.columns[stored_indices[root]]);
        let values = definition.partition_columns.iter().cloned().zip(self.key.clone());
        files.lock()[self.number].1 = Some(DataFile {
            path: self.name.replace('%', "%25"),
            size: writer.bytes_written() as u64,
            modification_time: 0,
            partition_values: values.collect(),
            stats: Some(statistics::summarise(&footer, columns)),
        });
        Ok(())
    }

    fn unwritable(&self, cause: ParquetError) -> Error {
        penstock_files::parquet::unwritable(&self.target.location.join(&self.name), cause)
    }
}

/// Keeps its file open only until a flush, as there may be more partitions than descriptors.
struct Appender {
    path: PathBuf,
    file: Option<File>,
    exists: bool,
}

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(file) = &mut self.file {
            return file.write(bytes);
        }
        if let Some(folder) = self.path.parent().filter(|_| !self.exists) {
            durable::create_folder(folder).map_err(|e| io::Error::other(e.message.clone()))?;
        }
        let file = File::options().append(true).create_new(!self.exists).open(&self.path)?;
        self.exists = true;
        self.file.insert(file).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file = None;
        Ok(())
    }
}
