//! One `SELECT`, with its `ORDER BY`.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use penstock_core::Result;
use penstock_spark_values::{Column, ColumnId, Expr};
use penstock_sql_plan::{Plan, SortKey};
use penstock_sql_syntax::ast;

use super::grouping::{self, Groups};
use super::set_operation::distinct;
use super::{aggregate, items};
use crate::context::{Context, mistake};
use crate::expressions::{Clause, Resolver, Step, is_same, sort_key};
use crate::relations::{self, Relation};
use crate::scope::{Attribute, Scope, Visibility};
use crate::walk;

/// The clauses that follow the grouping.
struct Tail {
    having: Option<Expr>,
    qualify: Option<Expr>,
    order: Vec<SortKey>,
}

pub fn resolve(cx: Context<'_>, select: &ast::Select, order: &[ast::SortItem]) -> Result<Plan> {
    let input = match &select.from {
        Some(from) => relations::resolve(cx, from)?,
        None => Relation::single_row(),
    };
    over(cx, input, select, order).map_err(|error| error.at(select.position.clone()))
}

fn over(
    cx: Context<'_>,
    input: Relation,
    select: &ast::Select,
    order: &[ast::SortItem],
) -> Result<Plan> {
    let Relation { mut plan, scope } = match &select.filter {
        Some(filter) => input.filtered(cx, filter, Clause::Where)?,
        None => input,
    };
    let mut resolver = Resolver::new(cx, &scope, Clause::GroupBy);
    resolver.named_windows = &select.windows;
    grouping::declare_time_window(&mut resolver, select);
    resolver.clause = Clause::Select;
    let results = items::resolve(&mut resolver, &select.items)?;
    let groups = Groups::resolve(&mut resolver, select, &results)?;
    resolver.keys = groups.as_ref().map(|groups| groups.keys.clone());
    let mut tail = Tail::resolve(&mut resolver, select, order, &results)?;
    if select.is_distinct {
        sort_by_results(&resolver, &mut tail.order, &results);
    }
    if let Some(window) = resolver.pending.time_window.take() {
        plan = resolver.pending.supply(plan, window.reads());
        plan = resolver.pending.supply(plan, resolver.keys.iter().flatten());
        plan = window.over(plan, resolver.keys.as_deref().unwrap_or_default())?;
    }
    match groups {
        Some(groups) => plan = groups.aggregate(&mut resolver, plan, tail.exprs_mut())?,
        None => aggregate::refuse_groupings(&resolver)?,
    }
    if let Some(having) = tail.having {
        plan = resolver.pending.supply(plan, [&having]).filter(having);
    }
    plan = project(&mut resolver, plan, &results, tail.qualify, &tail.order);
    if select.is_distinct {
        plan = distinct_results(plan, &results, order)?;
    }
    Ok(match tail.order.is_empty() {
        true => plan,
        false => Plan::Sort { input: Box::new(plan), order: tail.order }.select(&results),
    })
}

impl Tail {
    fn resolve(
        resolver: &mut Resolver<'_>,
        select: &ast::Select,
        order: &[ast::SortItem],
        results: &[Column],
    ) -> Result<Self> {
        let mut condition = |clause, expr: &Option<ast::Expr>| {
            resolver.clause = clause;
            expr.as_ref().map(|expr| resolver.condition(expr)).transpose()
        };
        let having = condition(Clause::Having, &select.having)?;
        let qualify = condition(Clause::Qualify, &select.qualify)?;
        let awaited = resolver.pending.awaited(&having).into_keys();
        let mut awaited = awaited.filter_map(|id| resolver.pending.steps.get(&id));
        if let Some(having) = &select.having
            && awaited.any(|step| matches!(step, Step::Window(_)))
        {
            let message = "HAVING cannot read the result of a window function";
            return Err(mistake("WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE", message)
                .hint("use QUALIFY")
                .at(having.position.clone()));
        }
        if let Some(qualify) = &select.qualify
            && resolver.pending.windows().next().is_none()
        {
            let message = "QUALIFY needs a window function, in itself or in the select list";
            return Err(mistake("QUALIFY_REQUIRES_WINDOW_FUNCTION", message)
                .hint("use WHERE or HAVING")
                .at(qualify.position.clone()));
        }
        Ok(Self { having, qualify, order: sort_keys(resolver, order, results)? })
    }

    fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let sorted = self.order.iter_mut().map(|key| &mut key.expr);
        self.having.iter_mut().chain(&mut self.qualify).chain(sorted).collect()
    }
}

pub(super) fn sort_keys(
    resolver: &mut Resolver<'_>,
    order: &[ast::SortItem],
    results: &[Column],
) -> Result<Vec<SortKey>> {
    resolver.clause = Clause::OrderBy;
    if let [only] = order
        && resolver.is_all(&only.expr)
    {
        return results.iter().map(|column| sort_key(column.expr(), only)).collect();
    }
    let windows = resolver.pending.windows().count();
    let mut keys = Vec::new();
    for item in order {
        keys.push(match items::by_ordinal(resolver, &item.expr, results, "ORDER")? {
            Some(column) => sort_key(column.expr(), item)?,
            None => resolver.sort_key(item)?,
        });
        if resolver.pending.windows().count() > windows {
            let message = "a window function cannot stand in ORDER BY";
            return Err(mistake("UNSUPPORTED_EXPR_FOR_OPERATOR", message)
                .hint("select it, and order by its alias")
                .at(item.expr.position.clone()));
        }
    }
    Ok(keys)
}

/// After `DISTINCT` only the results are left to sort by.
fn sort_by_results(resolver: &Resolver<'_>, order: &mut [SortKey], results: &[Column]) {
    let values = results.iter().map(|column| (resolver.pending.value(column), column));
    let values = Vec::from_iter(values.filter(|own| !own.0.columns().is_empty()));
    for key in order {
        key.expr.replace(&mut |part| {
            values.iter().find(|own| is_same(&own.0, part)).map(|own| own.1.expr())
        });
    }
}

/// The results, and then the other columns that `order` reads.
fn project(
    resolver: &mut Resolver<'_>,
    mut plan: Plan,
    results: &[Column],
    qualify: Option<Expr>,
    order: &[SortKey],
) -> Plan {
    let pending = &mut resolver.pending;
    let own: HashSet<ColumnId> = results.iter().map(|column| column.id).collect();
    let mut others = BTreeSet::from_iter(order.iter().flat_map(|key| key.expr.columns()));
    others.retain(|id| !own.contains(id));
    let values = Vec::from_iter(results.iter().map(|column| pending.value(column)));
    plan = pending.supply(plan, values.iter().chain(&qualify));
    if let Some(qualify) = qualify {
        plan = plan.filter(qualify);
    }
    if others.iter().any(|id| pending.steps.contains_key(id)) {
        plan = pending.supply(plan, order.iter().map(|key| &key.expr));
    }
    let results = results.iter().map(|column| (column.clone(), pending.value(column)));
    let passed = if others.is_empty() { Vec::new() } else { plan.columns() };
    let passed = passed.into_iter().filter(|column| others.contains(&column.id));
    let columns = results.chain(passed.map(|own| (own.clone(), own.expr()))).collect();
    plan.project(columns)
}

fn distinct_results(plan: Plan, results: &[Column], order: &[ast::SortItem]) -> Result<Plan> {
    if let (Some(other), Some(item)) = (plan.columns().get(results.len()), order.first()) {
        let message = format!("after DISTINCT there is no column {} to sort by", other.name);
        return Err(mistake("UNRESOLVED_COLUMN.WITH_SUGGESTION", message)
            .hint("select it too, or use GROUP BY")
            .at(item.expr.position.clone()));
    }
    distinct(plan)
}

/// The `ORDER BY` of a set operation, or of a query in parentheses. The tables of the first
/// `SELECT` still qualify its results.
pub fn sorted(
    cx: Context<'_>,
    plan: Plan,
    body: &ast::Body,
    order: &[ast::SortItem],
) -> Result<Plan> {
    if order.is_empty() {
        return Ok(plan);
    }
    let (results, mut scope) = (plan.columns(), Scope::of(&plan, &[]));
    for table in walk::first_tables(body) {
        let (qualifier, visibility) = (Arc::from(table), Visibility::Qualified);
        for column in &results {
            scope.push(Attribute { visibility, ..Attribute::new(column, &qualifier) });
        }
    }
    let mut resolver = Resolver::new(cx, &scope, Clause::OrderBy);
    let order = sort_keys(&mut resolver, order, &results)?;
    let input = resolver.pending.supply(plan, order.iter().map(|key| &key.expr));
    Ok(Plan::Sort { input: Box::new(input), order }.select(&results))
}
