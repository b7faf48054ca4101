//! What surrounds a query while it is resolved.

use std::cell::Cell;
use std::fmt::Display;

use penstock_core::{Error, Result, closest};
use penstock_spark_values::{
    Arguments, Binder, CastMode, Expr, Registry, Settings, Type, Value, cast,
};
use penstock_sql_syntax::ast;

use crate::expressions::{Clause, Resolver};
use crate::query::Ctes;
use crate::scope::Scope;
use crate::{Analyser, Catalog};

/// Views and CTEs that each read another twice double a plan at every level.
const MOST_NODES: usize = 100_000;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub catalog: &'a dyn Catalog,
    pub functions: &'a Registry,
    pub settings: &'a Settings,
    pub ctes: Option<&'a Chain<'a, Ctes>>,
    /// The columns of the queries that this is a subquery of.
    pub outer: Option<&'a Chain<'a, Scope>>,
    /// The names of the views that this is part of.
    pub views: Option<&'a Chain<'a, Vec<String>>>,
    pub sees_temporary_views: bool,
    /// How large the plan is by now.
    pub nodes: &'a Cell<usize>,
}

/// A stack that lives in the frames of the calls that push on it.
pub struct Chain<'a, T> {
    pub innermost: &'a T,
    pub rest: Option<&'a Chain<'a, T>>,
}

/// From the innermost outwards.
pub fn links<'a, T>(chain: Option<&'a Chain<'a, T>>) -> impl Iterator<Item = &'a T> {
    std::iter::successors(chain, |link| link.rest).map(|link| link.innermost)
}

impl<'a> Context<'a> {
    pub fn new(analyser: Analyser<'a>, nodes: &'a Cell<usize>) -> Self {
        let Analyser { catalog, functions, settings } = analyser;
        let (ctes, outer, views) = (None, None, None);
        Self { catalog, functions, settings, ctes, outer, views, sees_temporary_views: true, nodes }
    }

    /// Does `work` as a subquery that may read the columns of `scope`.
    pub fn within<T>(self, scope: &Scope, work: impl FnOnce(Context<'_>) -> T) -> T {
        work(Context { outer: Some(&Chain { innermost: scope, rest: self.outer }), ..self })
    }

    /// Counts nodes of the plan against the limit on its size.
    pub fn spend(self, nodes: usize) -> Result<()> {
        self.nodes.set(self.nodes.get() + nodes);
        if self.nodes.get() <= MOST_NODES {
            return Ok(());
        }
        Err(Error::limit(format!("with its views and CTEs, the query has over {MOST_NODES} steps"))
            .hint("store an intermediate result as a table"))
    }

    pub fn cast(self, expr: Expr, to: &Type) -> Result<Expr> {
        cast(expr, to, CastMode::Explicit, self.settings)
    }

    /// A call of the scalar function that some syntax stands for.
    pub fn call(self, name: &str, arguments: Vec<Expr>) -> Result<Expr> {
        match self.functions.get(name) {
            Some(Binder::Scalar(bind)) => bind(Arguments::new(name, arguments, self.settings)),
            _ => Err(Error::unsupported(format!("the function {name}"))),
        }
    }

    /// An expression that has no rows to read.
    pub fn standalone(self, expr: &ast::Expr) -> Result<Expr> {
        Resolver::new(self, &Scope::default(), Clause::Plain).expr(expr)
    }

    /// A constant as text, unless it is null or no constant.
    pub fn text(self, expr: Expr) -> Result<Option<String>> {
        Ok(match self.cast(expr, &Type::String)?.constant()? {
            Some(Value::String(text)) => Some(text),
            _ => None,
        })
    }
}

/// A mistake in a query, under Spark's name for it.
pub fn mistake(condition: &str, message: impl Display) -> Error {
    Error::invalid(message).condition(condition)
}

/// Adds the candidate that `name` most likely misspells, or else the first few.
pub fn suggesting(error: Error, name: &str, candidates: &[impl AsRef<str>]) -> Error {
    const SHOWN: usize = 12;
    let all = || candidates.iter().map(AsRef::as_ref);
    match closest(name, all()) {
        Some(meant) => error.hint(format!("did you mean {meant}?")),
        None if candidates.is_empty() => error,
        None => {
            let more = (candidates.len() > SHOWN).then_some("...");
            let shown = Vec::from_iter(all().take(SHOWN).chain(more));
            error.hint(format!("choose from {}", shown.join(", ")))
        }
    }
}
