//! The parts of a join's condition that a hash table can decide.

use std::collections::BTreeSet;

use penstock_spark_values::{ColumnId, Comparison, Expr, ExprKind};

pub struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    pub is_null_safe: bool,
}

impl JoinKey {
    /// If `conjunct` equates a value of the columns `left` with one of the columns `right`.
    pub fn of(
        conjunct: &Expr,
        left: &BTreeSet<ColumnId>,
        right: &BTreeSet<ColumnId>,
    ) -> Option<Self> {
        let ([first, second], is_null_safe) = equality(conjunct)?;
        let reads_only = |expr: &Expr, side: &BTreeSet<ColumnId>| {
            let read = expr.columns();
            !read.is_empty() && read.is_subset(side)
        };
        let fits = |(a, b): &(&Expr, &Expr)| reads_only(a, left) && reads_only(b, right);
        let (left, right) = [(first, second), (second, first)].into_iter().find(fits)?;
        let key = Self { left: left.clone(), right: right.clone(), is_null_safe };
        (!conjunct.is_volatile()).then_some(key)
    }
}

/// The sides of `=` or `<=>`, and whether it is the latter.
pub fn equality(expr: &Expr) -> Option<(&[Expr; 2], bool)> {
    match &expr.kind {
        ExprKind::Compare(Comparison::Equal, sides) => Some((sides, false)),
        ExprKind::Compare(Comparison::NullSafeEqual, sides) => Some((sides, true)),
        _ => None,
    }
}
