//! Tells from a Parquet file's footer which row groups no row of can pass a filter.

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::compute::{and_kleene, or_kleene};
use penstock_files::parquet::Statistics;
use penstock_spark_values::{ColumnId, Comparison, Datum, Expr, ExprKind, Rows, conform};

type Lookup<'a> = &'a dyn Fn(ColumnId) -> Option<Statistics>;

/// For each row group: false if it can be skipped, and else true or null. `None` skips none.
pub fn may_pass(filter: &Expr, lookup: Lookup<'_>) -> Option<BooleanArray> {
    match &filter.kind {
        ExprKind::And(operands) => {
            let known = operands.iter().filter_map(|operand| may_pass(operand, lookup));
            known.map(Some).reduce(|a, b| and_kleene(&a?, &b?).ok())?
        }
        ExprKind::Or(operands) => {
            let all = operands.iter().map(|operand| may_pass(operand, lookup));
            all.reduce(|a, b| or_kleene(&a?, &b?).ok())?
        }
        ExprKind::IsNull(operand) => {
            let nulls = lookup(operand.as_column()?)?.nulls;
            Some(nulls.iter().map(|nulls| Some(nulls? > 0)).collect())
        }
        ExprKind::Not(operand) => {
            let ExprKind::IsNull(operand) = &operand.kind else { return None };
            let Statistics { nulls, rows, .. } = lookup(operand.as_column()?)?;
            Some(nulls.iter().zip(rows).map(|(nulls, rows)| Some(nulls? < rows)).collect())
        }
        ExprKind::Compare(comparison, sides) => {
            let [left, right] = &**sides;
            compare(left, *comparison, right, lookup)
                .or_else(|| compare(right, mirrored(*comparison), left, lookup))
        }
        _ => None,
    }
}

fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        other => other,
    }
}

fn compare(
    column: &Expr,
    comparison: Comparison,
    constant: &Expr,
    lookup: Lookup<'_>,
) -> Option<BooleanArray> {
    // Footers leave out NaN, which Spark orders above every number.
    if column.data_type.is_floating() || !constant.columns().is_empty() || constant.is_volatile() {
        return None;
    }
    let Statistics { least, most, .. } = lookup(column.as_column()?)?;
    let constant = Datum::Constant(constant.array(&Rows::single()).ok()?);
    let test = |bound: &ArrayRef, comparison: Comparison| {
        let bound = conform(bound, &column.data_type).ok()?;
        comparison
            .apply(&Datum::Array(bound), &constant)
            .ok()
            .filter(|all| all.len() == least.len())
    };
    match comparison {
        Comparison::Less | Comparison::LessOrEqual => test(&least, comparison),
        Comparison::Greater | Comparison::GreaterOrEqual => test(&most, comparison),
        Comparison::Equal => {
            let above = test(&least, Comparison::LessOrEqual)?;
            and_kleene(&above, &test(&most, Comparison::GreaterOrEqual)?).ok()
        }
        Comparison::NotEqual | Comparison::NullSafeEqual => None,
    }
}
