//! Drops the columns that nothing reads, and what only they need.

use penstock_core::Result;
use penstock_spark_values::{Column, Expr};

use super::exprs::{Ids, ids_of};
use super::readers::{Requests, rewrite_for_readers};
use crate::{JoinKind, Plan, passed_on};

pub fn prune_columns(roots: Vec<Plan>) -> Result<Vec<Plan>> {
    rewrite_for_readers(roots, |plan, wanted: Vec<Ids>, requests| {
        let wanted = match wanted.is_empty() {
            true => plan.column_ids(),
            false => wanted.into_iter().flatten().collect(),
        };
        prune(plan, &wanted, requests)
    })
}

/// Gives exactly those of its columns that are `wanted`.
fn prune(mut node: Plan, wanted: &Ids, requests: &mut Requests<Ids>) -> Result<Plan> {
    let given = Vec::from_iter(node.columns().into_iter().filter(|own| wanted.contains(&own.id)));
    let is_wanted = |column: &Column| wanted.contains(&column.id);
    let adds_nothing = |node: &Plan| !node.own_columns().into_iter().any(is_wanted);
    let is_idle = adds_nothing(&node);
    let mut read = Ids::new();
    match &mut node {
        Plan::Join { left, right, kind: JoinKind::Single, .. }
            if right.column_ids().is_disjoint(wanted) =>
        {
            return prune(left.take(), wanted, requests);
        }
        Plan::Window { input, .. } | Plan::Join { left: input, kind: JoinKind::Exists(_), .. }
            if is_idle =>
        {
            return prune(input.take(), wanted, requests);
        }
        Plan::Aggregate(own) if is_idle && own.keys.is_empty() => {
            return Ok(Plan::single_row());
        }
        Plan::Shared { plan, columns } => {
            requests.add(plan, wanted_at(&plan.columns(), columns, wanted));
            // Its columns are settled only later, so it cannot be known to need no projection.
            return Ok(node.project(passed_on(&given)));
        }
        Plan::Union { columns, .. } => {
            let all = std::mem::replace(columns, given);
            return node.map_inputs(|input| {
                let wanted = wanted_at(&input.columns(), &all, wanted);
                prune(input, &wanted, requests)
            });
        }
        Plan::Recursive { .. } => {
            let whole = |input: Plan| {
                let all = input.column_ids();
                prune(input, &all, requests)
            };
            return Ok(node.map_inputs(whole)?.select(&given));
        }
        Plan::Scan(scan) => scan.request.columns.retain(|own| is_wanted(&own.1)),
        Plan::Project { columns, .. } => columns.retain(|own| is_wanted(&own.0)),
        Plan::Aggregate(own) => own.measures.retain(|own| is_wanted(&own.0)),
        Plan::Values { columns, rows } | Plan::Expand { columns, projections: rows, .. } => {
            for row in rows {
                let mut columns = columns.iter();
                row.retain(|_| columns.next().is_some_and(is_wanted));
            }
            columns.retain(is_wanted);
        }
        passing => {
            read = ids_of(&given);
            match passing {
                Plan::Window { functions, .. } => functions.retain(|own| is_wanted(&own.0)),
                Plan::Distinct { keys, .. } => read.extend(ids_of(keys)),
                _ => {}
            }
        }
    }
    read.extend(node.exprs().into_iter().flat_map(Expr::columns));
    Ok(node.map_inputs(|input| prune(input, &read, requests))?.select(&given))
}

/// Those of `inner` that stand where a wanted one of `outer` does.
fn wanted_at(inner: &[Column], outer: &[Column], wanted: &Ids) -> Ids {
    inner
        .iter()
        .zip(outer)
        .filter(|(_, own)| wanted.contains(&own.id))
        .map(|own| own.0.id)
        .collect()
}
