//! A materialized view, computed whole or updated from the rows that its inputs have gained.
//!
//! The `Err` of an update is no fault: it is a phrase that says why the view must be recomputed.

use std::collections::BTreeSet;

use penstock_core::{Error, Result};
use penstock_spark_values::{Call, Expr};
use penstock_sql_plan::{Aggregation, Plan};

use crate::join::grows_with;
use crate::step::rescan;
use crate::{Growth, Step, aggregate};

/// Their partial results are small, and do not depend on the order of the rows.
const MERGED: [&str; 6] = ["sum", "count", "min", "max", "avg", "mean"];

/// Why `plan` may give other rows for the same input, if it may.
pub fn why_unrepeatable(plan: &Plan) -> Option<&'static str> {
    let calls = |test: fn(&Call) -> bool| {
        plan.contains(|node| node.exprs().iter().any(|expr| expr.has_call(&test)))
    };
    match calls(|call| call.reads_clock) {
        true => Some("it reads the clock"),
        false => calls(|call| call.is_volatile).then_some("it calls a function such as rand()"),
    }
}

/// Whether `plan` reads columns of a query around it.
pub(crate) fn reads_outer_columns(plan: &Plan) -> bool {
    let (mut read, mut made) = (BTreeSet::new(), BTreeSet::new());
    plan.walk(&mut |node| {
        read.extend(node.exprs().into_iter().flat_map(Expr::columns));
        made.extend(node.columns().iter().map(|column| column.id));
    });
    !read.is_subset(&made)
}

impl Step<'_> {
    /// All rows of the view. Its aggregates keep their partial results, for later updates.
    pub fn recompute(&mut self, mut plan: Plan) -> Result<Plan> {
        self.keep_aggregates(&mut plan, &mut |_, _| Ok(()))?;
        Ok(plan)
    }

    /// The rows that the view gains, if it loses and changes none.
    pub fn rows_gained(&self, plan: &Plan) -> Result<Plan, String> {
        Ok(self.gained(plan)?.unwrap_or_else(|| Plan::empty(plan.columns())))
    }

    /// Whether [`Self::update_aggregates`] can bring the view up to date.
    pub fn can_update_aggregates(&self, plan: &Plan) -> Result<(), String> {
        match plan {
            Plan::Aggregate(own) if is_kept(own) => self.gained(&own.input).map(drop),
            _ if self.is_unchanged(plan) => Ok(()),
            _ if !has_kept_aggregate(plan) => {
                self.gained(plan)?;
                Err("a table with new rows is also read outside an aggregate".into())
            }
            _ => plan.inputs().into_iter().try_for_each(|own| self.can_update_aggregates(own)),
        }
    }

    /// All rows of the view, from the kept partial results and the new rows.
    pub fn update_aggregates(&mut self, mut plan: Plan) -> Result<Plan> {
        self.keep_aggregates(&mut plan, &mut |step, input| {
            *input = step.rows_gained(input).map_err(Error::internal)?;
            Ok(())
        })?;
        Ok(plan)
    }

    fn keep_aggregates(
        &mut self,
        plan: &mut Plan,
        narrow: &mut dyn FnMut(&Self, &mut Plan) -> Result<()>,
    ) -> Result<()> {
        match plan {
            Plan::Aggregate(own) if is_kept(own) => {
                narrow(self, &mut own.input)?;
                let operator = format!("view-{}", self.state.len() + 1);
                let slot = self.slot(operator, aggregate::signature(own, |_| None))?;
                let aggregate::Partial { states, results } = aggregate::merge(own.clone(), &slot);
                self.replace_state(&slot, states.clone());
                *plan = states.project(results);
                Ok(())
            }
            Plan::Recursive { .. } => Ok(()),
            _ => {
                plan.inputs_mut().into_iter().try_for_each(|own| self.keep_aggregates(own, narrow))
            }
        }
    }

    fn is_unchanged(&self, plan: &Plan) -> bool {
        !plan.contains(|node| {
            matches!(node, Plan::Scan(scan) if !matches!(self.growth(scan), Growth::Unchanged))
        })
    }

    /// `None` if `plan` is unchanged.
    fn gained(&self, plan: &Plan) -> Result<Option<Plan>, String> {
        if self.is_unchanged(plan) {
            return Ok(None);
        }
        let mut gains = Vec::new();
        for input in plan.inputs() {
            gains.push(self.gained(input)?);
        }
        let mut plan = plan.clone();
        match (&plan, &gains[..]) {
            (Plan::Scan(scan), _) => {
                return match self.growth(scan) {
                    Growth::Unchanged => Ok(None),
                    Growth::Grew(table) => Ok(Some(rescan(scan, table))),
                    Growth::Changed(how) => Err(how),
                };
            }
            (Plan::Join { .. }, [Some(_), Some(_)]) => {
                return Err("both sides of a join have new rows".into());
            }
            (Plan::Join { kind, right, .. }, [left, _])
                if !grows_with(kind, left.is_some())
                    || left.is_none() && reads_outer_columns(right) =>
            {
                return Err("new rows in a subquery or an outer join can change old results".into());
            }
            (Plan::Shared { columns, .. }, [Some(gain)]) => {
                return Ok(Some(Plan::Shared {
                    plan: gain.clone().into(),
                    columns: columns.clone(),
                }));
            }
            _ => obstacle(&plan).map_or(Ok(()), |what| Err(format!("it has {what}")))?,
        }
        let is_union = matches!(plan, Plan::Union { .. });
        for (input, gain) in plan.inputs_mut().into_iter().zip(gains) {
            match gain {
                Some(gain) => *input = gain,
                None if is_union => *input = Plan::empty(input.columns()),
                None => {}
            }
        }
        Ok(Some(plan))
    }
}

