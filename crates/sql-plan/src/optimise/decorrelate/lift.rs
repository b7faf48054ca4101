//! Lifts the conditions that read the outer query to the top of a subquery.

use penstock_spark_values::{Column, Comparison, Expr};

use super::{depends_on, per_key, reads_itself};
use crate::optimise::exprs::{Ids, filtered, reads_any, reads_only};
use crate::{Aggregation, JoinKey, JoinKind, Plan};

/// The subquery's rows are those of `plan` that meet `conditions`. It may have further columns.
pub struct Lifted {
    pub plan: Plan,
    pub conditions: Vec<Expr>,
}

/// Nothing if `outer` is read in some other way.
pub fn lift(mut node: Plan, outer: &Ids) -> Option<Lifted> {
    if !depends_on(&node, outer) {
        return Some(Lifted { plan: node, conditions: Vec::new() });
    }
    let split = |condition: Expr| -> Option<(Vec<Expr>, Vec<Expr>)> {
        let is_steady = !condition.is_volatile();
        is_steady.then(|| condition.conjuncts().into_iter().partition(|own| reads_any(own, outer)))
    };
    match node {
        Plan::Filter { input, condition } => {
            let (Lifted { plan, conditions }, (lifted, kept)) =
                (lift(*input, outer)?, split(condition)?);
            Some(Lifted { plan: filtered(plan, kept), conditions: [conditions, lifted].concat() })
        }
        Plan::Join { left, right, kind: JoinKind::Inner, condition } => {
            let (left, right) = (lift(*left, outer)?, lift(*right, outer)?);
            let (lifted, kept) = split(condition)?;
            let plan = left.plan.join(right.plan, JoinKind::Inner, Expr::all(kept));
            Some(Lifted { plan, conditions: [left.conditions, right.conditions, lifted].concat() })
        }
        _ if reads_itself(&node, outer) => None,
        Plan::Join { kind: JoinKind::Full, .. } => None,
        Plan::Join { ref right, .. } if depends_on(right, outer) => None,
        Plan::Join { left: ref mut input, .. }
        | Plan::Sort { ref mut input, .. }
        | Plan::Generate { ref mut input, .. } => {
            let Lifted { plan, conditions } = lift(input.take(), outer)?;
            **input = plan;
            Some(Lifted { plan: node, conditions })
        }
        Plan::Project { input, mut columns } => {
            let Lifted { plan, conditions } = lift(*input, outer)?;
            let mut read = Ids::from_iter(conditions.iter().flat_map(Expr::columns));
            columns.iter().for_each(|(column, _)| _ = read.remove(&column.id));
            let needed = plan.columns().into_iter().filter(|own| read.contains(&own.id));
            columns.extend(needed.map(|own| (own.clone(), own.expr())));
            Some(Lifted { plan: plan.project(columns), conditions })
        }
        Plan::Aggregate(own) if !own.keys.is_empty() => lift_groups(own, outer),
        Plan::Distinct { input, keys: own } => by_keys(*input, outer, |input, keys| {
            Plan::Distinct { input: Box::new(input), keys: [own, keys].concat() }
        }),
        Plan::Window { input, mut partition, order, functions } => {
            by_keys(*input, outer, |input, keys| {
                partition.extend(keys.iter().map(Column::expr));
                Plan::Window { input: Box::new(input), partition, order, functions }
            })
        }
        Plan::Limit { input, offset, count } => {
            let (input, order) = per_key::unsorted(*input);
            if order.iter().any(|key| reads_any(&key.expr, outer)) {
                return None;
            }
            by_keys(input, outer, |input, keys| per_key::limit(input, &keys, order, offset, count))
        }
        _ => None,
    }
}

/// An aggregate without keys loses its row where it has no input.
pub fn lift_groups(mut groups: Aggregation, outer: &Ids) -> Option<Lifted> {
    by_keys(groups.input.take(), outer, |input, keys| {
        groups.keys.extend(keys.into_iter().map(|key| (key.clone(), key.expr())));
        Plan::Aggregate(Aggregation { input: Box::new(input), ..groups })
    })
}

/// For a node that looks at many rows at once. If only equalities pick those, `build` can make one
/// that does so for each value of their inner sides, which it is handed as columns.
fn by_keys(
    input: Plan,
    outer: &Ids,
    build: impl FnOnce(Plan, Vec<Column>) -> Plan,
) -> Option<Lifted> {
    let Lifted { plan, mut conditions } = lift(input, outer)?;
    let (inner, mut computed) = (plan.column_ids(), Vec::new());
    for condition in conditions.iter_mut().filter(|own| !reads_only(own, outer)) {
        let JoinKey { left, right, is_null_safe } = JoinKey::of(condition, &inner, outer)?;
        let key = Column::new("key", left.data_type.clone());
        let comparison = if is_null_safe { Comparison::NullSafeEqual } else { Comparison::Equal };
        *condition = right.compare(comparison, key.expr());
        computed.push((key, left));
    }
    let keys = computed.iter().map(|(key, _)| key.clone()).collect();
    Some(Lifted { plan: build(plan.with_columns(computed), keys), conditions })
}
