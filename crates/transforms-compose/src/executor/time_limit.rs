//! Stops an execution that takes too long.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use penstock_core::{Code, Error, LogLevel, NodeContext, Result, Run, quoted};
use penstock_hop_pipeline::{Outcome, PlanContext};

pub struct TimeLimit(Option<Duration>);

impl TimeLimit {
    pub fn new(cx: &PlanContext, setting: &str) -> Result<Self> {
        let text = cx.resolve(setting);
        let millis = match text.trim() {
            "" => 0,
            digits => digits.parse::<i64>().map_err(|_| {
                Error::invalid(format!("the timeout is {}, not a usable number", quoted(&text)))
            })?,
        };
        Ok(Self((millis > 0).then(|| Duration::from_millis(millis.unsigned_abs()))))
    }

    /// `work` runs as `run`. If it is stopped, its outcome is a failure.
    pub fn enforce(
        &self,
        run: &Run,
        parent: &NodeContext,
        work: impl FnOnce() -> Result<Outcome>,
    ) -> Result<Outcome> {
        let Some(limit) = self.0 else { return work() };
        let (working, ended) = channel::<()>();
        let watch = move || {
            ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)
                && run.fail(Error::cancelled())
        };
        std::thread::scope(|threads| {
            let watcher = std::thread::Builder::new().spawn_scoped(threads, watch);
            let watcher = watcher.map_err(Error::internal)?;
            let result = work();
            drop(working);
            match (watcher.join(), result) {
                (Ok(true), Err(error)) if error.code == Code::Cancelled => {
                    let millis = limit.as_millis();
                    let text =
                        format!("Maximum wait time of {millis} ms passed, so the run was stopped");
                    parent.log(LogLevel::Error, &text);
                    Ok(Outcome { errors: 1, stopped: true, ..Outcome::default() })
                }
                (_, result) => result,
            }
        })
    }
}
