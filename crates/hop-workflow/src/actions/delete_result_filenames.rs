//! The Delete filenames from result action.

use std::collections::HashSet;

use penstock_core::Result;
use penstock_hop_pipeline::Outcome;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::files::ResultFilter;
use crate::{Action, ActionContext};

/// Takes names off the list of result files. The files themselves stay.
///
/// # Differences from Hop
/// - A name that matches is taken off even if its file is gone.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeleteResultFilenames {
    #[serde(rename = ".")]
    filter: ResultFilter,
}

impl Action for DeleteResultFilenames {
    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let dropped: HashSet<_> = self.filter.select(cx, outcome)?.into_iter().collect();
        outcome.files.retain(|path, _| !dropped.contains(path));
        Ok(true)
    }
}
