//! Guesses how many rows a plan gives. Tables tell only their size, so the rest is rule of thumb.

use std::collections::HashMap;
use std::sync::Arc;

use penstock_spark_values::{Comparison, Expr, ExprKind};

use crate::{JoinKind, Plan};

/// How many rows an array, a recursion or a group is taken to stand for.
const FAN: f64 = 8.0;

impl Plan {
    pub fn estimated_rows(&self) -> f64 {
        Estimator::default().rows(self)
    }

    /// Its estimated rows, given those of each of its inputs.
    fn estimate_from(&self, inputs: &[f64]) -> f64 {
        let first = inputs.first().copied().unwrap_or(0.0);
        let rows = match self {
            Self::Scan(scan) => scan.table.estimated_rows() as f64,
            Self::Values { rows, .. } => rows.len() as f64,
            Self::LastRound { .. } => FAN,
            Self::Filter { condition, .. } => first * selectivity(condition),
            Self::Expand { projections, .. } => first * projections.len() as f64,
            Self::Generate { .. } | Self::Recursive { .. } => first * FAN,
            Self::Aggregate(own) if own.keys.is_empty() => 1.0,
            Self::Aggregate(_) | Self::Distinct { .. } => first / FAN,
            Self::Limit { count: Some(count), .. } => first.min(*count as f64),
            Self::Union { .. } => inputs.iter().sum(),
            Self::Join { kind, condition, .. } => {
                let second = inputs.get(1).copied().unwrap_or(0.0);
                match kind {
                    JoinKind::Semi | JoinKind::Anti => first / 2.0,
                    JoinKind::Single | JoinKind::Exists(_) | JoinKind::In(..) => first,
                    _ if has_equality(condition) => first.max(second),
                    _ => first * second * selectivity(condition),
                }
            }
            _ => first,
        };
        rows.clamp(1.0, 1e30)
    }
}

/// Estimates each shared plan once.
#[derive(Default)]
pub struct Estimator(HashMap<*const Plan, (Arc<Plan>, f64)>);

impl Estimator {
    pub fn rows(&mut self, node: &Plan) -> f64 {
        let Plan::Shared { plan, .. } = node else {
            let inputs = Vec::from_iter(node.inputs().into_iter().map(|input| self.rows(input)));
            return node.estimate_from(&inputs);
        };
        if let Some((_, rows)) = self.0.get(&Arc::as_ptr(plan)) {
            return *rows;
        }
        let rows = self.rows(plan);
        self.0.insert(Arc::as_ptr(plan), (plan.clone(), rows));
        rows
    }
}

fn has_equality(condition: &Expr) -> bool {
    match &condition.kind {
        ExprKind::And(operands) => operands.iter().any(has_equality),
        ExprKind::Compare(Comparison::Equal | Comparison::NullSafeEqual, _) => true,
        _ => false,
    }
}

/// The share of rows that pass.
pub fn selectivity(condition: &Expr) -> f64 {
    match &condition.kind {
        ExprKind::Literal(value) => f64::from(value.as_boolean() == Some(true)),
        ExprKind::And(operands) => operands.iter().map(selectivity).product(),
        ExprKind::Or(operands) => operands.iter().map(selectivity).sum::<f64>().min(1.0),
        ExprKind::Not(operand) => (1.0 - selectivity(operand)).max(0.1),
        ExprKind::IsNull(_) => 0.1,
        ExprKind::Compare(Comparison::Equal | Comparison::NullSafeEqual, _) => 0.1,
        ExprKind::Compare(Comparison::NotEqual, _) => 0.9,
        ExprKind::Compare(..) => 0.5,
        _ => 0.25,
    }
}
