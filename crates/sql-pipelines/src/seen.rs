//! The columns that streams have found in files, which may since have been deleted.

use std::collections::BTreeMap;

use penstock_spark_values::Field;

use crate::analysis::Reads;
use crate::flow_run::Checkpoint;
use crate::selection::Wanted;
use crate::target::Target;
use crate::{DatasetName, Graph, Kind};

/// By the key of the input.
pub(crate) type SeenColumns = BTreeMap<String, Vec<Field>>;

impl Reads {
    pub(crate) fn streamed_columns(&self) -> SeenColumns {
        let streams = self.all.iter().filter(|read| read.is_streaming);
        let files = streams.filter_map(|own| Some((&own.key, self.inputs.get(&own.key)?.files()?)));
        files.map(|(key, own)| (key.clone(), own.fields.clone())).collect()
    }
}

impl Graph {
    /// It is the project's, as the files may be named in a view that several flows read.
    pub(crate) fn seen_columns(&self, key: &str) -> &[Field] {
        let gather = || (0..self.nodes.len()).filter_map(|at| self.seen_by(at)).flatten().collect();
        self.seen.get_or_init(gather).get(key).map_or(&[], Vec::as_slice)
    }

    /// A table or a checkpoint that cannot be read is reported when its turn comes.
    fn seen_by(&self, index: usize) -> Option<SeenColumns> {
        let dataset = &self.project.datasets[index];
        let (DatasetName::Stored(name), Kind::StreamingTable) = (&dataset.name, dataset.kind)
        else {
            return None;
        };
        let (spec, is_full) = (&self.project.spec, self.wanted[index] == Wanted::FullRefresh);
        let target = Target::open(&self.warehouse, spec, dataset, name, is_full, self.now).ok()?;
        let seen = dataset.flows.iter().filter_map(|flow| {
            let marker = target.marker(flow).ok().filter(|marker| marker.batch > 0)?;
            let checkpoint: Checkpoint = target.store(dataset, flow).load(marker).ok()?;
            Some(checkpoint.definition.seen)
        });
        Some(seen.flatten().collect())
    }
}
