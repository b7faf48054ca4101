//! The Pipeline action.

use penstock_core::Result;
use penstock_hop_pipeline::{Outcome, Rows, ScopeKind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::child::ChildSettings;
use crate::{Action, ActionContext, InspectContext};

/// Runs a pipeline, which gets the result rows and files.
///
/// A listed parameter value wins unless it is empty. Otherwise a variable of this workflow is used,
/// except that a parameter whose default is empty takes it only if all parameters are passed.
///
/// # Differences from Hop
/// - A workflow does not end before the pipelines that it did not wait for.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pipeline {
    #[serde(rename = ".")]
    child: ChildSettings,
    /// Empties the result rows before the pipeline starts.
    clear_rows: bool,
    /// Empties the result files before the pipeline starts.
    clear_files: bool,
}

impl Action for Pipeline {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        self.child.inspect(cx, ScopeKind::Pipeline)
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        self.child.run(cx, ScopeKind::Pipeline, outcome, |outcome| {
            if self.clear_rows {
                outcome.rows = Rows::default();
            }
            if self.clear_files {
                outcome.files.clear();
            }
        })
    }
}
