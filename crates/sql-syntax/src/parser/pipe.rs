//! The steps of a pipe, `|>`, each as a `SELECT *` from what it makes of the one before.

use penstock_core::Result;

use super::query::SET_OPERATORS;
use super::{LEVEL, Parser};
use crate::ast::{
    Body, Expr, ExprKind, GroupBy, Grouping, PipeStep, Query, Relation, RelationKind, Select,
    SelectItem,
};

const ORGANIZING: [&str; 6] = ["ORDER", "SORT", "CLUSTER", "DISTRIBUTE", "LIMIT", "OFFSET"];

impl Parser<'_> {
    pub(super) fn pipe_step(&mut self, input: Query) -> Result<Query> {
        self.deepen(LEVEL)?;
        let position = self.position();
        let body = if let Some(operator) = self.choose(&SET_OPERATORS) {
            let is_all = self.set_quantifier();
            let right = self.query_primary()?;
            self.combine(input.into_body(), right, (operator, is_all), position.clone())?
        } else {
            self.pipe_clause(Select::all(relation(input)))?.into()
        };
        Ok(Query::of(body, position))
    }

    /// `select` is a `SELECT *` from the step's input.
    fn pipe_clause(&mut self, mut select: Select) -> Result<Select> {
        let position = self.position();
        let (mut steps, mut items) = (Vec::new(), select.items.clone());
        if self.eat("AGGREGATE") {
            self.pipe_aggregate(&mut select)?;
        } else if self.eat("SELECT") {
            self.select_list(&mut select)?;
            select.group_by = self.after("GROUP BY", Self::group_by)?;
            self.window_clause(&mut select)?;
            if select.group_by.is_some() {
                return Ok(select);
            }
            let items = std::mem::replace(&mut select.items, items);
            steps.push(PipeStep::Select { items, windows: std::mem::take(&mut select.windows) });
        } else if self.eat("EXTEND") {
            items.extend(self.list(Self::select_item)?);
            steps.push(PipeStep::Extend(items));
        } else if self.eat("DROP") {
            let kind = ExprKind::Star { qualifier: Vec::new(), except: self.list(Self::name)? };
            let expr = Expr { kind, position: position.clone() };
            let items = vec![SelectItem { expr, aliases: Vec::new() }];
            steps.push(PipeStep::Select { items, windows: Vec::new() });
        } else if self.eat("SET") {
            steps = self.list(Self::pipe_assignment)?;
            self.deepen(steps.len())?;
        } else if self.eat("WHERE") {
            steps.push(PipeStep::Where(self.expression()?));
        } else if self.peek(0).is_any(&ORGANIZING) {
            let mut query = Query::of(Select::empty(position.clone()).into(), position.clone());
            self.organize(&mut query)?;
            let Query { order_by, sort_by, limit, offset, .. } = query;
            steps.push(PipeStep::Organize { order: [order_by, sort_by].concat(), limit, offset });
        } else {
            select.from = select.from.map(|input| self.pipe_relation(input)).transpose()?;
        }
        for step in steps {
            select.from = select.from.map(|input| Relation {
                kind: RelationKind::Piped { input: Box::new(input), step: Box::new(step) },
                position: position.clone(),
            });
        }
        Ok(select)
    }

    fn pipe_assignment(&mut self) -> Result<PipeStep> {
        let name = self.simple_name()?;
        self.expect("=")?;
        Ok(PipeStep::Set(name, self.expression()?))
    }

    fn pipe_aggregate(&mut self, select: &mut Select) -> Result<()> {
        let measures = if self.at("GROUP BY") { Vec::new() } else { self.list(Self::select_item)? };
        let keys = self.list_after("GROUP BY", Self::select_item)?;
        if keys.iter().any(|key| matches!(key.expr.kind, ExprKind::Literal(..))) {
            return Err(self.unsupported("grouping by a position in |> AGGREGATE"));
        }
        let items = Vec::from_iter(keys.iter().map(|key| Grouping::Expr(key.expr.clone())));
        select.group_by = (!items.is_empty()).then(|| GroupBy { items, declared: Vec::new() });
        select.items = [keys, measures].concat();
        Ok(())
    }

    fn pipe_relation(&mut self, input: Relation) -> Result<Relation> {
        if self.eat("AS") {
            let (position, name) = (self.position(), self.declared_identifier()?);
            let kind = RelationKind::Alias { input: Box::new(input), name, columns: Vec::new() };
            return Ok(Relation { kind, position });
        }
        let first = self.next;
        let sample = self.sample()?;
        let found = self.extensions(sample(input))?;
        if self.next == first { Err(self.expected("a pipe operator")) } else { Ok(found) }
    }
}

fn passes_columns_on(select: &Select) -> bool {
    let is_star = matches!(select.items.as_slice(), [SelectItem { expr, .. }]
        if expr.kind == ExprKind::Star { qualifier: Vec::new(), except: Vec::new() });
    is_star
        && !select.is_distinct
        && select.filter.is_none()
        && select.group_by.is_none()
        && select.having.is_none()
        && select.qualify.is_none()
}

/// If `query` is a mere `SELECT *`, the names of its tables stay in sight.
fn relation(mut query: Query) -> Relation {
    let is_plain = query.is_plain();
    match &mut query.body {
        Body::Select(select) if is_plain && passes_columns_on(select) => select.from.take(),
        _ => None,
    }
    .unwrap_or_else(|| query.into())
}
