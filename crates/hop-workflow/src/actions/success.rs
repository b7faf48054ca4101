//! The Success action.

use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, ActionContext};

/// Clears any failure, and succeeds.
#[derive(Deserialize, JsonSchema)]
pub struct Success {}

impl Action for Success {
    fn run(&self, _: &ActionContext, _: &mut Outcome) -> Result<bool> {
        Ok(true)
    }
}
