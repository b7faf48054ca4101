//! Statements and clauses that parse, but that a pipeline cannot hold.
//!
//! Each has the condition that Spark gives, whose parser does not know some of them at all.

use penstock_core::Error;
use penstock_sql_syntax::ast::{Name, StatementKind};

use crate::Dataset;
use crate::dataset::RESET_ALLOWED;

pub(crate) const NOT_REGISTERED: &str = "PIPELINE_SQL_GRAPH_ELEMENT_REGISTRATION_ERROR";
pub(crate) const NOT_PARSED: &str = "PARSE_SYNTAX_ERROR";
/// Spark's "operation not allowed" has no better name.
pub(crate) const NOT_ALLOWED: &str = "_LEGACY_ERROR_TEMP_0035";

pub(crate) fn not_registered(what: &str) -> Error {
    cannot_hold(what, NOT_REGISTERED)
}

fn cannot_hold(what: &str, condition: &str) -> Error {
    Error::invalid(format!("a pipeline cannot hold {what}")).condition(condition).hint(
        "it declares materialized views, streaming tables, flows and views; \
         run other statements with `penstock sql`",
    )
}

pub(crate) fn foreign_statement(kind: &StatementKind, text: &str) -> Error {
    match kind {
        StatementKind::Use { name, .. } => {
            not_registered("USE without SCHEMA").hint(format!("write USE SCHEMA {name}"))
        }
        StatementKind::SetCatalog(name) => {
            cannot_hold("USE CATALOG", NOT_PARSED).hint(format!("write SET CATALOG {name}"))
        }
        StatementKind::Other(words) if words == "CREATE SINK" => cannot_hold(words, NOT_PARSED),
        _ => {
            let words = Vec::from_iter(text.split_whitespace().take(2)).join(" ");
            not_registered(&format!("{words} ..."))
        }
    }
}

pub(crate) fn one_part(name: &Name, condition: &str) -> Error {
    Error::invalid(format!("{name} must be a name of one part")).condition(condition)
}

fn condition_of(clause: &str) -> &'static str {
    match clause {
        "a partition transform" => NOT_REGISTERED,
        "CHAR or VARCHAR" => "USER_SPECIFIED_AND_INFERRED_SCHEMA_NOT_COMPATIBLE",
        "an expectation" | "SCHEDULE" | "TRIGGER ON UPDATE" | "CLUSTER BY AUTO" | "MASK"
        | "WITH ROW FILTER" | "REFRESH POLICY" => NOT_PARSED,
        _ => NOT_ALLOWED,
    }
}

pub(crate) fn unusable_clauses(dataset: &Dataset) -> Vec<Error> {
    let own = &dataset.definition;
    let refuse = |what: &str| {
        Error::unsupported(format!("{what} is not implemented for a {}", dataset.kind))
            .condition(condition_of(what))
    };
    let unsupported = own.unsupported.iter().map(|(what, at)| refuse(what).at(at.clone()));
    let clauses = [
        ("LOCATION", own.location.is_some()),
        ("OPTIONS", !own.options.is_empty()),
        ("an expectation", !dataset.kind.is_table() && !own.expectations.is_empty()),
        ("CHAR or VARCHAR", own.columns.iter().any(|column| column.length.is_some())),
    ];
    let clauses = clauses.into_iter().filter(|clause| clause.1).map(|(what, _)| refuse(what));
    let mut problems = Vec::from_iter(unsupported.chain(clauses));
    // Such a list reads as if it renamed the columns. Databricks has it beside expectations.
    let needs_types = dataset.kind.is_table() && own.expectations.is_empty();
    if let Some(column) = own.columns.iter().find(|own| needs_types && own.data_type.is_none()) {
        let error = Error::invalid(format!("the column `{}` needs a type", column.name));
        let error = error.condition(NOT_PARSED).at(column.position.clone());
        problems.push(error.hint("give each column its type, or name them in the query with AS"));
    }
    for (key, value) in &own.properties {
        if key.eq_ignore_ascii_case(RESET_ALLOWED) && value.to_lowercase().parse::<bool>().is_err()
        {
            problems.push(Error::invalid(format!("{key} must be true or false")));
        }
    }
    problems
}
