//! Evaluates expressions on the batches of a plan.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray};
use penstock_core::{Batch, Error, Result};
use penstock_spark_values::{Column, ColumnId, Expr, Rows};

/// The id of each column of some batches.
#[derive(Clone)]
pub struct Layout(Arc<[ColumnId]>);

impl Layout {
    pub fn new<'a>(columns: impl IntoIterator<Item = &'a Column>) -> Self {
        Self(columns.into_iter().map(|column| column.id).collect())
    }

    /// Where `expr` is found, if it is a plain column.
    pub fn index_of(&self, expr: &Expr) -> Option<usize> {
        expr.as_column().and_then(|id| self.0.iter().position(|own| *own == id))
    }

    pub fn arrays<'a>(
        &self,
        exprs: impl IntoIterator<Item = &'a Expr>,
        batch: &Batch,
    ) -> Result<Vec<ArrayRef>> {
        let rows = self.rows(batch);
        let array =
            |expr: &Expr| expr.array(&rows).map_err(|error| self.locate(error, expr, batch));
        exprs.into_iter().map(array).collect()
    }

    pub fn test(&self, condition: &Expr, batch: &Batch) -> Result<BooleanArray> {
        let passes = self.arrays([condition], batch)?;
        let passes = passes.first().and_then(|only| only.as_boolean_opt());
        passes.cloned().ok_or_else(|| Error::internal("a condition is not a boolean"))
    }

    fn rows(&self, batch: &Batch) -> Rows {
        Rows::new(self.0.clone(), batch.columns().to_vec(), batch.len())
    }

    /// If the rows come from a file, finds the first on which `expr` fails, and names its line.
    fn locate(&self, mut error: Error, expr: &Expr, batch: &Batch) -> Error {
        if batch.position(0).is_none() || expr.is_volatile() {
            return error;
        }
        let (mut start, mut end) = (0, batch.len());
        while end - start > 1 {
            let middle = start.midpoint(end);
            match expr.evaluate(&self.rows(&batch.slice(start, middle - start))) {
                Ok(_) => start = middle,
                Err(_) => end = middle,
            }
        }
        if let Err(own) = expr.evaluate(&self.rows(&batch.slice(start, 1))) {
            error = own.in_data(batch.position(start));
        }
        error
    }
}
