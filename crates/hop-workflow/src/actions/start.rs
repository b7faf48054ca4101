//! The Start action.

use std::sync::atomic::Ordering;
use std::time::Duration;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Utc};
use penstock_core::{Error, LogLevel, Result};
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, ActionContext};

/// Where a workflow starts. It can run the workflow again and again, on a schedule.
///
/// # Differences from Hop
/// - The hour 12 is noon. Hop takes it for the midnight that ends the day.
/// - Parallel branches, after any action, get the result rows, and hand each back only once.
/// - A day that a month lacks is that month's last.
#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Start {
    /// Starts over whenever the workflow ends, until it is aborted or interrupted.
    repeat: bool,
    /// What to wait for before each round: 0 nothing, 1 an interval, or a time of the 2 day, 3 week
    /// or 4 month.
    scheduler_type: u8,
    /// The seconds of the interval.
    interval_seconds: String,
    /// The minutes of the interval.
    interval_minutes: String,
    /// The hour of the day, from 0 to 23.
    hour: String,
    /// The minute of the hour.
    minutes: String,
    /// The day of the week; 0 is Sunday.
    week_day: String,
    /// The day of the month.
    #[serde(rename = "DayOfMonth")]
    day_of_month: String,
    /// Runs the first round at once.
    do_not_wait_on_first_execution: bool,
}

impl Default for Start {
    fn default() -> Self {
        Self {
            repeat: false,
            scheduler_type: 0,
            interval_seconds: "0".into(),
            interval_minutes: "60".into(),
            hour: "12".into(),
            minutes: "0".into(),
            week_day: "1".into(),
            day_of_month: "1".into(),
            do_not_wait_on_first_execution: false,
        }
    }
}

const INTERVAL: u8 = 1;
const DAILY: u8 = 2;
const WEEKLY: u8 = 3;
const MONTHLY: u8 = 4;

impl Action for Start {
    const EVALUATES: bool = false;

    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let is_first = !cx.workflow.has_started.swap(true, Ordering::Relaxed);
        if self.repeat && !(is_first && self.do_not_wait_on_first_execution) {
            // Starting over at once would only repeat a mistake in the schedule.
            let wait = self.wait(cx).map_err(|error| cx.halt(error))?;
            if !wait.is_zero() {
                cx.log(LogLevel::Basic, &format!("Sleeping for {} s", wait.as_secs()));
                cx.run.sleep(wait)?;
            }
        }
        Ok(true)
    }
}

impl Start {
    fn wait(&self, cx: &ActionContext) -> Result<Duration> {
        let number = |what, setting| cx.number::<u32>(what, setting).map(Option::unwrap_or_default);
        match self.scheduler_type {
            INTERVAL => {
                let minutes = u64::from(number("the interval's minutes", &self.interval_minutes)?);
                let seconds = u64::from(number("the interval's seconds", &self.interval_seconds)?);
                Ok(Duration::from_secs(minutes * 60 + seconds))
            }
            DAILY => self.until(cx, |_| true),
            WEEKLY => {
                let day = number("the day of the week", &self.week_day)? % 7;
                self.until(cx, |date| date.weekday().num_days_from_sunday() == day)
            }
            MONTHLY => {
                let day = number("the day of the month", &self.day_of_month)?;
                self.until(cx, |date| date.day() == day.clamp(1, date.num_days_in_month().into()))
            }
            _ => Ok(Duration::ZERO),
        }
    }

    /// How long it is until the set time, on the next day that `is_due`.
    fn until(&self, cx: &ActionContext, is_due: impl Fn(NaiveDate) -> bool) -> Result<Duration> {
        let hour = cx.number("the hour", &self.hour)?.unwrap_or(0);
        let minute = cx.number("the minute", &self.minutes)?.unwrap_or(0);
        let invalid = || Error::invalid(format!("{hour}:{minute:02} is not a time of day"));
        let time = NaiveTime::from_hms_opt(hour, minute, 0).ok_or_else(invalid)?;
        let (zone, now) = (cx.rules()?.zone, Utc::now().timestamp_millis());
        let today = DateTime::from_timestamp_millis(zone.to_local(now)).unwrap_or_default();
        let instant = |local: NaiveDateTime| zone.to_instant(local.and_utc().timestamp_millis());
        let days = today.date_naive().iter_days().filter(|date| is_due(*date));
        let next = days.map(|date| instant(date.and_time(time))).find(|next| *next > now);
        Ok(Duration::from_millis(next.unwrap_or(now).abs_diff(now)))
    }
}
