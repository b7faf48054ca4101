//! Finds out what other writers have done to a catalog.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use penstock_control::{Catalog, CatalogVersion, Layer, LayerKind, Observation};
use penstock_core::Result;
use penstock_delta::{Snapshot, Stamp, stamp};

use crate::{is_volatile, tables};

/// Remembers where each table's log ended, so that a look at an unchanged one opens nothing.
#[derive(Default)]
pub struct Watch(Mutex<HashMap<PathBuf, (Layer, Option<Stamp>)>>);

impl Watch {
    pub fn observe(
        &self,
        catalog: &Catalog,
        latest: Option<&CatalogVersion>,
    ) -> Result<Observation> {
        let mut seen = Observation { base: latest.map(|own| own.number), ..Observation::default() };
        for (name, path) in tables(catalog)? {
            if is_volatile(catalog, &name) {
                seen.has_changed |= latest.is_none();
                continue;
            }
            let Some(mut layer) = self.newest(&path)? else { continue };
            layer.kind = catalog.layers.get(&name).copied().unwrap_or(layer.kind);
            let old = latest.and_then(|own| own.layers.get(&name));
            let old =
                old.filter(|old| old.table_id == layer.table_id && old.version <= layer.version);
            if old.is_none_or(|old| old.version < layer.version) {
                let since = old.map(|old| old.version);
                let commits = Snapshot::open(&path)?
                    .map(|own| own.commits_since(since))
                    .transpose()?
                    .flatten();
                seen.has_changed |=
                    commits.as_ref().is_none_or(|all| all.iter().any(|own| own.is_change));
                seen.has_job_commits |= commits.iter().flatten().any(|own| own.job().is_some());
            }
            seen.layers.insert(name, layer);
        }
        seen.has_changed |= latest.is_some_and(|own| !own.layers.keys().eq(seen.layers.keys()));
        Ok(seen)
    }

    pub fn newest(&self, table: &Path) -> Result<Option<Layer>> {
        if let Some((layer, known)) = self.0.lock().get(table)
            && stamp(table, layer.version) == *known
            && stamp(table, layer.version + 1).is_none()
        {
            return Ok(Some(layer.clone()));
        }
        let Some(snapshot) = Snapshot::open(table)? else { return Ok(None) };
        let (table_id, version) = (snapshot.id().to_owned(), snapshot.version());
        let layer = Layer { kind: LayerKind::Versioned, table_id, version };
        self.0.lock().insert(table.to_owned(), (layer.clone(), stamp(table, version)));
        Ok(Some(layer))
    }
}
