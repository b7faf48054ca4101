//! The steps of a pipe that keep the names of its tables in sight.

use std::sync::Arc;

use penstock_core::Result;
use penstock_spark_values::Column;
use penstock_sql_plan::Plan;
use penstock_sql_syntax::ast::{self, PipeStep};

use super::grouping::Groups;
use super::{aggregate, items, limited, select};
use crate::context::{Context, mistake};
use crate::expressions::{Clause, Resolver};
use crate::relations::Relation;
use crate::scope::Attribute;

pub fn pipe_step(cx: Context<'_>, input: Relation, step: &PipeStep) -> Result<Relation> {
    match step {
        PipeStep::Where(condition) => input.filtered(cx, condition, Clause::Where),
        PipeStep::Select { items, windows } => selected(cx, input, items, windows, true),
        PipeStep::Extend(items) => selected(cx, input, items, &[], false),
        PipeStep::Set(name, value) => assigned(cx, input, name, value),
        PipeStep::Organize { order, limit, offset } => {
            let Relation { mut plan, scope } = input;
            let results = Vec::from_iter(scope.visible().map(|own| own.column.clone()));
            let mut resolver = Resolver::new(cx, &scope, Clause::OrderBy);
            let order = select::sort_keys(&mut resolver, order, &results)?;
            if !order.is_empty() {
                let input = resolver.pending.supply(plan, order.iter().map(|key| &key.expr));
                plan = Plan::Sort { input: Box::new(input), order };
            }
            Ok(Relation { plan: limited(cx, plan, limit.as_ref(), offset.as_ref())?, scope })
        }
    }
}

fn selected(
    cx: Context<'_>,
    Relation { plan, scope }: Relation,
    items: &[ast::SelectItem],
    windows: &[(ast::Name, ast::Window)],
    may_aggregate: bool,
) -> Result<Relation> {
    let mut resolver = Resolver::new(cx, &scope, Clause::Select);
    resolver.named_windows = windows;
    let results = items::resolve(&mut resolver, items)?;
    let plan = match may_aggregate && !resolver.pending.measures.is_empty() {
        true => Groups::default().aggregate(&mut resolver, plan, Vec::new())?,
        false => per_row(&mut resolver, plan)?,
    };
    let plan = resolver.pending.supply(plan, &Vec::from_iter(results.iter().map(Column::expr)));
    Ok(Relation { plan: plan.select(&results), scope: resolver.results })
}

fn assigned(
    cx: Context<'_>,
    Relation { plan, scope }: Relation,
    name: &ast::Name,
    value: &ast::Expr,
) -> Result<Relation> {
    let mut resolver = Resolver::new(cx, &scope, Clause::Select);
    let old = scope.find(&name.parts)?.map(|found| found.0.column.id);
    let old = old.ok_or_else(|| resolver.unresolved(&name.parts).at(name.position.clone()))?;
    let value = resolver.expr(value)?;
    let plan = per_row(&mut resolver, plan)?;
    let plan = resolver.pending.supply(plan, [&value]);
    let column = Column::new(name.last(), value.data_type.clone());
    let attributes = scope.attributes().iter().map(|own| match own.column.id == old {
        true => Attribute::new(&column, &Arc::default()),
        false => own.clone(),
    });
    Ok(Relation { scope: attributes.collect(), plan: plan.with_columns(vec![(column, value)]) })
}

/// Refuses what needs groups, and gives `plan` any time window that was read.
fn per_row(resolver: &mut Resolver<'_>, plan: Plan) -> Result<Plan> {
    if !resolver.pending.measures.is_empty() {
        let message = "an aggregate cannot stand in this step";
        return Err(
            mistake("PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION", message).hint("use |> AGGREGATE")
        );
    }
    aggregate::refuse_groupings(resolver)?;
    match resolver.pending.time_window.take() {
        Some(window) => {
            let plan = resolver.pending.supply(plan, window.reads());
            window.over(plan, &[])
        }
        None => Ok(plan),
    }
}
