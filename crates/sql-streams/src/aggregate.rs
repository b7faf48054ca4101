//! Aggregates whose partial results are kept, and merged with those of new rows.

use arrow::array::AsArray;
use penstock_core::Error;
use penstock_spark_values::{Column, Expr, ExprKind};
use penstock_sql_groups::state_type;
use penstock_sql_plan::{Aggregation, Measure, Phase, Plan, passed_on};

use crate::parts::union;
use crate::step::{Slot, describe};

/// The partial result of every group.
pub(crate) struct Partial {
    /// The keys, and then a state for each measure. It may be read several times.
    pub states: Plan,
    /// The columns of the aggregate, from those of `states`.
    pub results: Vec<(Column, Expr)>,
}

/// Merges what `slot` has kept with the groups of the aggregate's input.
pub(crate) fn merge(aggregation: Aggregation, slot: &Slot<'_>) -> Partial {
    let keys = Vec::from_iter(aggregation.keys.iter().map(|(key, _)| key.clone()));
    let mut results = passed_on(&keys);
    let (mut from_rows, mut from_states) = (Vec::new(), Vec::new());
    for (column, measure) in &aggregation.measures {
        let state = Column::new(column.name.clone(), state_type(measure));
        let (mut call, merged) = (measure.call.clone(), state.fresh());
        call.arguments = vec![state.expr()];
        from_rows.push((state, measure.clone()));
        from_states.push((merged, Measure { call, is_distinct: false, filter: None }));
    }
    let new = Aggregation { measures: from_rows, gives: Phase::States, ..aggregation.clone() };
    let mut states = Plan::Aggregate(new);
    if slot.stored().is_some() {
        states = Plan::Aggregate(Aggregation {
            input: Box::new(union(slot.recall(&states.columns()), states)),
            keys: passed_on(&keys),
            measures: from_states,
            reads: Phase::States,
            gives: Phase::States,
        });
    }
    let columns = states.columns();
    for ((column, measure), state) in aggregation.measures.iter().zip(&columns[keys.len()..]) {
        results.push((column.clone(), result(measure, state)));
    }
    Partial { states: states.share(), results }
}

/// Each row is a group of its own, so this needs no hash table.
fn result(measure: &Measure, state: &Column) -> Expr {
    let (name, function) =
        (format!("result[{}]", measure.call.name), measure.call.function.clone());
    Expr::call(name, vec![state.expr()], measure.call.data_type.clone(), move |values, len| {
        let states = values.first().ok_or_else(|| Error::internal("no state"))?.array(len)?;
        let mut accumulator = function.accumulator();
        accumulator.merge(states.as_struct().columns(), &Vec::from_iter(0..len), len)?;
        accumulator.finish(len)
    })
}

/// `key_label` may describe a key better than the columns that it reads.
pub(crate) fn signature(
    aggregation: &Aggregation,
    key_label: impl Fn(&Expr) -> Option<String>,
) -> String {
    let key = |(_, expr): &(Column, Expr)| {
        let plain = || describe(&[Column::new(names_in([expr]), expr.data_type.clone())]);
        key_label(expr).unwrap_or_else(plain)
    };
    let measure = |(_, own): &(Column, Measure)| {
        let reads = names_in(own.call.arguments.iter().chain(&own.filter));
        format!("{}({reads}) {}", own.call.name, state_type(own))
    };
    let keys = Vec::from_iter(aggregation.keys.iter().map(key)).join(", ");
    let measures = Vec::from_iter(aggregation.measures.iter().map(measure)).join(", ");
    format!("groups of ({keys}) with ({measures})")
}

fn names_in<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> String {
    let names = |expr: &Expr| match &expr.kind {
        ExprKind::Column(_, name) => name.to_lowercase(),
        _ => names_in(expr.children().iter().collect::<Vec<_>>()),
    };
    Vec::from_iter(exprs.into_iter().map(names).filter(|own| !own.is_empty())).join(" ")
}
