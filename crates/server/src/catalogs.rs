//! Catalogs, where they touch the disk.

use std::path::{Component, Path, PathBuf};

use penstock_control::{Catalog, NewCatalog, Observation, Refusal, Result, Version};
use uuid::Uuid;

use crate::Server;
use crate::server::{complain, now};

const MOST_LAYERS: usize = 1000;

impl Server {
    pub(crate) fn new_catalog(&self, new: NewCatalog) -> Result<Catalog> {
        let NewCatalog { name, location, layers, writer } = new;
        Refusal::unless_name("name", &name, 1..=64)?;
        let writer = writer.unwrap_or(Catalog::EXTERNAL.to_owned());
        Refusal::unless_name("writer", &writer, 3..=64)?;
        Refusal::unless_within("layers", layers.len(), 0..=MOST_LAYERS)?;
        layers.keys().try_for_each(|layer| Refusal::unless_name("layers", layer, 1..=240))?;
        let location = match location {
            Some(given) => self.checked_location(&given)?,
            None => resolved(&self.configuration.catalogs.join(&name)),
        };
        let location = location.to_string_lossy().into_owned();
        Ok(Catalog {
            id: Uuid::new_v4(),
            name,
            location,
            layers,
            writer,
            latest_version: None,
            created_at: now(),
        })
    }

    fn checked_location(&self, given: &str) -> Result<PathBuf> {
        Refusal::unless_length("location", given, 1..=1024)?;
        let path = Path::new(given.strip_prefix("file://").unwrap_or(given));
        if penstock_core::is_url(path) {
            let message = "a catalog in an object store is not implemented; use a mounted disk";
            return Err(Refusal::new(400, "unsupported", message).at("location"));
        }
        if !path.is_absolute()
            || given.contains('\0')
            || path.components().any(|own| own == Component::ParentDir)
        {
            return Err(Refusal::invalid("location", "it must be an absolute path without '..'"));
        }
        let (path, own) = (resolved(path), &self.folder().0);
        let is_allotted = path.parent() == Some(&resolved(&self.configuration.catalogs));
        match path.is_file() || own.starts_with(&path) || (path.starts_with(own) && !is_allotted) {
            true => Err(Refusal::invalid(
                "location",
                "it is a file, or overlaps the server's own folder",
            )),
            false => Ok(path),
        }
    }

    pub(crate) fn look_at(&self, catalog: &Catalog) -> Result<Observation> {
        let latest = self.read(|records| records.latest_version(&catalog.name))?;
        self.watch.observe(catalog, latest.as_ref()).map_err(|error| {
            Refusal::conflict(
                "unreadable",
                format!("the catalog {}: {}", catalog.name, error.message),
            )
        })
    }

    /// Records what other tools have written to a version's inputs. One that cannot be read stays as it was.
    pub(crate) fn poll_inputs(&self, version: &Version) -> Result<()> {
        for name in version.settings.input_catalogs.values() {
            let catalog = self.read(|records| records.catalog(name))?;
            let seen =
                catalog.is_external().then(|| self.look_at(&catalog).inspect_err(complain).ok());
            if let Some(seen) = seen.flatten().filter(|seen| seen.has_changed) {
                self.write(|records| records.observe(name, seen))?;
            }
        }
        Ok(())
    }
}

/// With the links resolved in as much of it as exists, since tables are compared by their paths.
fn resolved(path: &Path) -> PathBuf {
    let known = path
        .ancestors()
        .find_map(|own| Some((own.canonicalize().ok()?, path.strip_prefix(own).ok()?)));
    known.map_or(path.to_owned(), |(start, rest)| start.join(rest).components().collect())
}
