//! Typed access to columns. A column of another type is a fault in the plan, and gives an error.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, BinaryViewArray, BooleanArray, Decimal128Array, Float64Array, Int64Array,
    StringViewArray, TimestampMillisecondArray, new_null_array,
};
use arrow::buffer::BooleanBuffer;
use arrow::compute;
use penstock_core::{Error, Result};
use penstock_masks::Decimal;

use crate::{DecimalBuilder, Field, Rules, ValueType};

#[inline]
fn typed<'a, T: 'static>(array: &'a dyn Array, wanted: &str) -> Result<&'a T> {
    array.as_any().downcast_ref().ok_or_else(|| {
        Error::internal(format!("a column of {} was read as {wanted}", array.data_type()))
    })
}

#[inline]
pub fn strings(array: &dyn Array) -> Result<&StringViewArray> {
    typed(array, "text")
}

#[inline]
pub fn integers(array: &dyn Array) -> Result<&Int64Array> {
    typed(array, "integers")
}

#[inline]
pub fn numbers(array: &dyn Array) -> Result<&Float64Array> {
    typed(array, "numbers")
}

#[inline]
pub fn booleans(array: &dyn Array) -> Result<&BooleanArray> {
    typed(array, "booleans")
}

/// Milliseconds since 1970.
#[inline]
pub fn dates(array: &dyn Array) -> Result<&TimestampMillisecondArray> {
    typed(array, "dates")
}

/// Nanoseconds since 1970.
#[inline]
pub fn timestamps(array: &dyn Array) -> Result<&Decimal128Array> {
    typed(array, "timestamps")
}

/// A Binary column, or the encoded values of a BigNumber column.
#[inline]
pub fn binaries(array: &dyn Array) -> Result<&BinaryViewArray> {
    typed(array, "bytes")
}

/// The values of a BigNumber column.
pub fn decimals(array: &dyn Array) -> Result<impl ExactSizeIterator<Item = Option<Decimal>>> {
    let array = binaries(array)?;
    Ok((0..array.len()).map(|row| decimal_at(array, row)))
}

#[inline(always)]
pub fn decimal_at(array: &BinaryViewArray, row: usize) -> Option<Decimal> {
    array.is_valid(row).then_some(())?;
    short_at(array, row).map(Decimal::from).or_else(|| Decimal::decode(array.value(row)))
}

/// Any value, or none, for a null.
#[inline(always)]
fn short_at(array: &BinaryViewArray, row: usize) -> Option<penstock_masks::Short> {
    let view = array.views()[row];
    penstock_masks::Short::decode(view >> 32, view as u32)
}

pub fn decimal_array(values: impl IntoIterator<Item = Option<Decimal>>) -> ArrayRef {
    let values = values.into_iter();
    let mut builder = DecimalBuilder::with_capacity(values.size_hint().0);
    values.for_each(|value| builder.push(value.as_ref()));
    builder.finish()
}

/// Makes nanoseconds a Timestamp column. Arrow's own default has another scale.
pub fn timestamp_array(nanos: Decimal128Array) -> ArrayRef {
    Arc::new(nanos.with_data_type(ValueType::Timestamp.data_type()))
}

pub fn nulls(field: &Field, len: usize) -> ArrayRef {
    new_null_array(&field.data_type(), len)
}

/// Hop's `isNull`, for which an empty String is null unless the rules say otherwise. A lazy column
/// is judged by its text; parse it first to see what Hop sees.
pub fn is_null(rules: &Rules, field: &Field, array: &dyn Array) -> Result<BooleanArray> {
    let missing = compute::is_null(array)?;
    if rules.empty_differs_from_null || !field.stored_kind().is_string() {
        return Ok(missing);
    }
    Ok(BooleanArray::new(missing.values() | &is_empty(strings(array)?), None))
}

/// The same text with each empty string made null.
pub fn empty_to_null(array: &ArrayRef) -> Result<ArrayRef> {
    let empty = BooleanArray::new(is_empty(strings(array)?), None);
    Ok(if empty.true_count() == 0 { array.clone() } else { compute::nullif(array, &empty)? })
}

fn is_empty(texts: &StringViewArray) -> BooleanBuffer {
    let views = texts.views();
    // The low 32 bits of a view are the length.
    BooleanBuffer::collect_bool(views.len(), |row| views[row] as u32 == 0)
}
