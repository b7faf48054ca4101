//! Where a filter sends its rows.

use arrow::array::BooleanArray;
use arrow::compute::not;
use penstock_core::{Batch, Output, Result};
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::text::equals_ignore_case;

/// The targets, in the order of their links.
const TRUE_TARGET: usize = 0;
const FALSE_TARGET: usize = 1;

/// Which of its two targets a filter has.
pub struct Branches {
    has_true: bool,
    has_false: bool,
}

impl Branches {
    /// A name that is left over from a deleted transform counts as no target.
    pub fn new(cx: &PlanContext, true_target: &str, false_target: &str) -> Self {
        let known = &cx.execution().file.transforms;
        let exists = |name: &str| known.iter().any(|entry| equals_ignore_case(&entry.name, name));
        Self { has_true: exists(true_target), has_false: exists(false_target) }
    }

    /// With neither target, the rows that meet the condition take every hop.
    pub fn send(&self, batch: &Batch, meets: &BooleanArray, out: &mut Output<'_>) -> Result<()> {
        if self.has_false {
            out.send(FALSE_TARGET, batch.filter(&not(meets)?)?)?;
        }
        match (self.has_true, self.has_false) {
            (true, _) => out.send(TRUE_TARGET, batch.filter(meets)?),
            (false, true) => Ok(()),
            (false, false) => out.emit(batch.filter(meets)?),
        }
    }
}
