//! Picks each column's Parquet encoding from the first rows of a file.

use std::collections::HashSet;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Schema};
use arrow::row::{RowConverter, SortField};
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;
use penstock_core::{BATCH_ROWS, Batch, Result};

/// A dictionary pays where each value is seen about this often in the sample.
const LEAST_REPEATS: usize = 8;
/// Up to it, Parquet stores a decimal as an integer.
const MOST_INTEGER_DIGITS: u8 = 18;

pub fn properties(schema: &Schema, first_rows: &[Batch]) -> Result<WriterProperties> {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_write_batch_size(BATCH_ROWS);
    let sample = first_rows.iter().max_by_key(|batch| batch.len());
    let columns = sample.map_or(&[][..], Batch::columns);
    for (field, values) in schema.fields().iter().zip(columns) {
        if field.data_type().is_nested() || repeats(values)? {
            continue;
        }
        let path = ColumnPath::new(vec![field.name().clone()]);
        properties = properties.set_column_dictionary_enabled(path.clone(), false);
        if is_stored_as_integer(field.data_type()) {
            properties = properties.set_column_encoding(path, Encoding::DELTA_BINARY_PACKED);
        }
    }
    Ok(properties.build())
}

fn repeats(values: &ArrayRef) -> Result<bool> {
    let sample = values.slice(0, values.len().min(BATCH_ROWS / 4));
    let converter = RowConverter::new(vec![SortField::new(sample.data_type().clone())])?;
    let rows = converter.convert_columns(&[sample])?;
    Ok(HashSet::<_>::from_iter(&rows).len() * LEAST_REPEATS <= rows.num_rows())
}

fn is_stored_as_integer(data_type: &DataType) -> bool {
    match data_type {
        DataType::Decimal128(precision, _) => *precision <= MOST_INTEGER_DIGITS,
        DataType::Date32 | DataType::Timestamp(..) => true,
        other => other.is_integer(),
    }
}
