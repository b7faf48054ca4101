//! Spark SQL and pipeline statements, parsed with their positions.

pub mod ast;
mod lexer;
mod parser;
mod source;
mod strings;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use penstock_core::{Position, Result};
use penstock_spark_values::{Field, Type};

use ast::{Query, Statement};
use parser::Parser;
use source::Source;

/// Every statement of a script, or its error. `file` is for positions. With `variables`, each
/// `${key}` is replaced first, by nothing if the key is unknown.
pub fn parse_script(
    text: &str,
    file: &str,
    variables: Option<&BTreeMap<String, String>>,
) -> Vec<Result<Statement>> {
    let source = match variables.map(|all| Source::with_variables(text, all)) {
        None => Source::new(text),
        Some(Ok(source)) => source,
        Some(Err(error)) => return vec![Err(error.at(Position::file(file)))],
    };
    Parser::new(&source, Some(file)).script()
}

pub fn parse_query(text: &str, file: &str) -> Result<Query> {
    Parser::new(&Source::new(text), Some(file)).whole(Parser::query)
}

/// A type such as `array<int>`. Its errors have no position.
pub fn parse_type(text: &str) -> Result<Type> {
    Parser::new(&Source::new(text), None).whole(Parser::data_type)
}

/// `a INT, b STRING` or `struct<a: int, b: string>`. Its errors have no position.
pub fn parse_schema(text: &str) -> Result<Vec<Field>> {
    Parser::new(&Source::new(text), None).whole(Parser::schema)
}

/// A type, or else a schema as a struct: what `from_json` takes.
pub fn parse_type_or_schema(text: &str) -> Result<Type> {
    let source = Source::new(text);
    let mut parser = Parser::new(&source, None);
    if parser.is_at_lone_type() {
        return parser.whole(Parser::data_type);
    }
    parser.whole(Parser::schema).map(Type::structure)
}
