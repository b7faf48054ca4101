//! Group By.

mod all_rows;

use arrow::array::{BooleanArray, UInt32Array};
use penstock_core::{Batch, Error, Result, Task};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, Schema, ValueType, booleans, nulls};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aggregate::running::Running;
use crate::aggregate::{Dialect, Function, Request};
use crate::keys::{Keys, columns_named};
use crate::summary::{RowPerRun, Selector, Summary};
use all_rows::AllRows;

/// Aggregates each run of neighbouring rows that have equal group fields. Sort the rows first: a
/// key that comes back begins another group.
///
/// # Differences from Hop
///
/// - The nearest-rank percentile of a group without values is null, where Hop fails.
/// - Under `HOP_AGGREGATION_ALL_NULLS_ARE_ZERO`, a type that has no zero stays null, where Hop fails.
/// - A cumulative sum or average of text is that of the numbers which it spells.
/// - `--memory` decides when a large group's rows spill, and `TMPDIR` where.
///
/// # Limits
///
/// The values that one group collects for a median, a percentile, a concatenation or a count of
/// distinct values must fit in `--memory`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {"TEMP_DIRECTORY": "directory", "TEMP_FILE_PREFIX": "prefix"}))]
pub struct GroupBy {
    /// The fields whose change begins a group. With none, all rows are one group.
    #[serde(rename = "group/field")]
    group: Vec<GroupField>,
    /// What to compute for each group.
    #[serde(rename = "fields/field")]
    aggregates: Vec<AggregateField>,
    /// Passes every row on with the aggregates of its group, in place of one row for each group.
    #[schemars(extend("inject" = "PASS_ALL_ROWS"))]
    all_rows: bool,
    /// With all rows, numbers them within their group, from 1.
    #[schemars(extend("inject" = "ADD_GROUP_LINENR"))]
    add_linenr: bool,
    /// The field for that number.
    #[schemars(extend("inject" = "ADD_GROUP_LINENR_FIELD"))]
    linenr_fieldname: String,
    /// Gives one row even when no row comes in, unless all rows are included.
    #[schemars(extend("inject" = "ALWAYS_GIVE_ROW"))]
    give_back_row: bool,
    /// Leaves some rows out of the aggregates.
    ignore_aggregate: bool,
    /// The Boolean field that is true for those rows.
    field_ignore: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct GroupField {
    /// The field's name.
    #[schemars(extend("inject" = "GROUP_FIELD"))]
    name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {"AGG_ORDER_FIELD": "orderfield"}))]
struct AggregateField {
    /// The new field.
    #[schemars(extend("inject" = "AGG_FIELD"))]
    aggregate: String,
    /// The field to aggregate.
    #[schemars(extend("inject" = "AGG_SUBJECT"))]
    subject: String,
    /// The function.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "AGG_TYPE"))]
    function: Function,
    /// The function's argument: a separator, a percentile or the width of a window.
    #[schemars(extend("inject" = "AGG_VALUE"))]
    valuefield: String,
}

impl Transform for GroupBy {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let keys = columns_named(cx, self.group.iter().map(|field| &field.name))?;
        let (dialect, mut output) = match self.all_rows {
            true => (Dialect::GroupByAllRows, cx.input().clone()),
            false => {
                (Dialect::GroupBy, keys.iter().map(|key| key.stored_field().clone()).collect())
            }
        };
        let null_keys = Batch::new(output.iter().map(|field| nulls(field, 1)).collect(), 1);
        let mut aggregates = Vec::new();
        for request in self.requests() {
            let (field, aggregate) = request.compile(cx, dialect)?;
            output.push(field);
            aggregates.push(aggregate);
        }
        let carried = keys.iter().map(Column::index).collect();
        let ignored = self.ignored(cx)?;
        let selector = ignored.clone().map(|ignored| ignored.selector(aggregates.len()));
        let summary = Summary { keys: Keys::new(cx.rules(), keys)?, aggregates, selector };
        if self.all_rows {
            return self.plan_all_rows(cx, output, summary, ignored);
        }
        let kernel = RowPerRun::new(summary, carried, self.give_back_row.then_some(null_keys));
        Ok(Step::new(output, Task::kernel(kernel)))
    }
}

impl GroupBy {
    fn requests(&self) -> impl Iterator<Item = Request<'_>> {
        self.aggregates.iter().map(|line| Request {
            name: &line.aggregate,
            subject: &line.subject,
            function: line.function,
            argument: &line.valuefield,
        })
    }

    fn ignored(&self, cx: &PlanContext) -> Result<Option<Ignored>> {
        if !self.ignore_aggregate {
            return Ok(None);
        }
        if self.field_ignore.is_empty() {
            return Err(Error::on_first_row("no field says which rows the aggregates ignore"));
        }
        let flag = cx.main().column(&cx.resolve(&self.field_ignore))?;
        Ok(Some(Ignored(flag.as_type(cx.rules(), ValueType::Boolean)?)))
    }

    fn plan_all_rows(
        &self,
        cx: &PlanContext,
        mut output: Schema,
        summary: Summary,
        ignored: Option<Ignored>,
    ) -> Result<Step> {
        let running = self.requests().map(|request| Running::compile(cx, &request));
        let running = running.collect::<Result<_>>()?;
        let numbers_lines = self.add_linenr && !self.linenr_fieldname.is_empty();
        if numbers_lines {
            let line = Field::new(&self.linenr_fieldname, ValueType::Integer).with_length(10, 0);
            output.push(line.with_origin(cx.name()));
        }
        Ok(Step::new(output, Task::operator(AllRows { summary, running, ignored, numbers_lines })))
    }
}

/// The flag of the rows that no aggregate sees.
#[derive(Clone)]
struct Ignored(Column);

impl Ignored {
    fn read(&self, batch: &Batch) -> Result<BooleanArray> {
        booleans(&self.0.values(batch)?).cloned()
    }

    fn selector(self, aggregates: usize) -> Selector {
        Box::new(move |batch| {
            let flags = self.read(batch)?;
            let seen = (0..).zip(&flags).filter(|(_, flag)| *flag != Some(true));
            Ok(vec![UInt32Array::from_iter_values(seen.map(|(row, _)| row)); aggregates])
        })
    }
}
