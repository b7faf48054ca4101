//! Adds catalog versions, and looks up those that a job may read.

use std::collections::BTreeMap;
use std::path::Path;

use penstock_control::protocol::Publication;
use penstock_control::{
    Catalog, CatalogVersion, CatalogVersions, Dependency, Happening, History, Job, LayerKind,
    Layers, MOST_TRIES, Observation, Pipeline, Refusal, Result, Version,
};
use rusqlite::params;
use uuid::Uuid;

use crate::Records;

impl Records<'_> {
    pub fn catalog(&self, name: &str) -> Result<Catalog> {
        self.find("name = ?", [name])?.ok_or_else(|| Refusal::missing("catalog", name))
    }

    pub fn add_catalog(&self, catalog: Catalog) -> Result<Catalog> {
        let (own, others) = (Path::new(&catalog.location), self.every::<Catalog>()?);
        let overlaps = |other: &&Catalog| {
            own.starts_with(&other.location) || Path::new(&other.location).starts_with(own)
        };
        if let Some(other) = others.iter().find(overlaps).filter(|own| own.name != catalog.name) {
            let message = format!("it overlaps the catalog {}", other.name);
            return Err(Refusal::conflict("location_taken", message).at("location"));
        }
        self.add_named(&catalog.name.clone(), catalog)
    }

    pub fn catalog_version(&self, catalog: &str, number: u64) -> Result<Option<CatalogVersion>> {
        self.find("parent = ? AND number = ?", params![catalog, i64::try_from(number).ok()])
    }

    pub fn latest_version(&self, catalog: &str) -> Result<Option<CatalogVersion>> {
        self.find("parent = ? ORDER BY number DESC", [catalog])
    }

    /// With `given`, it holds the versions which that set names.
    pub fn history(&self, version: &Version, given: Option<&CatalogVersions>) -> Result<History> {
        let output = self.latest_version(&version.settings.output_catalog)?;
        let mut inputs = BTreeMap::new();
        for (id, catalog) in &version.settings.input_catalogs {
            let mut candidates = Vec::new();
            let last = output.as_ref().and_then(|output| output.processed(id, catalog));
            let named = match given.and_then(|set| set.input_catalogs.get(id)) {
                Some(input) => [Some(input.version), input.since_version],
                None => {
                    let newer = "parent = ? AND number > ? ORDER BY number DESC LIMIT ?";
                    let floor = last.map_or(-1, |last| last as i64);
                    candidates = self.all(newer, params![catalog, floor, MOST_TRIES])?;
                    [last, None]
                }
            };
            for number in named.into_iter().flatten() {
                candidates.extend(self.catalog_version(catalog, number)?);
            }
            inputs.insert(id.clone(), candidates);
        }
        Ok(History { output, inputs })
    }

    /// Records a new version of an external catalog, if it has changed.
    pub fn observe(&self, catalog: &str, seen: Observation) -> Result<()> {
        if seen.has_changed && seen.base == self.catalog(catalog)?.latest_version {
            self.append(catalog, seen.layers, CatalogVersion::default())?;
        }
        Ok(())
    }

    /// Makes the tables, as they are, the next version.
    pub fn adopt(&self, catalog: &Catalog, seen: Observation) -> Result<CatalogVersion> {
        let writer: Option<Pipeline> = self.find("name = ?", [&catalog.writer])?;
        let active = writer.map(|own| self.active_version(own.id)).transpose()?.flatten();
        let active = active.filter(|own| own.settings.output_catalog == catalog.name);
        let situation = active.map(|version| self.situation(version)).transpose()?;
        if situation.as_ref().is_some_and(|own| own.job.is_some())
            || seen.base != catalog.latest_version
        {
            return Err(Refusal::conflict("wrong_state", "a job is writing to the catalog"));
        }
        // What an unpublished job had read is not known, so the next one starts afresh.
        let last = self.latest_version(&catalog.name)?.filter(|_| !seen.has_job_commits);
        let origin = CatalogVersion { job_id: None, ..last.unwrap_or_default() };
        let adopted = self.append(&catalog.name, seen.layers, origin)?;
        if let Some(mut situation) = situation {
            situation.renew(adopted.id);
            self.save(&mut situation)?;
        }
        Ok(adopted)
    }

    pub(crate) fn publish_for(
        &self,
        job: &Job,
        version: &Version,
        publication: Publication,
    ) -> Result<CatalogVersion> {
        let (output, bound) = (&version.settings.output_catalog, &version.settings.input_catalogs);
        if self.catalog(output)?.latest_version != job.base_version() {
            let message = format!("{output} got another version during the job");
            return Err(Refusal::conflict("stale_base_version", message));
        }
        let read = job.catalog_versions.input_catalogs.iter().filter_map(|(id, input)| {
            let catalog = bound.get(id)?.clone();
            Some((id.clone(), Dependency { catalog, version: input.version, direct: true }))
        });
        let origin = CatalogVersion {
            offsets: publication.offsets,
            dependencies: job.dependencies.clone(),
            inputs: read.collect(),
            job_id: Some(job.id),
            version_id: Some(version.id),
            ..CatalogVersion::default()
        };
        self.append(output, publication.layers, origin)
    }

    fn append(
        &self,
        name: &str,
        mut layers: Layers,
        origin: CatalogVersion,
    ) -> Result<CatalogVersion> {
        let mut catalog = self.catalog(name)?;
        layers.retain(|name, layer| {
            layer.kind = *catalog.layers.entry(name.clone()).or_insert(layer.kind);
            layer.kind != LayerKind::Volatile
        });
        let number =
            *catalog.latest_version.insert(catalog.latest_version.map_or(0, |last| last + 1));
        let (id, created_at) = (Uuid::new_v4(), self.now);
        let version =
            CatalogVersion { id, catalog: name.into(), number, layers, created_at, ..origin };
        self.put(&catalog)?;
        self.put(&version)?;
        self.announce(None, Happening::Publication { catalog: name.into(), number })?;
        let readers = "state = 'scheduled'
                       AND id IN (SELECT version FROM bindings WHERE catalog = ? AND is_input)";
        for reader in self.all(readers, [name])? {
            let mut situation = self.situation(reader)?;
            situation.wake();
            self.save(&mut situation)?;
        }
        Ok(version)
    }
}
