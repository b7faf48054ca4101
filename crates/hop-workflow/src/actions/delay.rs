//! The Wait for action.

use std::time::Duration;

use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, ActionContext};

/// Waits for a while.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Delay {
    /// How long to wait.
    #[serde(rename = "maximumTimeout")]
    amount: String,
    /// The unit: 0 seconds, 1 minutes, 2 hours.
    scaletime: i32,
}

impl Action for Delay {
    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let amount = cx.number::<u32>("the time to wait", &self.amount)?.unwrap_or(0);
        let unit = match self.scaletime {
            0 => 1,
            1 => 60,
            _ => 3600,
        };
        cx.run.sleep(Duration::from_secs(u64::from(amount) * unit))?;
        Ok(true)
    }
}
