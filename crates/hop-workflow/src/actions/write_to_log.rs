//! The Write to log action.

use penstock_core::{LogLevel, Result};
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, ActionContext};

/// Writes a message to the log. It does not clear the errors of the action before.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WriteToLog {
    /// The level of the message.
    loglevel: String,
    /// What its lines start with; empty for the action's name.
    logsubject: String,
    /// The message.
    logmessage: String,
}

impl Action for WriteToLog {
    const KEEPS_ERRORS: bool = true;

    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let (subject, message) = (cx.resolve(&self.logsubject)?, cx.resolve(&self.logmessage)?);
        if !message.is_empty() {
            let subject = if subject.is_empty() { cx.name } else { &subject };
            cx.log_as(LogLevel::parse(&self.loglevel).unwrap_or_default(), subject, &message);
        }
        Ok(true)
    }
}
