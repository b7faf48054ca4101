//! When a version's jobs start.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cron::Ticks;
use crate::{Mode, Refusal, Result, Time};

const FIRST_RESTART_SECONDS: i64 = 10;
const LONGEST_RESTART_SECONDS: i64 = 300;

#[derive(Clone, Debug, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Schedule {
    #[serde(rename = "type")]
    pub kind: ScheduleType,
    /// How often external catalogs are looked at.
    pub poll_seconds: u32,
    /// A crontab expression.
    pub cron: Option<String>,
    pub timezone: String,
    pub processing_type: TickProcessing,
    pub missed_ticks: MissedTicks,
    /// In a row. Run Now has none.
    pub max_restarts: u32,
    /// Catalogs that the inputs may name at several versions.
    pub ignore_conflicts_on: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScheduleType {
    Now,
    OnChange,
    Cron,
    Stream,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TickProcessing {
    Force,
    Changes,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MissedTicks {
    Skip,
    Once,
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            kind: ScheduleType::Now,
            poll_seconds: 300,
            cron: None,
            timezone: "UTC".to_owned(),
            processing_type: TickProcessing::Force,
            missed_ticks: MissedTicks::Skip,
            max_restarts: 3,
            ignore_conflicts_on: BTreeSet::new(),
        }
    }
}

impl Schedule {
    pub fn check(&self, mode: Mode, now: Time) -> Result<()> {
        let field = |name: &str| format!("schedulerConfiguration.{name}");
        if (self.kind == ScheduleType::Stream) != (mode == Mode::Stream) {
            let message = "a stream template, and only that, has the type stream";
            return Err(Refusal::invalid(&field("type"), message));
        }
        Refusal::unless_within(&field("pollSeconds"), self.poll_seconds, 1..=86_400)?;
        Refusal::unless_within(&field("maxRestarts"), self.max_restarts, 0..=1_000_000)?;
        let ticks = Ticks::new(self.cron.as_deref().unwrap_or("@hourly"), &self.timezone)?;
        if (self.kind == ScheduleType::Cron) != self.cron.is_some() {
            let message = "the type cron, and only that, needs an expression";
            return Err(Refusal::invalid(&field("cron"), message));
        }
        ticks.next(now).map(drop).ok_or_else(|| Refusal::invalid(&field("cron"), "it never fires"))
    }

    pub fn next_tick(&self, after: Time) -> Option<Time> {
        Ticks::new(self.cron.as_deref()?, &self.timezone).ok()?.next(after)
    }

    pub fn next_poll(&self, after: Time) -> Time {
        after + TimeDelta::seconds(self.poll_seconds.into())
    }

    /// The pause before one more restart, after `done` in a row.
    pub fn restart_delay(&self, done: u32) -> Option<TimeDelta> {
        let seconds = (FIRST_RESTART_SECONDS << done.min(8)).min(LONGEST_RESTART_SECONDS);
        (done < self.max_restarts).then(|| TimeDelta::seconds(seconds))
    }
}
