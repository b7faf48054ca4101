//! Which expressions may end a query with an error.

use penstock_spark_values::Expr;

/// Whether `expr` may fail on some row.
pub fn can_fail(expr: &Expr) -> bool {
    expr.has_call(&|_| true)
}
