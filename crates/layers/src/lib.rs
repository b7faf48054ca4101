//! The Delta tables of a catalog, held against the catalog's latest version.

mod output;
mod watch;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use penstock_control::{Catalog, LayerKind};
use penstock_core::{Error, Result};

pub use output::Output;
pub use watch::Watch;

/// The folders that are Delta tables, by name.
fn tables(catalog: &Catalog) -> Result<BTreeMap<String, PathBuf>> {
    let folder = Path::new(&catalog.location);
    let entries = match folder.read_dir().and_then(Iterator::collect::<std::io::Result<Vec<_>>>) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        entries => entries.map_err(|cause| Error::io("list", folder, cause))?,
    };
    let named =
        entries.iter().filter_map(|own| Some((own.file_name().into_string().ok()?, own.path())));
    let mut tables = BTreeMap::new();
    // A catalog may be a disk of its own, whose `lost+found` is closed to all but root.
    for (name, path) in named.filter(|(name, _)| !name.starts_with('.') && name != "lost+found") {
        if penstock_delta::is_table(&path)? {
            tables.insert(name, path);
        }
    }
    Ok(tables)
}

fn is_volatile(catalog: &Catalog, layer: &str) -> bool {
    catalog.layers.get(layer) == Some(&LayerKind::Volatile)
}
