//! Makes a call for each row, several at a time, and keeps the rows in order.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::Mutex;
use penstock_core::{
    Batch, Batches, Code, Emitter, Error, Failure, Failures, Operator, Result, Run, Task, inputs,
};
use penstock_hop_pipeline::{PlanContext, Step};
use penstock_hop_values::{ColumnBuilder, Field, Value, ValueType};

use crate::call::{Call, Part};

const IN_FLIGHT_VARIABLE: &str = "PENSTOCK_HTTP_CALLS";
const USUAL_IN_FLIGHT: usize = 4;
const ROWS_AT_ONCE: usize = 256;

impl Call {
    /// `names` are those of the fields for the body, the status, the time and the headers.
    pub fn step(self, cx: &PlanContext, names: [&str; 4]) -> Result<Step> {
        let kinds = [
            if self.is_binary { ValueType::Binary } else { ValueType::String },
            ValueType::Integer,
            ValueType::Integer,
            ValueType::String,
        ];
        let (mut output, added) = (
            cx.input().clone(),
            Vec::from_iter(kinds.into_iter().enumerate().filter(|(at, _)| !names[*at].is_empty())),
        );
        added.iter().for_each(|&(at, kind)| {
            _ = output.push(Field::new(cx.resolve(names[at]), kind).with_origin(cx.name()))
        });
        let is_safe = ["GET", "HEAD", "OPTIONS"].contains(&&*self.method)
            && !self.parts.iter().any(|(part, _)| matches!(part, Part::Method));
        let chosen = cx
            .variables()
            .get(IN_FLIGHT_VARIABLE)
            .map(|own| own.trim().parse().ok().filter(|own| (1..=64).contains(own)));
        let chosen = chosen
            .map(|own| {
                own.ok_or_else(|| {
                    Error::invalid(format!("{IN_FLIGHT_VARIABLE} must be from 1 to 64"))
                })
            })
            .transpose()?;
        let in_flight = chosen.unwrap_or(if is_safe { USUAL_IN_FLIGHT } else { 1 });
        let caller = Caller {
            call: self,
            added,
            in_flight,
            has_input: cx.main().is_connected(),
            has_error_hop: cx.has_error_hop(),
        };
        let step = Step::new(output, Task::operator(caller));
        Ok(if is_safe { step } else { step.with_effects() })
    }
}

struct Caller {
    call: Call,
    /// Which of a call's four values become fields.
    added: Vec<(usize, ValueType)>,
    in_flight: usize,
    has_input: bool,
    has_error_hop: bool,
}

impl Operator for Caller {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [main] = inputs(all)?;
        for batch in main.chain((!self.has_input).then(|| Ok(Batch::new(Vec::new(), 1)))) {
            let batch = batch?;
            (0..batch.len()).step_by(ROWS_AT_ONCE).try_for_each(|start| {
                self.call_all(batch.slice(start, ROWS_AT_ONCE.min(batch.len() - start)), out)
            })?;
        }
        Ok(())
    }
}

impl Caller {
    fn call_all(&self, batch: Batch, out: &mut Emitter) -> Result<()> {
        let arrays = self
            .call
            .parts
            .iter()
            .map(|(_, own)| own.values(&batch).map(|array| (array, own.field().kind)))
            .collect::<Result<Vec<_>>>()?;
        let (next, has_failed, results, run): (_, _, _, &Arc<Run>) =
            (AtomicUsize::new(0), AtomicBool::new(false), Mutex::new(Vec::new()), out.cx().run());
        let work = || {
            while !has_failed.load(Ordering::Relaxed)
                && let row = next.fetch_add(1, Ordering::Relaxed)
                && row < batch.len()
            {
                let result = arrays
                    .iter()
                    .map(|(array, kind)| Value::at(array, *kind, row))
                    .collect::<Result<Vec<_>>>()
                    .and_then(|values| self.call.make(&values, run));
                has_failed.fetch_or(
                    result
                        .as_ref()
                        .is_err_and(|own| !self.has_error_hop || own.code == Code::Cancelled),
                    Ordering::Relaxed,
                );
                results.lock().push((row, result));
            }
        };
        std::thread::scope(|scope| {
            (0..self.in_flight.min(batch.len())).for_each(|_| drop(scope.spawn(work)))
        });
        run.check()?;
        let (mut results, mut failures) = (results.into_inner(), Failures::new());
        results.sort_by_key(|(row, _)| *row);
        let mut columns =
            Vec::from_iter(self.added.iter().map(|(_, kind)| ColumnBuilder::new(*kind)));
        for (row, result) in &results {
            result.as_ref().err().into_iter().for_each(|error| {
                failures.push(Failure::new(*row, &error.message).code(self.call.code))
            });
            columns.iter_mut().zip(&self.added).try_for_each(|(column, (at, _))| {
                column.push(result.as_ref().map_or(&Value::Null, |own| &own[*at]))
            })?;
        }
        let called = batch.slice(0, results.len());
        out.emit_checked(
            called.clone(),
            called.append(columns.iter_mut().map(ColumnBuilder::finish)),
            failures,
        )
    }
}
