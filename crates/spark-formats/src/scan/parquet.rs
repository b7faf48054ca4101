//! Reads Parquet files, a slice of a row group at a time.

use std::path::Path;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int64Array, StructArray, new_null_array,
};
use arrow::datatypes::{Decimal128Type, TimestampMicrosecondType};
use penstock_core::{
    Batch, Batches, Error, FilePart, NodeContext, Output, Position, Result, Shard, ShardSize,
    Source, Split, Splits,
};
use penstock_files::parquet::{Annotation, ParquetColumn, ParquetFile, Slice};
use penstock_spark_values::{ColumnId, Expr, Field, Type, conform};
use penstock_sql_plan::ScanRequest;

use super::statistics::may_pass;
use super::{ParquetPart, Scan, assemble, stored_fields};
use crate::{ListedFile, schema};

/// Reads `files` in order. `fields` are found in each by name, whatever its case, and one that a
/// file lacks is null. Files and row groups that cannot pass the request's filters are skipped.
pub fn parquet_scan(
    files: Vec<ParquetPart>,
    fields: &[Field],
    request: &ScanRequest,
) -> Result<Box<dyn Source>> {
    Ok(Box::new(ParquetSource(Scan::new(files, fields, request, None))))
}

pub struct ParquetSource(pub Scan);

