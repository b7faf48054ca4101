//! Names in the catalog. They are safe to use as the names of files.

use std::fmt;

use penstock_core::{Error, Result};
use penstock_sql_syntax::ast::Name;

pub const CATALOG: &str = "spark_catalog";
pub const DEFAULT_DATABASE: &str = "default";

/// Leaves room for an extension within the 255 bytes of a file's name.
const LONGEST_NAME: usize = 240;

/// In lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableName {
    database: String,
    table: String,
}

impl TableName {
    pub fn new(database: &str, table: &str) -> Result<Self> {
        Ok(Self { database: checked(database)?, table: checked(table)? })
    }

    /// Reads `table`, `database.table` or `spark_catalog.database.table`.
    pub fn resolve(parts: &[String], current_database: &str) -> Result<Self> {
        match parts {
            [table] => Self::new(current_database, table),
            [database @ .., table] => Self::new(&database_in(database)?, table),
            [] => Err(Error::invalid("a table needs a name")),
        }
    }

    pub fn database(&self) -> &str {
        &self.database
    }

    pub fn table(&self) -> &str {
        &self.table
    }

    /// With the catalog.
    pub fn parts(&self) -> Vec<String> {
        vec![CATALOG.to_owned(), self.database.clone(), self.table.clone()]
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.database, self.table)
    }
}

/// Reads `database` or `spark_catalog.database`, and gives it in lower case.
pub fn database_of(name: &Name) -> Result<String> {
    database_in(&name.parts).map_err(|error| error.at(name.position.clone()))
}

fn database_in(parts: &[String]) -> Result<String> {
    match parts {
        [database] => checked(database),
        [catalog, database] => check_catalog(catalog).and_then(|()| checked(database)),
        _ => Err(Error::invalid(format!("{} has too many parts for a database", parts.join(".")))
            .condition("REQUIRES_SINGLE_PART_NAMESPACE")),
    }
}

pub fn check_catalog(name: &str) -> Result<()> {
    if name.eq_ignore_ascii_case(CATALOG) {
        return Ok(());
    }
    let error = Error::invalid(format!("there is no catalog `{name}`"));
    Err(error.condition("CATALOG_NOT_FOUND").hint(format!("the only one is {CATALOG}")))
}

pub fn checked(name: &str) -> Result<String> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    if (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_allowed) {
        return Ok(name.to_ascii_lowercase());
    }
    let error = Error::invalid(format!("`{name}` cannot name a database, table or view"));
    Err(error
        .condition("INVALID_SCHEMA_OR_RELATION_NAME")
        .hint(format!("use up to {LONGEST_NAME} ASCII letters, digits and underscores")))
}
