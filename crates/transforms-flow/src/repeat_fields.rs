use arrow::array::{Array, ArrayRef, LargeBinaryArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute;
use penstock_core::{Batch, Error, Output, Result, Stateful, Task};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{KeyEncoder, Rules, ValueType, is_null, strings};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::keys::key_bytes;

/// Adds fields that repeat a value from an earlier row of the same group.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RepeatFields {
    /// A change in any of these starts a new group, whose first row gives its own values.
    #[serde(rename = "group_fields/group_field")]
    #[schemars(extend("inject" = "GROUP_FIELD"))]
    group_fields: Vec<String>,
    /// The fields to add.
    #[serde(rename = "repeats/field")]
    repeats: Vec<Repeat>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Repeat {
    /// When the earlier value is repeated.
    #[serde(rename = "type")]
    kind: RepeatKind,
    /// The field with the values.
    source_field: String,
    /// The name of the new field.
    target_field: String,
    /// The field that marks the rows to take a value from. An empty one stops the run.
    indicator_field_name: String,
    /// The text that marks them.
    indicator_value: String,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RepeatKind {
    /// Always.
    #[default]
    Previous,
    /// When the row's own value is null.
    PreviousWhenNull,
    /// Unless the row is marked by the indicator.
    CurrentWhenIndicated,
}

impl Transform for RepeatFields {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let group_key = |name: &String| {
            let column = cx.main().column(name)?;
            Ok((KeyEncoder::new(cx.rules(), column.field())?, column))
        };
        let group = self.group_fields.iter().map(group_key).collect::<Result<_>>()?;
        let mut output = cx.input().clone();
        let mut repeaters = Vec::new();
        for repeat in &self.repeats {
            let source = cx.main().column(&cx.resolve(&repeat.source_field))?;
            let target = source.stored_field().clone().with_fresh_id();
            output.push(target.with_name(cx.resolve(&repeat.target_field)).with_origin(cx.name()));
            let renewal = match repeat.kind {
                RepeatKind::Previous => Renewal::Never,
                RepeatKind::PreviousWhenNull => Renewal::NotNull(Box::new(cx.rules().clone())),
                RepeatKind::CurrentWhenIndicated => {
                    let column = cx.main().column(&cx.resolve(&repeat.indicator_field_name))?;
                    let column = Box::new(column.as_type(cx.rules(), ValueType::String)?);
                    Renewal::Indicated(column, repeat.indicator_value.clone())
                }
            };
            repeaters.push(Repeater { source, renewal, last: None });
        }
        Ok(Step::new(output, Task::stateful(Repeating { group, last_key: None, repeaters })))
    }
}

struct Repeating {
    group: Vec<(KeyEncoder, Column)>,
    last_key: Option<Vec<u8>>,
    repeaters: Vec<Repeater>,
}

impl Stateful for Repeating {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let keys = self.keys(&batch)?;
        let starts = BooleanBuffer::collect_bool(batch.len(), |row| match row {
            0 => self.last_key.as_deref() != Some(keys.value(0)),
            _ => keys.value(row - 1) != keys.value(row),
        });
        self.last_key = Some(keys.value(batch.len() - 1).to_vec());
        let columns = self.repeaters.iter_mut().map(|repeater| repeater.fill(&batch, &starts));
        out.emit(batch.append(columns.collect::<Result<Vec<_>>>()?))
    }
}

impl Repeating {
    fn keys(&self, batch: &Batch) -> Result<LargeBinaryArray> {
        let keys =
            self.group.iter().map(|(encoder, column)| encoder.encode(&column.values(batch)?));
        key_bytes(&keys.collect::<Result<Vec<_>>>()?, batch.len())
    }
}

struct Repeater {
    source: Column,
    renewal: Renewal,
    /// The value that the batch before ended with.
    last: Option<ArrayRef>,
}

/// Which rows, besides the first of a group, give their own value.
enum Renewal {
    Never,
    NotNull(Box<Rules>),
    Indicated(Box<Column>, String),
}

impl Repeater {
    fn fill(&mut self, batch: &Batch, group_starts: &BooleanBuffer) -> Result<ArrayRef> {
        let own = self.source.stored(batch);
        let mut current = (0, 0);
        let pick = |(row, renews)| {
            current = if renews { (1, row) } else { current };
            current
        };
        let picks: Vec<_> =
            (group_starts | &self.renewals(batch)?).iter().enumerate().map(pick).collect();
        let filled = compute::interleave(
            &[self.last.as_ref().unwrap_or(own).as_ref(), own.as_ref()],
            &picks,
        )?;
        // A copy, so that it does not keep the buffers of all earlier batches alive.
        let last = Batch::new(vec![filled.slice(filled.len() - 1, 1)], 1).compact();
        self.last = Some(last.column(0).clone());
        Ok(filled)
    }

    fn renewals(&self, batch: &Batch) -> Result<BooleanBuffer> {
        match &self.renewal {
            Renewal::Never => Ok(BooleanBuffer::new_unset(batch.len())),
            Renewal::NotNull(rules) => {
                Ok(!is_null(rules, self.source.field(), &self.source.values(batch)?)?.values())
            }
            Renewal::Indicated(column, mark) => {
                let values = column.values(batch)?;
                let texts = strings(&values)?;
                if let Some(row) = texts.iter().position(|text| text.is_none_or(str::is_empty)) {
                    let message = format!("the indicator field {:?} is empty", column.field().name);
                    return Err(Error::bad_value(message).in_data(batch.position(row)));
                }
                Ok(BooleanBuffer::collect_bool(texts.len(), |row| texts.value(row) == mark))
            }
        }
    }
}
