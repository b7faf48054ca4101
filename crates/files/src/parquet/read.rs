//! Reads chosen columns of a file, a bounded number of rows at a time.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Decimal128Array, RecordBatch, UInt64Array};
use arrow::compute::binary;
use arrow::datatypes::{
    DataType, Schema, TimeUnit, TimestampMillisecondType, TimestampNanosecondType,
};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{ConvertedType, LogicalType, Type as PhysicalType};
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;
use parquet::schema::types::Type;
use penstock_core::{BATCH_ROWS, Error, Result, catch_crash};

use super::origin::Origin;

const SLICE_BYTES: i64 = 16 << 20;
const MOST_SLICE_ROWS: usize = 16 * BATCH_ROWS;

pub struct ParquetFile {
    path: PathBuf,
    origin: Origin,
    metadata: ArrowReaderMetadata,
    columns: Vec<ParquetColumn>,
}

pub struct ParquetColumn {
    pub name: String,
    /// Text and bytes are views.
    pub data_type: DataType,
    pub annotation: Option<Annotation>,
}

/// What a column's Arrow type does not tell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Annotation {
    Json,
    Uuid,
    Enum,
    /// It is read as a `Decimal128` of nanoseconds since 1970, as it can pass the year 2262.
    Int96,
}

/// Consecutive rows of one row group.
#[derive(Clone, Copy)]
pub struct Slice {
    group: usize,
    offset: usize,
    rows: usize,
}

impl Slice {
    pub fn group(&self) -> usize {
        self.group
    }

    pub fn rows(&self) -> usize {
        self.rows
    }
}

/// An element for each row group, which is null where the footer does not tell.
pub struct Statistics {
    pub least: ArrayRef,
    pub most: ArrayRef,
    pub nulls: UInt64Array,
    pub rows: Vec<u64>,
}

impl ParquetFile {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |cause| Error::io("read", path, cause);
        let origin = Origin::open(path).map_err(failed)?;
        let file = origin.with_footer().map_err(failed)?;
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let metadata = ArrowReaderMetadata::load(&file, options)
            .and_then(|plain| retyped(&plain, |_, data_type| as_view(data_type)))
            .map_err(|cause| unreadable(path, format!("it is no whole Parquet file ({cause})")))?;
        let stored = metadata.parquet_schema().root_schema().get_fields();
        let columns = (metadata.schema().fields().iter().zip(stored))
            .map(|(field, stored)| ParquetColumn {
                name: field.name().clone(),
                data_type: field.data_type().clone(),
                annotation: annotation(stored),
            })
            .collect();
        Ok(Self { path: path.to_owned(), origin, metadata, columns })
    }

    pub fn columns(&self) -> &[ParquetColumn] {
        &self.columns
    }

    /// What the footer says of the column at `index` in each row group, unless it is nested.
    pub fn statistics(&self, index: usize) -> Option<Statistics> {
        let name = &self.columns.get(index)?.name;
        let (schema, stored) = (self.metadata.schema(), self.metadata.parquet_schema());
        let converter = StatisticsConverter::try_new(name, schema, stored).ok()?;
        let converter = converter.with_missing_null_counts_as_zero(false);
        let groups = self.metadata.metadata().row_groups();
        // Early writers ordered text and decimals by their signed bytes.
        let leaf = converter.parquet_column_index()?;
        let is_old = |group: &RowGroupMetaData| {
            let chunk = group.columns().get(leaf);
            chunk.and_then(|chunk| chunk.statistics()).is_some_and(|own| {
                own.is_min_max_deprecated()
                    && !matches!(own.physical_type(), PhysicalType::INT32 | PhysicalType::INT64)
            })
        };
        if self.columns[index].annotation == Some(Annotation::Int96) || groups.iter().any(is_old) {
            return None;
        }
        Some(Statistics {
            least: converter.row_group_mins(groups).ok()?,
            most: converter.row_group_maxes(groups).ok()?,
            nulls: converter.row_group_null_counts(groups).ok()?,
            rows: groups.iter().map(|group| group.num_rows() as u64).collect(),
        })
    }

    /// All rows in order, in pieces that depend on the file alone. None is empty.
    pub fn slices(&self) -> Vec<Slice> {
        let mut slices = Vec::new();
        for (group, metadata) in self.metadata.metadata().row_groups().iter().enumerate() {
            let row_bytes = (metadata.total_byte_size() / metadata.num_rows().max(1)).max(1);
            let step = ((SLICE_BYTES / row_bytes) as usize).clamp(1, MOST_SLICE_ROWS);
            let total = usize::try_from(metadata.num_rows()).unwrap_or(0);
            let slice = |offset| Slice { group, offset, rows: step.min(total - offset) };
            slices.extend((0..total).step_by(step).map(slice));
        }
        slices
    }

    /// Gives `take` each batch's length and its `wanted` columns, which may repeat.
    pub fn read(
        &self,
        slice: Slice,
        wanted: &[usize],
        mut take: impl FnMut(usize, Vec<ArrayRef>) -> Result<()>,
    ) -> Result<()> {
        let is_int96 = |index: usize| self.columns[index].annotation == Some(Annotation::Int96);
        let mut all = wanted.to_vec();
        all.sort_unstable();
        all.dedup();
        let int96: Vec<usize> = all.iter().copied().filter(|&index| is_int96(index)).collect();
        // Nanoseconds wrap around, so a second reading in milliseconds gives the high bits.
        let mut coarse = None;
        if !int96.is_empty() {
            let in_millis = retyped(&self.metadata, |index, data_type| match is_int96(index) {
                true => DataType::Timestamp(TimeUnit::Millisecond, None),
                false => data_type.clone(),
            });
            let in_millis = in_millis.map_err(|cause| unreadable(&self.path, cause))?;
            coarse = Some(self.reader(in_millis, slice, &int96)?);
        }
        let mut reader = self.reader(self.metadata.clone(), slice, &all)?;
        while let Some(batch) = self.next_batch(&mut reader)? {
            let coarse =
                coarse.as_mut().map(|reader| self.next_batch(reader)).transpose()?.flatten();
            let column = |index: &usize| {
                let values = batch.column(all.partition_point(|other| other < index));
                match (&coarse, int96.binary_search(index)) {
                    (Some(coarse), Ok(at)) => whole_nanos(coarse.column(at), values),
                    _ => Ok(values.clone()),
                }
            };
            take(batch.num_rows(), wanted.iter().map(column).collect::<Result<_>>()?)?;
        }
        Ok(())
    }

    /// The library panics on some damaged pages.
    fn next_batch(&self, reader: &mut ParquetRecordBatchReader) -> Result<Option<RecordBatch>> {
        let batch = catch_crash(|| reader.next()).map_err(|cause| unreadable(&self.path, cause))?;
        batch.transpose().map_err(|cause| unreadable(&self.path, cause))
    }

    fn reader(
        &self,
        metadata: ArrowReaderMetadata,
        slice: Slice,
        columns: &[usize],
    ) -> Result<ParquetRecordBatchReader> {
        let projection = ProjectionMask::roots(metadata.parquet_schema(), columns.iter().copied());
        let chunks = metadata.metadata().row_group(slice.group).columns().iter().enumerate();
        let ranges =
            chunks.filter(|&(leaf, _)| projection.leaf_included(leaf)).map(|(_, chunk)| {
                let start =
                    chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()) as u64;
                start..start.saturating_add(chunk.compressed_size() as u64)
            });
        let file = self.origin.with_ranges(ranges.collect());
        let file = file.map_err(|cause| Error::io("read", &self.path, cause))?;
        ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata)
            .with_projection(projection)
            .with_row_groups(vec![slice.group])
            .with_offset(slice.offset)
            .with_limit(slice.rows)
            .with_batch_size(BATCH_ROWS)
            .build()
            .map_err(|cause| unreadable(&self.path, cause))
    }
}

