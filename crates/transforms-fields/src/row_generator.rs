use std::time::{Duration, SystemTime};

use penstock_core::{
    BATCH_ROWS, Batch, Batches, Emitter, Error, NodeContext, Operator, Place, Result, RunState,
    Source, Splits, Task, quoted, splits_of,
};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, Schema, Value, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::declared::{Declared, empty_string, read_value};
use crate::planning::{Constants, as_invalid, epoch_millis};

/// Gives one row a number of times, or at intervals until the run is stopped.
///
/// Under a Beam run configuration the limit counts for all copies together, and no hop may lead to it.
///
/// # Differences from Hop
///
/// - The option to set an empty string gives null in a field that is not a String.
/// - A generator that never stops needs no limit.
///
/// # Limits
///
/// - Under a Beam run configuration, a generator that never stops is refused. With
///   `HOP_ALLOW_UNSUPPORTED=Y` or `--allow-unsupported` it runs in the submitting process.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RowGenerator {
    /// The row's fields. One without a type is left out.
    #[serde(rename = "fields/field")]
    fields: Vec<GeneratedField>,
    /// How many rows to give.
    #[schemars(extend("inject" = "limit"))]
    limit: String,
    /// Gives rows until the run is stopped.
    #[schemars(extend("inject" = "never_ending"))]
    never_ending: bool,
    /// If it never stops: the milliseconds between two rows.
    #[schemars(extend("inject" = "interval_in_ms"))]
    interval_in_ms: String,
    /// If it never stops: a field for the time of the row.
    #[schemars(extend("inject" = "row_time_field"))]
    row_time_field: String,
    /// If it never stops: a field for the time of the row before.
    #[schemars(extend("inject" = "last_time_field"))]
    last_time_field: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct GeneratedField {
    #[serde(rename = ".")]
    declared: Declared,
    /// The value; null if empty. Variables are not resolved.
    #[serde(rename = "nullif")]
    #[schemars(extend("inject" = "nullif"))]
    value: Option<String>,
    /// Gives an empty string in place of the value.
    #[schemars(extend("inject" = "set_empty_string"))]
    set_empty_string: bool,
}

impl Transform for RowGenerator {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if cx.execution().configuration.is_beam() {
            cx.require_beam_source()?;
        }
        let mut output = Schema::new();
        let time_fields = [&self.row_time_field, &self.last_time_field];
        for name in time_fields.iter().filter(|name| self.never_ending && !name.is_empty()) {
            output.push(Field::new(*name, ValueType::Date).with_origin(cx.name()));
        }
        let mut constants = Constants::default();
        for line in self.fields.iter().filter(|line| line.declared.kind != ValueType::None) {
            let field = line.declared.field(cx);
            let value = match line.set_empty_string {
                true => empty_string(&field),
                false => {
                    read_value(cx.rules(), &field, "", line.value.as_deref()).map_err(as_invalid)?
                }
            };
            constants.add(&mut output, field, value);
        }
        let task = if self.never_ending {
            let millis = cx.resolve(&self.interval_in_ms).trim().parse().unwrap_or(0);
            let has_times = time_fields.map(|name| !name.is_empty());
            if let Some(step) = &cx.execution().step {
                // A stream sets the pace, and gives each row's time and the time before.
                let ticks: Vec<Batch> = step.take(cx.name()).unwrap_or_else(|| {
                    step.keep(cx.name(), Duration::from_millis(millis));
                    Vec::new()
                });
                let times = Vec::from_iter((0..2).filter(|at| has_times[*at]));
                let rows = ticks
                    .iter()
                    .map(|own| Ok(own.project(&times).append(constants.columns(own.len())?)));
                return Ok(Step::new(output, Task::rows(rows.collect::<Result<_>>()?)));
            }
            Task::operator(Endless {
                constants,
                interval: Duration::from_millis(millis),
                has_times,
            })
        } else {
            let limit = cx.resolve(&self.limit);
            let rows = limit.trim().parse().map_err(|_| {
                Error::invalid(format!("the limit {} is not a number of rows", quoted(&limit)))
            })?;
            Task::source(Repeated { constants, rows })
        };
        Ok(Step::new(output, task).placed(if self.never_ending {
            Place::Endless
        } else {
            Place::Anywhere
        }))
    }
}

/// As in Hop, nothing is generated until a hop that comes in has brought a row or has ended.
fn await_first_row(inputs: Vec<Batches>) -> Result<()> {
    inputs.into_iter().flatten().next().transpose().map(drop)
}

struct Repeated {
    constants: Constants,
    rows: usize,
}

impl Source for Repeated {
    fn splits(self: Box<Self>, inputs: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
        await_first_row(inputs)?;
        let (rows, len) = (self.rows, self.rows.min(BATCH_ROWS));
        let full = Batch::new(self.constants.columns(len)?, len);
        let starts = (0..rows).step_by(BATCH_ROWS);
        Ok(splits_of(starts.map(move |start| match rows - start {
            left if left < len => Ok(full.slice(0, left)),
            _ => Ok(full.clone()),
        })))
    }
}

struct Endless {
    constants: Constants,
    interval: Duration,
    /// Whether there is a field for this row's time, and for the last one's.
    has_times: [bool; 2],
}

impl Operator for Endless {
    fn run(self: Box<Self>, inputs: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        await_first_row(inputs)?;
        let run = out.cx().run().clone();
        let constants = self.constants.columns(1)?;
        let mut last = Value::Null;
        while run.state() < RunState::Draining {
            let now = Value::Date(epoch_millis(SystemTime::now()));
            let times = [&now, &last].into_iter().zip(self.has_times).filter(|(_, wanted)| *wanted);
            let times = times.map(|(time, _)| time.repeat(ValueType::Date, 1));
            out.emit(Batch::new(times.collect::<Result<_>>()?, 1).append(constants.clone()))?;
            last = now;
            run.sleep(self.interval)?;
        }
        run.check()
    }
}
