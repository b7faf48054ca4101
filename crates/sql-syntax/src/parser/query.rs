//! Queries: `WITH`, set operations, order and limits.

use std::sync::Arc;

use penstock_core::{Position, Result};

use super::{LEVEL, MOST_HEIGHT, Parser};
use crate::ast::{Body, Cte, Query, Select, SetOperator, SortItem};

pub(super) const SET_OPERATORS: [(&str, SetOperator); 4] = [
    ("INTERSECT", SetOperator::Intersect),
    ("UNION", SetOperator::Union),
    ("EXCEPT", SetOperator::Except),
    ("MINUS", SetOperator::Except),
];

/// What may follow a query in parentheses within a larger one.
const AFTER_QUERY: [&str; 12] = [
    ")",
    "UNION",
    "INTERSECT",
    "EXCEPT",
    "MINUS",
    "ORDER",
    "SORT",
    "CLUSTER",
    "DISTRIBUTE",
    "LIMIT",
    "OFFSET",
    "|>",
];

impl Query {
    pub(super) fn of(body: Body, position: Position) -> Self {
        Self {
            ctes: Vec::new(),
            is_recursive: false,
            body,
            order_by: Vec::new(),
            sort_by: Vec::new(),
            distribute_by: Vec::new(),
            limit: None,
            offset: None,
            text: Arc::default(),
            position,
        }
    }

    /// Whether it is no more than its body.
    pub(super) fn is_plain(&self) -> bool {
        self.ctes.is_empty()
            && self.order_by.is_empty()
            && self.sort_by.is_empty()
            && self.distribute_by.is_empty()
            && self.limit.is_none()
            && self.offset.is_none()
    }

    pub(super) fn into_body(self) -> Body {
        if self.is_plain() { self.body } else { Body::Query(Box::new(self)) }
    }

    pub(super) fn with(self, (ctes, is_recursive): (Vec<Cte>, bool), text: &str) -> Self {
        let text = text.into();
        if ctes.is_empty() {
            return Self { text, ..self };
        }
        let position = self.position.clone();
        let inner = if self.ctes.is_empty() { self } else { Self::of(self.into_body(), position) };
        Self { ctes, is_recursive, text, ..inner }
    }
}

impl From<Select> for Body {
    fn from(select: Select) -> Self {
        Self::Select(Box::new(select))
    }
}

impl Parser<'_> {
    /// Whether a query, and not an expression or a join, starts `ahead`, just after a `(`.
    pub(super) fn is_at_query(&self, mut ahead: usize) -> bool {
        let farthest = ahead + MOST_HEIGHT;
        while self.peek(ahead).is("(") {
            if ahead > farthest || !self.after_parentheses(ahead).is_any(&AFTER_QUERY) {
                return false;
            }
            ahead += 1;
        }
        let first = self.peek(ahead);
        first.is("SELECT") && !self.peek(ahead + 1).is_any(&[",", ")"])
            || first.is_any(&["WITH", "FROM", "TABLE", "VALUES"]) && self.is_keyword(ahead)
    }

    pub fn query(&mut self) -> Result<Query> {
        self.nested(LEVEL, |own| {
            let first = own.next;
            let ctes = own.ctes()?;
            Ok(own.piped()?.with(ctes, own.text_from(first)))
        })
    }

    /// A `WITH` clause, if it is there, and whether it is recursive.
    pub(super) fn ctes(&mut self) -> Result<(Vec<Cte>, bool)> {
        if !self.eat("WITH") {
            return Ok((Vec::new(), false));
        }
        let is_recursive =
            self.peek(1).is_name() && !self.peek(1).is("AS") && self.eat("RECURSIVE");
        Ok((self.list(Self::cte)?, is_recursive))
    }

    fn cte(&mut self) -> Result<Cte> {
        let name = self.simple_name()?;
        let columns = self.column_aliases()?;
        let most_rounds = self.after("MAX RECURSION LEVEL", Self::plain_number)?;
        self.eat("AS");
        Ok(Cte { name, columns, most_rounds, query: self.enclosed(Self::query)? })
    }

    /// A query without `WITH`.
    pub(super) fn piped(&mut self) -> Result<Query> {
        let (first, position) = (self.next, self.position());
        let mut query = Query::of(self.set_operations(false)?, position);
        self.organize(&mut query)?;
        while self.at("|>") {
            query.text = self.text_from(first).into();
            self.advance();
            query = self.pipe_step(query)?;
        }
        Ok(query)
    }

    /// `INTERSECT` binds tighter than the others.
    fn set_operations(&mut self, is_tight: bool) -> Result<Body> {
        let operand = |own: &mut Self| {
            own.nested(
                0,
                |own| if is_tight { own.query_primary() } else { own.set_operations(true) },
            )
        };
        let operators = if is_tight { &SET_OPERATORS[..1] } else { &SET_OPERATORS[1..] };
        let mut left = operand(self)?;
        loop {
            let position = self.position();
            let Some(operator) = self.choose(operators) else { return Ok(left) };
            let is_all = self.set_quantifier();
            let right = operand(self)?;
            left = self.combine(left, right, (operator, is_all), position)?;
        }
    }

    /// Whether there is an `ALL`.
    pub(super) fn set_quantifier(&mut self) -> bool {
        self.choose(&[("ALL", true), ("DISTINCT", false)]) == Some(true)
    }

    pub(super) fn combine(
        &mut self,
        mut left: Body,
        right: Body,
        (operator, is_all): (SetOperator, bool),
        position: Position,
    ) -> Result<Body> {
        if let Body::SetOperation { operator: SetOperator::Union, is_all: was_all, inputs, .. } =
            &mut left
            && (operator, is_all) == (SetOperator::Union, *was_all)
        {
            inputs.push(right);
            return Ok(left);
        }
        self.deepen(LEVEL)?;
        Ok(Body::SetOperation { operator, is_all, inputs: vec![left, right], position })
    }

    pub(super) fn query_primary(&mut self) -> Result<Body> {
        if self.at("(") {
            return Ok(Body::Query(Box::new(self.enclosed(Self::query)?)));
        }
        self.select().map(Body::from)
    }

    /// Reads the clauses from `ORDER BY` to `OFFSET`.
    pub(super) fn organize(&mut self, query: &mut Query) -> Result<()> {
        query.order_by = self.list_after("ORDER BY", Self::sort_item)?;
        let cluster_by = self.list_after("CLUSTER BY", Self::expression)?;
        query.distribute_by = self.list_after("DISTRIBUTE BY", Self::expression)?;
        query.sort_by = self.list_after("SORT BY", Self::sort_item)?;
        let is_spread = !query.distribute_by.is_empty() || !query.sort_by.is_empty();
        let given = [!query.order_by.is_empty(), !cluster_by.is_empty(), is_spread];
        if given.into_iter().filter(|is_given| *is_given).count() > 1 {
            let message =
                "ORDER BY and CLUSTER BY go with no other clause that sorts or distributes";
            return Err(
                self.invalid("UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES", message)
            );
        }
        for expr in cluster_by {
            query.distribute_by.push(expr.clone());
            query.sort_by.push(SortItem { expr, descending: false, nulls_first: true });
        }
        if let Body::Select(select) = &mut query.body {
            self.window_clause(select)?;
        }
        if !self.eat("LIMIT ALL") {
            query.limit = self.after("LIMIT", Self::expression)?;
        }
        query.offset = self.after("OFFSET", Self::expression)?;
        Ok(())
    }
}
