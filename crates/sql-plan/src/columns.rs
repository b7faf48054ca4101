//! What rewrites of plans do with lists of columns.

use penstock_spark_values::{Column, Comparison, Expr};

/// For a projection or the keys of an aggregate: each column as itself.
pub fn passed_on(columns: &[Column]) -> Vec<(Column, Expr)> {
    columns.iter().map(|column| (column.clone(), column.expr())).collect()
}

/// Other columns of the same names and types.
pub fn fresh(columns: &[Column]) -> Vec<Column> {
    columns.iter().map(Column::fresh).collect()
}

/// Whether each pair of columns is equal, with null equal to null.
pub fn same(left: &[Column], right: &[Column]) -> Expr {
    let equal = |(a, b): (&Column, &Column)| a.expr().compare(Comparison::NullSafeEqual, b.expr());
    Expr::all(left.iter().zip(right).map(equal))
}
