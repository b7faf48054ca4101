//! Resolves queries.

mod aggregate;
mod cte;
mod grouping;
mod items;
mod pipe;
mod select;
mod set_operation;
mod sharing;

use penstock_core::Result;
use penstock_spark_values::{Type, Value};
use penstock_sql_plan::Plan;
use penstock_sql_syntax::ast::{self, Body};

pub use cte::{Ctes, read_cte};
pub use pipe::pipe_step;
pub use set_operation::widened_without_text;

use crate::context::{Context, mistake};

/// The plan's columns are exactly the results.
pub fn resolve(cx: Context<'_>, query: &ast::Query) -> Result<Plan> {
    let plan = cte::with_ctes(cx, query, &|cx| {
        let order = if query.order_by.is_empty() { &query.sort_by } else { &query.order_by };
        limited(cx, body(cx, &query.body, order)?, query.limit.as_ref(), query.offset.as_ref())
    });
    plan.map_err(|error| error.at(query.position.clone()))
}

fn body(cx: Context<'_>, body: &Body, order: &[ast::SortItem]) -> Result<Plan> {
    cx.spend(1)?;
    let plan = match body {
        Body::Select(select) => return select::resolve(cx, select, order),
        Body::Query(query) if is_bare(query) => return self::body(cx, &query.body, order),
        Body::Query(query) => resolve(cx, query)?,
        Body::SetOperation { operator, is_all, inputs, position } => {
            let inputs = inputs.iter().map(|input| self::body(cx, input, &[]));
            set_operation::resolve(cx, *operator, *is_all, inputs.collect::<Result<_>>()?)
                .map_err(|error| error.at(position.clone()))?
        }
    };
    select::sorted(cx, plan, body, order)
}

/// It has nothing but its body.
fn is_bare(query: &ast::Query) -> bool {
    query.ctes.is_empty()
        && query.order_by.is_empty()
        && query.sort_by.is_empty()
        && query.limit.is_none()
        && query.offset.is_none()
}

pub fn limited(
    cx: Context<'_>,
    input: Plan,
    limit: Option<&ast::Expr>,
    offset: Option<&ast::Expr>,
) -> Result<Plan> {
    let count = limit.map(|limit| row_count(cx, limit)).transpose()?;
    Ok(match (count, offset.map(|offset| row_count(cx, offset)).transpose()?) {
        (None, None) => input,
        (_, offset) => Plan::Limit { input: Box::new(input), offset: offset.unwrap_or(0), count },
    })
}

fn row_count(cx: Context<'_>, expr: &ast::Expr) -> Result<u64> {
    let resolved = cx.standalone(expr)?;
    let problem = match (resolved.constant()?, &resolved.data_type) {
        (None, _) => "IS_UNFOLDABLE",
        (Some(Value::Integer(count)), Type::Int) => match u64::try_from(count) {
            Ok(count) => return Ok(count),
            Err(_) => "IS_NEGATIVE",
        },
        (_, Type::Int) => "IS_NULL",
        _ => "DATA_TYPE",
    };
    let message = "a number of rows must be a constant int, and not negative";
    Err(mistake(&format!("INVALID_LIMIT_LIKE_EXPRESSION.{problem}"), message)
        .at(expr.position.clone()))
}
