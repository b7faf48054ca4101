//! What SQL writes with symbols and keywords. Each of these coerces its operands as Spark does.

use penstock_core::{Error, Result};

use crate::{Comparison, Expr, Settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `DIV`
    Quotient,
    Remainder,
    Compare(Comparison),
}

/// For numbers, dates, timestamps and intervals.
pub fn binary(operator: Binary, _left: Expr, _right: Expr, _settings: &Settings) -> Result<Expr> {
    Err(Error::unsupported(format!("{operator:?}")))
}

pub fn negate(_operand: Expr, _settings: &Settings) -> Result<Expr> {
    Err(Error::unsupported("-"))
}

/// An operand of `AND`, `WHERE` and the like. `what` names the place in the error.
pub fn condition(expr: Expr, _what: &str, _settings: &Settings) -> Result<Expr> {
    Ok(expr)
}

/// Each branch is a condition and a value, and is evaluated only on the rows that reach it.
pub fn case(_branches: Vec<(Expr, Expr)>, _otherwise: Option<Expr>, _: &Settings) -> Result<Expr> {
    Err(Error::unsupported("CASE"))
}

pub fn coalesce(_operands: Vec<Expr>, _settings: &Settings) -> Result<Expr> {
    Err(Error::unsupported("coalesce"))
}

pub fn in_list(_value: Expr, _list: Vec<Expr>, _settings: &Settings) -> Result<Expr> {
    Err(Error::unsupported("IN"))
}

pub fn structure(_fields: Vec<(String, Expr)>) -> Expr {
    Expr::boolean(false)
}

/// `value.name`, of a struct, an array of structs or a map.
pub fn field(_value: Expr, _name: &str, _settings: &Settings) -> Result<Expr> {
    Err(Error::unsupported("."))
}

/// The field at `index` of a struct.
pub fn field_at(_value: Expr, _index: usize) -> Result<Expr> {
    Err(Error::unsupported("."))
}

/// `value[key]`, of an array, a map or a struct.
pub fn subscript(_value: Expr, _key: Expr, _settings: &Settings) -> Result<Expr> {
    Err(Error::unsupported("[]"))
}
