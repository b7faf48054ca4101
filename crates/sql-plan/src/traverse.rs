//! Visits and rewrites the nodes and the expressions of plans.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use penstock_core::Result;
use penstock_spark_values::Expr;

use crate::{Aggregation, FrameBound, JoinKind, Plan, WindowedFunction};

/// Lists a node's expressions, by shared or by mutable reference.
macro_rules! exprs_of {
    ($plan:expr, $iter:ident $(, $mutable:tt)?) => {{
        let mut all = Vec::new();
        match $plan {
            Plan::Scan(scan) => all.extend(scan.request.filters.$iter()),
            Plan::Values { rows, .. } | Plan::Expand { projections: rows, .. } => {
                all.extend(rows.$iter().flatten());
            }
            Plan::Filter { condition: only, .. } | Plan::Generate { array: only, .. } => {
                all.push(only);
            }
            Plan::Project { columns, .. } => all.extend(columns.$iter().map(|(_, expr)| expr)),
            Plan::Join { kind, condition, .. } => {
                all.push(condition);
                if let JoinKind::In(_, pairs) = kind {
                    all.extend(pairs.$iter().flat_map(|(left, right)| [left, right]));
                }
            }
            Plan::Aggregate(Aggregation { keys, measures, .. }) => {
                all.extend(keys.$iter().map(|(_, expr)| expr));
                for (_, measure) in measures {
                    all.extend(measure.call.arguments.$iter().chain(measure.filter.$iter()));
                }
            }
            Plan::Window { partition, order, functions, .. } => {
                all.extend(partition.$iter());
                all.extend(order.$iter().map(|key| &$($mutable)? key.expr));
                for (_, windowed) in functions {
                    match &$($mutable)? windowed.function {
                        WindowedFunction::Window(call) => all.extend(call.arguments.$iter()),
                        WindowedFunction::Aggregate(own) => {
                            all.extend(own.call.arguments.$iter().chain(own.filter.$iter()));
                        }
                    }
                    let frame = &$($mutable)? windowed.frame;
                    for bound in [&$($mutable)? frame.start, &$($mutable)? frame.end] {
                        if let FrameBound::Value(value) = bound {
                            all.push(value);
                        }
                    }
                }
            }
            Plan::Sessions { keys, time, end, .. } => all.extend(keys.$iter().chain([time, end])),
            Plan::Sort { order, .. } => {
                all.extend(order.$iter().map(|key| &$($mutable)? key.expr));
            }
            Plan::Distinct { .. }
            | Plan::Limit { .. }
            | Plan::Union { .. }
            | Plan::Shared { .. }
            | Plan::Recursive { .. }
            | Plan::LastRound { .. }
            | Plan::Watermark { .. } => {}
        }
        all
    }};
}

impl Plan {
    /// The expressions of this node alone.
    pub fn exprs(&self) -> Vec<&Expr> {
        exprs_of!(self, iter)
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        exprs_of!(self, iter_mut, mut)
    }

    /// The inputs that it owns, and so not a shared plan.
    pub fn inputs_mut(&mut self) -> Vec<&mut Plan> {
        match self {
            Self::Scan(_) | Self::Values { .. } | Self::LastRound { .. } | Self::Shared { .. } => {
                Vec::new()
            }
            Self::Filter { input, .. }
            | Self::Project { input, .. }
            | Self::Expand { input, .. }
            | Self::Generate { input, .. }
            | Self::Aggregate(Aggregation { input, .. })
            | Self::Distinct { input, .. }
            | Self::Window { input, .. }
            | Self::Sessions { input, .. }
            | Self::Sort { input, .. }
            | Self::Limit { input, .. }
            | Self::Watermark { input, .. } => vec![input],
            Self::Join { left, right, .. } => vec![left, right],
            Self::Recursive { anchor, step, .. } => vec![anchor, step],
            Self::Union { inputs, .. } => inputs.iter_mut().collect(),
        }
    }

    /// Moves the plan out, and leaves an empty one.
    pub fn take(&mut self) -> Plan {
        std::mem::replace(self, Self::empty(Vec::new()))
    }

    /// Replaces each of [`inputs_mut`](Self::inputs_mut).
    pub fn map_inputs(mut self, mut map: impl FnMut(Plan) -> Result<Plan>) -> Result<Plan> {
        for input in self.inputs_mut() {
            *input = map(input.take())?;
        }
        Ok(self)
    }

    /// Visits each node before its inputs, and those of a shared plan once.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Plan)) {
        walk_all([self], visit);
    }

    /// Whether this node, or one that it reads, passes `test`.
    pub fn contains(&self, test: impl Fn(&Plan) -> bool) -> bool {
        let mut is_found = false;
        self.walk(&mut |node| is_found = is_found || test(node));
        is_found
    }

    /// Replaces each node after its inputs. A shared plan is rewritten once, and stays shared.
    pub fn transform(self, map: &mut dyn FnMut(Plan) -> Result<Plan>) -> Result<Plan> {
        transform(self, &mut Rewritten::default(), map)
    }
}

/// As [`Plan::walk`], for plans that may share subplans.
pub fn walk_all<'a>(roots: impl IntoIterator<Item = &'a Plan>, visit: &mut dyn FnMut(&'a Plan)) {
    let mut pending = Vec::from_iter(roots);
    pending.reverse();
    let mut seen = HashSet::new();
    while let Some(node) = pending.pop() {
        visit(node);
        if !matches!(node, Plan::Shared { plan, .. } if !seen.insert(Arc::as_ptr(plan))) {
            pending.extend(node.inputs().into_iter().rev());
        }
    }
}

/// As [`Plan::transform`], for plans that may share subplans.
pub fn transform_all(
    roots: Vec<Plan>,
    map: &mut dyn FnMut(Plan) -> Result<Plan>,
) -> Result<Vec<Plan>> {
    let mut done = Rewritten::default();
    roots.into_iter().map(|root| transform(root, &mut done, map)).collect()
}

fn transform(
    node: Plan,
    done: &mut Rewritten,
    map: &mut dyn FnMut(Plan) -> Result<Plan>,
) -> Result<Plan> {
    let node = done.descend(node, &mut |input, done| transform(input, done, map))?;
    map(node)
}

/// Each shared plan and its replacement. Holding the first keeps its address from being reused.
#[derive(Default)]
pub struct Rewritten(HashMap<*const Plan, (Arc<Plan>, Arc<Plan>)>);

impl Rewritten {
    /// Replaces the inputs of `node`, and a shared one only the first time that it is met.
    pub fn descend(
        &mut self,
        mut node: Plan,
        rewrite: &mut dyn FnMut(Plan, &mut Self) -> Result<Plan>,
    ) -> Result<Plan> {
        if let Plan::Shared { plan, .. } = &mut node {
            let address = Arc::as_ptr(plan);
            let known = self.0.get(&address).map(|(_, new)| Ok(new.clone()));
            let new = known.unwrap_or_else(|| rewrite(Plan::clone(plan), self).map(Arc::new))?;
            self.0.insert(address, (std::mem::replace(plan, new.clone()), new));
        }
        node.map_inputs(|input| rewrite(input, self))
    }
}
