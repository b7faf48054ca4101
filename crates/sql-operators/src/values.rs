//! Rows that are written in a query.

use penstock_core::{BATCH_ROWS, Batch, Batches, NodeContext, Result, Source, Splits, splits_of};
use penstock_spark_values::{Column, Expr, ExprKind, Rows, Value};

pub struct Values {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Expr>>,
}

impl Source for Values {
    fn splits(self: Box<Self>, _: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
        let starts = (0..self.rows.len()).step_by(BATCH_ROWS);
        Ok(splits_of(starts.map(move |start| self.batch(start))))
    }
}

impl Values {
    fn batch(&self, start: usize) -> Result<Batch> {
        let rows = &self.rows[start..self.rows.len().min(start + BATCH_ROWS)];
        let value = |expr: &Expr| match &expr.kind {
            ExprKind::Literal(value) => Ok(value.clone()),
            _ => Ok(expr.evaluate(&Rows::single())?.value(&expr.data_type, 0)),
        };
        let array = |(index, column): (usize, &Column)| {
            let cells = rows.iter().filter_map(|row| row.get(index));
            Value::array(&cells.map(value).collect::<Result<Vec<_>>>()?, &column.data_type)
        };
        Ok(Batch::new(
            self.columns.iter().enumerate().map(array).collect::<Result<_>>()?,
            rows.len(),
        ))
    }
}
