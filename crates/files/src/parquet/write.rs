//! Gathers batches into row groups, and encodes the columns of each side by side.

use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnWriter, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{WriterProperties, WriterVersion};
use parquet::file::writer::SerializedFileWriter;
use penstock_core::{
    Batch, Error, MemoryReservation, NodeContext, Result, StagedFile, WriteMode, quoted,
};

const MOST_GROUP_ROWS: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Codec {
    compression: Compression,
    /// With its dot.
    pub extension: &'static str,
}

impl Codec {
    /// By its name in the Parquet format.
    pub fn named(name: &str) -> Result<Self> {
        let (compression, extension) = match name.to_ascii_uppercase().as_str() {
            "" | "UNCOMPRESSED" => (Compression::UNCOMPRESSED, ""),
            "SNAPPY" => (Compression::SNAPPY, ".snappy"),
            "GZIP" => (Compression::GZIP(Default::default()), ".gz"),
            "BROTLI" => (Compression::BROTLI(Default::default()), ".br"),
            "LZ4" => (Compression::LZ4, ".lz4hadoop"),
            "LZ4_RAW" => (Compression::LZ4_RAW, ".lz4raw"),
            "ZSTD" => (Compression::ZSTD(Default::default()), ".zstd"),
            _ => {
                let message = format!("the Parquet compression {}", quoted(name));
                return Err(Error::unsupported(message).hint("choose SNAPPY, GZIP or ZSTD"));
            }
        };
        Ok(Self { compression, extension })
    }
}

pub struct WriteOptions {
    pub codec: Codec,
    pub is_version_2: bool,
    /// Measured before encoding.
    pub group_bytes: usize,
    pub page_bytes: usize,
    pub dictionary_bytes: usize,
}

/// The file appears when the run commits, and is whole only after [`ParquetWriter::close`].
pub struct ParquetWriter {
    cx: NodeContext,
    path: PathBuf,
    schema: SchemaRef,
    file: SerializedFileWriter<BufWriter<StagedFile>>,
    factory: ArrowRowGroupWriterFactory,
    group: Vec<Batch>,
    group_rows: usize,
    group_bytes: usize,
    memory: MemoryReservation,
}

impl ParquetWriter {
    pub fn create(
        path: &Path,
        schema: SchemaRef,
        options: &WriteOptions,
        cx: &NodeContext,
    ) -> Result<Self> {
        let properties = WriterProperties::builder()
            .set_compression(options.codec.compression)
            .set_writer_version(match options.is_version_2 {
                true => WriterVersion::PARQUET_2_0,
                false => WriterVersion::PARQUET_1_0,
            })
            .set_data_page_size_limit(options.page_bytes)
            .set_dictionary_page_size_limit(options.dictionary_bytes);
        let settings = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_skip_arrow_metadata(true);
        let sink = BufWriter::new(penstock_storage::stage(cx, path, WriteMode::Replace)?);
        let (file, factory) =
            ArrowWriter::try_new_with_options(sink, Arc::clone(&schema), settings)
                .and_then(ArrowWriter::into_serialized_writer)
                .map_err(|cause| unwritable(path, cause))?;
        Ok(Self {
            cx: cx.clone(),
            path: path.to_owned(),
            schema,
            file,
            factory,
            group: Vec::new(),
            group_rows: 0,
            group_bytes: options.group_bytes,
            memory: cx.reserve_memory(),
        })
    }

    /// Takes a [compact](Batch::compact) batch. Where memory is short, row groups get smaller.
    pub fn write(&mut self, batch: Batch) -> Result<()> {
        // The encoded group is held beside its rows.
        let fits = self.memory.try_grow(2 * batch.memory_size()).is_ok();
        self.group_rows += batch.len();
        self.group.push(batch);
        if !fits || self.memory.size() / 2 >= self.group_bytes || self.group_rows >= MOST_GROUP_ROWS
        {
            self.write_group()?;
        }
        Ok(())
    }

    pub fn close(mut self) -> Result<()> {
        if !self.group.is_empty() {
            self.write_group()?;
        }
        let sink = self.file.into_inner().map_err(|cause| unwritable(&self.path, cause))?;
        sink.into_inner()
            .map(drop)
            .map_err(|cause| Error::io("write", &self.path, cause.into_error()))
    }

    fn write_group(&mut self) -> Result<()> {
        let (path, schema, batches) = (&self.path, &self.schema, std::mem::take(&mut self.group));
        let failed = |cause| unwritable(path, cause);
        let encode = |(index, mut writer): (usize, ArrowColumnWriter)| {
            for batch in &batches {
                for leaf in compute_leaves(schema.field(index), batch.column(index))? {
                    writer.write(&leaf)?;
                }
            }
            writer.close()
        };
        let writers = self.factory.create_column_writers(self.file.flushed_row_groups().len());
        let writers = writers.map_err(failed)?.into_iter().enumerate().collect();
        let chunks = self.cx.parallel(writers, |writer| encode(writer).map_err(failed))?;
        let mut group = self.file.next_row_group().map_err(failed)?;
        for chunk in chunks {
            chunk.append_to_row_group(&mut group).map_err(failed)?;
        }
        group.close().map_err(failed)?;
        self.cx.counters().flushes.add(1);
        self.group_rows = 0;
        self.memory.free();
        Ok(())
    }
}

pub fn unwritable(path: &Path, cause: ParquetError) -> Error {
    let cause = match cause {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    };
    Error::io("write", path, cause)
}
