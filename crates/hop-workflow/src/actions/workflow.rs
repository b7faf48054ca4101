//! The Workflow action.

use penstock_core::Result;
use penstock_hop_pipeline::{Outcome, ScopeKind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::child::ChildSettings;
use crate::{Action, ActionContext, InspectContext};

/// Runs another workflow, which gets the result rows and files.
///
/// It gets listed values only for the parameters that it declares. Without a value, a variable of
/// this workflow beats a parameter's default, unless that is empty.
///
/// # Differences from Hop
/// - A workflow may call itself.
/// - A workflow does not end before the workflows that it did not wait for.
///
/// # Limits
/// - Pipelines and workflows nest at most 100 deep.
/// - The pipeline of a Pipeline Log or a Workflow Log runs, but has no transform that gives it the
///   log. If it cannot run, that is a warning, unless the log is set to fail its parent.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Workflow {
    #[serde(rename = ".")]
    child: ChildSettings,
}

impl Action for Workflow {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        self.child.inspect(cx, ScopeKind::Workflow)
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        self.child.run(cx, ScopeKind::Workflow, outcome, |_| {})
    }
}
