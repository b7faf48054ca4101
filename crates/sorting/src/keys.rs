//! What is sorted by.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array};
use arrow::compute::{SortColumn, SortOptions, cast};
use arrow::datatypes::{DataType, Int64Type};
use arrow::row::{RowConverter, Rows, SortField};
use penstock_core::{Batch, Result, RowOrder};

type Encoder = Arc<dyn Fn(&ArrayRef) -> Result<ArrayRef> + Send + Sync>;

#[derive(Clone)]
pub struct Key {
    column: usize,
    pub(crate) data_type: DataType,
    pub(crate) options: SortOptions,
    encoder: Encoder,
}

impl Key {
    /// Sorts `column` as Arrow does.
    pub fn new(column: usize, data_type: DataType, options: SortOptions) -> Self {
        Self::encoded(column, data_type, options, |values| Ok(values.clone()))
    }

    /// Sorts `column` as Arrow sorts what `encoder` makes of it, which has `data_type`.
    pub fn encoded(
        column: usize,
        data_type: DataType,
        options: SortOptions,
        encoder: impl Fn(&ArrayRef) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        Self { column, data_type, options, encoder: Arc::new(encoder) }
    }

    pub(crate) fn values(&self, batch: &Batch) -> Result<ArrayRef> {
        (self.encoder)(batch.column(self.column))
    }
}

/// The most significant first.
#[derive(Clone)]
pub struct SortKeys {
    pub(crate) keys: Vec<Key>,
    converter: Arc<RowConverter>,
}

impl SortKeys {
    /// There must be at least one key.
    pub fn new(keys: Vec<Key>) -> Result<Self> {
        let field = |key: &Key| SortField::new_with_options(key.data_type.clone(), key.options);
        let converter = Arc::new(RowConverter::new(keys.iter().map(field).collect())?);
        Ok(Self { keys, converter })
    }

    /// Columns of 64-bit integers, ascending.
    pub fn integers(columns: impl IntoIterator<Item = usize>) -> Result<Self> {
        let key = |column| Key::new(column, DataType::Int64, SortOptions::default());
        Self::new(columns.into_iter().map(key).collect())
    }

    /// For each row, bytes that compare as its keys do.
    pub fn encode(&self, batch: &Batch) -> Result<Rows> {
        let keys = self.keys.iter().map(|key| key.values(batch));
        Ok(self.converter.convert_columns(&keys.collect::<Result<Vec<_>>>()?)?)
    }

    /// At most about this much memory is needed, beside `batch`, to sort its rows.
    pub(crate) fn working_memory(&self, batch: &Batch) -> usize {
        const PER_ROW: usize = size_of::<u128>() + size_of::<u64>();
        // Arrow's row format pads a value of variable length to a multiple of up to 32 bytes.
        let encoded = |key: &ArrayRef| match key.data_type() {
            DataType::Utf8View => key.len() * 32 + key.as_string_view().total_buffer_bytes_used(),
            DataType::BinaryView => key.len() * 32 + key.as_binary_view().total_buffer_bytes_used(),
            other if other.is_nested() => key.len() * 32 + key.get_array_memory_size(),
            other => key.len() * (other.primitive_width().unwrap_or(16) + 1),
        };
        let keys = self.keys.iter().map(|key| encoded(batch.column(key.column)));
        batch.len() * PER_ROW + keys.sum::<usize>()
    }
}

impl RowOrder for SortKeys {
    fn columns(&self) -> Vec<usize> {
        self.keys.iter().map(|key| key.column).collect()
    }

    fn keys(&self, batch: &Batch) -> Result<Vec<SortColumn>> {
        let encode =
            |key: &Key| Ok(SortColumn { values: key.values(batch)?, options: Some(key.options) });
        self.keys.iter().map(encode).collect()
    }
}

/// Whether [`ordinals`] takes keys of this type.
pub fn has_ordinals(keys: &DataType) -> bool {
    use DataType::{Boolean, Date32, Duration, Timestamp};
    keys.is_signed_integer() || matches!(keys, Boolean | Date32 | Duration(_) | Timestamp(..))
}

/// Integers that are ordered as the keys are.
pub fn ordinals(keys: &dyn Array) -> Result<Int64Array> {
    Ok(cast(keys, &DataType::Int64)?.as_primitive::<Int64Type>().clone())
}
