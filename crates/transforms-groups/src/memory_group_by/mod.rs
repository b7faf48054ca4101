//! Memory Group By.

mod map_order;
mod table;

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use penstock_core::{Batch, Result, Task};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{KeyEncoder, Schema, ValueType, empty_to_null, nulls};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aggregate::{Aggregate, Dialect, Function, Request};
use crate::keys::columns_named;
use map_order::Listing;
use table::HashAggregation;

/// Aggregates the rows that have equal group fields, wherever they are in the stream. Case always
/// matters. Groups come out in the order of a Java hash map, as in Hop; sort them if it matters.
///
/// # Differences from Hop
///
/// - Groups that do not fit in `--memory` spill to disk.
/// - The standard deviation skips nulls, where Hop fails.
/// - The minimum and the maximum keep their meaning after a descending sort, where Hop swaps them.
/// - Where more than eight keys share a slot of Hop's map, they may come out in another order.
///
/// # Limits
///
/// What the groups in memory collect for a median, a percentile, a concatenation or a count of
/// distinct values must fit in `--memory`. Sort Rows and Group By need room for only one group.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MemoryGroupBy {
    /// The fields that tell groups apart. With none, all rows are one group.
    #[serde(rename = "group/field")]
    group: Vec<GroupField>,
    /// What to compute for each group.
    #[serde(rename = "fields/field")]
    aggregates: Vec<AggregateField>,
    /// Gives one row even when no row comes in: 0 for counts, and null for the rest.
    #[schemars(extend("inject" = "ALWAYSGIVINGBACKONEROW"))]
    give_back_row: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "MemoryGroupField")]
struct GroupField {
    /// The field's name.
    #[schemars(extend("inject" = "GROUPFIELD"))]
    name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "MemoryAggregateField")]
struct AggregateField {
    /// The new field.
    #[schemars(extend("inject" = "AGGREGATEFIELD"))]
    aggregate: String,
    /// The field to aggregate.
    #[schemars(extend("inject" = "SUBJECTFIELD"))]
    subject: String,
    /// The function. Cumulative and moving ones need Group By.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "AGGREGATETYPE"))]
    function: Function,
    /// The function's argument: a separator or a percentile.
    #[schemars(extend("inject" = "VALUEFIELD"))]
    valuefield: String,
}

impl Transform for MemoryGroupBy {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let keys = columns_named(cx, self.group.iter().map(|field| &field.name))?;
        let mut output: Schema = keys.iter().map(|key| key.field().clone()).collect();
        let mut when_empty: Vec<ArrayRef> = output.iter().map(|field| nulls(field, 1)).collect();
        let mut aggregates = Vec::new();
        for line in &self.aggregates {
            let request = Request {
                name: &line.aggregate,
                subject: &line.subject,
                function: line.function,
                argument: &line.valuefield,
            };
            let (field, aggregate) = request.compile(cx, Dialect::MemoryGroupBy)?;
            when_empty.push(match request.is_count() {
                true => Arc::new(Int64Array::from(vec![0])),
                false => nulls(&field, 1),
            });
            output.push(field);
            aggregates.push(aggregate);
        }
        let aggregates: Arc<[Aggregate]> = aggregates.into();
        let aggregation = HashAggregation { key_count: keys.len(), aggregates: aggregates.clone() };
        let listing = Listing {
            key_kinds: keys.iter().map(|key| key.field().kind).collect(),
            width: output.len(),
            when_empty: self.give_back_row.then(|| Batch::new(when_empty, 1)),
        };
        let prepare = prepare(keys, aggregates, !cx.rules().empty_differs_from_null);
        let step = Step::new(output, Task::operator(listing));
        Ok(step.prepared_by(0, prepare).prepared_by(0, Task::operator(aggregation)))
    }
}

/// Makes the columns that [`HashAggregation`] takes.
fn prepare(keys: Vec<Column>, aggregates: Arc<[Aggregate]>, empty_is_null: bool) -> Task {
    let encoders: Vec<_> = keys.iter().map(|key| KeyEncoder::exact(key.field())).collect();
    Task::map(move |batch, out| {
        let values = keys.iter().map(|key| key.values(&batch)).collect::<Result<Vec<_>>>()?;
        let mut columns = Vec::new();
        for ((key, encoder), values) in keys.iter().zip(&encoders).zip(&values) {
            columns.push(match empty_is_null && key.field().kind == ValueType::String {
                true => empty_to_null(values)?,
                false => encoder.encode(values)?,
            });
        }
        columns.extend(values);
        for aggregate in aggregates.iter() {
            let subject = aggregate.read(&batch)?;
            columns.extend([subject.values, subject.ranks]);
        }
        columns.push(out.ordinals(batch.len())?);
        out.emit(batch.with_columns(columns))
    })
}
