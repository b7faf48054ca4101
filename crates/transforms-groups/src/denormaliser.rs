//! Row Denormaliser.

use arrow::array::UInt32Array;
use foldhash::HashMap;
use penstock_core::{Error, Result, Task};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, Formatter, Schema, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aggregate::{Aggregate, Choice, Concat, Digits, Joining, Reading, null_is_minimum};
use crate::keys::{Keys, columns_named};
use crate::summary::{RowPerRun, Selector, Summary};

/// Turns rows into fields: each run of rows with equal group fields becomes one row, and a row's
/// key says which new field takes its value. The other fields come from the last row of the run.
///
/// # Differences from Hop
///
/// - An average of BigNumbers whose digits never end keeps 34 of them, where Hop fails.
/// - A target without a type has that of its value field, where Hop fails.
/// - The minimum and the maximum keep their meaning after a descending sort, where Hop swaps them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Denormaliser {
    /// The fields whose change begins a group. With none, all rows are one group.
    #[serde(rename = "group/field")]
    group: Vec<GroupField>,
    /// The field that holds the key.
    key_field: String,
    /// The new fields.
    #[serde(rename = "fields/field")]
    targets: Vec<TargetField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "DenormaliserGroupField")]
struct GroupField {
    /// The field's name.
    #[schemars(extend("inject" = "name"))]
    name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {
    "TARGET_DECIMAL": "target_decimal_symbol",
    "TARGET_GROUP": "target_grouping_symbol",
    "TARGET_CURRENCY": "target_currency_symbol",
    "TARGET_NULL_STRING": "target_null_string",
}))]
struct TargetField {
    /// The field that holds the value.
    #[schemars(extend("inject" = "NAME"))]
    field_name: String,
    /// The key of the rows that fill it. An Integer key is its digits, and a Number reads `1.0`.
    #[schemars(extend("inject" = "KEY_VALUE"))]
    key_value: String,
    /// The new field.
    #[schemars(extend("inject" = "TARGET_NAME"))]
    target_name: String,
    /// Its type. Values are converted with the mask of their own field.
    #[schemars(extend("inject" = "TARGET_TYPE"))]
    target_type: ValueType,
    /// Its length.
    #[schemars(extend("inject" = "TARGET_LENGTH"))]
    target_length: Option<i32>,
    /// Its precision.
    #[schemars(extend("inject" = "TARGET_PRECISION"))]
    target_precision: Option<i32>,
    /// The mask with which text is read as a date. As in Hop, other types do not use it.
    #[schemars(extend("inject" = "TARGET_FORMAT"))]
    target_format: String,
    /// What to make of several rows with this key.
    #[schemars(extend("inject" = "TARGET_AGGREGATION"))]
    target_aggregation_type: Aggregation,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Aggregation {
    /// The sum; of texts, their concatenation.
    #[serde(alias = "TYPE_AGGR_SUM")]
    Sum,
    /// The average, in the target's type.
    #[serde(alias = "TYPE_AGGR_AVERAGE")]
    Average,
    /// The lowest value, in the order of the value field's type.
    #[serde(alias = "TYPE_AGGR_MIN", alias = "Minimum")]
    Min,
    /// The highest value, in the order of the value field's type.
    #[serde(alias = "TYPE_AGGR_MAX", alias = "Maximum")]
    Max,
    /// The number of rows.
    #[serde(alias = "TYPE_AGGR_COUNT_ALL", alias = "Number of Values")]
    CountAll,
    /// The values, joined by commas. A null after the first value reads `null`.
    #[serde(alias = "TYPE_AGGR_CONCAT_COMMA", alias = "Concatenate strings separated by ,")]
    ConcatComma,
    /// The value of the last row.
    #[default]
    #[serde(rename = "-", other)]
    None,
}

impl Transform for Denormaliser {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let key = cx.main().column(&self.key_field)?;
        let sources = columns_named(cx, self.targets.iter().map(|target| &target.field_name))?;
        if sources.iter().any(|source| source.index() == key.index()) {
            let message = format!("{:?} is both the key field and a value field", self.key_field);
            return Err(Error::on_first_row(message));
        }
        let is_used = |index| sources.iter().chain([&key]).any(|column| column.index() == index);
        let carried: Vec<usize> = (0..cx.input().len()).filter(|&index| !is_used(index)).collect();
        let mut output =
            Schema::verbatim(carried.iter().map(|&at| cx.input()[at].clone()).collect());
        let mut aggregates = Vec::new();
        for (target, source) in self.targets.iter().zip(sources) {
            let field = Field::new(&target.target_name, target.target_type.or(source.field().kind))
                .with_length(
                    target.target_length.unwrap_or(-1),
                    target.target_precision.unwrap_or(-1),
                )
                .with_origin(cx.name());
            aggregates.push(target.aggregate(cx, source, &field)?.zeroed_if_set(cx, &field)?);
            output.push(field);
        }
        let keys = columns_named(cx, self.group.iter().map(|field| &field.name))?;
        let (keys, selector) = (Keys::new(cx.rules(), keys)?, Some(self.selector(cx, key)?));
        let kernel = RowPerRun::new(Summary { keys, aggregates, selector }, carried, None);
        Ok(Step::new(output, Task::kernel(kernel)))
    }
}

