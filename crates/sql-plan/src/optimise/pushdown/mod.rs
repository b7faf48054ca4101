//! Moves conditions towards the scans.

mod join;
mod project;

use penstock_core::Result;
use penstock_spark_values::{Column, Expr};

use super::exprs::{Ids, MOST_NODES, Substitution, can_fail, filtered, ids_of, reads_only, size};
use super::readers::{Requests, rewrite_for_readers};
use super::simplify::simplified;
use crate::Plan;

/// For each reader of a shared plan, a condition on that plan which all of its rows meet.
type Readers = Requests<Expr>;

pub fn push_conditions(roots: Vec<Plan>) -> Result<Vec<Plan>> {
    rewrite_for_readers(roots, |plan, wanted: Vec<Expr>, readers| {
        let is_shared = !wanted.is_empty();
        let mut conjuncts = simplified(Expr::any(wanted)).conjuncts();
        conjuncts.retain(|own| is_shared && size(own) <= MOST_NODES);
        push(plan, conjuncts, readers)
    })
}

/// Filters `node` by `conjuncts`, none of which is volatile or reads an enclosing query.
fn push(node: Plan, conjuncts: Vec<Expr>, readers: &mut Readers) -> Result<Plan> {
    match node {
        Plan::Filter { input, condition } => {
            let (own, is_volatile) = (input.column_ids(), condition.is_volatile());
            let can_move = |conjunct: &Expr| !conjunct.is_volatile() && reads_only(conjunct, &own);
            let (mut moved, kept): (Vec<_>, _) =
                condition.conjuncts().into_iter().partition(can_move);
            // A volatile condition must go on seeing the rows that later ones drop.
            let (above, below) =
                if is_volatile { (conjuncts, vec![]) } else { (vec![], conjuncts) };
            moved.extend(below);
            Ok(filtered(filtered(push(*input, moved, readers)?, kept), above))
        }
        Plan::Project { input, columns } => project::push(*input, columns, conjuncts, readers),
        Plan::Join { left, right, kind, condition } => {
            join::push(*left, *right, kind, condition, conjuncts, readers)
        }
        Plan::Union { ref columns, .. } => {
            let columns = columns.clone();
            node.map_inputs(|input| {
                let inner = Substitution::renaming(&columns, &input.columns());
                push(input, conjuncts.iter().map(|own| inner.applied(own)).collect(), readers)
            })
        }
        Plan::Shared { ref plan, ref columns } => {
            let inner = Substitution::renaming(columns, &plan.columns());
            let safe = conjuncts.iter().filter(|own| !can_fail(own));
            readers.add(plan, Expr::all(safe.map(|own| inner.applied(own))));
            Ok(filtered(node, conjuncts))
        }
        _ => {
            let (mut moved, mut kept) = (Vec::new(), Vec::new());
            let passage = passage(&node).filter(|_| !conjuncts.is_empty());
            for conjunct in conjuncts {
                match &passage {
                    Some((open, inner)) if reads_only(&conjunct, open) => {
                        moved.push(inner.applied(&conjunct));
                    }
                    _ => kept.push(conjunct),
                }
            }
            let node = node.map_inputs(|input| push(input, std::mem::take(&mut moved), readers))?;
            Ok(filtered(node, kept))
        }
    }
}

/// For a node that conditions can pass: the columns that they may read, and what those are below.
fn passage(node: &Plan) -> Option<(Ids, Substitution)> {
    if node.exprs().into_iter().any(Expr::is_volatile) {
        return None;
    }
    let through = |columns: Vec<(Column, Expr)>, input: &Plan| {
        let own = input.column_ids();
        let is_open =
            |(_, expr): &(Column, Expr)| reads_only(expr, &own) && size(expr) < MOST_NODES;
        let open = Vec::from_iter(columns.into_iter().filter(is_open));
        Some((open.iter().map(|own| own.0.id).collect(), Substitution::of(&open)))
    };
    let unchanged = |ids: Ids| Some((ids, Substitution::default()));
    match node {
        Plan::Sort { input, .. } | Plan::Generate { input, .. } => unchanged(input.column_ids()),
        Plan::Distinct { keys, .. } => unchanged(ids_of(keys)),
        Plan::Window { partition, .. } => {
            unchanged(partition.iter().filter_map(Expr::as_column).collect())
        }
        Plan::Aggregate(own) if !own.keys.is_empty() => through(own.keys.clone(), &own.input),
        Plan::Expand { input, columns, projections } => {
            let first = columns.iter().cloned().zip(projections.first()?.iter().cloned());
            let is_fixed = |(at, (_, expr)): &(usize, (Column, Expr))| {
                projections.iter().all(|other| other.get(*at) == Some(expr))
            };
            through(first.enumerate().filter(is_fixed).map(|own| own.1).collect(), input)
        }
        _ => None,
    }
}
