//! Rows as Arrow columns, with where each row came from.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, BooleanArray, GenericByteViewArray, NullArray,
    UInt32Array, make_array,
};
use arrow::compute::{self, FilterBuilder};
use arrow::datatypes::{ByteViewType, DataType};

use crate::origin::{Locator, Origin};
use crate::{Position, Result};

/// How many rows a node that makes batches of its own should aim for.
pub const BATCH_ROWS: usize = 8192;

/// Columns of equal length. Names and types are known when a dataflow is planned, not here.
///
/// A column that nothing downstream reads may be a [`NullArray`], whatever its planned type.
/// Derive a kernel's result from its input with the methods here rather than [`Batch::new`]: they
/// keep each row's origin, by which errors name a line and branches rejoin in order.
#[derive(Clone)]
pub struct Batch {
    columns: Vec<ArrayRef>,
    len: usize,
    origin: Origin,
}

impl Batch {
    pub fn new(columns: Vec<ArrayRef>, len: usize) -> Self {
        debug_assert!(columns.iter().all(|column| column.len() == len));
        Self { columns, len, origin: Origin::default() }
    }

    /// Says where in a file each row was read.
    pub fn located(mut self, locator: Arc<dyn Locator>) -> Self {
        self.origin = Origin::located(locator);
        self
    }

