//! Statements.

use std::sync::Arc;

use penstock_core::Position;
use penstock_spark_values::Type;

use super::{CreateDataset, CreateFlow, Expectation, Expr, Name, Properties, Query};

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    /// As written, after `${key}` is replaced, and without the `;`.
    pub text: Arc<str>,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Query(Box<Query>),
    CreateDataset(Box<CreateDataset>),
    CreateFlow(Box<CreateFlow>),
    CreateView(Box<CreateView>),
    CreateTable(Box<CreateTable>),
    CreateDatabase {
        name: Name,
        if_not_exists: bool,
        comment: Option<String>,
        location: Option<String>,
        properties: Properties,
    },
    DropDatabase {
        name: Name,
        if_exists: bool,
        cascades: bool,
    },
    /// Also `DROP MATERIALIZED VIEW`.
    DropTable {
        name: Name,
        if_exists: bool,
    },
    DropView {
        name: Name,
        if_exists: bool,
    },
    Insert(Box<Insert>),
    Delete {
        table: Name,
        alias: Option<String>,
        filter: Option<Expr>,
    },
    Update {
        table: Name,
        alias: Option<String>,
        assignments: Vec<(Name, Expr)>,
        filter: Option<Expr>,
    },
    Truncate {
        table: Name,
        partition: Partition,
    },
    Show(Show),
    Describe(Describe),
    Optimize {
        table: Name,
        filter: Option<Expr>,
        zorder_by: Vec<Name>,
    },
    Vacuum {
        table: Name,
        retain_hours: Option<f64>,
        is_dry_run: bool,
    },
    /// `mode` is a word such as `EXTENDED`, in upper case.
    Explain {
        mode: Option<String>,
        statement: Box<Statement>,
    },
    /// `SET`, `SET key` or `SET key = value`. `SET TIME ZONE` sets `spark.sql.session.timeZone`.
    Set {
        key: Option<String>,
        value: Option<String>,
    },
    /// `SET TIME ZONE LOCAL` resets `spark.sql.session.timeZone`.
    Reset {
        key: Option<String>,
    },
    /// `USE [SCHEMA | DATABASE | NAMESPACE] name`
    Use {
        name: Name,
        has_keyword: bool,
    },
    /// `SET CATALOG name` or `USE CATALOG name`
    SetCatalog(Name),
    /// One that penstock does not run, by its first words, such as `CREATE FUNCTION`.
    Other(String),
}

/// What stands between the name of a table and its query.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableDefinition {
    pub columns: Vec<ColumnDefinition>,
    pub expectations: Vec<Expectation>,
    /// `USING`, as written.
    pub format: Option<String>,
    pub options: Properties,
    pub location: Option<String>,
    /// One with a type adds that column to the table.
    pub partitioned_by: Vec<ColumnDefinition>,
    pub cluster_by: Vec<Name>,
    pub comment: Option<String>,
    pub properties: Properties,
    /// The clauses that were read and not kept, such as `SCHEDULE`, `PRIMARY KEY`, `DEFAULT` or
    /// `a partition transform`. Whoever runs the statement must refuse them.
    pub unsupported: Vec<(String, Position)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDefinition {
    pub name: String,
    /// The columns of views, datasets and partitions may go without.
    pub data_type: Option<Type>,
    /// If the column itself is a `CHAR(n)` or a `VARCHAR(n)`, which are strings.
    pub length: Option<Length>,
    pub is_not_null: bool,
    pub comment: Option<String>,
    pub position: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Char(u32),
    Varchar(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTable {
    pub name: Name,
    pub or_replace: bool,
    pub if_not_exists: bool,
    pub definition: TableDefinition,
    pub query: Option<Query>,
}

/// Also `CREATE [TEMPORARY] [STREAMING] LIVE VIEW`, which is temporary.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    pub name: Name,
    pub or_replace: bool,
    pub if_not_exists: bool,
    pub is_temporary: bool,
    /// Columns, expectations, comment and properties; and for `USING`, the format and options.
    pub definition: TableDefinition,
    /// Only a temporary view with `USING` has none.
    pub query: Option<Query>,
}

/// `PARTITION (a = 1, b)`
pub type Partition = Vec<(Name, Option<Expr>)>;

#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub table: Name,
    pub overwrites: bool,
    pub partition: Partition,
    pub columns: Vec<Name>,
    pub is_by_name: bool,
    /// `INSERT INTO t REPLACE WHERE condition`
    pub replace_where: Option<Expr>,
    /// It has the `WITH` that was written before `INSERT`.
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Show {
    Databases {
        pattern: Option<String>,
    },
    Tables {
        database: Option<Name>,
        pattern: Option<String>,
    },
    Views {
        database: Option<Name>,
        pattern: Option<String>,
    },
    /// The database of `IN database` is part of the name.
    Columns {
        table: Name,
    },
    Properties {
        table: Name,
        key: Option<String>,
    },
    Functions {
        pattern: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Describe {
    Table { name: Name, is_extended: bool },
    History { table: Name, limit: Option<u64> },
    Detail { table: Name },
    Query(Box<Query>),
    Database { name: Name, is_extended: bool },
}
