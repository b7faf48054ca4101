//! A job's output catalog: what is taken back before the job writes, and what it publishes.

use std::path::Path;

use penstock_control::{Catalog, Layer, LayerKind, Layers, Mode};
use penstock_core::{Error, Result};
use penstock_delta::{CommitSummary, Snapshot};
use serde_json::Value;

use crate::{is_volatile, tables};

pub struct Output {
    pub catalog: Catalog,
    pub mode: Mode,
    /// The layers of the catalog's latest version.
    pub published: Layers,
}

/// A table with commits that no catalog version has.
struct Unpublished {
    name: String,
    snapshot: Snapshot,
    commits: Vec<CommitSummary>,
}

impl Output {
    /// Returns the layers that were restored. If another tool wrote to any, none is.
    pub fn restore(&self, provenance: &Value) -> Result<Vec<String>> {
        let mut restored = Vec::new();
        for Unpublished { name, snapshot, .. } in self.unpublished()? {
            match self.published.get(&name) {
                Some(layer) => snapshot.roll_back(layer.version, provenance.clone())?,
                None => remove(snapshot.location())?,
            }
            restored.push(name);
        }
        Ok(restored)
    }

    /// All layers as they are now, or `None` if nothing was written since the last publication.
    pub fn written(&self) -> Result<Option<Layers>> {
        let (changed, mut layers) = (self.unpublished()?, self.published.clone());
        for Unpublished { name, snapshot, commits } in &changed {
            let appends =
                |own: &CommitSummary| own.details["operationParameters"]["mode"] == "Append";
            let is_stream = self.mode == Mode::Stream && commits.iter().all(appends);
            let natural = if is_stream { LayerKind::Stream } else { LayerKind::Versioned };
            let kind = layers.get(name).map_or(natural, |layer| layer.kind);
            let (table_id, version) = (snapshot.id().to_owned(), snapshot.version());
            layers.insert(name.clone(), Layer { kind, table_id, version });
        }
        Ok((!changed.is_empty()).then_some(layers))
    }

    fn unpublished(&self) -> Result<Vec<Unpublished>> {
        let (all, mut found) = (tables(&self.catalog)?, Vec::new());
        if let Some(lost) = self.published.keys().find(|name| !all.contains_key(*name)) {
            return Err(self.foreign_write(lost, "dropped"));
        }
        for (name, path) in all.into_iter().filter(|(name, _)| !is_volatile(&self.catalog, name)) {
            let pin = self.published.get(&name);
            let Some(snapshot) = Snapshot::open(&path)? else { continue };
            let since = pin.map(|pin| pin.version);
            if pin.is_some_and(|pin| pin.table_id != snapshot.id())
                || since > Some(snapshot.version())
            {
                return Err(self.foreign_write(&name, "replaced"));
            }

            let is_own = |own: &CommitSummary| {
                own.job().is_some() && own.details["penstock"]["catalog"] == *self.catalog.name
            };
            let commits = snapshot.commits_since(since)?;
            let commits = commits.filter(|all| all.iter().all(|own| is_own(own) || !own.is_change));
            let mut commits = commits.ok_or_else(|| self.foreign_write(&name, "wrote to"))?;
            commits.retain(is_own);
            found.extend((!commits.is_empty()).then_some(Unpublished { name, snapshot, commits }));
        }
        Ok(found)
    }

    fn foreign_write(&self, layer: &str, deed: &str) -> Error {
        let name = &self.catalog.name;
        Error::failed(format!("another tool {deed} the layer {layer} of {name}"))
            .condition("foreign_write")
            .hint(format!("`penstock catalog adopt {name}` accepts the tables as they are"))
    }
}

/// Moving it aside first leaves no half of a table after a crash.
fn remove(table: &Path) -> Result<()> {
    let aside = table.with_file_name(format!(".dropped-{}", uuid::Uuid::new_v4()));
    let removed = std::fs::rename(table, &aside).and_then(|()| std::fs::remove_dir_all(&aside));
    removed.map_err(|cause| Error::io("delete", table, cause))
}
