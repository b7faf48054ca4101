use std::time::Duration;

use arrow::array::ArrayRef;
use penstock_core::{Batch, Batches, Emitter, Error, Operator, Result, Task, inputs, quoted};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Value, ValueType, round_half_up};
use schemars::JsonSchema;
use serde::Deserialize;

const SECOND: u64 = 1000;

/// Waits before it passes each row on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Delay {
    /// How long to wait for each row.
    timeout: String,
    /// A field that holds the time instead. Null means no wait.
    timeout_field: String,
    /// The unit: `milliseconds`, `seconds`, `minutes` or `hours`. The default is seconds.
    #[serde(rename = "scaletime")]
    unit: String,
    /// Takes the unit from a field instead.
    #[serde(rename = "scaletime_from_field")]
    unit_is_in_field: bool,
    /// The field with the unit, which may also be short, as in `ms`, `s`, `min` or `h`.
    #[serde(rename = "scaletime_field")]
    unit_field: String,
}

impl Transform for Delay {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let read = |name: &str, kind| cx.main().column(name)?.as_type(cx.rules(), kind);
        let has_amounts = !self.timeout_field.is_empty();
        let timer = Timer {
            amount: if has_amounts { 0 } else { self.fixed_amount(cx) },
            unit: if self.unit_is_in_field {
                SECOND
            } else {
                millis_in(&self.unit).unwrap_or(SECOND)
            },
            amounts: has_amounts
                .then(|| read(&self.timeout_field, ValueType::Number))
                .transpose()?,
            units: self
                .unit_is_in_field
                .then(|| read(&self.unit_field, ValueType::String))
                .transpose()?,
        };
        Ok(Step::new(cx.input().clone(), Task::operator(timer)))
    }
}

impl Delay {
    fn fixed_amount(&self, cx: &PlanContext) -> u64 {
        let timeout = cx.resolve(&self.timeout);
        timeout.trim().parse().unwrap_or_else(|_| {
            cx.warn(Error::warning(format!(
                "the timeout {timeout:?} is no whole number, so no row waits"
            )));
            0
        })
    }
}

fn millis_in(unit: &str) -> Option<u64> {
    Some(match unit.trim().to_ascii_lowercase().as_str() {
        "ms" | "msec" | "millisecond" | "milliseconds" => 1,
        "" | "s" | "sec" | "secs" | "second" | "seconds" => SECOND,
        "m" | "min" | "mins" | "minute" | "minutes" => 60 * SECOND,
        "h" | "hr" | "hour" | "hours" => 3600 * SECOND,
        _ => return None,
    })
}

struct Timer {
    amount: u64,
    unit: u64,
    amounts: Option<Column>,
    units: Option<Column>,
}

impl Operator for Timer {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [mut main] = inputs(all)?;
        main.try_for_each(|batch| self.pass_on(&batch?, out))
    }
}

impl Timer {
    fn pass_on(&self, batch: &Batch, out: &mut Emitter) -> Result<()> {
        let read = |column: &Option<Column>| column.as_ref().map(|c| c.values(batch)).transpose();
        let (amounts, units) = (read(&self.amounts)?, read(&self.units)?);
        let mut sent = 0;
        for row in 0..batch.len() {
            let wait =
                self.wait_at(&amounts, &units, row).map_err(|e| e.in_data(batch.position(row)))?;
            if !wait.is_zero() {
                out.emit(batch.slice(sent, row - sent))?;
                sent = row;
                out.cx().run().sleep(wait)?;
            }
        }
        out.emit(batch.slice(sent, batch.len() - sent))
    }

    fn wait_at(
        &self,
        amounts: &Option<ArrayRef>,
        units: &Option<ArrayRef>,
        row: usize,
    ) -> Result<Duration> {
        let at = |values: &Option<ArrayRef>, kind| {
            values.as_ref().map_or(Ok(Value::Null), |values| Value::at(values, kind, row))
        };
        let amount = match at(amounts, ValueType::Number)? {
            Value::Number(amount) => u64::try_from(round_half_up(amount))
                .map_err(|_| Error::bad_value(format!("the timeout {amount} is negative")))?,
            _ => self.amount,
        };
        let unit = match at(units, ValueType::String)? {
            Value::String(unit) => millis_in(&unit).ok_or_else(|| {
                Error::bad_value(format!("{} is no unit of time", quoted(&unit)))
                    .hint("use milliseconds, seconds, minutes or hours")
            })?,
            _ => self.unit,
        };
        let too_long = || Error::bad_value(format!("the timeout {amount} is too long"));
        amount.checked_mul(unit).map(Duration::from_millis).ok_or_else(too_long)
    }
}
