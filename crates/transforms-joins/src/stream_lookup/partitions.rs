//! A partition that sees only a share of the lookup rows would miss keys without a word.

use penstock_core::{Error, Result};
use penstock_hop_model::PartitionMethod;
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::text::equals_ignore_case;

/// Fails unless both or neither of the lookup and its `source` are partitioned. Workflows search
/// the log for these messages, so they are Hop's.
pub fn check(cx: &PlanContext, source: &str) -> Result<()> {
    let is_partitioned = |name: &str| {
        let mut entries = cx.execution().file.transforms.iter();
        entries.any(|entry| {
            equals_ignore_case(&entry.name, name)
                && !matches!(entry.partitioning.method, PartitionMethod::None)
        })
    };
    let message = match (cx.lane().partition.is_some(), is_partitioned(source)) {
        (true, false) => "When reading from info transforms and running partitioned the source \
                          transform needs to be partitioned in the same way"
            .to_owned(),
        (false, true) => format!(
            "The info transform to read data from called [{source}] is partitioned when transform \
             [{}] isn't.  Make sure both are partitioned or neither.",
            cx.name()
        ),
        _ => return Ok(()),
    };
    Err(Error::on_first_row(message))
}
