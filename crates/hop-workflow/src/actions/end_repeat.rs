//! The End repeat action.

use std::sync::atomic::Ordering;

use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, ActionContext};

/// Makes this the last round of the Repeat action that runs this workflow.
#[derive(Deserialize, JsonSchema)]
pub struct EndRepeat {}

impl Action for EndRepeat {
    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        cx.workflow.ends_repeat.store(true, Ordering::Relaxed);
        Ok(true)
    }
}
