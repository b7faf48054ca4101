//! The syntax tree. Names keep the letter case that they were written in, without their quotes.

mod expr;
mod pipeline;
mod query;
mod statement;

use std::fmt;

use penstock_core::Position;
pub use penstock_spark_values::quote_if_needed;

pub use expr::*;
pub use pipeline::*;
pub use query::*;
pub use statement::*;

/// A name of one or more parts, such as `sales.orders`.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub parts: Vec<String>,
    pub position: Position,
}

impl Name {
    pub fn last(&self) -> &str {
        self.parts.last().map_or("", String::as_str)
    }
}

/// With backticks where a part needs them.
impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.parts.iter().map(|part| quote_if_needed(part))).join("."))
    }
}

/// Keys and values in written order. No key comes twice.
pub type Properties = Vec<(String, String)>;