/// What `node` is, if a new row of its input can change what it gave before.
fn obstacle(node: &Plan) -> Option<String> {
    let what = match node {
        Plan::Aggregate(own) => return Some(unmerged(own).unwrap_or("a nested aggregate".into())),
        Plan::Distinct { .. } => "DISTINCT",
        Plan::Window { .. } => "a function with OVER",
        Plan::Sessions { .. } => "a session window",
        Plan::Sort { .. } => "ORDER BY",
        Plan::Limit { .. } => "LIMIT",
        Plan::Recursive { .. } => "WITH RECURSIVE",
        _ => return None,
    };
    Some(what.to_owned())
}

/// The first measure whose partial results are not kept.
fn unmerged(aggregation: &Aggregation) -> Option<String> {
    aggregation.measures.iter().find_map(|(_, measure)| {
        let name = measure.call.name.split('[').next().unwrap_or_default();
        match measure.is_distinct {
            true => Some(format!("{name}(DISTINCT ...)")),
            false => (!MERGED.contains(&name)).then(|| format!("the aggregate {name}")),
        }
    })
}

fn is_kept(aggregation: &Aggregation) -> bool {
    unmerged(aggregation).is_none()
        && can_grow(&aggregation.input)
        && !reads_outer_columns(&Plan::Aggregate(aggregation.clone()))
}

fn has_kept_aggregate(plan: &Plan) -> bool {
    match plan {
        Plan::Aggregate(own) if is_kept(own) => true,
        Plan::Shared { .. } | Plan::Recursive { .. } => false,
        _ => plan.inputs().into_iter().any(has_kept_aggregate),
    }
}

/// Whether new rows of some table only add to the rows of `plan`.
fn can_grow(plan: &Plan) -> bool {
    match plan {
        Plan::Scan(_) => true,
        Plan::Join { left, right, kind, .. } => {
            grows_with(kind, true) && can_grow(left) || grows_with(kind, false) && can_grow(right)
        }
        _ => obstacle(plan).is_none() && plan.inputs().into_iter().any(can_grow),
    }
}
