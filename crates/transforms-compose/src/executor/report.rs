//! The row that tells how one execution went.

use std::time::Duration;

use arrow::array::ArrayRef;
use penstock_core::{Result, Run};
use penstock_hop_pipeline::Outcome;
use penstock_hop_values::{Field, Value, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ReportFields {
    /// For the milliseconds that it took.
    execution_time_field: String,
    /// For whether it succeeded. As in Hop, a pipeline that started says yes even if it then failed.
    execution_result_field: String,
    /// For the number of errors.
    execution_errors_field: String,
    /// For the most rows that a transform read.
    execution_lines_read_field: String,
    /// For the most rows that a transform wrote.
    execution_lines_written_field: String,
    /// For the most lines that a transform took from outside.
    execution_lines_input_field: String,
    /// For the most lines that a transform put outside.
    execution_lines_output_field: String,
    /// For the most rows that a transform rejected.
    execution_lines_rejected_field: String,
    /// For the most rows that a transform updated.
    execution_lines_updated_field: String,
    /// For the most rows that a transform deleted.
    execution_lines_deleted_field: String,
    /// For the number of files retrieved.
    execution_files_retrieved_field: String,
    /// For the exit status of the last command.
    execution_exit_status_field: String,
    /// For the log.
    execution_log_text_field: String,
    /// For an id that is unique to the execution.
    execution_log_channelid_field: String,
}

pub struct Ending<'a> {
    pub outcome: &'a Outcome,
    pub run: &'a Run,
    pub elapsed: Duration,
}

type Measure = fn(&Ending) -> Value;

pub struct Report(Vec<(ValueType, Measure)>);

impl Report {
    /// Also returns the fields of its columns.
    pub fn new(names: &ReportFields) -> (Self, Vec<Field>) {
        let integer =
            |name: &str, length| Field::new(name, ValueType::Integer).with_length(length, 0);
        let counter = |name: &str| integer(name, 9);
        let text = |name: &str, length| Field::new(name, ValueType::String).with_length(length, -1);
        let all: [(Field, Measure); 14] = [
            (integer(&names.execution_time_field, 15), |end| count(end.elapsed.as_millis() as u64)),
            (Field::new(&names.execution_result_field, ValueType::Boolean), |end| {
                Value::Boolean(end.outcome.success)
            }),
            (counter(&names.execution_errors_field), |end| count(end.outcome.errors)),
            (counter(&names.execution_lines_read_field), |end| count(end.outcome.lines_read)),
            (counter(&names.execution_lines_written_field), |end| count(end.outcome.lines_written)),
            (counter(&names.execution_lines_input_field), |end| count(end.outcome.lines_input)),
            (counter(&names.execution_lines_output_field), |end| count(end.outcome.lines_output)),
            (counter(&names.execution_lines_rejected_field), |end| {
                count(end.outcome.lines_rejected)
            }),
            (counter(&names.execution_lines_updated_field), |end| count(end.outcome.lines_updated)),
            (counter(&names.execution_lines_deleted_field), |end| count(end.outcome.lines_deleted)),
            (counter(&names.execution_files_retrieved_field), |end| {
                count(end.outcome.files_retrieved)
            }),
            (integer(&names.execution_exit_status_field, 3), |end| {
                Value::Integer(end.outcome.exit_status.into())
            }),
            (text(&names.execution_log_text_field, -1), |end| Value::String(end.run.log_text())),
            (text(&names.execution_log_channelid_field, 50), |_| {
                Value::String(uuid::Uuid::new_v4().to_string())
            }),
        ];
        let named = all.into_iter().filter(|(field, _)| !field.name.is_empty());
        let (measures, fields) =
            named.map(|(field, measure)| ((field.kind, measure), field)).unzip();
        (Self(measures), fields)
    }

    pub fn columns(&self, ending: &Ending) -> Result<Vec<ArrayRef>> {
        self.0.iter().map(|(kind, measure)| measure(ending).repeat(*kind, 1)).collect()
    }
}

fn count(count: u64) -> Value {
    Value::Integer(count as i64)
}
