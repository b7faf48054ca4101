//! What SQL writes with symbols and keywords. Each of these coerces its operands as Spark does.

mod access;
mod arithmetic;
mod comparison;
mod conditional;
mod datetimes;
mod decimals;
mod intervals;
mod membership;
mod numbers;
mod zip;

use std::fmt;

use penstock_core::{Error, Result};

pub use access::{field, field_at, structure, subscript};
pub use arithmetic::{absolute, negate, promote};
pub use conditional::{case, coalesce, condition};
pub use membership::in_list;

use crate::{Comparison, Expr, Settings, Type};
use arithmetic::Arithmetic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `DIV`
    Quotient,
    Remainder,
    /// `pmod`
    PositiveRemainder,
    Compare(Comparison),
}

impl fmt::Display for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Quotient => "div",
            Self::Remainder => "%",
            Self::PositiveRemainder => "pmod",
            Self::Compare(comparison) => return comparison.fmt(f),
        })
    }
}

/// For numbers, dates, timestamps and intervals.
pub fn binary(operator: Binary, left: Expr, right: Expr, settings: &Settings) -> Result<Expr> {
    match operator {
        Binary::Compare(comparison) => comparison::compare(comparison, left, right, settings),
        _ => Arithmetic { operator, is_try: false, settings }.bind(left, right),
    }
}

/// Arithmetic as in `try_add`, which gives a null where ANSI mode would fail.
pub fn attempt(operator: Binary, left: Expr, right: Expr, settings: &Settings) -> Result<Expr> {
    Arithmetic { operator, is_try: true, settings }.bind(left, right)
}

/// Says that `operator` does not take operands of these types.
pub fn mismatch(operator: impl fmt::Display, left: &Type, right: &Type) -> Error {
    let kind = if left == right { "WRONG_TYPE" } else { "DIFF_TYPES" };
    Error::invalid(format!("{operator} cannot take {left} and {right}"))
        .condition(&format!("DATATYPE_MISMATCH.BINARY_OP_{kind}"))
        .hint("cast the operands to types that it takes")
}
