//! What expressions are evaluated on, and what they give.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use penstock_core::{Error, Result};

use crate::{ColumnId, Expr, Type, Value};

/// An expression's value for some rows.
#[derive(Clone, Debug)]
pub enum Datum {
    Array(ArrayRef),
    /// One element, which stands for every row.
    Constant(ArrayRef),
}

impl Datum {
    pub fn is_constant(&self) -> bool {
        matches!(self, Self::Constant(_))
    }

    /// Read it at [`index`](Self::index).
    pub fn values(&self) -> &ArrayRef {
        let (Self::Array(values) | Self::Constant(values)) = self;
        values
    }

    #[inline]
    pub fn index(&self, row: usize) -> usize {
        if self.is_constant() { 0 } else { row }
    }

    pub fn value(&self, data_type: &Type, row: usize) -> Value {
        Value::at(self.values(), data_type, self.index(row))
    }

    /// Which of `len` rows are null.
    pub fn nulls(&self, len: usize) -> Option<NullBuffer> {
        let nulls = self.values().logical_nulls().filter(|nulls| nulls.null_count() > 0)?;
        Some(if self.is_constant() { NullBuffer::new_null(len) } else { nulls })
    }

    /// With the values that `change` makes, one for each that it has.
    pub fn map(&self, change: impl FnOnce(&ArrayRef) -> Result<ArrayRef>) -> Result<Self> {
        let changed = change(self.values())?;
        Ok(if self.is_constant() { Self::Constant(changed) } else { Self::Array(changed) })
    }

    /// With an element for each of `len` rows.
    pub fn array(&self, len: usize) -> Result<ArrayRef> {
        match self {
            Self::Constant(one) if len != 1 => {
                Ok(take(one, &UInt32Array::from_value(0, len), None)?)
            }
            _ => Ok(self.values().clone()),
        }
    }
}

impl arrow::array::Datum for Datum {
    fn get(&self) -> (&dyn Array, bool) {
        (self.values().as_ref(), self.is_constant())
    }
}

/// Columns of equal length, by id.
#[derive(Clone)]
pub struct Rows {
    ids: Arc<[ColumnId]>,
    columns: Vec<ArrayRef>,
    len: usize,
}

impl Rows {
    pub fn new(ids: Arc<[ColumnId]>, columns: Vec<ArrayRef>, len: usize) -> Self {
        Self { ids, columns, len }
    }

    /// One row without columns.
    pub fn single() -> Self {
        Self::new(Arc::default(), Vec::new(), 1)
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn column(&self, id: ColumnId) -> Option<&ArrayRef> {
        self.ids.iter().position(|own| *own == id).map(|index| &self.columns[index])
    }

    /// The rows at `indices`, with just the columns that `expr` reads.
    pub fn take_for(&self, expr: &Expr, indices: &UInt32Array) -> Result<Self> {
        let ids: Arc<[ColumnId]> = expr.columns().into_iter().collect();
        let pick = |&id: &ColumnId| {
            let column = self.column(id).ok_or_else(|| Error::internal("a column is missing"))?;
            Ok(take(column, indices, None)?)
        };
        let columns = ids.iter().map(pick).collect::<Result<_>>()?;
        Ok(Self::new(ids, columns, indices.len()))
    }

    /// With more columns, such as the parameters of a lambda.
    pub fn with(mut self, more: impl IntoIterator<Item = (ColumnId, ArrayRef)>) -> Self {
        let (ids, columns): (Vec<_>, Vec<_>) = more.into_iter().unzip();
        self.ids = self.ids.iter().copied().chain(ids).collect();
        self.columns.extend(columns);
        self
    }
}
