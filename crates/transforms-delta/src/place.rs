//! Finds a table from a transform's settings.

use std::path::PathBuf;

use penstock_core::{Error, Result};
use penstock_hop_pipeline::PlanContext;
use penstock_warehouse::{DEFAULT_DATABASE, Stored, TableName, Warehouse};

pub struct Place {
    pub location: PathBuf,
    /// Why a table could not be created there.
    pub obstacle: Option<Error>,
}

pub fn find(cx: &PlanContext, path: &str, table: &str, warehouse: &str) -> Result<Place> {
    match (path.is_empty(), table.is_empty()) {
        (false, true) => Ok(Place { location: cx.data_path(path)?, obstacle: None }),
        (true, false) => in_warehouse(cx, &cx.resolve(table), warehouse),
        _ => Err(Error::invalid("give either a path or a table")),
    }
}

fn in_warehouse(cx: &PlanContext, table: &str, folder: &str) -> Result<Place> {
    let chosen = (!folder.is_empty()).then(|| cx.data_path(folder)).transpose()?;
    let warehouse = Warehouse::locate(chosen.as_deref(), cx.host().project.home())?;
    let parts = Vec::from_iter(table.trim().split('.').map(str::to_owned));
    let name = TableName::resolve(&parts, DEFAULT_DATABASE)?;
    let location = match warehouse.stored(&name)? {
        None => warehouse.table_path(&name),
        Some(Stored::Delta { location }) => location,
        Some(_) => return Err(Error::invalid(format!("{name} is no Delta table"))),
    };
    Ok(Place { location, obstacle: warehouse.require_database(name.database()).err() })
}
