//! Picks the order of inner joins, and the side of each that is held in a hash table.

mod sizes;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use penstock_core::{Error, Result};
use penstock_spark_values::Expr;

use super::exprs::{Ids, can_fail, conjunction, filtered};
use crate::estimate::Estimator;
use crate::traverse::Rewritten;
use crate::{JoinKind, Plan};
use sizes::{Link, Size, links};

/// Tables this small are joined as they are written, which gives the order that people expect.
const FEW_ROWS: f64 = 1000.0;

pub fn order_joins(node: Plan, done: &mut Rewritten) -> Result<Plan> {
    if !matches!(node, Plan::Join { .. }) || !is_joint(&node) {
        return done.descend(node, &mut order_joins);
    }
    let columns = node.columns();
    // In another order than Spark's, a condition that can fail would meet other rows.
    let is_free = !has_failing_condition(&node);
    let (mut inputs, mut conjuncts) = (Vec::new(), Vec::new());
    flatten(node, is_free, &mut inputs, &mut conjuncts);
    let inputs = inputs.into_iter().map(|input| order_joins(input, done));
    let mut group = Group::new(inputs.collect::<Result<_>>()?, conjuncts);
    let is_greedy = is_free && group.parts.values().any(|part| part.size.rows > FEW_ROWS);
    while let Some(pair) = group.next_pair(is_greedy) {
        group.join(pair);
    }
    let whole =
        group.parts.into_values().next().ok_or_else(|| Error::internal("nothing to join"))?;
    let rest = group.links.into_iter().map(|link| link.condition).collect();
    Ok(filtered(whole.plan, rest).select(&columns))
}

/// An inner join, perhaps under projections that only pick columns.
fn is_joint(node: &Plan) -> bool {
    match node {
        Plan::Join { kind, condition, .. } => *kind == JoinKind::Inner && !condition.is_volatile(),
        Plan::Project { input, columns } => {
            columns.iter().all(|(column, expr)| expr.as_column() == Some(column.id))
                && is_joint(input)
        }
        _ => false,
    }
}

fn has_failing_condition(node: &Plan) -> bool {
    is_joint(node)
        && (node.exprs().into_iter().any(can_fail)
            || node.inputs().into_iter().any(has_failing_condition))
}

/// Unless `is_free`, a join on the right stays one input.
fn flatten(node: Plan, is_free: bool, inputs: &mut Vec<Plan>, conjuncts: &mut Vec<Expr>) {
    match node {
        _ if !is_joint(&node) => inputs.push(node),
        Plan::Project { input, .. } => flatten(*input, is_free, inputs, conjuncts),
        Plan::Join { left, right, condition, .. } => {
            flatten(*left, is_free, inputs, conjuncts);
            match is_free {
                true => flatten(*right, is_free, inputs, conjuncts),
                false => inputs.push(*right),
            }
            conjuncts.extend(condition.conjuncts());
        }
        other => inputs.push(other),
    }
}

struct Part {
    plan: Plan,
    size: Size,
}

struct Group {
    /// By the place of their first input, as it is written.
    parts: BTreeMap<usize, Part>,
    /// The conditions that have yet to be applied.
    links: Vec<Link>,
}

impl Group {
    fn new(inputs: Vec<Plan>, conjuncts: Vec<Expr>) -> Self {
        let mut estimator = Estimator::default();
        let sizes = Vec::from_iter(inputs.iter().map(|input| Size::of(input, &mut estimator)));
        let ids = inputs.iter().map(Plan::column_ids).enumerate();
        let homes = ids.flat_map(|(at, ids): (usize, Ids)| ids.into_iter().map(move |id| (id, at)));
        let links = links(conjuncts, &HashMap::from_iter(homes), &sizes);
        let parts = inputs.into_iter().zip(sizes).map(|(plan, size)| Part { plan, size });
        Self { parts: parts.enumerate().collect(), links }
    }

    /// Greedily, the two linked parts with the smallest result. Otherwise the first part and the
    /// next that is linked to it, as Spark has it.
    fn next_pair(&self, is_greedy: bool) -> Option<[usize; 2]> {
        let mut linked: BTreeMap<[usize; 2], Vec<&Link>> = BTreeMap::new();
        for link in &self.links {
            if let Ok(pair) = <[usize; 2]>::try_from(Vec::from_iter(link.parts.iter().copied())) {
                linked.entry(pair).or_default().push(link);
            }
        }
        let mut places = Vec::from_iter(self.parts.keys().copied());
        let best = match is_greedy {
            true => {
                let rows = linked.iter().map(|(pair, links)| (*pair, self.size(*pair, links).rows));
                rows.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(pair, _)| pair)
            }
            false => linked.into_keys().next(),
        };
        best.or_else(|| {
            let rows = |place: &usize| if is_greedy { self.parts[place].size.rows } else { 0.0 };
            places.sort_by(|a, b| rows(a).total_cmp(&rows(b)));
            places.first_chunk().map(|&[a, b]| [a.min(b), a.max(b)])
        })
    }

    fn size(&self, [first, second]: [usize; 2], links: &[&Link]) -> Size {
        self.parts[&first].size.joined(self.parts[&second].size, links)
    }

    fn join(&mut self, [first, second]: [usize; 2]) {
        let pair = BTreeSet::from([first, second]);
        let links = Vec::from_iter(self.links.extract_if(.., |link| link.parts.is_subset(&pair)));
        let size = self.size([first, second], &Vec::from_iter(&links));
        for link in &mut self.links {
            if link.parts.remove(&second) {
                link.parts.insert(first);
            }
        }
        let (Some(mut probe), Some(mut build)) =
            (self.parts.remove(&first), self.parts.remove(&second))
        else {
            return;
        };
        if build.size.rows > probe.size.rows.max(FEW_ROWS) {
            (probe, build) = (build, probe);
        }
        let condition = conjunction(links.into_iter().map(|link| link.condition).collect());
        let plan = probe.plan.join(build.plan, JoinKind::Inner, condition);
        self.parts.insert(first, Part { plan, size });
    }
}