    /// Makes this the batch whose row order later branches [rejoin](Self::rejoin) in.
    pub fn renumbered(self) -> Self {
        Self { origin: self.origin.renumbered(), ..self }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn columns(&self) -> &[ArrayRef] {
        &self.columns
    }

    pub fn column(&self, index: usize) -> &ArrayRef {
        &self.columns[index]
    }

    pub fn position(&self, row: usize) -> Option<Position> {
        self.origin.position(row)
    }

    /// The same rows with other columns.
    pub fn with_columns(&self, columns: Vec<ArrayRef>) -> Self {
        debug_assert!(columns.iter().all(|column| column.len() == self.len));
        Self { columns, len: self.len, origin: self.origin.clone() }
    }

    pub fn append(&self, columns: impl IntoIterator<Item = ArrayRef>) -> Self {
        self.with_columns(self.columns.iter().cloned().chain(columns).collect())
    }

    pub fn project(&self, indices: &[usize]) -> Self {
        self.with_columns(indices.iter().map(|&index| self.columns[index].clone()).collect())
    }

    pub fn replace(&mut self, index: usize, column: ArrayRef) {
        debug_assert_eq!(column.len(), self.len);
        self.columns[index] = column;
    }

    /// Lets go of the data in columns that nothing reads any more.
    pub fn discard(&mut self, indices: &[usize]) {
        if !indices.is_empty() {
            let nothing = unused_column(self.len);
            indices.iter().for_each(|&index| self.columns[index] = nothing.clone());
        }
    }

    pub fn slice(&self, offset: usize, len: usize) -> Self {
        let columns = self.columns.iter().map(|column| column.slice(offset, len)).collect();
        Self { columns, len, origin: self.origin.pick(offset..offset + len) }
    }

    /// The rows for which `keep` is true, not false or null.
    pub fn filter(&self, keep: &BooleanArray) -> Result<Self> {
        let keep = match keep.null_count() {
            0 => keep.clone(),
            _ => compute::prep_null_mask_filter(keep),
        };
        let predicate = FilterBuilder::new(&keep).optimize().build();
        let len = predicate.count();
        if len == self.len {
            return Ok(self.clone());
        }
        let columns = self.map_used(len, |column| predicate.filter(column))?;
        Ok(Self { columns, len, origin: self.origin.pick(keep.values().set_indices()) })
    }

    /// The rows at `rows`, which may repeat. A null index gives a row of nulls.
    pub fn take(&self, rows: &UInt32Array) -> Result<Self> {
        let columns = self.map_used(rows.len(), |column| compute::take(column, rows, None))?;
        let origin = self.origin.pick(rows.values().iter().map(|&row| row as usize));
        Ok(Self { columns, len: rows.len(), origin })
    }

    /// One batch after another.
    pub fn concat(batches: &[Batch]) -> Result<Self> {
        if let [only] = batches {
            return Ok(only.clone());
        }
        let len = batches.iter().map(Batch::len).sum();
        Ok(Self::new(Self::combine(batches, len, compute::concat)?, len))
    }

    /// As [`concat`](Self::concat), for parts that were derived from one batch.
    pub fn chain(parts: &[Batch]) -> Result<Self> {
        if let [only] = parts {
            return Ok(only.clone());
        }
        let origin = Origin::chain(parts.iter().map(|part| (&part.origin, part.len)).collect());
        Ok(Self { origin, ..Self::concat(parts)? })
    }

    /// Gathers rows, each given as the index of a batch and of a row in it.
    pub fn interleave(batches: &[Batch], rows: &[(usize, usize)]) -> Result<Self> {
        let columns = Self::combine(batches, rows.len(), |all| compute::interleave(all, rows))?;
        Ok(Self::new(columns, rows.len()))
    }

    /// Merges branches that were derived from one batch back into that batch's row order.
    pub fn rejoin(branches: &[Batch]) -> Result<Self> {
        if let [only] = branches {
            return Ok(only.clone());
        }
        let (rows, origin) = Origin::merge(branches.iter().map(|b| (&b.origin, b.len)).collect());
        Ok(Self { origin, ..Self::interleave(branches, &rows)? })
    }

    /// A copy that is fit to be held: its text and lists do not pin the buffers they were cut from.
    pub fn compact(&self) -> Self {
        Self::new(self.columns.iter().map(compact_column).collect(), self.len)
    }

    /// Exact for a [compact](Self::compact) batch; buffers that columns share count each time.
    pub fn memory_size(&self) -> usize {
        self.columns.iter().map(|column| column.get_array_memory_size()).sum()
    }

    fn map_used(
        &self,
        len: usize,
        kernel: impl Fn(&dyn Array) -> arrow::error::Result<ArrayRef>,
    ) -> Result<Vec<ArrayRef>> {
        let map = |column: &ArrayRef| match column.data_type() {
            DataType::Null => Ok(unused_column(len)),
            _ => Ok(kernel(column)?),
        };
        self.columns.iter().map(map).collect()
    }

    fn combine(
        batches: &[Batch],
        len: usize,
        kernel: impl Fn(&[&dyn Array]) -> arrow::error::Result<ArrayRef>,
    ) -> Result<Vec<ArrayRef>> {
        let width = batches.first().map_or(0, |batch| batch.columns.len());
        let combine = |index: usize| {
            let parts: Vec<&dyn Array> = batches.iter().map(|b| b.column(index).as_ref()).collect();
            match parts.iter().any(|part| part.data_type().is_null()) {
                true => Ok(unused_column(len)),
                false => Ok(kernel(&parts)?),
            }
        };
        (0..width).map(combine).collect()
    }
}

/// Stands in for a column that nothing reads.
pub fn unused_column(len: usize) -> ArrayRef {
    Arc::new(NullArray::new(len))
}

fn compact_column(column: &ArrayRef) -> ArrayRef {
    fn is_sparse<T: ByteViewType>(views: &GenericByteViewArray<T>) -> bool {
        let held: usize = views.data_buffers().iter().map(|buffer| buffer.capacity()).sum();
        held > 0 && held > views.total_buffer_bytes_used() / 4 * 5
    }
    match column.data_type() {
        DataType::Utf8View if is_sparse(column.as_string_view()) => {
            Arc::new(column.as_string_view().gc())
        }
        DataType::BinaryView if is_sparse(column.as_binary_view()) => {
            Arc::new(column.as_binary_view().gc())
        }
        DataType::List(_) | DataType::Map(..) | DataType::Struct(_) => {
            compact_nested(column).unwrap_or_else(|_| column.clone())
        }
        _ => column.clone(),
    }
}

fn compact_nested(column: &ArrayRef) -> arrow::error::Result<ArrayRef> {
    // A slice of lists still has all their elements, and a copy has only its own.
    let rows = UInt32Array::from_iter_values(0..column.len() as u32);
    let copy = match column.data_type() {
        DataType::Struct(_) => column.to_data(),
        _ => compute::take(column, &rows, None)?.to_data(),
    };
    let compact = |child: &ArrayData| compact_column(&make_array(child.clone())).to_data();
    let children = copy.child_data().iter().map(compact).collect();
    Ok(make_array(copy.into_builder().child_data(children).build()?))
}
