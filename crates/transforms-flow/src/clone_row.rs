use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Int64Array};
use penstock_core::{BATCH_ROWS, Batch, Batches, Emitter, Error, Operator, Result, Task, inputs};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType, integers};
use schemars::JsonSchema;
use serde::Deserialize;

/// Follows each row with a number of copies of it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CloneRow {
    /// How many clones each row gets.
    #[serde(rename = "nrclones")]
    #[schemars(extend("inject" = "NR_CLONES"))]
    count: String,
    /// Takes the number from a field instead.
    #[serde(rename = "nrcloneinfield")]
    #[schemars(extend("inject" = "NR_CLONE_IN_FIELD"))]
    count_is_in_field: bool,
    /// The field with the number of clones. A null there stops the run.
    #[serde(rename = "nrclonefield")]
    #[schemars(extend("inject" = "NR_CLONE_FIELD"))]
    count_field: String,
    /// Adds a Boolean that is true for clones.
    #[serde(rename = "addcloneflag")]
    #[schemars(extend("inject" = "ADD_CLONE_FLAG"))]
    adds_flag: bool,
    /// The name of that Boolean.
    #[serde(rename = "cloneflagfield")]
    #[schemars(extend("inject" = "CLONE_FLAG_FIELD"))]
    flag_field: String,
    /// Adds each clone's number, which is 0 for the original.
    #[serde(rename = "addclonenum")]
    #[schemars(extend("inject" = "ADD_CLONE_NUM"))]
    adds_number: bool,
    /// The name of that number.
    #[serde(rename = "clonenumfield")]
    #[schemars(extend("inject" = "CLONE_NUM_FIELD"))]
    number_field: String,
}

impl Transform for CloneRow {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output = cx.input().clone();
        for (is_added, name, kind, role) in [
            (self.adds_flag, &self.flag_field, ValueType::Boolean, "flag"),
            (self.adds_number, &self.number_field, ValueType::Integer, "number"),
        ] {
            match cx.resolve(name) {
                _ if !is_added => {}
                name if name.is_empty() => {
                    return Err(Error::on_first_row(format!("the clone {role} field has no name")));
                }
                name => drop(output.push(Field::new(name, kind).with_origin(cx.name()))),
            }
        }
        let count = match self.count_is_in_field {
            true => {
                let column = cx.main().column(&self.count_field)?;
                Count::Field(Box::new(column.as_type(cx.rules(), ValueType::Integer)?))
            }
            false => Count::Fixed(self.fixed_count(cx)),
        };
        let cloner = Cloner { count, adds_flag: self.adds_flag, adds_number: self.adds_number };
        Ok(Step::new(output, Task::operator(cloner)))
    }
}

impl CloneRow {
    fn fixed_count(&self, cx: &PlanContext) -> i64 {
        let count = cx.resolve(&self.count);
        count.trim().parse().unwrap_or_else(|_| {
            let message =
                format!("the number of clones, {count:?}, is no number, so none are made");
            cx.warn(Error::warning(message));
            0
        })
    }
}

enum Count {
    Fixed(i64),
    Field(Box<Column>),
}

struct Cloner {
    count: Count,
    adds_flag: bool,
    adds_number: bool,
}

impl Operator for Cloner {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [main] = inputs(all)?;
        for batch in main {
            let batch = batch?;
            let counts = self.counts(&batch)?.into_iter().zip(0u32..);
            let mut copies =
                counts.flat_map(|(count, row)| (0..=count.max(0)).map(move |n| (row, n)));
            loop {
                let (rows, numbers): (Vec<u32>, Vec<i64>) =
                    copies.by_ref().take(BATCH_ROWS).unzip();
                if rows.is_empty() {
                    break;
                }
                let (batch, added) = (batch.clone(), self.added_columns(numbers));
                out.defer(move |out| out.emit(batch.take(&rows.into())?.append(added)))?;
            }
        }
        Ok(())
    }
}

impl Cloner {
    fn counts(&self, batch: &Batch) -> Result<Vec<i64>> {
        let column = match &self.count {
            Count::Fixed(count) => return Ok(vec![*count; batch.len()]),
            Count::Field(column) => column,
        };
        let is_null = |row| {
            let message = format!("the number of clones in {:?} is null", column.field().name);
            Error::bad_value(message).in_data(batch.position(row))
        };
        let counts = column.values(batch)?;
        integers(&counts)?
            .iter()
            .enumerate()
            .map(|(row, n)| n.ok_or_else(|| is_null(row)))
            .collect()
    }

    fn added_columns(&self, numbers: Vec<i64>) -> Vec<ArrayRef> {
        let numbers = Int64Array::from(numbers);
        let flags =
            self.adds_flag.then(|| Arc::new(BooleanArray::from_unary(&numbers, |n| n > 0)) as _);
        flags.into_iter().chain(self.adds_number.then(|| Arc::new(numbers) as _)).collect()
    }
}
