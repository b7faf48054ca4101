//! The Join action.

use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, ActionContext};

/// Waits for all the actions before it, on their parallel branches, and then goes on once. It fails
/// if one of them failed and has a success hop to it.
///
/// # Differences from Hop
/// - If no branch is left that could run one of those actions, it fails. Hop waits for ever.
#[derive(Deserialize, JsonSchema)]
pub struct Join {}

impl Action for Join {
    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        cx.workflow.joins.wait(&cx.workflow.graph, cx.node, cx.run)?;
        Ok(true)
    }
}
