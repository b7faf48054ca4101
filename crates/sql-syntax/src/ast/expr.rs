//! Expressions.

use penstock_core::Position;
use penstock_spark_values::{Type, Value, operators};

use super::{Name, Query};

/// The position of an operator's expression is that of its first operand. Parentheses leave no
/// trace.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub position: Position,
}

/// `a NOT IN ...`, `NOT BETWEEN`, `NOT LIKE` and `IS DISTINCT FROM` are a `Not` around their
/// opposite, and `IS TRUE` is `<=> true`, as in the names that Spark gives their columns.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// Intervals and `X'1F'` too. A minus sign before a number is part of it.
    Literal(Value, Type),
    /// `DATE '...'`, `TIMESTAMP '...'` (also `_LTZ`) or `TIMESTAMP_NTZ '...'`, whose value depends
    /// on the settings.
    TypedLiteral(Type, String),
    /// `a.b.c`. So is `current_date` and the like, when written without parentheses.
    Column(Vec<String>),
    /// `*` or `a.b.*`, with its `EXCEPT (...)`.
    Star {
        qualifier: Vec<String>,
        except: Vec<Name>,
    },
    /// `.name` after something other than a column.
    Field(Box<Expr>, String),
    Subscript(Box<Expr>, Box<Expr>),
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<Expr>, Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Not(Box<Expr>),
    IsNull {
        operand: Box<Expr>,
        is_negated: bool,
    },
    /// `IsNull` of a boolean.
    IsUnknown {
        operand: Box<Expr>,
        is_negated: bool,
    },
    Between {
        operand: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
    },
    InList(Box<Expr>, Vec<Expr>),
    /// The operand is a `Row` if the query has several columns.
    InQuery(Box<Expr>, Box<Query>),
    Like {
        kind: LikeKind,
        operand: Box<Expr>,
        pattern: Box<Expr>,
        escape: Option<char>,
    },
    /// `LIKE ANY (...)`, or `LIKE ALL (...)`.
    LikeMany {
        kind: LikeKind,
        is_all: bool,
        operand: Box<Expr>,
        patterns: Vec<Expr>,
    },
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    /// `CAST`, `TRY_CAST` or `::`.
    Cast {
        operand: Box<Expr>,
        to: Type,
        is_try: bool,
    },
    Call(Box<Call>),
    /// `(a, b)`. `STRUCT(a, b)` is a call.
    Row(Vec<Expr>),
    /// `a AS name`, as an element of a `Row` or an argument of `struct`.
    Alias(Box<Expr>, String),
    Lambda {
        parameters: Vec<String>,
        body: Box<Expr>,
    },
    Subquery(Box<Query>),
    Exists(Box<Query>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Minus,
    Plus,
    /// `~`
    BitNot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    /// Arithmetic and comparisons.
    Value(operators::Binary),
    /// `||`
    Concat,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LikeKind {
    Like,
    Ilike,
    /// Or `REGEXP`.
    Rlike,
}

/// The forms with keywords are calls too:
///
/// | Written | Call |
/// |---|---|
/// | `EXTRACT(YEAR FROM a)` | `extract('YEAR', a)` |
/// | `TRIM(BOTH x FROM a)`, `LEADING`, `TRAILING` | `trim(x, a)`, `ltrim`, `rtrim` |
/// | `SUBSTRING(a FROM b FOR c)` | `substring(a, b, c)` |
/// | `OVERLAY(a PLACING b FROM c FOR d)` | `overlay(a, b, c, d)` |
/// | `POSITION(a IN b)` | `locate(a, b)` |
/// | `TIMESTAMPADD(DAY, n, a)`, `DATEADD`, `DATE_ADD` | `timestampadd('DAY', n, a)` |
/// | `TIMESTAMPDIFF(DAY, a, b)`, `DATEDIFF`, `DATE_DIFF`, `TIMEDIFF` | `timestampdiff('DAY', a, b)` |
/// | `FIRST(a IGNORE NULLS)`, `LAST`, `ANY_VALUE` | `first(a) IGNORE NULLS` |
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: Name,
    /// That of `count(*)` is a `Star`.
    pub arguments: Vec<Argument>,
    pub is_distinct: bool,
    pub within_group: Vec<SortItem>,
    pub filter: Option<Expr>,
    /// `IGNORE NULLS` or `RESPECT NULLS`.
    pub ignore_nulls: Option<bool>,
    pub over: Option<Over>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// As in `name => value`.
    pub name: Option<String>,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortItem {
    pub expr: Expr,
    pub descending: bool,
    /// As written, or else the default of the direction.
    pub nulls_first: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Over {
    /// One of a `WINDOW` clause.
    Named(Name),
    Window(Box<Window>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub partition: Vec<Expr>,
    pub order: Vec<SortItem>,
    pub frame: Option<Frame>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// `RANGE`, not `ROWS`.
    pub is_range: bool,
    pub start: FrameBound,
    pub end: FrameBound,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
    UnboundedFollowing,
}
