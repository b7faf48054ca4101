//! Resolves expressions.
//!
//! What cannot be computed from one row, such as an aggregate or a subquery, becomes a column, and
//! [`Pending`] holds what must be added to the plan to give it.

mod call;
mod column;
mod equality;
mod frame;
mod operator;
mod pending;
mod star;
mod subquery;
mod time_window;

use std::collections::HashMap;

use penstock_core::{Position, Result};
use penstock_spark_values::{ColumnId, Expr, Type, operators};
use penstock_sql_plan::SortKey;
use penstock_sql_syntax::ast;

pub use call::{Generator, counts_rows, function_name, unknown_function};
pub use equality::is_same;
pub use frame::{row_number, window_of};
pub use pending::{Grouped, Pending, Step};
pub use star::Named;
pub use time_window::{is_time_window, time_of_window, window_of_time};

use crate::context::{Context, mistake};
use crate::names::Notes;
use crate::scope::Scope;

/// Where an expression stands, which decides what it may hold and what its names refer to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clause {
    /// It reads one row, and nothing else.
    Plain,
    Join,
    Where,
    GroupBy,
    Having,
    Select,
    Qualify,
    OrderBy,
    Pivot,
}

/// The call in whose arguments an expression stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Inside {
    Nothing,
    Aggregate,
    Window,
    TimeWindow,
}

pub struct Resolver<'a> {
    pub cx: Context<'a>,
    pub scope: &'a Scope,
    pub clause: Clause,
    pub pending: Pending,
    pub named_windows: &'a [(ast::Name, ast::Window)],
    /// The select list so far.
    pub results: Scope,
    /// Those of the results that have an alias or come from a generator.
    pub aliases: Scope,
    /// The keys of `GROUP BY`, once it is known that the query aggregates.
    pub keys: Option<Vec<Expr>>,
    /// Where each column is first read outside an aggregate.
    pub uses: HashMap<ColumnId, (Position, Clause)>,
    /// Taken while an expression is resolved that needs a generated name.
    pub notes: Option<Notes>,
    /// The parameters of the lambdas around, the innermost last.
    lambdas: Vec<Scope>,
    inside: Inside,
}

impl Clause {
    fn name(self) -> &'static str {
        match self {
            Self::Plain => "this place",
            Self::Join => "a join's condition",
            Self::Where => "WHERE",
            Self::GroupBy => "GROUP BY",
            Self::Having => "HAVING",
            Self::Select => "SELECT",
            Self::Qualify => "QUALIFY",
            Self::OrderBy => "ORDER BY",
            Self::Pivot => "PIVOT",
        }
    }
}

impl<'a> Resolver<'a> {
    pub fn new(cx: Context<'a>, scope: &'a Scope, clause: Clause) -> Self {
        Self {
            cx,
            scope,
            clause,
            pending: Pending::default(),
            named_windows: &[],
            results: Scope::default(),
            aliases: Scope::default(),
            keys: None,
            uses: HashMap::new(),
            notes: None,
            lambdas: Vec::new(),
            inside: Inside::Nothing,
        }
    }

    pub fn expr(&mut self, expr: &ast::Expr) -> Result<Expr> {
        if let Some(key) = self.as_key(expr) {
            return Ok(key);
        }
        let resolved = self.operator(expr).map_err(|error| error.at(expr.position.clone()))?;
        if let Some(notes) = &mut self.notes {
            notes.set_type(expr, &resolved.data_type);
        }
        Ok(resolved.at(&expr.position))
    }

    pub fn exprs<'e>(&mut self, all: impl IntoIterator<Item = &'e ast::Expr>) -> Result<Vec<Expr>> {
        all.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// The condition of the present clause.
    pub fn condition(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let resolved = self.expr(expr)?;
        let (found, place) = (resolved.data_type.clone(), self.clause.name());
        let condition = match self.clause {
            Clause::Join => "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE",
            _ => "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN",
        };
        // Spark casts the conditions after the groups from any type, and the others from none.
        let checked = match self.clause {
            Clause::Having | Clause::Qualify => self.cx.cast(resolved, &Type::Boolean).ok(),
            Clause::Where | Clause::Join if found == Type::String => None,
            _ => operators::condition(resolved, place, self.cx.settings).ok(),
        };
        checked.ok_or_else(|| {
            mistake(condition, format!("{place} needs a boolean, not {found}"))
                .at(expr.position.clone())
        })
    }

    pub fn sort_key(&mut self, item: &ast::SortItem) -> Result<SortKey> {
        sort_key(self.expr(&item.expr)?, item)
    }

    /// In `HAVING` and `QUALIFY`, an alias hides an input column unless that is part of a key.
    fn as_key(&mut self, expr: &ast::Expr) -> Option<Expr> {
        let is_after_groups = matches!(self.clause, Clause::Having | Clause::Qualify);
        if !is_after_groups || self.inside == Inside::Aggregate || self.keys.is_none() {
            return None;
        }
        let clause = std::mem::replace(&mut self.clause, Clause::Plain);
        let resolved = self.expr(expr).ok();
        self.clause = clause;
        resolved.filter(|own| self.keys.iter().flatten().any(|key| is_same(key, own)))
    }

    fn inside<T>(&mut self, call: Inside, work: impl FnOnce(&mut Self) -> T) -> T {
        let around = std::mem::replace(&mut self.inside, call);
        let done = work(self);
        self.inside = around;
        done
    }
}

pub fn is_incomparable(data_type: &Type) -> bool {
    data_type.contains(&|own| matches!(own, Type::Map(..) | Type::Variant))
}

/// `expr` in the direction of `item`.
pub fn sort_key(expr: Expr, item: &ast::SortItem) -> Result<SortKey> {
    if expr.data_type.check_orderable("ORDER BY").is_err() {
        let message = format!("values of type {} have no order", expr.data_type);
        return Err(mistake("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", message)
            .at(item.expr.position.clone()));
    }
    Ok(SortKey { expr, descending: item.descending, nulls_first: item.nulls_first })
}
