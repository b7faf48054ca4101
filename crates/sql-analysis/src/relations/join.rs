//! Joins.

use std::collections::BTreeSet;
use std::sync::Arc;

use penstock_core::Result;
use penstock_spark_values::operators::{self, Binary};
use penstock_spark_values::{Binder, Column, ColumnId, Comparison, Expr, Type, Value};
use penstock_sql_plan::JoinKind;
use penstock_sql_syntax::ast::{self, JoinCriteria, RelationKind as Kind};

use super::{Relation, function};
use crate::context::{Context, mistake, suggesting};
use crate::expressions::{Clause, Resolver, function_name};
use crate::scope::{Attribute, Scope, Visibility};

pub fn resolve(cx: Context<'_>, join: &ast::Join) -> Result<Relation> {
    let left = super::resolve(cx, &join.left)?;
    joined(cx, left, join)
}

fn joined(cx: Context<'_>, mut left: Relation, join: &ast::Join) -> Result<Relation> {
    if let Some((call, alias, columns)) = lateral_generator(cx, join)
        && let Some(generator) = function::generator(cx, &mut left, &call)?
    {
        let mut generator = generator.renamed(columns)?;
        // Without a condition Spark drops the rows that generate none, even in a left join.
        let JoinCriteria::On(condition) = &join.criteria else {
            return Ok(function::generated(left, generator, alias));
        };
        generator.is_outer |= join.kind == ast::JoinKind::Left;
        return function::generated(left, generator, alias).filtered(cx, condition, Clause::Join);
    }
    let right = match join.is_lateral {
        true => cx.within(&left.scope, |cx| super::resolve(cx, &join.right))?,
        false => super::resolve(cx, &join.right)?,
    };
    let kind = match join.kind {
        ast::JoinKind::Inner => JoinKind::Inner,
        ast::JoinKind::Left => JoinKind::Left,
        ast::JoinKind::Right => JoinKind::Right,
        ast::JoinKind::Full => JoinKind::Full,
        ast::JoinKind::Semi => JoinKind::Semi,
        ast::JoinKind::Anti => JoinKind::Anti,
    };
    match &join.criteria {
        JoinCriteria::None => on(cx, left, right, kind, None),
        JoinCriteria::On(condition) => on(cx, left, right, kind, Some(condition)),
        JoinCriteria::Using(names) => using(cx, left, right, kind, names),
        JoinCriteria::Natural => {
            let shared = left.scope.visible().filter(|own| key(&right.scope, &own.name).is_some());
            let names = Vec::from_iter(shared.map(|own| own.name.to_string()));
            using(cx, left, right, kind, &names)
        }
    }
}

/// The call, the alias and the names of the columns, if the join is as good as a `LATERAL VIEW`.
fn lateral_generator<'j>(
    cx: Context<'_>,
    join: &'j ast::Join,
) -> Option<(ast::Call, &'j [String], &'j [String])> {
    let fits = match (join.kind, &join.criteria) {
        (ast::JoinKind::Inner, JoinCriteria::On(_))
        | (ast::JoinKind::Inner | ast::JoinKind::Left, JoinCriteria::None) => true,
        (ast::JoinKind::Left, JoinCriteria::On(on)) => {
            on.kind == ast::ExprKind::Literal(Value::Boolean(true), Type::Boolean)
        }
        _ => false,
    };
    let (right, alias, columns) = match &join.right.kind {
        Kind::Alias { input, name, columns } => {
            (&**input, std::slice::from_ref(name), &columns[..])
        }
        _ => (&join.right, &[][..], &[][..]),
    };
    let Kind::Function { name, arguments, is_streaming: false } = &right.kind else { return None };
    let is_generator =
        matches!(cx.functions.get(&function_name(name)), Some(Binder::Generator(..)));
    (join.is_lateral && is_generator && fits)
        .then(|| (function::call_of(name, arguments), alias, columns))
}