fn unreadable(path: &Path, cause: impl ToString) -> Error {
    Error::io("read", path, io::Error::other(cause.to_string()))
}

fn retyped(
    metadata: &ArrowReaderMetadata,
    type_of: impl Fn(usize, &DataType) -> DataType,
) -> Result<ArrowReaderMetadata, ParquetError> {
    let fields = (metadata.schema().fields().iter().enumerate()).map(|(index, field)| {
        field.as_ref().clone().with_data_type(type_of(index, field.data_type()))
    });
    let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
    ArrowReaderMetadata::try_new(
        metadata.metadata().clone(),
        ArrowReaderOptions::new().with_schema(schema),
    )
}

fn as_view(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Utf8 => DataType::Utf8View,
        DataType::Binary => DataType::BinaryView,
        other => other.clone(),
    }
}

fn annotation(stored: &Type) -> Option<Annotation> {
    let info = stored.get_basic_info();
    match info.converted_type() {
        ConvertedType::JSON => Some(Annotation::Json),
        ConvertedType::ENUM => Some(Annotation::Enum),
        _ if matches!(info.logical_type_ref(), Some(LogicalType::Uuid)) => Some(Annotation::Uuid),
        _ => (stored.is_primitive() && stored.get_physical_type() == PhysicalType::INT96)
            .then_some(Annotation::Int96),
    }
}

fn whole_nanos(millis: &ArrayRef, wrapped: &ArrayRef) -> Result<ArrayRef> {
    let (millis, wrapped) = (
        millis.as_primitive::<TimestampMillisecondType>(),
        wrapped.as_primitive::<TimestampNanosecondType>(),
    );
    let nanos: Decimal128Array = binary(millis, wrapped, |millis, wrapped| {
        let coarse = i128::from(millis) * 1_000_000;
        coarse + i128::from(wrapped.wrapping_sub(coarse as i64))
    })?;
    Ok(Arc::new(nanos))
}
