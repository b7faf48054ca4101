//! Runs a pass that hands something down, where a shared plan must suit all its readers.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use penstock_core::Result;

use crate::Plan;

/// What each reader of each shared plan asks of it.
pub struct Requests<R>(HashMap<*const Plan, Vec<R>>);

impl<R> Requests<R> {
    pub fn add(&mut self, shared: &Arc<Plan>, request: R) {
        self.0.entry(Arc::as_ptr(shared)).or_default().push(request);
    }
}

/// Rewrites each root, with no requests, and then each shared plan after all of its readers.
/// `rewrite` must add a request for each reader that it keeps. A shared plan may lose columns.
pub fn rewrite_for_readers<R>(
    roots: Vec<Plan>,
    rewrite: fn(Plan, Vec<R>, &mut Requests<R>) -> Result<Plan>,
) -> Result<Vec<Plan>> {
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    roots.iter().for_each(|root| list_shared(root, &mut order, &mut seen));
    let mut requests = Requests(HashMap::new());
    let roots = roots.into_iter().map(|root| rewrite(root, Vec::new(), &mut requests));
    let mut roots = roots.collect::<Result<Vec<_>>>()?;
    let mut rewritten = Vec::new();
    for old in order.iter().rev() {
        if let Some(own) = requests.0.remove(&Arc::as_ptr(old)) {
            rewritten.push((Arc::as_ptr(old), rewrite(Plan::clone(old), own, &mut requests)?));
        }
    }
    let mut linked = HashMap::new();
    for (address, mut new) in rewritten.into_iter().rev() {
        relink(&mut new, &linked);
        linked.insert(address, Arc::new(new));
    }
    roots.iter_mut().for_each(|root| relink(root, &linked));
    Ok(roots)
}

/// Each after those that it reads.
fn list_shared(node: &Plan, order: &mut Vec<Arc<Plan>>, seen: &mut HashSet<*const Plan>) {
    match node {
        Plan::Shared { plan, .. } if seen.insert(Arc::as_ptr(plan)) => {
            list_shared(plan, order, seen);
            order.push(plan.clone());
        }
        Plan::Shared { .. } => {}
        _ => node.inputs().into_iter().for_each(|input| list_shared(input, order, seen)),
    }
}

fn relink(node: &mut Plan, linked: &HashMap<*const Plan, Arc<Plan>>) {
    if let Plan::Shared { plan, columns } = node
        && let Some(new) = linked.get(&Arc::as_ptr(plan))
    {
        let (kept, mut old) = (new.column_ids(), plan.columns().into_iter());
        columns.retain(|_| old.next().is_some_and(|column| kept.contains(&column.id)));
        *plan = new.clone();
    }
    node.inputs_mut().into_iter().for_each(|input| relink(input, linked));
}