fn on(
    cx: Context<'_>,
    left: Relation,
    right: Relation,
    kind: JoinKind,
    condition: Option<&ast::Expr>,
) -> Result<Relation> {
    let both = Scope::from_iter([left.scope.attributes(), right.scope.attributes()].concat());
    let mut resolver = Resolver::new(cx, &both, Clause::Join);
    let condition = condition.map_or(Ok(Expr::boolean(true)), |own| resolver.condition(own))?;
    let mut pending = resolver.pending;
    let (mut left_plan, mut right_plan) = (left.plan, right.plan);
    // A subquery joins the side that it reads.
    for column in pending.subquery_columns() {
        let subquery = column.expr();
        let read = pending.reads(&subquery);
        if !reads_from(&right.scope, &read) {
            left_plan = pending.supply(left_plan, [&subquery]);
        } else if !reads_from(&left.scope, &read) {
            right_plan = pending.supply(right_plan, [&subquery]);
        }
    }
    let (now, later): (Vec<_>, Vec<_>) =
        condition.conjuncts().into_iter().partition(|own| pending.awaited([own]).is_empty());
    if !later.is_empty() && kind != JoinKind::Inner {
        return Err(mistake(
            "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.\
             UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION",
            "a subquery in the condition of this join cannot read both of its sides",
        ));
    }
    let scope = if kind.gives_right() { both } else { left.scope };
    let mut plan = left_plan.join(right_plan, kind, Expr::all(now));
    if !later.is_empty() {
        plan = pending.supply(plan, &later).filter(Expr::all(later));
    }
    Ok(Relation { plan, scope })
}

fn reads_from(scope: &Scope, read: &BTreeSet<ColumnId>) -> bool {
    scope.attributes().iter().any(|own| read.contains(&own.column.id))
}

fn key<'s>(scope: &'s Scope, name: &str) -> Option<&'s Attribute> {
    scope.named(name).find(|own| own.is_visible())
}

/// The keys come first and once. Their copies on the two sides stay there for qualified names.
fn using(
    cx: Context<'_>,
    left: Relation,
    right: Relation,
    kind: JoinKind,
    names: &[String],
) -> Result<Relation> {
    let (mut conditions, mut merged, mut attributes) = (Vec::new(), Vec::new(), Vec::new());
    let hidden = |own: &Attribute| Attribute { visibility: Visibility::Qualified, ..own.clone() };
    let mut keys = BTreeSet::new();
    for name in names {
        let find = |scope, side| {
            key(scope, name).ok_or_else(|| {
                let message = format!("the {side} side of the join has no column {name}");
                let known = Vec::from_iter(Scope::visible(scope).map(|own| &own.name));
                suggesting(mistake("UNRESOLVED_USING_COLUMN_FOR_JOIN", message), name, &known)
            })
        };
        let (own, other) = (find(&left.scope, "left")?, find(&right.scope, "right")?);
        let (first, second) = (own.column.expr(), other.column.expr());
        let equal = Binary::Compare(Comparison::Equal);
        conditions.push(operators::binary(equal, first.clone(), second.clone(), cx.settings)?);
        keys.extend([own.column.id, other.column.id]);
        match kind {
            JoinKind::Full => {
                let either = operators::coalesce(vec![first, second], cx.settings)?;
                let column = Column::new(own.name.clone(), either.data_type.clone());
                attributes.extend([
                    Attribute::new(&column, &Arc::default()),
                    hidden(own),
                    hidden(other),
                ]);
                merged.push((column, either));
            }
            JoinKind::Right => attributes.extend([other.clone(), hidden(own)]),
            JoinKind::Semi | JoinKind::Anti => attributes.push(own.clone()),
            _ => attributes.extend([own.clone(), hidden(other)]),
        }
    }
    let rights = if kind.gives_right() { right.scope.attributes() } else { &[] };
    let others = left.scope.attributes().iter().chain(rights);
    attributes.extend(others.filter(|own| !keys.contains(&own.column.id)).cloned());
    let plan = left.plan.join(right.plan, kind, Expr::all(conditions)).with_columns(merged);
    Ok(Relation { plan, scope: attributes.into_iter().collect() })
}
