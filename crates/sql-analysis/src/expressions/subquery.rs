//! Scalar, `EXISTS` and `IN` subqueries, as joins whose right side may read the left.

use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use penstock_core::Result;
use penstock_spark_values::{Column, Expr, Type, common_type};
use penstock_sql_plan::{JoinKind, Plan};
use penstock_sql_syntax::ast::{self, ExprKind as Kind};

use super::{Clause, Inside, Resolver, Step, is_incomparable};
use crate::context::mistake;
use crate::copy::outer_columns;
use crate::{is_streaming, query, walk};

/// A subquery that is written twice is one column, so that `GROUP BY` finds it again.
pub struct KnownSubquery {
    identity: Identity,
    pub column: Column,
    /// The names of the outer columns that it reads.
    correlation: String,
}

#[derive(PartialEq)]
struct Identity {
    text: Arc<str>,
    kind: Discriminant<Kind>,
    operands: Vec<Expr>,
    /// It is then joined before the rows are grouped, and otherwise after.
    is_in_aggregate: bool,
}

impl Resolver<'_> {
    pub(super) fn subquery(&mut self, expr: &ast::Expr, query: &ast::Query) -> Result<Expr> {
        if self.clause == Clause::Plain || !self.lambdas.is_empty() {
            let message = "a subquery cannot stand here";
            return Err(mistake("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", message)
                .hint("join with it instead"));
        }
        let operands = match &expr.kind {
            Kind::InQuery(operand, _) => self.exprs(walk::cells(operand))?,
            _ => Vec::new(),
        };
        let (text, kind) = (query.text.clone(), discriminant(&expr.kind));
        let is_in_aggregate = self.inside == Inside::Aggregate;
        let identity = Identity { text, kind, operands, is_in_aggregate };
        let known = self.pending.subqueries.iter().position(|own| own.identity == identity);
        let index = known.unwrap_or(self.pending.subqueries.len());
        if known.is_none() {
            let new = self.new_subquery(&expr.kind, query, identity)?;
            self.pending.subqueries.push(new);
        }
        let known = &self.pending.subqueries[index];
        if let Some(notes) = &mut self.notes {
            notes.set_text(expr, known.correlation.clone());
        }
        Ok(known.column.expr())
    }

    fn new_subquery(
        &mut self,
        kind: &Kind,
        query: &ast::Query,
        identity: Identity,
    ) -> Result<KnownSubquery> {
        let within =
            |far, near| self.cx.within(far, |cx| cx.within(near, |cx| query::resolve(cx, query)));
        let plan = match self.clause {
            Clause::Having | Clause::Qualify if !identity.is_in_aggregate => {
                within(&self.results, self.scope)
            }
            Clause::OrderBy if !identity.is_in_aggregate => within(self.scope, &self.results),
            _ => self.cx.within(self.scope, |cx| query::resolve(cx, query)),
        }?;
        if is_streaming(&plan) {
            let message = "a subquery in an expression cannot read a stream";
            return Err(mistake("INVALID_SUBQUERY_EXPRESSION.STREAMING_QUERY", message)
                .hint("read its tables without STREAM, or join with it"));
        }
        let mark = Column::new("matches", Type::Boolean);
        let (column, kind) = match (kind, &plan.columns()[..]) {
            (Kind::Exists(_), _) => (mark.clone(), JoinKind::Exists(mark)),
            (Kind::InQuery(..), columns) => {
                (mark.clone(), JoinKind::In(mark, self.pairs(&identity.operands, columns)?))
            }
            (_, [only]) => (only.clone(), JoinKind::Single),
            (_, columns) => {
                return Err(mistake(
                    "INVALID_SUBQUERY_EXPRESSION.\
                     SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN",
                    format!("a subquery that is a value needs one column, not {}", columns.len()),
                ));
            }
        };
        let correlation = names_of_outer_columns(&plan);
        self.pending.steps.insert(column.id, Step::Subquery { plan: Box::new(plan), kind });
        Ok(KnownSubquery { identity, column, correlation })
    }

    fn pairs(&self, operands: &[Expr], columns: &[Column]) -> Result<Vec<(Expr, Expr)>> {
        if operands.len() != columns.len() {
            let (left, right) = (operands.len(), columns.len());
            let message = format!("IN compares {left} values with a subquery of {right} columns");
            return Err(mistake("DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH", message));
        }
        let pair = |(operand, column): (&Expr, &Column)| {
            let (left, right) = (&operand.data_type, &column.data_type);
            let common = common_type(left, right, self.cx.settings);
            let common = common.filter(|own| !is_incomparable(own));
            let common = common.ok_or_else(|| {
                let message = format!("IN cannot compare {left} with {right}");
                mistake("DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH", message)
            })?;
            Ok((self.cx.cast(operand.clone(), &common)?, self.cx.cast(column.expr(), &common)?))
        };
        operands.iter().zip(columns).map(pair).collect()
    }
}

fn names_of_outer_columns(plan: &Plan) -> String {
    Vec::from_iter(outer_columns(plan).values().map(|column| &*column.name)).join(", ")
}
