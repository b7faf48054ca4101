//! Which columns carry a stream's event time, and when their rows are behind the watermark.

use std::collections::BTreeMap;

use penstock_core::Result;
use penstock_spark_values::{Column, ColumnId, Comparison, Expr, Type, Value, operators};
use penstock_sql_analysis::{time_of_window, window_of_time};

use crate::parts::holds;

/// Two times that are far apart, and not near a change of clocks.
const PROBES: [i64; 2] = [947_937_601_234_567, 1_752_580_807_654_321];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Mark {
    Time,
    /// A struct of `start` and `end`. The text tells windows of different sizes apart.
    Window(String),
    /// A session that is over, and whose rows are all in this batch.
    ClosedSession,
}

/// What is known of the rows that a part of a stream gives.
#[derive(Clone, Default)]
pub(crate) struct Timing {
    pub marks: BTreeMap<ColumnId, Mark>,
    /// By how many microseconds joins can hold rows back behind the watermark.
    pub lag: i64,
}

impl Timing {
    pub fn mark_of(&self, expr: &Expr) -> Option<Mark> {
        if let Some(id) = expr.as_column() {
            return self.marks.get(&id).cloned();
        }
        if let Some(time) = time_of_window(expr) {
            let time = self.source_of(time)?;
            let bounds = PROBES.map(|probe| value_at(expr, &time, probe));
            let bounds = bounds.iter().flatten().flat_map(Value::items);
            let sum = bounds
                .filter_map(Value::as_integer)
                .fold(0, |sum: i64, bound| sum.wrapping_mul(31).wrapping_add(bound));
            return Some(Mark::Window(format!("window {sum:x}")));
        }
        window_of_time(expr).and_then(|window| self.mark_of(window)).map(|_| Mark::Time)
    }

    /// The event time that `time` is, but for a cast.
    pub fn source_of(&self, time: &Expr) -> Option<Expr> {
        match (self.mark_of(time), time.children()) {
            (Some(_), _) => Some(time.clone()),
            (None, [only]) if shift(time) == Some(0) => self.source_of(only),
            _ => None,
        }
    }

    /// For the node that computes `columns` from these rows.
    pub fn after<'a>(&self, columns: impl IntoIterator<Item = (&'a Column, &'a Expr)>) -> Self {
        let mark = |(column, expr): (&Column, &Expr)| Some((column.id, self.mark_of(expr)?));
        Self { marks: columns.into_iter().filter_map(mark).collect(), lag: self.lag }
    }

    /// For a node that renames `from` as `to`.
    pub fn renamed(&self, from: &[Column], to: &[Column]) -> Self {
        self.after(to.iter().zip(&Vec::from_iter(from.iter().map(Column::expr))))
    }
}

/// Whether the time, or the window's end, is no later than `watermark`.
pub(crate) fn is_behind(time: Expr, watermark: Option<i64>) -> Result<Expr> {
    let Some(watermark) = watermark else { return Ok(Expr::boolean(false)) };
    let time = match time.data_type {
        Type::Struct(_) => operators::field_at(time, 1)?,
        _ => time,
    };
    let watermark = Expr::literal(Value::Integer(watermark), time.data_type.clone());
    Ok(holds(time.compare(Comparison::LessOrEqual, watermark)))
}

/// `expr`, with `micros` in place of `time`.
pub(crate) fn at_time(expr: &Expr, time: &Expr, micros: i64) -> Expr {
    let mut expr = expr.clone();
    let value = Expr::literal(Value::Integer(micros), time.data_type.clone());
    expr.replace(&mut |part| (part == time).then(|| value.clone()));
    expr
}

fn value_at(expr: &Expr, time: &Expr, micros: i64) -> Option<Value> {
    at_time(expr, time, micros).constant().ok()?
}

/// The only column that `expr` reads, if that is a timestamp.
pub(crate) fn only_time(expr: &Expr) -> Option<&Expr> {
    if expr.columns().len() != 1 {
        return None;
    }
    match expr.as_column() {
        Some(_) => is_time(expr).then_some(expr),
        None => expr.children().iter().find_map(only_time),
    }
}

fn is_time(expr: &Expr) -> bool {
    matches!(expr.data_type, Type::Timestamp | Type::TimestampNtz)
}

/// If `expr` is a timestamp column moved by a fixed interval: that, in microseconds.
pub(crate) fn shift(expr: &Expr) -> Option<i64> {
    let time = only_time(expr).filter(|_| is_time(expr))?;
    let [first, second] =
        PROBES.map(|probe| value_at(expr, time, probe)?.as_integer()?.checked_sub(probe));
    first.filter(|_| first == second)
}
