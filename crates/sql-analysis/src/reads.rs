//! What a query reads, as far as its text tells.

use penstock_sql_syntax::ast::{Body, Expr, Name, Query, Relation, RelationKind};

use crate::walk;

/// Each relation that `query` names, its own CTEs excepted.
pub fn reads(query: &Query) -> Vec<&Name> {
    let mut reader = Reader::default();
    reader.query(query);
    reader.found
}

/// As [`reads`], and with the reads of the CTEs that `query` itself defines.
pub fn reads_with_ctes(query: &Query) -> Vec<&Name> {
    let mut reader = Reader::default();
    query.ctes.iter().for_each(|cte| reader.query(&cte.query));
    reader.after_ctes(query);
    reader.found
}

pub fn reads_of_body(body: &Body) -> Vec<&Name> {
    let mut reader = Reader::default();
    reader.body(body);
    reader.found
}

#[derive(Default)]
struct Reader<'a> {
    /// In lower case.
    ctes: Vec<String>,
    found: Vec<&'a Name>,
}

impl<'a> Reader<'a> {
    fn query(&mut self, query: &'a Query) {
        let outer = self.ctes.len();
        for cte in &query.ctes {
            let name = cte.name.last().to_lowercase();
            if query.is_recursive {
                self.ctes.push(name.clone());
            }
            self.query(&cte.query);
            self.ctes.push(name);
        }
        self.after_ctes(query);
        self.ctes.truncate(outer);
    }

    fn after_ctes(&mut self, query: &'a Query) {
        self.body(&query.body);
        let sorted = query.order_by.iter().chain(&query.sort_by).map(|item| &item.expr);
        sorted.chain(&query.distribute_by).for_each(|expr| self.expression(expr));
    }

    fn body(&mut self, body: &'a Body) {
        match body {
            Body::Select(select) => {
                select.from.iter().for_each(|from| self.relation(from));
                walk::select_expressions(select).into_iter().for_each(|own| self.expression(own));
            }
            Body::Query(query) => self.query(query),
            Body::SetOperation { inputs, .. } => inputs.iter().for_each(|own| self.body(own)),
        }
    }

    fn is_cte(&self, name: &[String]) -> bool {
        matches!(name, [only] if self.ctes.contains(&only.to_lowercase()))
    }

    fn relation(&mut self, relation: &'a Relation) {
        match &relation.kind {
            RelationKind::Table { name, .. } if !self.is_cte(&name.parts) => {
                self.found.push(name);
            }
            RelationKind::Query(query) => self.query(query),
            _ => {}
        }
        let (inputs, expressions) = walk::relation_parts(relation);
        inputs.into_iter().for_each(|input| self.relation(input));
        expressions.into_iter().for_each(|expr| self.expression(expr));
    }

    fn expression(&mut self, expr: &'a Expr) {
        walk::operands(expr).into_iter().for_each(|operand| self.expression(operand));
        walk::subquery(expr).into_iter().for_each(|query| self.query(query));
    }
}
