//! The Abort workflow action.

use penstock_core::{Error, LogLevel, Result};
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, ActionContext};

/// Stops the workflow, with all of its branches.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Abort {
    /// What to say.
    message: String,
    /// Only logs the message, so that the workflow keeps the result of the action before.
    always_log_rows: bool,
}

impl Action for Abort {
    const KEEPS_ERRORS: bool = true;

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        outcome.stopped = true;
        let message = match cx.resolve(&self.message)? {
            message if message.is_empty() => "the workflow is aborted".to_owned(),
            message => message,
        };
        if !self.always_log_rows {
            return Err(Error::failed(message));
        }
        cx.log(LogLevel::Minimal, &message);
        Ok(outcome.success)
    }
}