impl Denormaliser {
    /// Gives each target the rows that have its key.
    fn selector(&self, cx: &PlanContext, key: Column) -> Result<Selector> {
        let formatter = Formatter::compatible(cx.rules(), key.field())?;
        let mut targets_of: HashMap<String, Vec<usize>> = HashMap::default();
        for (index, target) in self.targets.iter().enumerate() {
            targets_of.entry(cx.resolve(&target.key_value)).or_default().push(index);
        }
        targets_of.remove("");
        let count = self.targets.len();
        Ok(Box::new(move |batch| {
            let mut rows = vec![Vec::new(); count];
            for (row, key) in (0u32..).zip(&formatter.format(&key.values(batch)?)?) {
                let targets = key.and_then(|key| targets_of.get(key));
                targets.into_iter().flatten().for_each(|&target| rows[target].push(row));
            }
            Ok(rows.into_iter().map(UInt32Array::from).collect())
        }))
    }
}

impl TargetField {
    fn aggregate(&self, cx: &PlanContext, source: Column, result: &Field) -> Result<Aggregate> {
        let rules = cx.rules();
        let mut text = source.clone();
        if result.kind.is_date() && !source.field().kind.is_date() && !self.target_format.is_empty()
        {
            text = text.as_field(rules, &source.field().clone().with_mask(&self.target_format))?;
        }
        let values = text.as_field(rules, result)?;
        let reading = Reading::Values(values.clone());
        let pick = |choice| Aggregate::pick(rules, choice, reading.clone(), source.clone(), result);
        let concat = |joining: Joining| {
            Aggregate::new(reading.clone(), move || Concat::new(joining.clone()))
        };
        match (self.target_aggregation_type, result.kind) {
            (Aggregation::None, _) => pick((Choice::Last, false)),
            (Aggregation::Min, _) => pick((Choice::Lowest, !null_is_minimum(cx))),
            (Aggregation::Max, _) => pick((Choice::Highest, true)),
            (Aggregation::CountAll, _) => Aggregate::row_count(rules, result),
            (Aggregation::ConcatComma, ValueType::String) => Ok(concat(Joining::Listed)),
            (Aggregation::Sum, ValueType::String) => Ok(concat(Joining::Added)),
            (Aggregation::Sum, ValueType::Boolean) => {
                Aggregate::pick(rules, (Choice::Highest, true), reading, values, result)
            }
            (Aggregation::Sum, kind) if kind.is_numeric() => Ok(Aggregate::sum(values, None)),
            (Aggregation::Average, kind) if kind.is_numeric() => {
                Ok(Aggregate::sum(values, Some(Digits::All)))
            }
            (_, kind) => {
                let message = format!("the aggregation of {:?} cannot give a {kind}", result.name);
                Err(Error::on_first_row(message)
                    .hint("make a sum or an average a number, and a concatenation a String"))
            }
        }
    }
}
