//! What penstock implements, but not on the engine that the run configuration names.

use penstock_core::{Error, Place, quoted};

use super::{Planner, Site};
use crate::Step;

/// The variable that makes an exclusion a warning.
pub const ALLOW_UNSUPPORTED: &str = "HOP_ALLOW_UNSUPPORTED";

impl Planner<'_> {
    pub(super) fn note_exclusion(&mut self, site: &Site, step: &Step) {
        let configuration = &self.execution.configuration;
        if !configuration.is_beam()
            || step.place != Place::Endless
            || self.execution.host.streams.is_one(&self.execution.file)
        {
            return;
        }
        let name = quoted(&configuration.name);
        let message = format!("a source that never ends cannot run on Beam, as {name} asks");
        let problem = match self.variables.is_true(ALLOW_UNSUPPORTED) {
            true => {
                Error::warning(message).hint("it runs in this process, with all that follows it")
            }
            false => Error::unsupported(message).hint(format!(
                "to run it in this process, give --allow-unsupported or set {ALLOW_UNSUPPORTED}=Y"
            )),
        };
        self.note(&site.owner, problem);
    }
}
