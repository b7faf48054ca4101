//! What the processing type `reprocess` means for a pipeline.

use std::collections::BTreeSet;

use penstock_hop_model::TransformEntry;
use penstock_hop_pipeline::PlanContext;

use crate::input::DeltaInput;

fn incremental_input(entry: &TransformEntry) -> Option<DeltaInput> {
    let input = entry.plugin.eq_ignore_ascii_case("DeltaInput").then(|| entry.element.settings());
    input?.ok().filter(DeltaInput::is_incremental)
}

/// If one input starts over, all do: a table that is rebuilt may be fed by several.
pub fn starts_over(cx: &PlanContext) -> bool {
    let mut inputs = cx.execution().file.transforms.iter().filter_map(incremental_input);
    inputs.any(|input| input.is_reprocessed(cx))
}

/// Whether this transform gets rows again that it got in an earlier job.
pub fn is_fed_again(cx: &PlanContext) -> bool {
    let file = &cx.execution().file;
    let (mut upstream, mut open) = (BTreeSet::new(), vec![cx.name()]);
    while let Some(name) = open.pop() {
        let senders = file.hops.iter().filter(|hop| hop.enabled && hop.to == name);
        open.extend(senders.map(|hop| hop.from.as_str()).filter(|from| upstream.insert(*from)));
    }
    let mut entries = upstream.into_iter().filter_map(|name| file.transform(name));
    entries.any(|entry| incremental_input(entry).is_some()) && starts_over(cx)
}
