//! What the analyser asks of whoever knows the tables.

use std::sync::Arc;

use penstock_core::{Position, Result};
use penstock_spark_values::Settings;
use penstock_sql_plan::Table;
use penstock_sql_syntax::ast::{Name, Query};

pub trait Catalog {
    /// It is not asked for the names of CTEs.
    fn relation(&self, request: &RelationRequest<'_>) -> Result<Answer>;

    fn files(&self, request: &FilesRequest<'_>) -> Result<Arc<dyn Table>>;
}

pub struct RelationRequest<'a> {
    /// As written, with its position.
    pub name: &'a Name,
    /// Those of the query or view that has the name. They hold the current database.
    pub settings: &'a Settings,
    pub is_streaming: bool,
    pub as_of: Option<TimeTravel>,
    /// `WITH (...)`
    pub options: &'a [(String, String)],
    /// False within a view that is stored, to which temporary views are invisible.
    pub sees_temporary_views: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TimeTravel {
    Version(String),
    /// In microseconds.
    Timestamp(i64),
}

/// Each `name` is the full one, such as `spark_catalog.sales.orders`. Any of its endings qualifies
/// a column.
pub enum Answer {
    Table {
        name: Vec<String>,
        table: Arc<dyn Table>,
    },
    View(Box<View>),
    /// With the names that might be meant.
    Missing(Vec<String>),
}

pub struct View {
    pub name: Vec<String>,
    pub query: Arc<Query>,
    pub settings: Settings,
    /// If there are any, they rename those of the query.
    pub columns: Vec<String>,
    pub is_temporary: bool,
}

/// ``format.`path` `` or `read_files(path, name => value)`.
pub struct FilesRequest<'a> {
    /// In lower case. For `read_files` there is none, and one of the options may name it.
    pub format: Option<&'a str>,
    pub path: &'a str,
    /// Names are as written, and values are cast to text.
    pub options: &'a [(String, String)],
    pub settings: &'a Settings,
    pub is_streaming: bool,
    pub as_of: Option<TimeTravel>,
    pub position: &'a Position,
}

/// The format and the path, if `name` is ``format.`path` ``. Unless the path has a character that
/// no table's name may have, the catalog is first asked for a relation of that name.
pub fn as_files(name: &Name) -> Option<(String, &str)> {
    const FORMATS: [&str; 9] =
        ["csv", "json", "parquet", "delta", "text", "binaryfile", "orc", "avro", "xml"];
    let [format, path] = &name.parts[..] else { return None };
    let format = format.to_lowercase();
    FORMATS.contains(&format.as_str()).then_some((format, path))
}
