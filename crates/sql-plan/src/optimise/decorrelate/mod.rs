//! Rewrites joins whose right side reads the left: subqueries and lateral joins.
//!
//! Where it can, it [lifts](lift) the conditions that read the left into the join. Otherwise it
//! runs the right side once for the whole [domain] of the values that it reads.

mod domain;
mod lift;
mod per_key;

use penstock_core::Result;
use penstock_spark_values::Expr;

use super::exprs::{Ids, filtered, reads_any};
use crate::traverse::Rewritten;
use crate::{JoinKind, Plan};
use lift::{Lifted, lift, lift_groups};

/// Outer joins first, so that the left side of the one at hand never depends on anything.
pub fn decorrelate(mut node: Plan, done: &mut Rewritten) -> Result<Plan> {
    if let Plan::Join { left, right, kind, condition } = &mut node {
        if is_existence_test(kind, condition, right) {
            **right = for_existence(right.take());
        }
        if depends_on(right, &left.column_ids()) {
            let columns = node.columns();
            if let Plan::Join { left, right, kind, condition } = node {
                node = join(*left, *right, kind, condition)?.select(&columns);
            }
        } else if is_existence_test(kind, condition, right) {
            **right = Plan::Limit { input: Box::new(right.take()), offset: 0, count: Some(1) };
        }
    }
    done.descend(node, &mut decorrelate)
}

fn depends_on(node: &Plan, outer: &Ids) -> bool {
    let is_shared = matches!(node, Plan::Shared { .. });
    reads_itself(node, outer)
        || (!is_shared && node.inputs().into_iter().any(|input| depends_on(input, outer)))
}

fn reads_itself(node: &Plan, outer: &Ids) -> bool {
    node.exprs().into_iter().any(|expr| reads_any(expr, outer))
}

/// Whether all that matters of `right` is that it has a row.
fn is_existence_test(kind: &JoinKind, condition: &Expr, right: &Plan) -> bool {
    matches!(kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Exists(_))
        && !reads_any(condition, &right.column_ids())
}

fn for_existence(node: Plan) -> Plan {
    match node {
        Plan::Project { input, .. }
        | Plan::Sort { input, .. }
        | Plan::Distinct { input, .. }
        | Plan::Limit { input, offset: 0, count: Some(1..) } => for_existence(*input),
        other => other,
    }
}

/// It may give further columns.
fn join(left: Plan, right: Plan, kind: JoinKind, condition: Expr) -> Result<Plan> {
    let always_matches = condition == Expr::boolean(true) && has_one_row(&right);
    match kind {
        JoinKind::Inner => Ok(filtered(apply(left, right)?, condition.conjuncts())),
        JoinKind::Left | JoinKind::Single if always_matches => apply(left, right),
        _ => join_whole(left, right, kind, condition),
    }
}

fn has_one_row(node: &Plan) -> bool {
    match node {
        Plan::Project { input, .. } => has_one_row(input),
        Plan::Aggregate(own) => own.keys.is_empty(),
        Plan::Values { rows, .. } => rows.len() == 1,
        _ => false,
    }
}

/// An inner join. What `right` does to each of its rows can as well be done after the join.
fn apply(left: Plan, mut right: Plan) -> Result<Plan> {
    let outer = left.column_ids();
    if let Plan::Values { columns, rows } = &mut right
        && let [row] = &mut rows[..]
    {
        return Ok(left.with_columns(columns.drain(..).zip(row.drain(..)).collect()));
    }
    match right {
        _ if !depends_on(&right, &outer) => {
            Ok(left.join(right, JoinKind::Inner, Expr::boolean(true)))
        }
        Plan::Project { input, columns } => {
            let kept = left.columns().into_iter().map(|own| (own.clone(), own.expr()));
            Ok(apply(left, *input)?.project(kept.chain(columns).collect()))
        }
        Plan::Filter { input, condition } => Ok(apply(left, *input)?.filter(condition)),
        Plan::Generate { input, array, is_outer, columns } => {
            Ok(Plan::Generate { input: Box::new(apply(left, *input)?), array, is_outer, columns })
        }
        Plan::Aggregate(ref own) if own.keys.is_empty() && !reads_itself(&right, &outer) => {
            let mut totals = own.clone();
            let defaults = per_key::defaults(&mut totals)?;
            match lift_groups(totals, &outer) {
                Some(Lifted { plan, conditions }) => Ok(left
                    .join(plan, JoinKind::Left, Expr::all(conditions))
                    .with_columns(defaults)),
                None => domain::join(left, right, JoinKind::Inner, Expr::boolean(true)),
            }
        }
        _ => join_whole(left, right, JoinKind::Inner, Expr::boolean(true)),
    }
}

fn join_whole(left: Plan, right: Plan, kind: JoinKind, condition: Expr) -> Result<Plan> {
    match lift(right.clone(), &left.column_ids()) {
        Some(Lifted { plan, conditions }) => {
            Ok(left.join(plan, kind, Expr::all(conditions.into_iter().chain([condition]))))
        }
        None => domain::join(left, right, kind, condition),
    }
}
