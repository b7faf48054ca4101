//! Takes nested arrays apart and puts them together again.
//!
//! Arrow lets any values lie under a null or outside a slice. The parts given here have none such,
//! so that nothing fails on a value that no row has.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ListArray, MapArray, StructArray, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{is_null, nullif, take};
use arrow::datatypes::DataType;
use penstock_core::{Error, Result};

use crate::{Field, Type};

fn visible(
    offsets: &OffsetBuffer<i32>,
    nulls: Option<&NullBuffer>,
    child: &dyn Array,
) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
    let ranges = || {
        offsets.windows(2).enumerate().map(|(row, ends)| match nulls {
            Some(nulls) if nulls.is_null(row) => 0..0,
            _ => ends[0] as u32..ends[1] as u32,
        })
    };
    let kept = OffsetBuffer::<i32>::from_lengths(ranges().map(|range| range.len()));
    let (start, len) = (offsets[0] as usize, kept[kept.len() - 1] as usize);
    if offsets[offsets.len() - 1] as usize == start + len {
        return Ok((kept, child.slice(start, len)));
    }
    Ok((kept, take(child, &UInt32Array::from_iter_values(ranges().flatten()), None)?))
}

/// The same lists, with the elements that `change` makes, which have the type `element`.
pub fn with_elements(
    lists: &ListArray,
    element: &Type,
    change: impl FnOnce(&ArrayRef) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let (offsets, elements) = visible(lists.offsets(), lists.nulls(), lists.values())?;
    let (field, nulls) = (element.arrow_element(), lists.nulls().cloned());
    Ok(Arc::new(ListArray::try_new(field, offsets, change(&elements)?, nulls)?))
}

/// The offsets, keys and values of maps.
pub fn entries(maps: &MapArray) -> Result<(OffsetBuffer<i32>, ArrayRef, ArrayRef)> {
    let (offsets, keys) = visible(maps.offsets(), maps.nulls(), maps.keys())?;
    Ok((offsets, keys, visible(maps.offsets(), maps.nulls(), maps.values())?.1))
}

pub fn maps(
    (key, value): (&Type, &Type),
    offsets: OffsetBuffer<i32>,
    [keys, values]: [ArrayRef; 2],
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    if keys.logical_null_count() > 0 {
        return Err(Error::bad_value("a map's key cannot be null").condition("NULL_MAP_KEY"));
    }
    let field = Type::arrow_entries(key, value);
    let DataType::Struct(parts) = field.data_type() else {
        return Err(Error::internal("a map's entries are no struct"));
    };
    let entries = StructArray::try_new(parts.clone(), vec![keys, values], None)?;
    Ok(Arc::new(MapArray::try_new(field, offsets, entries, nulls, false)?))
}

/// A field's values, which are null where the struct is.
pub fn field(structs: &StructArray, index: usize) -> Result<ArrayRef> {
    let part = structs.columns().get(index).ok_or_else(|| Error::internal("a field is missing"))?;
    if structs.null_count() == 0 || *part.data_type() == DataType::Null {
        return Ok(part.clone());
    }
    Ok(nullif(part, &is_null(structs)?)?)
}

pub fn structs(
    fields: &[Field],
    parts: Vec<ArrayRef>,
    nulls: Option<NullBuffer>,
    len: usize,
) -> Result<ArrayRef> {
    let fields = fields.iter().map(Field::arrow).collect();
    Ok(Arc::new(StructArray::try_new_with_length(fields, parts, nulls, len)?))
}
