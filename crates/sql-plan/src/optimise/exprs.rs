//! What the passes ask of expressions, and do to them.

use std::collections::{BTreeSet, HashMap};

use penstock_spark_values::{Call, Column, ColumnId, Effort, Expr, ExprKind, Type};

use crate::Plan;

pub type Ids = BTreeSet<ColumnId>;

/// No rewrite makes an expression larger once it has so many nodes.
pub const MOST_NODES: usize = 256;

/// What stands for some columns.
#[derive(Default)]
pub struct Substitution(HashMap<ColumnId, Expr>);

impl Substitution {
    pub fn new(pairs: impl IntoIterator<Item = (ColumnId, Expr)>) -> Self {
        Self(pairs.into_iter().collect())
    }

    /// Undoes a projection.
    pub fn of(columns: &[(Column, Expr)]) -> Self {
        Self::new(columns.iter().map(|(column, expr)| (column.id, expr.clone())))
    }

    pub fn renaming(from: &[Column], to: &[Column]) -> Self {
        Self::new(from.iter().zip(to).map(|(from, to)| (from.id, to.expr())))
    }

    pub fn get(&self, id: ColumnId) -> Option<&Expr> {
        self.0.get(&id)
    }

    pub fn apply(&self, expr: &mut Expr) {
        expr.replace(&mut |part| self.get(part.as_column()?).cloned());
    }

    pub fn applied(&self, expr: &Expr) -> Expr {
        let mut expr = expr.clone();
        self.apply(&mut expr);
        expr
    }
}

pub fn ids_of(columns: &[Column]) -> Ids {
    columns.iter().map(|column| column.id).collect()
}

pub fn reads_only(expr: &Expr, ids: &Ids) -> bool {
    expr.columns().is_subset(ids)
}

pub fn reads_any(expr: &Expr, ids: &Ids) -> bool {
    expr.as_column().is_some_and(|id| ids.contains(&id))
        || expr.children().iter().any(|child| reads_any(child, ids))
}

pub fn size(expr: &Expr) -> usize {
    1 + expr.children().iter().map(size).sum::<usize>()
}

/// Whether it costs nothing to repeat.
pub fn is_trivial(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Column(..) | ExprKind::Literal(_))
}

/// It errs towards yes.
pub fn can_fail(expr: &Expr) -> bool {
    let is_own_fault = match &expr.kind {
        ExprKind::Call(call) => call.is_volatile || !is_total(call, &expr.data_type),
        _ => false,
    };
    is_own_fault || expr.children().iter().any(can_fail)
}

/// Whether a call succeeds for any values of its arguments.
fn is_total(call: &Call, gives: &Type) -> bool {
    let has_constant_pattern =
        || call.arguments.iter().skip(1).all(|own| matches!(own.kind, ExprKind::Literal(_)));
    let name = call.name.split('[').next().unwrap_or_default();
    match (name, &call.arguments[..]) {
        _ if call.effort == Effort::Total || call.reads_clock => true,
        ("cast", [only]) => is_lossless(&only.data_type, gives),
        ("like" | "ilike" | "rlike", _) => has_constant_pattern(),
        ("case" | "coalesce" | "in" | "try_cast", _) => true,
        ("upper" | "lower" | "trim" | "length" | "substring" | "year" | "month", _) => true,
        ("startswith" | "endswith" | "contains", _) => true,
        _ => false,
    }
}

fn is_lossless(from: &Type, to: &Type) -> bool {
    let whole_digits = |of: &Type| match of {
        Type::Byte => Some(3),
        Type::Short => Some(5),
        Type::Int => Some(10),
        Type::Long => Some(19),
        Type::Decimal(precision, scale) => precision.checked_sub(*scale),
        _ => None,
    };
    match (from, to) {
        (_, Type::String) | (Type::Null, _) => true,
        (Type::Decimal(_, from_scale), Type::Decimal(_, scale)) if scale < from_scale => false,
        (Type::Decimal(..), _) if to.is_integral() => false,
        _ if from.is_numeric() && to.is_floating() => true,
        _ => whole_digits(from).zip(whole_digits(to)).is_some_and(|(from, to)| from <= to),
    }
}

/// Without repeats, and with those that cannot fail first, so that the others see fewer rows.
pub fn conjunction(conjuncts: Vec<Expr>) -> Expr {
    let mut distinct = Vec::new();
    for conjunct in conjuncts {
        if !distinct.contains(&conjunct) {
            distinct.push(conjunct);
        }
    }
    distinct.sort_by_cached_key(can_fail);
    Expr::all(distinct)
}

pub fn filtered(plan: Plan, conjuncts: Vec<Expr>) -> Plan {
    if conjuncts.is_empty() { plan } else { plan.filter(conjunction(conjuncts)) }
}
