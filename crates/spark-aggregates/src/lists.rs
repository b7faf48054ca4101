//! States and results that are a list for each group.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, PrimitiveArray, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{ArrowPrimitiveType, Field};
use penstock_core::{Batch, Error, Result};

/// Sorts rows stably by their groups, which are below `count`. Gives each group's range too.
pub fn order_by_group(groups: &[usize], count: usize) -> Result<(UInt32Array, OffsetBuffer<i32>)> {
    let mut lengths = vec![0; count];
    groups.iter().for_each(|&group| lengths[group] += 1);
    let offsets = offsets_of(lengths)?;
    let mut next = offsets.to_vec();
    let mut order = vec![0; groups.len()];
    for (row, &group) in (0..).zip(groups) {
        order[next[group] as usize] = row;
        next[group] += 1;
    }
    Ok((order.into(), offsets))
}

pub fn offsets_of(lengths: Vec<usize>) -> Result<OffsetBuffer<i32>> {
    match i32::try_from(lengths.iter().sum::<usize>()) {
        Ok(_) => Ok(OffsetBuffer::from_lengths(lengths)),
        Err(_) => Err(Error::limit("an aggregate collects more than 2 billion values at once")),
    }
}

pub fn ranges(offsets: &[i32]) -> impl Iterator<Item = Range<usize>> + '_ {
    offsets.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
}

pub fn list(
    offsets: OffsetBuffer<i32>,
    values: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let field = Arc::new(Field::new("element", values.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, offsets, values, nulls)?))
}

/// Null where a group has nothing.
pub fn list_or_null(offsets: OffsetBuffer<i32>, values: ArrayRef) -> Result<ArrayRef> {
    let nulls = ranges(&offsets).map(|range| !range.is_empty()).collect();
    list(offsets, values, Some(nulls))
}

pub fn primitive_lists<T: ArrowPrimitiveType>(
    lists: impl Iterator<Item = impl IntoIterator<Item = T::Native>>,
) -> Result<ArrayRef> {
    let (mut lengths, mut values) = (Vec::new(), Vec::new());
    for items in lists {
        let before = values.len();
        values.extend(items);
        lengths.push(values.len() - before);
    }
    list(offsets_of(lengths)?, Arc::new(PrimitiveArray::<T>::new(values.into(), None)), None)
}

pub fn items<T: ArrowPrimitiveType>(lists: &ArrayRef, row: usize) -> &[T::Native] {
    let lists = lists.as_list::<i32>();
    let offsets = lists.value_offsets();
    &lists.values().as_primitive::<T>().values()[offsets[row] as usize..offsets[row + 1] as usize]
}

/// The elements of lists that have equal lengths row by row, and the group of each.
pub fn flatten(lists: &[ArrayRef], groups: &[usize]) -> (Batch, Vec<usize>) {
    let lengths = ranges(lists[0].as_list::<i32>().value_offsets()).map(|range| range.len());
    let repeat = |(length, &group)| std::iter::repeat_n(group, length);
    let groups = Vec::from_iter(lengths.zip(groups).flat_map(repeat));
    let elements = lists.iter().map(|own| {
        let own = own.as_list::<i32>();
        own.values().slice(own.value_offsets()[0] as usize, groups.len())
    });
    (Batch::new(elements.collect(), groups.len()), groups)
}

/// Without the rows that are null in `nulls`.
pub fn without(
    rows: Batch,
    groups: &[usize],
    nulls: Option<NullBuffer>,
) -> Result<(Batch, Vec<usize>)> {
    let Some(nulls) = nulls else { return Ok((rows, groups.to_vec())) };
    let groups = nulls.valid_indices().map(|row| groups[row]).collect();
    Ok((rows.filter(&nulls.into_inner().into())?, groups))
}
