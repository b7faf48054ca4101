//! Resolves names and types: from a parsed query to a plan.

mod catalog;
mod context;
mod copy;
mod expressions;
mod names;
mod query;
mod reads;
mod relations;
mod scope;
mod walk;

use std::cell::Cell;

use penstock_core::Result;
use penstock_spark_values::{Column, Expr, Registry, Settings};
use penstock_sql_plan::Plan;
use penstock_sql_syntax::ast;

pub use catalog::{Answer, Catalog, FilesRequest, RelationRequest, TimeTravel, View, as_files};
pub use expressions::{time_of_window, window_of_time};

use context::Context;
use expressions::{Clause, Resolver};
use scope::Scope;

#[derive(Clone, Copy)]
pub struct Analyser<'a> {
    pub catalog: &'a dyn Catalog,
    pub functions: &'a Registry,
    pub settings: &'a Settings,
}

impl Analyser<'_> {
    /// The plan's columns are the query's results, under their names.
    pub fn query(&self, query: &ast::Query) -> Result<Plan> {
        self.run(|cx| query::resolve(cx, query))
    }

    /// `SELECT * FROM relation`
    pub fn relation(&self, relation: &ast::Relation) -> Result<Plan> {
        self.run(|cx| Ok(relations::resolve(cx, relation)?.into_visible()))
    }

    /// An expression over `columns`, which any ending of `qualifier` may qualify. It may have no
    /// subquery, aggregate, window or generator.
    pub fn expression(
        &self,
        expr: &ast::Expr,
        columns: &[Column],
        qualifier: &[String],
    ) -> Result<Expr> {
        let scope = Scope::new(columns, qualifier);
        self.run(|cx| Resolver::new(cx, &scope, Clause::Plain).expr(expr))
    }

    /// Expressions over the columns of `input`, which may have subqueries. They read the plan that
    /// comes back: `input`, with a further column for each subquery.
    pub fn expressions(
        &self,
        exprs: &[&ast::Expr],
        input: Plan,
        qualifier: &[String],
    ) -> Result<(Plan, Vec<Expr>)> {
        let scope = Scope::new(&input.columns(), qualifier);
        self.run(|cx| {
            let mut resolver = Resolver::new(cx, &scope, Clause::Where);
            let exprs = resolver.exprs(exprs.iter().copied())?;
            Ok((resolver.pending.supply(input, &exprs), exprs))
        })
    }

    fn run<T>(&self, work: impl FnOnce(Context<'_>) -> Result<T>) -> Result<T> {
        work(Context::new(*self, &Cell::new(0)))
    }
}

/// Whether any scan in `plan` reads a stream.
pub fn is_streaming(plan: &Plan) -> bool {
    plan.contains(|node| matches!(node, Plan::Scan(scan) if scan.is_streaming))
}
