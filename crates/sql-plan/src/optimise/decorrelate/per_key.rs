//! Makes what worked on all rows of one subquery work on the rows of each key.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use penstock_core::Result;
use penstock_spark_values::operators::coalesce;
use penstock_spark_values::{
    Column, Comparison, Expr, Frames, Settings, Type, Value, WindowCall, WindowFunction,
};

use crate::optimise::exprs::filtered;
use crate::{Aggregation, Frame, FrameBound, Plan, SortKey, Windowed, WindowedFunction};

/// Gives the measures new columns, and returns how the old ones follow from those. A key without
/// rows has no group, but its count is still 0.
pub fn defaults(totals: &mut Aggregation) -> Result<Vec<(Column, Expr)>> {
    let mut columns = Vec::new();
    for (column, measure) in &mut totals.measures {
        let old = std::mem::replace(column, column.fresh());
        let of_nothing =
            Value::at(&measure.call.function.accumulator().finish(1)?, &old.data_type, 0);
        let expr = match of_nothing {
            Value::Null => column.expr(),
            value => either(column.expr(), Expr::literal(value, old.data_type.clone()))?,
        };
        columns.push((old, expr));
    }
    Ok(columns)
}

/// `first` unless it is null. Both have one type, so no setting matters.
pub fn either(first: Expr, second: Expr) -> Result<Expr> {
    coalesce(vec![first, second], &Settings::new(0))
}

/// Takes the sort, if any, off the input of a limit.
pub fn unsorted(input: Plan) -> (Plan, Vec<SortKey>) {
    match input {
        Plan::Sort { input, order } => (*input, order),
        other => (other, Vec::new()),
    }
}

pub fn limit(
    input: Plan,
    keys: &[Column],
    order: Vec<SortKey>,
    offset: u64,
    count: Option<u64>,
) -> Plan {
    let place = Column::new("place", Type::Long);
    let call = WindowCall {
        name: "place".into(),
        arguments: Vec::new(),
        data_type: Type::Long,
        function: Arc::new(Place),
    };
    let frame = Frame { start: FrameBound::Rows(0), end: FrameBound::Rows(0) };
    let windowed = Windowed { function: WindowedFunction::Window(call), frame };
    let compare = |comparison, bound: u64| {
        place.expr().compare(comparison, Expr::long(bound.try_into().unwrap_or(i64::MAX)))
    };
    let first = (offset > 0).then(|| compare(Comparison::GreaterOrEqual, offset));
    let last = count.map(|count| compare(Comparison::Less, count.saturating_add(offset)));
    let partition = keys.iter().map(Column::expr).collect();
    let functions = vec![(place.clone(), windowed)];
    let numbered = Plan::Window { input: Box::new(input), partition, order, functions };
    filtered(numbered, first.into_iter().chain(last).collect())
}

/// Numbers the rows of each partition from 0.
struct Place;

impl WindowFunction for Place {
    fn evaluate(&self, _: &[ArrayRef], frames: &Frames<'_>) -> Result<ArrayRef> {
        let places = frames.partitions.iter().flat_map(|rows| 0..rows.len() as i64);
        Ok(Arc::new(Int64Array::from(Vec::from_iter(places))))
    }
}
