//! The Dummy action.

use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, ActionContext};

/// Does nothing, and succeeds. Only unconditional hops leave it.
#[derive(Deserialize, JsonSchema)]
pub struct Dummy {}

impl Action for Dummy {
    const EVALUATES: bool = false;

    fn run(&self, _: &ActionContext, _: &mut Outcome) -> Result<bool> {
        Ok(true)
    }
}
