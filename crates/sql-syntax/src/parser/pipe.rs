//! The steps of a pipe, `|>`, each as an ordinary query on the one before.

use penstock_core::Result;

use super::query::SET_OPERATORS;
use super::{LEVEL, Parser};
use crate::ast::{
    Body, Expr, ExprKind, GroupBy, Grouping, Query, Relation, RelationKind, Select, SelectItem,
};

impl Parser<'_> {
    pub(super) fn pipe_step(&mut self, input: Query) -> Result<Query> {
        self.deepen(LEVEL)?;
        let position = self.position();
        let body = if let Some(operator) = self.choose(&SET_OPERATORS) {
            let is_all = self.set_quantifier();
            let right = self.query_primary()?;
            self.combine(input.into_body(), right, (operator, is_all), position.clone())?
        } else if self.peek(0).is_any(&[
            "ORDER",
            "SORT",
            "CLUSTER",
            "DISTRIBUTE",
            "LIMIT",
            "OFFSET",
        ]) {
            let mut query = Query::of(extensible(input).into(), position);
            self.organize(&mut query)?;
            return Ok(query);
        } else if self.peek(0).is_any(&["SELECT", "EXTEND", "DROP", "WHERE", "AGGREGATE"]) {
            self.pipe_clause(extensible(input))?.into()
        } else {
            Select::all(self.pipe_relation(relation(input))?).into()
        };
        Ok(Query::of(body, position))
    }

    fn pipe_clause(&mut self, mut select: Select) -> Result<Select> {
        let position = self.position();
        match self.advance().text.to_uppercase().as_str() {
            "SELECT" => {
                self.select_list(&mut select)?;
                self.window_clause(&mut select)?;
            }
            "EXTEND" => select.items.extend(self.list(Self::select_item)?),
            "DROP" => {
                let kind = ExprKind::Star { qualifier: Vec::new(), except: self.list(Self::name)? };
                select.items =
                    vec![SelectItem { expr: Expr { kind, position }, aliases: Vec::new() }];
            }
            "WHERE" => {
                let condition = self.expression()?;
                select.filter = Some(match select.filter {
                    Some(first) => Expr { kind: ExprKind::And(vec![first, condition]), position },
                    None => condition,
                });
            }
            _ => self.pipe_aggregate(&mut select)?,
        }
        Ok(select)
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
        if self.at("SET") {
            let error = self.unsupported("|> SET");
            return Err(error.hint("use |> SELECT, or |> EXTEND and |> DROP"));
        }
        let first = self.next;
        let sample = self.sample()?;
        let found = self.extensions(sample(input))?;
        if self.next == first { Err(self.expected("a pipe operator")) } else { Ok(found) }
    }
}

/// `query` as a `SELECT *` with at most a `WHERE`. If it is one already, the names of its tables
/// stay in sight.
fn extensible(query: Query) -> Select {
    let is_plain = query.is_plain();
    match query.body {
        Body::Select(select) if is_plain && passes_columns_on(&select) => *select,
        _ => Select::all(query.into()),
    }
}

fn passes_columns_on(select: &Select) -> bool {
    let is_star = matches!(select.items.as_slice(), [SelectItem { expr, .. }]
        if expr.kind == ExprKind::Star { qualifier: Vec::new(), except: Vec::new() });
    is_star
        && !select.is_distinct
        && select.group_by.is_none()
        && select.having.is_none()
        && select.qualify.is_none()
}

fn relation(query: Query) -> Relation {
    let text = query.text.clone();
    match extensible(query) {
        Select { from: Some(relation), filter: None, .. } => relation,
        select => {
            let position = select.position.clone();
            Query { text, ..Query::of(select.into(), position) }.into()
        }
    }
}
