//! A query as a tree of relational operations.
//!
//! Expressions name columns by id. A node that computes a column may give it the id of the input
//! column that it passes on unchanged; otherwise an id has one origin in a tree. The right side of
//! a join may read the columns of the left: that is a subquery or a lateral join, and the optimiser
//! removes the dependency.

use std::collections::BTreeSet;
use std::sync::Arc;

use penstock_core::Position;
use penstock_spark_values::{AggregateCall, Column, ColumnId, Expr, WindowCall};

use crate::{ScanRequest, Table, fresh, passed_on};

#[derive(Clone)]
pub enum Plan {
    Scan(Scan),
    Values {
        columns: Vec<Column>,
        rows: Vec<Vec<Expr>>,
    },
    Filter {
        input: Box<Plan>,
        condition: Expr,
    },
    Project {
        input: Box<Plan>,
        columns: Vec<(Column, Expr)>,
    },
    /// Gives each input row once for each projection: grouping sets, `UNPIVOT`, sliding windows.
    Expand {
        input: Box<Plan>,
        columns: Vec<Column>,
        projections: Vec<Vec<Expr>>,
    },
    /// Adds the fields of each element of an array of structs. If `is_outer`, a row without
    /// elements stays, with nulls.
    Generate {
        input: Box<Plan>,
        array: Expr,
        is_outer: bool,
        columns: Vec<Column>,
    },
    Join {
        left: Box<Plan>,
        right: Box<Plan>,
        kind: JoinKind,
        condition: Expr,
    },
    Aggregate(Aggregation),
    /// Keeps the first row of each key. With every column as a key, it is `DISTINCT`.
    Distinct {
        input: Box<Plan>,
        keys: Vec<Column>,
    },
    /// Adds a column for each function.
    Window {
        input: Box<Plan>,
        partition: Vec<Expr>,
        order: Vec<SortKey>,
        functions: Vec<(Column, Windowed)>,
    },
    /// Adds `session`, a struct of `start` and `end`. Rows of one key share a session while each
    /// one's `time` is no later than the greatest `end` before it. Rows without a time are dropped.
    Sessions {
        input: Box<Plan>,
        keys: Vec<Expr>,
        time: Expr,
        end: Expr,
        session: Column,
    },
    /// Stable.
    Sort {
        input: Box<Plan>,
        order: Vec<SortKey>,
    },
    Limit {
        input: Box<Plan>,
        offset: u64,
        count: Option<u64>,
    },
    /// `UNION ALL`. Each input has the types of `columns`, by position.
    Union {
        inputs: Vec<Plan>,
        columns: Vec<Column>,
    },
    /// A plan that runs once, however many nodes hold it. `columns` rename its own, by position.
    /// It reads no column of an enclosing query.
    Shared {
        plan: Arc<Plan>,
        columns: Vec<Column>,
    },
    /// `anchor`, and then `step` again and again until it gives no row. Within `step`, a
    /// [`Plan::LastRound`] with the id of the first of `columns` reads what the round before gave.
    Recursive {
        anchor: Box<Plan>,
        step: Box<Plan>,
        columns: Vec<Column>,
        most_rounds: u32,
        most_rows: u64,
    },
    LastRound {
        of: ColumnId,
        columns: Vec<Column>,
    },
    /// Marks a stream's event time. As a batch, it passes every row on.
    Watermark {
        input: Box<Plan>,
        time: Column,
        delay_micros: i64,
    },
}

#[derive(Clone)]
pub struct Scan {
    pub table: Arc<dyn Table>,
    pub request: ScanRequest,
    /// It is written `STREAM t`.
    pub is_streaming: bool,
    pub position: Option<Position>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
    /// A left join that fails if a row has two matches: a scalar subquery.
    Single,
    /// Each left row, with whether it has a match: `EXISTS`.
    Exists(Column),
    /// Each left row, with the `IN` of these pairs of left and right values among its matches:
    /// true if some match has all of them equal, else null if for one that is unknown, else false.
    /// As in Spark, a query then reads an unknown `IN` and an unknown `NOT IN` both as false.
    In(Column, Vec<(Expr, Expr)>),
}

