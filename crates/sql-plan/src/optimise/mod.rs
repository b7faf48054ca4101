//! Rewrites plans into ones that give the same rows sooner.
//!
//! Conditions move down as far as Spark moves them, because queries rely on that to keep rows from
//! expressions that would fail on them. Each rewrite of a node keeps its columns and their order.

mod decorrelate;
mod exprs;
mod in_marks;
mod join_order;
mod membership;
mod normalise;
mod prune;
mod pushdown;
mod readers;
mod simplify;
mod tidy;

use penstock_core::{Error, Result};

use crate::traverse::{Rewritten, transform_all};
use crate::{Plan, on_deep_stack};

/// The result has the same columns, and no join in it reads across its sides.
pub fn optimise(plan: Plan) -> Result<Plan> {
    optimise_all(vec![plan])?.pop().ok_or_else(|| Error::internal("a plan was lost"))
}

/// For plans that run in one dataflow: what they share is still shared afterwards.
pub fn optimise_all(roots: Vec<Plan>) -> Result<Vec<Plan>> {
    on_deep_stack(|| {
        let wanted = Vec::from_iter(roots.iter().map(Plan::columns));
        let roots = normalise::normalise(roots)?;
        let roots = transform_all(roots, &mut |node| Ok(tidy::tidy(node)))?;
        let roots = in_marks::settle_marks(roots)?;
        // First, so that a subquery meets the outer rows only once those are joined and filtered.
        let roots = for_speed(roots, pushdown::push_conditions)?;
        let roots = rewrite_all(roots, decorrelate::decorrelate)?;
        let roots = for_speed(roots, pushdown::push_conditions)?;
        let roots = for_speed(roots, |roots| rewrite_all(roots, join_order::order_joins))?;
        let roots = transform_all(roots, &mut |node| Ok(membership::expand_in(node)))?;
        let roots = for_speed(roots, prune::prune_columns)?;
        let named = roots.into_iter().zip(wanted).map(|(root, wanted)| root.renamed(&wanted));
        transform_all(named.collect(), &mut |node| Ok(tidy::inform_scan(tidy::tidy(node))))
    })
}

/// For a rewrite without which the plan can run too.
fn for_speed(roots: Vec<Plan>, rewrite: fn(Vec<Plan>) -> Result<Vec<Plan>>) -> Result<Vec<Plan>> {
    if penstock_core::optimises() { rewrite(roots) } else { Ok(roots) }
}

fn rewrite_all(
    roots: Vec<Plan>,
    rewrite: fn(Plan, &mut Rewritten) -> Result<Plan>,
) -> Result<Vec<Plan>> {
    let mut done = Rewritten::default();
    roots.into_iter().map(|root| rewrite(root, &mut done)).collect()
}
