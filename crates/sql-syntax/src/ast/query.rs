//! Queries and what they read.

use std::sync::Arc;

use penstock_core::Position;

use super::{Argument, Call, Expr, Name, Properties, SortItem, Window};

/// `TABLE t`, `VALUES ...`, `FROM t` and a pipe (`|>`) are a `SELECT *` from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub ctes: Vec<Cte>,
    /// `WITH RECURSIVE`
    pub is_recursive: bool,
    pub body: Body,
    /// `ORDER BY ALL` is the column `ALL`, as a column of that name comes first.
    pub order_by: Vec<SortItem>,
    /// `CLUSTER BY` fills both this and `distribute_by`.
    pub sort_by: Vec<SortItem>,
    pub distribute_by: Vec<Expr>,
    pub limit: Option<Expr>,
    pub offset: Option<Expr>,
    /// As written, after `${key}` is replaced.
    pub text: Arc<str>,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    pub name: Name,
    pub columns: Vec<String>,
    /// `MAX RECURSION LEVEL n`
    pub most_rounds: Option<u32>,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Select(Box<Select>),
    /// In parentheses.
    Query(Box<Query>),
    /// A chain of one kind of `UNION` has all its inputs here; the others have two.
    SetOperation {
        operator: SetOperator,
        is_all: bool,
        inputs: Vec<Body>,
        position: Position,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    /// Or `MINUS`.
    Except,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Select {
    pub is_distinct: bool,
    pub items: Vec<SelectItem>,
    /// A comma is an inner join without criteria.
    pub from: Option<Relation>,
    pub filter: Option<Expr>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Expr>,
    /// The `WINDOW` clause, in which references to other windows are resolved.
    pub windows: Vec<(Name, Window)>,
    pub qualify: Option<Expr>,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SelectItem {
    pub expr: Expr,
    /// None, one, or several as in `explode(m) AS (k, v)`.
    pub aliases: Vec<String>,
}

/// `GROUP BY ALL` is the column `ALL`, as a column of that name comes first. `a, b WITH ROLLUP` is
/// `ROLLUP (a, b)`.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupBy {
    pub items: Vec<Grouping>,
    /// The `a, b` of `GROUP BY a, b GROUPING SETS (...)`, whose only item is then the `Sets`.
    pub declared: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Grouping {
    Expr(Expr),
    Rollup(Vec<Vec<Expr>>),
    Cube(Vec<Vec<Expr>>),
    /// A `ROLLUP` or `CUBE` within is spelled out.
    Sets(Vec<Vec<Expr>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    pub kind: RelationKind,
    pub position: Position,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RelationKind {
    /// Also ``csv.`path` ``, a name of two parts. `options` are those of `WITH (...)`.
    Table {
        name: Name,
        is_streaming: bool,
        options: Properties,
        as_of: Option<Box<AsOf>>,
    },
    Function {
        name: Name,
        arguments: Vec<Argument>,
        is_streaming: bool,
    },
    Query(Box<Query>),
    /// Each row is a `Row`, or else a single value.
    Values(Vec<Expr>),
    /// `columns` may be empty.
    Alias {
        input: Box<Relation>,
        name: String,
        columns: Vec<String>,
    },
    Join(Box<Join>),
    LateralView(Box<LateralView>),
    Pivot(Box<Pivot>),
    Unpivot(Box<Unpivot>),
    Piped {
        input: Box<Relation>,
        step: Box<PipeStep>,
    },
    Sample {
        input: Box<Relation>,
        size: Box<SampleSize>,
        seed: Option<i64>,
    },
    /// It goes around the alias. `delay` is an interval literal.
    Watermark {
        input: Box<Relation>,
        time: Box<SelectItem>,
        delay: Box<Expr>,
    },
}

/// A step after which the names of the tables still qualify their columns.
#[derive(Clone, Debug, PartialEq)]
pub enum PipeStep {
    Where(Expr),
    /// A `*`, and then the new columns.
    Extend(Vec<SelectItem>),
    /// Also `DROP`.
    Select {
        items: Vec<SelectItem>,
        windows: Vec<(Name, Window)>,
    },
    Set(Name, Expr),
    Organize {
        order: Vec<SortItem>,
        limit: Option<Expr>,
        offset: Option<Expr>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum AsOf {
    Version(String),
    Timestamp(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub enum SampleSize {
    /// From 0 to 1: `PERCENT`, or `BUCKET x OUT OF y`.
    Fraction(f64),
    Rows(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub left: Relation,
    pub right: Relation,
    pub kind: JoinKind,
    /// The right side may read the columns of the left.
    pub is_lateral: bool,
    pub criteria: JoinCriteria,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    /// Or `CROSS`.
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinCriteria {
    None,
    On(Expr),
    Using(Vec<String>),
    Natural,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LateralView {
    pub input: Relation,
    pub is_outer: bool,
    pub generator: Call,
    pub alias: String,
    pub columns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pivot {
    pub input: Relation,
    pub aggregates: Vec<SelectItem>,
    pub columns: Vec<Name>,
    /// For several columns, each is a `Row`.
    pub values: Vec<SelectItem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unpivot {
    pub input: Relation,
    pub includes_nulls: bool,
    pub value_columns: Vec<String>,
    pub name_column: String,
    /// Each set of columns, with its alias.
    pub sets: Vec<(Vec<Name>, Option<String>)>,
}
