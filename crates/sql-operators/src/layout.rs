//! Evaluates expressions on the batches of a plan.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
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
        let array = |expr: &Expr| {
            let fails = |rows: &Rows| expr.evaluate(rows).err();
            expr.array(&rows).map_err(|error| self.locate(error, expr, batch, &fails))
        };
        exprs.into_iter().map(array).collect()
    }

    pub fn filter(&self, condition: &Expr, batch: &Batch) -> Result<Batch> {
        let fails = |rows: &Rows| condition.holds(rows).err();
        match condition.holds(&self.rows(batch)) {
            Ok(kept) => batch.filter(&BooleanArray::new(kept, None)),
            Err(error) => Err(self.locate(error, condition, batch, &fails)),
        }
    }

    fn rows(&self, batch: &Batch) -> Rows {
        Rows::new(self.0.clone(), batch.columns().to_vec(), batch.len())
    }

    /// If the rows come from a file, finds the first on which `expr` fails, and names its line.
    fn locate(
        &self,
        error: Error,
        expr: &Expr,
        batch: &Batch,
        fails: &dyn Fn(&Rows) -> Option<Error>,
    ) -> Error {
        if batch.position(0).is_none() || expr.is_volatile() {
            return error;
        }
        let fails = |start: usize, end: usize| fails(&self.rows(&batch.slice(start, end - start)));
        let (mut start, mut end) = (0, batch.len());
        while end - start > 1 {
            let middle = start.midpoint(end);
            match fails(start, middle) {
                None => start = middle,
                Some(_) => end = middle,
            }
        }
        fails(start, end).map_or(error, |own| own.in_data(batch.position(start)))
    }
}