impl Source for ParquetSource {
    fn splits(self: Box<Self>, _: Vec<Batches>, cx: &NodeContext) -> Result<Splits> {
        let mut scan = self.0;
        Ok(Box::new(scan.start(cx)?.into_iter().flat_map(move |(file, part)| {
            match splits(&scan, file, part) {
                Ok(splits) => splits.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        })))
    }

    /// A part's range counts the slices of its file.
    fn shards(&self, size: ShardSize) -> Result<Vec<Shard>> {
        let room = size.bytes(self.0.files.iter().map(|file| file.size).sum());
        let (mut shards, mut filled) = (Vec::<Shard>::new(), room);
        for file in &self.0.files {
            let pieces = file.size.div_ceil(room).max(1);
            let slices = match pieces {
                1 => u64::MAX,
                _ => match ParquetFile::open(Path::new(&file.path)) {
                    Ok(opened) => opened.slices().len() as u64,
                    Err(_) => return Ok(Vec::new()),
                },
            };
            let step = slices.div_ceil(pieces).max(1);
            for start in (0..slices.div_ceil(step)).map(|piece| piece * step) {
                if filled >= room {
                    shards.push(Shard::new());
                    filled = 0;
                }
                let (name, end) = (file.path.clone(), start.saturating_add(step));
                let part = FilePart { name, start, end, ..FilePart::default() };
                if let Some(shard) = shards.last_mut() {
                    shard.push(part);
                }
                filled += if pieces == 1 { file.size } else { room };
            }
        }
        Ok(shards)
    }

    fn narrow(&mut self, shard: Shard) {
        self.0.shard = Some(shard);
    }
}

struct OpenFile {
    file: Arc<ParquetPart>,
    opened: ParquetFile,
    request: Arc<ScanRequest>,
    /// Each requested field that is not a constant, with its column if the file has one.
    stored: Vec<(Field, Option<usize>)>,
    numbered: Option<usize>,
}

fn splits(scan: &Scan, file: Arc<ParquetPart>, part: Option<FilePart>) -> Result<Vec<Split>> {
    let Some(opened) = scan.opened(ParquetFile::open(Path::new(&file.path)))? else {
        return Ok(Vec::new());
    };
    let names =
        Vec::from_iter(opened.columns().iter().map(|own| Field::new(&own.name, Type::Null)));
    let column_of = |index: usize| schema::find(&names, &scan.fields.get(index)?.name);
    let lookup = |id: ColumnId| {
        let (index, _) = scan.request.columns.iter().find(|(_, column)| column.id == id)?;
        opened.statistics(column_of(*index).filter(|_| file.constant(*index).is_none())?)
    };
    let groups = may_pass(&Expr::all(scan.request.filters.iter().cloned()), &lookup);
    let skips = |groups: &BooleanArray, at: usize| groups.is_valid(at) && !groups.value(at);
    let stored = stored_fields(&scan.request, &file).into_iter();
    let stored =
        stored.filter_map(|index| Some((scan.fields.get(index)?.clone(), column_of(index))));
    let (stored, slices) = (stored.collect(), opened.slices());
    let (request, numbered) = (scan.request.clone(), scan.numbered);
    let open = Arc::new(OpenFile { file, opened, request, stored, numbered });

    let (mut splits, mut rows_before) = (Vec::<Split>::new(), 0);
    for (number, slice) in (0..).zip(slices) {
        if part.as_ref().is_none_or(|part| (part.start..part.end).contains(&number))
            && !groups.as_ref().is_some_and(|groups| skips(groups, slice.group()))
        {
            let open = open.clone();
            splits.push(Box::new(move |out: &mut Output<'_>| open.read(slice, rows_before, out)));
        }
        rows_before += slice.rows() as i64;
    }
    Ok(splits)
}

impl OpenFile {
    fn read(&self, slice: Slice, mut rows_before: i64, out: &mut Output<'_>) -> Result<()> {
        let wanted: Vec<usize> = self.stored.iter().filter_map(|(_, column)| *column).collect();
        self.opened.read(slice, &wanted, |len, arrays| {
            let mut arrays = arrays.into_iter();
            let column = |(field, column): &(Field, Option<usize>)| match column
                .and_then(|column| Some((column, arrays.next()?)))
            {
                Some((column, array)) => self.conform(array, column, field),
                None => Ok(new_null_array(&field.data_type.arrow(), len)),
            };
            let read = self.stored.iter().map(column).collect::<Result<Vec<_>>>()?;
            let mut columns = assemble(&self.request, &self.file, len, &mut read.into_iter())?;
            for ((index, _), column) in self.request.columns.iter().zip(&mut columns) {
                if Some(*index) == self.numbered {
                    *column = with_row_index(column, rows_before)?;
                }
            }
            rows_before += len as i64;
            out.cx().counters().input.add(len);
            out.emit(Batch::new(columns, len))
        })
    }

    fn conform(&self, mut array: ArrayRef, column: usize, field: &Field) -> Result<ArrayRef> {
        if self.opened.columns()[column].annotation == Some(Annotation::Int96) {
            let nanos = array.as_primitive::<Decimal128Type>();
            let micros = nanos.unary::<_, TimestampMicrosecondType>(|n| n.div_euclid(1000) as i64);
            array = Arc::new(micros.with_data_type(Type::Timestamp.arrow()));
        }
        conform(&array, &field.data_type).map_err(|error| {
            (error.context(format!("column {}", field.name)))
                .condition("FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH")
                .in_data(Some(Position::file(self.file.path.as_str())))
        })
    }
}

fn with_row_index(metadata: &ArrayRef, first: i64) -> Result<ArrayRef> {
    let (fields, mut parts, nulls) = metadata.as_struct().clone().into_parts();
    parts.pop();
    parts.push(Arc::new(Int64Array::from_iter_values(first..first + metadata.len() as i64)));
    Ok(Arc::new(StructArray::try_new(fields, parts, nulls)?))
}

/// The columns of the first file or, if it `merges`, of all.
pub fn infer_parquet(files: &[ListedFile], merges: bool) -> Result<Vec<Field>> {
    let field = |column: &ParquetColumn| match column.annotation {
        Some(Annotation::Int96) => Ok(Field::new(&column.name, Type::Timestamp)),
        Some(Annotation::Enum) => Ok(Field::new(&column.name, Type::String)),
        _ => Type::from_arrow(&column.data_type)
            .map(|data_type| Field::new(&column.name, data_type))
            .map_err(|error| error.context(format!("column {}", column.name))),
    };
    let mut all = Vec::new();
    for file in files.iter().take(if merges { usize::MAX } else { 1 }) {
        let opened = ParquetFile::open(Path::new(&file.path))?;
        let fields = opened.columns().iter().map(field).collect::<Result<Vec<_>>>();
        all = (fields.and_then(|fields| merge_fields(&all, &fields)))
            .map_err(|error| error.in_data(Some(Position::file(file.path.as_str()))))?;
    }
    Ok(all)
}

fn merge_fields(left: &[Field], right: &[Field]) -> Result<Vec<Field>> {
    let mut all = left.to_vec();
    for field in right {
        match schema::find(left, &field.name) {
            Some(at) => {
                all[at].data_type = merge(&field.name, &left[at].data_type, &field.data_type)?
            }
            None => all.push(field.clone()),
        }
    }
    Ok(all)
}

fn merge(name: &str, left: &Type, right: &Type) -> Result<Type> {
    Ok(match (left, right) {
        _ if left == right => left.clone(),
        (Type::Null, other) | (other, Type::Null) => other.clone(),
        (Type::Array(left), Type::Array(right)) => Type::array(merge(name, left, right)?),
        (Type::Map(key, value), Type::Map(other_key, other_value)) => {
            Type::map(merge(name, key, other_key)?, merge(name, value, other_value)?)
        }
        (Type::Struct(left), Type::Struct(right)) => Type::structure(merge_fields(left, right)?),
        (Type::Decimal(a, scale), Type::Decimal(b, other)) if scale == other => {
            Type::Decimal(*a.max(b), *scale)
        }
        _ => {
            let message = format!("{name} is {right} here, and {left} in an earlier file");
            return Err(Error::invalid(message).condition("CANNOT_MERGE_SCHEMAS"));
        }
    })
}
