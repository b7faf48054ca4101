//! In a job of the server, the warehouse is the job's catalogs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use penstock_core::{Error, Result};
use penstock_delta::Snapshot;
use serde::{Deserialize, Serialize};

use crate::{DEFAULT_DATABASE, TableName};

/// The variable that brings them to Hop's transforms, as JSON.
pub const BINDINGS_VARIABLE: &str = "penstock.catalogs";

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Bindings {
    pub output: PathBuf,
    /// The SQL project's database, whose tables are layers of their own names.
    pub own_database: String,
    /// For each commit's `commitInfo`.
    pub provenance: serde_json::Value,
    /// By database.
    pub inputs: BTreeMap<String, BoundInput>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct BoundInput {
    pub location: PathBuf,
    pub is_reprocessed: bool,
    /// A volatile layer has no pin.
    pub layers: BTreeMap<String, Option<Pin>>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Pin {
    pub table_id: String,
    pub version: u64,
    /// An incremental read gives what came after this version, or else all.
    pub since: Option<u64>,
}

impl Bindings {
    pub(crate) fn table_path(&self, name: &TableName) -> PathBuf {
        let (database, table) = (name.database(), name.table());
        if let Some(input) = self.inputs.get(database) {
            let layer =
                input.layers.keys().find(|own| own.replace('-', "_").eq_ignore_ascii_case(table));
            return input.location.join(layer.map_or(table, String::as_str));
        }
        match [DEFAULT_DATABASE, "output", &self.own_database].contains(&database) {
            true => self.output.join(table),
            false => self.output.join(format!("{database}__{table}")),
        }
    }

    /// The input that holds the table at `location`.
    pub fn input_at(&self, location: &Path) -> Option<&BoundInput> {
        self.inputs.values().find(|input| location.parent() == Some(&input.location))
    }

    pub fn pin_at(&self, location: &Path) -> Option<&Pin> {
        self.input_at(location)?.layers.get(location.file_name()?.to_str()?)?.as_ref()
    }

    /// A layer that came after the pinned catalog version is not there yet.
    pub(crate) fn open(&self, location: &Path) -> Result<Option<Snapshot>> {
        let Some(input) = self.input_at(location) else { return Snapshot::open(location) };
        let name = location.file_name().unwrap_or_default().to_string_lossy();
        match input.layers.get(&*name) {
            None => Ok(None),
            Some(None) => Snapshot::open(location),
            Some(Some(pin)) => {
                match Snapshot::open(location)?.filter(|own| own.id() == pin.table_id) {
                    Some(newest) => newest.at_version(pin.version).map(Some),
                    None => Err(Error::failed(format!(
                        "{} was dropped after the catalog version that this job reads",
                        location.display()
                    ))),
                }
            }
        }
    }

    pub fn check_writable(&self, location: &Path) -> Result<()> {
        match self.input_at(location) {
            Some(_) => {
                Err(Error::invalid(format!("{} is in an input catalog", location.display()))
                    .hint("a job writes to its output catalog"))
            }
            None => Ok(()),
        }
    }
}
