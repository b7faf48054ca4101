//! Guesses the size of a join, taking each equality for a reference to the key of some table.

use std::collections::{BTreeSet, HashMap};

use penstock_spark_values::{ColumnId, Expr};

use crate::estimate::{Estimator, selectivity};
use crate::join_key::equality;
use crate::{JoinKind, Plan};

#[derive(Clone, Copy)]
pub struct Size {
    pub rows: f64,
    /// The rows of its largest table before any filter, which bound its number of distinct keys.
    unfiltered: f64,
}

/// A condition between the inputs of a group of joins.
pub struct Link {
    pub condition: Expr,
    /// The parts that it reads.
    pub parts: BTreeSet<usize>,
    /// For an equality, how many different values it compares.
    distinct: Option<f64>,
}

impl Size {
    pub fn of(input: &Plan, estimator: &mut Estimator) -> Self {
        let mut source = input;
        while let Plan::Filter { input, .. }
        | Plan::Project { input, .. }
        | Plan::Join { left: input, kind: JoinKind::Semi | JoinKind::Anti, .. } = source
        {
            source = input;
        }
        Self { rows: estimator.rows(input), unfiltered: estimator.rows(source) }
    }

    pub fn joined(self, other: Self, links: &[&Link]) -> Self {
        // The columns of one composite key are not independent.
        let keys: f64 = links.iter().filter_map(|link| link.distinct).product();
        let keys = keys.min(self.unfiltered.min(other.unfiltered));
        let others = links.iter().filter(|link| link.distinct.is_none());
        let share: f64 = others.map(|link| selectivity(&link.condition)).product();
        let rows = (self.rows * other.rows / keys * share).clamp(1.0, 1e30);
        Self { rows, unfiltered: self.unfiltered.max(other.unfiltered) }
    }
}

/// `homes` says which input has each column, and `sizes` how large the inputs are.
pub fn links(conjuncts: Vec<Expr>, homes: &HashMap<ColumnId, usize>, sizes: &[Size]) -> Vec<Link> {
    // Columns that are equal, also by way of others, have no more values than their smallest table.
    let mut equals: HashMap<ColumnId, Vec<ColumnId>> = HashMap::new();
    for ([left, right], _) in conjuncts.iter().filter_map(equality) {
        if let Some((left, right)) = left.as_column().zip(right.as_column()) {
            equals.entry(left).or_default().push(right);
            equals.entry(right).or_default().push(left);
        }
    }
    let distinct = |condition: &Expr| {
        let (mut class, mut pending) = (BTreeSet::new(), Vec::from_iter(condition.columns()));
        while let Some(id) = pending.pop() {
            pending.extend(equals.get(&id).filter(|_| !class.contains(&id)).into_iter().flatten());
            class.insert(id);
        }
        let tables = class.iter().filter_map(|id| sizes.get(*homes.get(id)?));
        tables.map(|size| size.unfiltered).fold(f64::MAX, f64::min)
    };
    let link = |condition: Expr| Link {
        parts: condition.columns().iter().filter_map(|id| homes.get(id).copied()).collect(),
        distinct: equality(&condition).map(|_| distinct(&condition)),
        condition,
    };
    conjuncts.into_iter().map(link).collect()
}
