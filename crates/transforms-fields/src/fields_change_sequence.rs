use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::cmp::distinct;
use penstock_core::{Batch, Kernel, Ordered, Output, Result, Spread, Task};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, KeyEncoder, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

/// Numbers the rows, and starts again whenever a field differs from the row before.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FieldsChangeSequence {
    /// The name of the new field.
    #[serde(rename = "resultfieldName")]
    #[schemars(extend("inject" = ["resultfieldName", "RESULT_FIELD"]))]
    result: String,
    /// The first number; 1 if it is not a whole number.
    #[schemars(extend("inject" = ["start", "START_AT"]))]
    start: String,
    /// What is added for each row; 1 if it is not a whole number.
    #[schemars(extend("inject" = ["increment", "INCREMENT_BY"]))]
    increment: String,
    /// The fields to watch. All are watched if there is none.
    #[serde(rename = "fields/field")]
    fields: Vec<Watched>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Watched {
    /// The incoming field.
    #[schemars(extend("inject" = ["name", "FIELD_NAME"]))]
    name: String,
}

impl Transform for FieldsChangeSequence {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let columns = match self.fields.as_slice() {
            [] => cx.main().columns()?,
            fields => {
                fields.iter().map(|field| cx.main().column(&field.name)).collect::<Result<_>>()?
            }
        };
        let mut output = cx.input().clone();
        if self.result.is_empty() {
            return Ok(Step::new(output, Task::identity()));
        }
        output.push(
            Field::new(&self.result, ValueType::Integer).with_length(10, 0).with_origin(cx.name()),
        );
        let with_encoder =
            |column: Column| Ok((KeyEncoder::new(cx.rules(), column.field())?, column));
        let number = |setting: &str| cx.resolve(setting).trim().parse::<i32>().map_or(1, i64::from);
        Ok(Step::new(
            output,
            Task::kernel(Restarting {
                keys: columns.into_iter().map(with_encoder).collect::<Result<_>>()?,
                start: number(&self.start),
                increment: number(&self.increment),
                last: Ordered::default(),
            }),
        ))
    }
}

struct Restarting {
    keys: Vec<(KeyEncoder, Column)>,
    start: i64,
    increment: i64,
    last: Ordered<Option<LastRow>>,
}

struct LastRow {
    keys: Vec<ArrayRef>,
    number: i64,
}

impl Kernel for Restarting {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let encode =
            |(encoder, column): &(KeyEncoder, Column)| encoder.encode(&column.values(&batch)?);
        let keys: Vec<ArrayRef> = self.keys.iter().map(encode).collect::<Result<_>>()?;
        let rows = |offset, len| Vec::from_iter(keys.iter().map(|key| key.slice(offset, len)));
        let later = batch.len() - 1;
        let changes = differences(&rows(0, later), &rows(1, later), later)?;

        let mut last = out.turn(&self.last)?;
        let mut number = match &*last {
            Some(last) if !differences(&last.keys, &rows(0, 1), 1)?.value(0) => {
                last.number.wrapping_add(self.increment)
            }
            _ => self.start,
        };
        let mut numbers = vec![number];
        numbers.extend(changes.iter().map(|changed| {
            number = if changed { self.start } else { number.wrapping_add(self.increment) };
            number
        }));
        *last = Some(LastRow { keys: rows(later, 1), number });
        drop(last);
        out.emit(batch.append([Arc::new(Int64Array::from(numbers)) as ArrayRef]))
    }

    fn spread(&self) -> Spread {
        Spread::Single
    }
}

fn differences(left: &[ArrayRef], right: &[ArrayRef], len: usize) -> Result<BooleanBuffer> {
    let mut pairs = left.iter().zip(right);
    pairs.try_fold(BooleanBuffer::new_unset(len), |any, (a, b)| Ok(&any | distinct(a, b)?.values()))
}
