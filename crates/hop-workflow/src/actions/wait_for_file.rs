//! The Wait for file action.

use std::time::{Duration, Instant};

use penstock_core::{LogLevel, Result};
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, ActionContext};

/// Waits until a file exists.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WaitForFile {
    /// The file.
    filename: String,
    /// The seconds after which to give up; empty or 0 for never.
    maximum_timeout: String,
    /// The seconds between two looks; empty or 0 for 60.
    check_cycle_time: String,
    /// Succeeds even if it gives up.
    success_on_timeout: bool,
    /// Also waits until the file has the same size at two looks.
    file_size_check: bool,
    /// Adds the file to the result files.
    add_filename_result: bool,
}

impl Action for WaitForFile {
    fn file_names(&self) -> Vec<&str> {
        vec![&self.filename]
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let seconds = |what, setting, default| -> Result<Duration> {
            let number = cx.number::<i64>(what, setting)?.filter(|number| *number > 0);
            Ok(number.map_or(default, |number| Duration::from_secs(number.unsigned_abs())))
        };
        let timeout = seconds("the timeout", &self.maximum_timeout, Duration::MAX)?;
        let cycle = seconds("the cycle time", &self.check_cycle_time, Duration::from_secs(60))?;
        let (path, start) = (cx.path(&self.filename)?, Instant::now());
        cx.log(LogLevel::Basic, &format!("Waiting for {}", path.display()));
        while !path.exists() {
            let Some(left) = timeout.checked_sub(start.elapsed()) else {
                cx.log(LogLevel::Basic, &format!("Gave up after {} s", timeout.as_secs()));
                return Ok(self.success_on_timeout);
            };
            cx.run.sleep(cycle.min(left))?;
        }
        let size = || path.metadata().ok().map(|metadata| metadata.len());
        let mut earlier = None;
        while self.file_size_check && earlier != size() {
            earlier = size();
            cx.run.sleep(cycle)?;
        }
        if self.add_filename_result && path.is_file() {
            cx.add_result_file(outcome, path);
        }
        Ok(true)
    }
}
