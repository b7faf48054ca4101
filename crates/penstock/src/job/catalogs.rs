//! Which Delta versions a job reads, and what it has to publish.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use penstock_control::protocol::{AssignedInput, Assignment, Publication, database_of};
use penstock_control::{CatalogVersion, Layer, LayerKind, Layers, Mode};
use penstock_core::{Error, Result};
use penstock_layers::{Output, Watch};
use penstock_warehouse::{Bindings, BoundInput, Pin};
use serde_json::json;

pub struct Catalogs<'a> {
    assignment: &'a Assignment,
    output: Output,
    base_version: Option<u64>,
    /// By input id.
    inputs: BTreeMap<String, BoundInput>,
    watch: Watch,
}

impl<'a> Catalogs<'a> {
    pub fn new(assignment: &'a Assignment) -> Self {
        let Assignment { output, base, mode, inputs, .. } = assignment;
        let published = base.as_ref().map(|base| base.layers.clone()).unwrap_or_default();
        Self {
            assignment,
            output: Output { catalog: output.clone(), mode: *mode, published },
            base_version: base.as_ref().map(|base| base.number),
            inputs: inputs
                .iter()
                .map(|(id, own)| (id.clone(), bind(id, own, base.as_ref())))
                .collect(),
            watch: Watch::default(),
        }
    }

    pub fn restore(&self) -> Result<Vec<String>> {
        penstock_delta::create_folder(Path::new(&self.output.catalog.location))?;
        self.output.restore(&self.bindings().provenance)
    }

    pub fn bindings(&self) -> Bindings {
        let (job, catalog) = (&self.assignment.job, &self.output.catalog);
        Bindings {
            output: catalog.location.clone().into(),
            own_database: String::new(),
            provenance: json!({
                "job": job.id,
                "catalog": catalog.name,
                "baseVersion": self.base_version,
                "dependencies": job.dependencies,
            }),
            inputs: self.inputs.iter().map(|(id, own)| (database_of(id), own.clone())).collect(),
        }
    }

    /// Each as its input's id and its own name. To a batch job they are like versioned layers.
    fn stream_layers(&self) -> impl Iterator<Item = (&'a String, &'a String)> + use<'a> {
        let assignment = self.assignment;
        let inputs = assignment.inputs.iter().filter(|_| assignment.mode == Mode::Stream);
        inputs.flat_map(|(id, input)| {
            let streams =
                input.catalog.layers.iter().filter(|(_, kind)| **kind == LayerKind::Stream);
            streams.map(move |(name, _)| (id, name))
        })
    }

    pub fn has_stream_layer(&self) -> bool {
        self.stream_layers().next().is_some()
    }

    /// Moves each stream layer to its newest version that will not be taken back. Says whether any moved.
    pub fn follow(&mut self, advances: &HashMap<String, CatalogVersion>) -> Result<bool> {
        let mut has_moved = false;
        for (id, name) in self.stream_layers() {
            let (Some(input), catalog) =
                (self.inputs.get_mut(id), &self.assignment.inputs[id].catalog)
            else {
                continue;
            };
            let newest = match catalog.is_external() {
                true => self.watch.newest(&input.location.join(name))?,
                false => advances.get(&catalog.name).and_then(|own| own.layers.get(name)).cloned(),
            };
            let Some(Layer { table_id, version, .. }) = newest else { continue };
            let old = input.layers.get(name).cloned().flatten();
            if old.as_ref().is_some_and(|old| old.table_id != table_id) {
                return Err(Error::failed(format!(
                    "the layer {name} of {} was replaced",
                    catalog.name
                )));
            }
            has_moved |= old.as_ref().is_none_or(|old| old.version != version);
            input.layers.insert(
                name.clone(),
                Some(Pin { table_id, version, since: old.and_then(|old| old.since) }),
            );
        }
        Ok(has_moved)
    }

    /// A batch job always has one, and a stream after a micro-batch that wrote.
    pub fn publication(&self) -> Result<Option<Publication>> {
        let unchanged =
            (self.assignment.mode == Mode::Batch).then(|| self.output.published.clone());
        let offsets = Layers::from_iter(self.stream_layers().filter_map(|(id, name)| {
            let Pin { table_id, version, .. } = self.inputs.get(id)?.layers.get(name)?.clone()?;
            Some((format!("{id}.{name}"), Layer { kind: LayerKind::Stream, table_id, version }))
        }));
        let layers = self.output.written()?.or(unchanged);
        Ok(layers.map(|layers| Publication { layers, offsets, ..Publication::default() }))
    }

    pub fn note_publication(&mut self, number: u64, publication: Publication) {
        (self.base_version, self.output.published) = (Some(number), publication.layers);
    }

    /// All that is pinned has been read.
    pub fn move_on(&mut self) {
        for input in self.inputs.values_mut() {
            input.is_reprocessed = false;
            input.layers.values_mut().flatten().for_each(|pin| pin.since = Some(pin.version));
        }
    }
}

fn bind(id: &str, input: &AssignedInput, base: Option<&CatalogVersion>) -> BoundInput {
    let AssignedInput { catalog, pinned, since } = input;
    // A stream that went before has read beyond the catalog version that it started from.
    let stream = base
        .filter(|base| base.processed(id, &catalog.name) == since.as_ref().map(|own| own.number));
    let pin = |(name, layer): (&String, &Layer)| {
        let reached = stream.and_then(|base| base.offsets.get(&format!("{id}.{name}")));
        let before = since.as_ref().and_then(|since| reached.or(since.layers.get(name)));
        let since = before.filter(|old| old.table_id == layer.table_id).map(|old| old.version);
        (
            name.clone(),
            Some(Pin { table_id: layer.table_id.clone(), version: layer.version, since }),
        )
    };
    let volatile = catalog.layers.iter().filter(|(_, kind)| **kind == LayerKind::Volatile);
    let layers =
        pinned.layers.iter().map(pin).chain(volatile.map(|(name, _)| (name.clone(), None)));
    BoundInput {
        location: catalog.location.clone().into(),
        is_reprocessed: since.is_none(),
        layers: layers.collect(),
    }
}
