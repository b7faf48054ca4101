//! Keys of any type and number as one run of bytes for each row.

use arrow::array::{ArrayRef, AsArray, LargeBinaryArray};
use arrow::compute::{self, SortOptions};
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, SortField};
use penstock_core::Result;

/// Bytes that are equal where the rows of `keys` are. Null equals null.
pub fn key_bytes(keys: &[ArrayRef], len: usize) -> Result<LargeBinaryArray> {
    ordered_key_bytes(keys, std::iter::repeat(SortOptions::default()), len)
}

/// Like [`key_bytes`], and the bytes also sort as the rows do under `orders`.
pub fn ordered_key_bytes(
    keys: &[ArrayRef],
    orders: impl Iterator<Item = SortOptions>,
    len: usize,
) -> Result<LargeBinaryArray> {
    if keys.is_empty() {
        return Ok(LargeBinaryArray::from_iter_values(std::iter::repeat_n(b"", len)));
    }
    let field =
        |(key, order): (&ArrayRef, _)| SortField::new_with_options(key.data_type().clone(), order);
    let rows =
        RowConverter::new(keys.iter().zip(orders).map(field).collect())?.convert_columns(keys)?;
    Ok(compute::cast(&rows.try_into_binary()?, &DataType::LargeBinary)?.as_binary().clone())
}
