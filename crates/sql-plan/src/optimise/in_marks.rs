//! Gives `IN` with a subquery the values that Spark gives it.
//!
//! There it is never null. An unknown `IN` is false, and so is an unknown `NOT IN`. Only a mark
//! that is negated somewhere must therefore tell unknown from false, and any other is an `EXISTS`.

use penstock_core::Result;
use penstock_spark_values::{Column, Comparison, Expr, ExprKind};

use super::exprs::Ids;
use crate::traverse::{Rewritten, walk_all};
use crate::{JoinKind, Plan};

pub fn settle_marks(roots: Vec<Plan>) -> Result<Vec<Plan>> {
    let (mut marks, mut negated) = (Ids::new(), Ids::new());
    walk_all(&roots, &mut |node| {
        node.exprs().into_iter().for_each(|expr| find_negated(expr, false, &mut negated));
        if let Plan::Join { kind: JoinKind::In(mark, _), .. } = node {
            marks.insert(mark.id);
        }
    });
    if marks.is_empty() {
        return Ok(roots);
    }
    let (marks, mut done) = (Marks(&marks & &negated), Rewritten::default());
    roots.into_iter().map(|root| Ok(marks.handed_over(marks.settle(root, &mut done)?))).collect()
}

/// Whether the children of `expr` are negated, given whether it is.
fn negates(expr: &Expr, is_negated: bool) -> bool {
    match expr.kind {
        ExprKind::Not(_) => !is_negated,
        ExprKind::And(_) | ExprKind::Or(_) => is_negated,
        _ => false,
    }
}

fn find_negated(expr: &Expr, is_negated: bool, found: &mut Ids) {
    found.extend(expr.as_column().filter(|_| is_negated));
    expr.children().iter().for_each(|child| find_negated(child, negates(expr, is_negated), found));
}

/// The marks that can be null.
struct Marks(Ids);

impl Marks {
    fn settle(&self, mut node: Plan, done: &mut Rewritten) -> Result<Plan> {
        match &mut node {
            Plan::Project { columns, .. } => {
                let computed =
                    columns.iter_mut().filter(|(column, _)| !self.0.contains(&column.id));
                computed.for_each(|(_, expr)| self.read(expr, false));
            }
            other => other.exprs_mut().into_iter().for_each(|expr| self.read(expr, false)),
        }
        let is_positional =
            matches!(node, Plan::Union { .. } | Plan::Shared { .. } | Plan::Recursive { .. });
        let node = done.descend(node, &mut |input, done| {
            let input = self.settle(input, done)?;
            Ok(if is_positional { self.handed_over(input) } else { input })
        })?;
        Ok(match node {
            Plan::Join { left, right, kind: JoinKind::In(mark, pairs), condition }
                if !self.0.contains(&mark.id) =>
            {
                as_exists(*left, *right, mark, pairs, condition)
            }
            other => other,
        })
    }

    fn read(&self, expr: &mut Expr, is_negated: bool) {
        if expr.as_column().is_some_and(|id| self.0.contains(&id)) {
            let is_known =
                expr.clone().compare(Comparison::NullSafeEqual, Expr::boolean(!is_negated));
            *expr = if is_negated { is_known.negated() } else { is_known };
            return;
        }
        let is_negated = negates(expr, is_negated);
        expr.children_mut().iter_mut().for_each(|child| self.read(child, is_negated));
    }

    /// For a plan whose columns are read by position.
    fn handed_over(&self, plan: Plan) -> Plan {
        if plan.column_ids().is_disjoint(&self.0) {
            return plan;
        }
        let settled = |column: Column| {
            let mut expr = column.expr();
            self.read(&mut expr, false);
            (if self.0.contains(&column.id) { column.fresh() } else { column }, expr)
        };
        let columns = plan.columns().into_iter().map(settled).collect();
        plan.project(columns)
    }
}

fn as_exists(left: Plan, right: Plan, mark: Column, pairs: Vec<(Expr, Expr)>, on: Expr) -> Plan {
    let (columns, mut drawn) = ([left.columns(), vec![mark.clone()]].concat(), Vec::new());
    let equal = |(mut value, member): (Expr, Expr)| {
        // A condition would draw it again for each pair of rows.
        if value.is_volatile() {
            let column = Column::new("value", value.data_type.clone());
            drawn.push((column.clone(), std::mem::replace(&mut value, column.expr())));
        }
        value.compare(Comparison::Equal, member)
    };
    let on = Expr::all(pairs.into_iter().map(equal).chain([on]));
    left.with_columns(drawn).join(right, JoinKind::Exists(mark), on).select(&columns)
}
