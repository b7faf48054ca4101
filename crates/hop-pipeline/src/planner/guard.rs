//! Nodes that raise a mistake in the settings when Hop would: at the first row.

use penstock_core::{Batches, Emitter, Error, Operator, Result, Task};

pub(super) fn fail_on_row(error: Error) -> Task {
    Task::map(move |_, _| Err(error.clone()))
}

/// Takes the place of a transform that could not be planned.
pub(super) struct FailOnRow {
    pub error: Error,
    /// For a transform with no input, which makes the first row itself.
    pub at_once: bool,
}

impl Operator for FailOnRow {
    fn run(self: Box<Self>, inputs: Vec<Batches>, _: &mut Emitter) -> Result<()> {
        match inputs.into_iter().flatten().next().transpose()?.is_some() || self.at_once {
            true => Err(self.error),
            false => Ok(()),
        }
    }
}