impl JoinKind {
    /// Whether the columns of the right side follow those of the left.
    pub fn gives_right(&self) -> bool {
        matches!(self, Self::Inner | Self::Left | Self::Right | Self::Full | Self::Single)
    }

    pub fn mark(&self) -> Option<&Column> {
        match self {
            Self::Exists(mark) | Self::In(mark, _) => Some(mark),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Aggregation {
    pub input: Box<Plan>,
    /// Without any, there is one row, even for no input.
    pub keys: Vec<(Column, Expr)>,
    pub measures: Vec<(Column, Measure)>,
    /// What the input holds. As states, each measure's only argument is its state.
    pub reads: Phase,
    /// What the measures' columns hold.
    pub gives: Phase,
}

/// Streams and incremental views keep partial results between runs, and merge them with new ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Values,
    /// A struct of the aggregate's state types, with fields `s0`, `s1` and so on.
    States,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    pub call: AggregateCall,
    pub is_distinct: bool,
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Windowed {
    pub function: WindowedFunction,
    pub frame: Frame,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WindowedFunction {
    Aggregate(Measure),
    Window(WindowCall),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub start: FrameBound,
    pub end: FrameBound,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound {
    Unbounded,
    /// So many rows after the current one.
    Rows(i64),
    /// `RANGE ... CURRENT ROW`
    Peers,
    /// In a `RANGE`: the bound's own value, such as `day - INTERVAL 7 DAYS`. It has the type of the
    /// only sort key.
    Value(Expr),
}

impl Plan {
    /// What it gives, in order.
    pub fn columns(&self) -> Vec<Column> {
        let mut columns = Vec::new();
        self.each_column(&mut |column| columns.push(column.clone()));
        columns
    }

    pub fn column_ids(&self) -> BTreeSet<ColumnId> {
        let mut ids = Vec::new();
        self.each_column(&mut |column| ids.push(column.id));
        ids.into_iter().collect()
    }

    fn each_column(&self, take: &mut dyn FnMut(&Column)) {
        match self {
            Self::Filter { input, .. }
            | Self::Distinct { input, .. }
            | Self::Sort { input, .. }
            | Self::Limit { input, .. }
            | Self::Watermark { input, .. }
            | Self::Generate { input, .. }
            | Self::Window { input, .. }
            | Self::Sessions { input, .. } => input.each_column(take),
            Self::Join { left, right, kind, .. } => {
                left.each_column(take);
                if kind.gives_right() {
                    right.each_column(take);
                }
            }
            _ => {}
        }
        self.own_columns().into_iter().for_each(take);
    }

    /// The columns that this node itself lists, after any that it passes on.
    pub fn own_columns(&self) -> Vec<&Column> {
        fn firsts<T>(pairs: &[(Column, T)]) -> impl Iterator<Item = &Column> {
            pairs.iter().map(|pair| &pair.0)
        }
        match self {
            Self::Scan(scan) => scan.request.columns.iter().map(|own| &own.1).collect(),
            Self::Values { columns, .. }
            | Self::Expand { columns, .. }
            | Self::Generate { columns, .. }
            | Self::Union { columns, .. }
            | Self::Shared { columns, .. }
            | Self::Recursive { columns, .. }
            | Self::LastRound { columns, .. } => columns.iter().collect(),
            Self::Project { columns, .. } => firsts(columns).collect(),
            Self::Window { functions, .. } => firsts(functions).collect(),
            Self::Sessions { session, .. } => vec![session],
            Self::Aggregate(own) => firsts(&own.keys).chain(firsts(&own.measures)).collect(),
            Self::Join { kind, .. } => kind.mark().into_iter().collect(),
            Self::Filter { .. }
            | Self::Distinct { .. }
            | Self::Sort { .. }
            | Self::Limit { .. }
            | Self::Watermark { .. } => Vec::new(),
        }
    }

    /// The plans that it reads, a shared one too.
    pub fn inputs(&self) -> Vec<&Plan> {
        match self {
            Self::Scan(_) | Self::Values { .. } | Self::LastRound { .. } => Vec::new(),
            Self::Filter { input, .. }
            | Self::Project { input, .. }
            | Self::Expand { input, .. }
            | Self::Generate { input, .. }
            | Self::Aggregate(Aggregation { input, .. })
            | Self::Distinct { input, .. }
            | Self::Window { input, .. }
            | Self::Sessions { input, .. }
            | Self::Sort { input, .. }
            | Self::Limit { input, .. }
            | Self::Watermark { input, .. } => vec![input],
            Self::Join { left, right, .. } => vec![left, right],
            Self::Recursive { anchor, step, .. } => vec![anchor, step],
            Self::Union { inputs, .. } => inputs.iter().collect(),
            Self::Shared { plan, .. } => vec![plan],
        }
    }

    /// Reads every field of `table`, the hidden ones too.
    pub fn scan(table: Arc<dyn Table>) -> Self {
        let fields = table.fields().iter();
        let columns = fields.map(|own| Column::new(own.name.as_str(), own.data_type.clone()));
        let request = ScanRequest { columns: columns.enumerate().collect(), filters: Vec::new() };
        Self::Scan(Scan { table, request, is_streaming: false, position: None })
    }

    pub fn filter(self, condition: Expr) -> Self {
        Self::Filter { input: Box::new(self), condition }
    }

    pub fn project(self, columns: Vec<(Column, Expr)>) -> Self {
        Self::Project { input: Box::new(self), columns }
    }

    pub fn join(self, right: Plan, kind: JoinKind, condition: Expr) -> Self {
        Self::Join { left: Box::new(self), right: Box::new(right), kind, condition }
    }

    /// Gives exactly `columns`, which it has.
    pub fn select(self, columns: &[Column]) -> Self {
        match self.columns() == columns {
            true => self,
            false => self.project(passed_on(columns)),
        }
    }

    /// Gives its columns, and then `more`.
    pub fn with_columns(self, more: Vec<(Column, Expr)>) -> Self {
        if more.is_empty() {
            return self;
        }
        let mut columns = passed_on(&self.columns());
        columns.extend(more);
        self.project(columns)
    }

    /// Gives its first columns as `columns`, by position.
    pub fn renamed(self, columns: &[Column]) -> Self {
        let values = Vec::from_iter(self.columns().iter().map(Column::expr));
        self.project(columns.iter().cloned().zip(values).collect())
    }

    /// From values to final results.
    pub fn aggregate(self, keys: Vec<(Column, Expr)>, measures: Vec<(Column, Measure)>) -> Self {
        let (input, reads, gives) = (Box::new(self), Phase::Values, Phase::Values);
        Self::Aggregate(Aggregation { input, keys, measures, reads, gives })
    }

    /// One row without columns, which is what a `SELECT` without `FROM` reads.
    pub fn single_row() -> Self {
        Self::Values { columns: Vec::new(), rows: vec![Vec::new()] }
    }

    /// No rows.
    pub fn empty(columns: Vec<Column>) -> Self {
        Self::Values { columns, rows: Vec::new() }
    }

    /// The same columns from a [`Plan::Shared`], which can have more [readers](Self::reader).
    pub fn share(self) -> Self {
        match self {
            Self::Shared { .. } => self,
            _ => Self::Shared { columns: self.columns(), plan: Arc::new(self) },
        }
    }

    /// The same rows under fresh column ids. [Share](Self::share) a plan first, or it runs again.
    pub fn reader(&self) -> Self {
        let plan = match self {
            Self::Shared { plan, .. } => plan.clone(),
            _ => Arc::new(self.clone()),
        };
        Self::Shared { plan, columns: fresh(&self.columns()) }
    }
}
