//! Ways of planning that several transforms share.

use std::iter;
use std::time::{SystemTime, UNIX_EPOCH};

use arrow::array::ArrayRef;
use penstock_core::{
    Batch, Batches, Code, Error, Failure, NodeContext, Output, Result, Source, Split, Splits, Task,
};
use penstock_hop_pipeline::{PlanContext, Step};
use penstock_hop_values::{Field, Schema, Value, ValueType};

/// Values that are the same in every row.
#[derive(Default)]
pub struct Constants(Vec<(Value, ValueType)>);

impl Constants {
    /// Adds `field` to `output`.
    pub fn add(&mut self, output: &mut Schema, field: Field, value: Value) {
        self.0.push((value, field.kind));
        output.push(field);
    }

    pub fn columns(&self, len: usize) -> Result<Vec<ArrayRef>> {
        self.0.iter().map(|(value, kind)| value.repeat(*kind, len)).collect()
    }
}

/// Appends the columns that `make` gives for a number of rows. If no hop comes in, it makes one row.
pub fn append_or_generate(
    cx: &PlanContext,
    make: impl Fn(usize, &NodeContext) -> Result<Vec<ArrayRef>> + Send + Sync + 'static,
) -> Task {
    if cx.main().is_connected() {
        return Task::map(move |batch, out| out.emit(batch.append(make(batch.len(), out.cx())?)));
    }
    one_split(move |out| {
        out.cx().counters().read.add(1);
        out.emit(Batch::new(make(1, out.cx())?, 1))
    })
}

/// A source that ignores its input.
pub fn one_split(split: impl FnOnce(&mut Output<'_>) -> Result<()> + Send + 'static) -> Task {
    struct OneSplit(Split);

    impl Source for OneSplit {
        fn splits(self: Box<Self>, _: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
            Ok(Box::new(iter::once(Ok(self.0))))
        }
    }

    Task::source(OneSplit(Box::new(split)))
}

/// For a mistake that Hop meets at the first row. Without rows, the fields are still `output`.
pub fn fail_on_first_row(cx: &PlanContext, output: Schema, error: Error) -> Result<Step> {
    if error.code == Code::Unsupported {
        return Err(error);
    }
    let error = error.with_code(Code::FailsOnFirstRow);
    if !cx.main().is_connected() {
        return Err(error);
    }
    cx.warn(error.clone());
    Ok(Step::new(output, Task::map(move |_, _| Err(error.clone()))))
}

/// A value in the settings that does not convert keeps the pipeline from starting.
pub fn as_invalid(error: Error) -> Error {
    if error.code == Code::BadValue { error.with_code(Code::Invalid) } else { error }
}

pub fn epoch_millis(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

/// Why a value in the settings does not convert. It fails each row that needs the value.
pub struct RowFault(Error);

impl RowFault {
    pub fn at(&self, row: usize) -> Failure {
        Failure { hint: self.0.hint.clone(), ..Failure::new(row, &self.0.message) }
    }
}

/// Sets a value that does not convert apart from other errors.
pub fn row_fault(value: Result<Value>) -> Result<Result<Value, RowFault>> {
    match value {
        Err(error) if error.code == Code::BadValue => Ok(Err(RowFault(error))),
        other => other.map(Ok),
    }
}
