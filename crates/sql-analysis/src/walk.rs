//! The parts of a syntax tree.

use penstock_sql_syntax::ast::{
    Argument, AsOf, Body, Call, Expr, ExprKind, GroupBy, Grouping, JoinCriteria, Over, PipeStep,
    Query, Relation, RelationKind, Select, Window,
};

/// The expressions directly within `expr`, but for those of its subquery.
pub fn operands(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::Literal(..)
        | ExprKind::TypedLiteral(..)
        | ExprKind::Column(_)
        | ExprKind::Star { .. }
        | ExprKind::Subquery(_)
        | ExprKind::Exists(_) => Vec::new(),
        ExprKind::Field(operand, _)
        | ExprKind::Unary(_, operand)
        | ExprKind::Not(operand)
        | ExprKind::IsNull { operand, .. }
        | ExprKind::IsUnknown { operand, .. }
        | ExprKind::InQuery(operand, _)
        | ExprKind::Cast { operand, .. }
        | ExprKind::Alias(operand, _)
        | ExprKind::Lambda { body: operand, .. } => vec![operand],
        ExprKind::Subscript(left, right)
        | ExprKind::Binary(_, left, right)
        | ExprKind::Like { operand: left, pattern: right, .. } => vec![left, right],
        ExprKind::And(all) | ExprKind::Or(all) | ExprKind::Row(all) => all.iter().collect(),
        ExprKind::Between { operand, low, high } => vec![operand, low, high],
        ExprKind::InList(operand, rest) | ExprKind::LikeMany { operand, patterns: rest, .. } => {
            [&**operand].into_iter().chain(rest).collect()
        }
        ExprKind::Case { operand, branches, otherwise } => {
            let branches = branches.iter().flat_map(|(when, then)| [when, then]);
            operand.as_deref().into_iter().chain(branches).chain(otherwise.as_deref()).collect()
        }
        ExprKind::Call(call) => call_operands(call),
    }
}

pub fn call_operands(call: &Call) -> Vec<&Expr> {
    let mut all = values(&call.arguments);
    all.extend(call.within_group.iter().map(|item| &item.expr).chain(&call.filter));
    if let Some(Over::Window(window)) = &call.over {
        all.extend(window_operands(window));
    }
    all
}

pub fn window_operands(window: &Window) -> impl Iterator<Item = &Expr> {
    window.partition.iter().chain(window.order.iter().map(|item| &item.expr))
}

pub fn subquery(expr: &Expr) -> Option<&Query> {
    match &expr.kind {
        ExprKind::Subquery(query) | ExprKind::Exists(query) | ExprKind::InQuery(_, query) => {
            Some(query)
        }
        _ => None,
    }
}

/// Every expression of a `SELECT` that is not in its `FROM`.
pub fn select_expressions(select: &Select) -> Vec<&Expr> {
    let mut all = Vec::from_iter(select.items.iter().map(|item| &item.expr));
    all.extend([&select.filter, &select.having, &select.qualify].into_iter().flatten());
    all.extend(select.windows.iter().flat_map(|(_, window)| window_operands(window)));
    all.extend(select.group_by.iter().flat_map(group_expressions));
    all
}

pub fn group_expressions(group_by: &GroupBy) -> Vec<&Expr> {
    let mut all = Vec::from_iter(&group_by.declared);
    for grouping in &group_by.items {
        match grouping {
            Grouping::Expr(expr) => all.push(expr),
            Grouping::Rollup(sets) | Grouping::Cube(sets) | Grouping::Sets(sets) => {
                all.extend(sets.iter().flatten());
            }
        }
    }
    all
}

/// The relations and the expressions directly within `relation`, but for its subquery.
pub fn relation_parts(relation: &Relation) -> (Vec<&Relation>, Vec<&Expr>) {
    match &relation.kind {
        RelationKind::Table { as_of, .. } => match as_of.as_deref() {
            Some(AsOf::Timestamp(time)) => (Vec::new(), vec![time]),
            _ => (Vec::new(), Vec::new()),
        },
        RelationKind::Query(_) => (Vec::new(), Vec::new()),
        RelationKind::Function { arguments, .. } => (Vec::new(), values(arguments)),
        RelationKind::Values(rows) => (Vec::new(), rows.iter().collect()),
        RelationKind::Alias { input, .. } | RelationKind::Sample { input, .. } => {
            (vec![input], Vec::new())
        }
        RelationKind::Watermark { input, time, .. } => (vec![input], vec![&time.expr]),
        RelationKind::Join(join) => match &join.criteria {
            JoinCriteria::On(condition) => (vec![&join.left, &join.right], vec![condition]),
            _ => (vec![&join.left, &join.right], Vec::new()),
        },
        RelationKind::LateralView(view) => (vec![&view.input], call_operands(&view.generator)),
        RelationKind::Pivot(pivot) => {
            (vec![&pivot.input], pivot.aggregates.iter().map(|item| &item.expr).collect())
        }
        RelationKind::Unpivot(unpivot) => (vec![&unpivot.input], Vec::new()),
        RelationKind::Piped { input, step } => (vec![input], step_expressions(step)),
    }
}

fn step_expressions(step: &PipeStep) -> Vec<&Expr> {
    match step {
        PipeStep::Where(only) | PipeStep::Set(_, only) => vec![only],
        PipeStep::Extend(items) => items.iter().map(|item| &item.expr).collect(),
        PipeStep::Select { items, windows } => {
            let windows = windows.iter().flat_map(|(_, window)| window_operands(window));
            items.iter().map(|item| &item.expr).chain(windows).collect()
        }
        PipeStep::Organize { order, .. } => order.iter().map(|item| &item.expr).collect(),
    }
}

/// The names by which the first `SELECT` of `body` calls what it reads.
pub fn first_tables(body: &Body) -> Vec<&[String]> {
    fn names(relation: &Relation) -> Vec<&[String]> {
        match &relation.kind {
            RelationKind::Table { name, .. } => vec![&name.parts],
            RelationKind::Alias { name, .. } => vec![std::slice::from_ref(name)],
            _ => relation_parts(relation).0.into_iter().flat_map(names).collect(),
        }
    }
    match body {
        Body::Select(select) => select.from.iter().flat_map(names).collect(),
        Body::Query(query) => first_tables(&query.body),
        Body::SetOperation { inputs, .. } => inputs.first().map(first_tables).unwrap_or_default(),
    }
}

/// The values of `(a, b)` or `struct(a, b)`, or else `row` itself.
pub fn cells(row: &Expr) -> Vec<&Expr> {
    match &row.kind {
        ExprKind::Row(cells) => cells.iter().collect(),
        ExprKind::Call(call) if call.name.last().eq_ignore_ascii_case("struct") => {
            values(&call.arguments)
        }
        _ => vec![row],
    }
}

fn values(arguments: &[Argument]) -> Vec<&Expr> {
    arguments.iter().map(|argument| &argument.value).collect()
}
