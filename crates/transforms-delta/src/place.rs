//! Finds a table from a transform's settings.

use std::path::PathBuf;

use penstock_core::{Error, Result};
use penstock_hop_pipeline::PlanContext;
use penstock_warehouse::{BINDINGS_VARIABLE, DEFAULT_DATABASE, Stored, TableName, Warehouse};

pub struct Place {
    pub location: PathBuf,
    /// In a job of the server, it stands for the job's catalogs.
    pub warehouse: Warehouse,
    /// Why a table could not be created there.
    pub obstacle: Option<Error>,
}

pub fn find(cx: &PlanContext, path: &str, table: &str, folder: &str) -> Result<Place> {
    let (project, chosen) = (&cx.host().project, !folder.is_empty());
    let chosen = chosen.then(|| cx.data_path(folder)).transpose()?;
    let warehouse = match project.variables().get(BINDINGS_VARIABLE).filter(|_| chosen.is_none()) {
        Some(json) => Warehouse::bound(serde_json::from_str(json).map_err(Error::invalid)?),
        None => Warehouse::locate(chosen.as_deref(), project.home())?,
    };
    match (path.is_empty(), table.is_empty()) {
        (false, true) => Ok(Place { location: cx.data_path(path)?, warehouse, obstacle: None }),
        (true, false) => in_warehouse(warehouse, &cx.resolve(table)),
        _ => Err(Error::invalid("give either a path or a table")),
    }
}

fn in_warehouse(warehouse: Warehouse, table: &str) -> Result<Place> {
    let parts = Vec::from_iter(table.trim().split('.').map(str::to_owned));
    let name = TableName::resolve(&parts, DEFAULT_DATABASE)?;
    let location = match warehouse.stored(&name)? {
        None => warehouse.table_path(&name),
        Some(Stored::Delta { location }) => location,
        Some(_) => return Err(Error::invalid(format!("{name} is no Delta table"))),
    };
    Ok(Place { location, obstacle: warehouse.require_database(name.database()).err(), warehouse })
}
