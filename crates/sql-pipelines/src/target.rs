//! The Delta table of a dataset, and the application transactions that tie it to its checkpoints.

use std::path::PathBuf;

use penstock_checkpoint::{Marker, Store};
use penstock_core::{Error, Result};
use penstock_delta::Snapshot;
use penstock_sql_syntax::ast::FlowBody;
use penstock_warehouse::{TableName, Warehouse};

use crate::dataset::RESET_ALLOWED;
use crate::lock::file_name;
use crate::{Dataset, Flow, Kind, Spec};

/// Its version is the time, in microseconds, at which the table's flows last started from nothing.
const GENERATION: &str = "penstock/generation";
/// Its version is 1 for a materialized view, and 0 for a streaming table.
const IS_VIEW: &str = "penstock/is-view";

pub(crate) struct Target {
    pub location: PathBuf,
    pub snapshot: Option<Snapshot>,
    pub generation: i64,
    /// Whether this run starts the generation.
    pub is_new_generation: bool,
    /// Why the table's rows and its flows' progress are thrown away, if they are.
    pub restart: Option<&'static str>,
    is_view: bool,
    checkpoints: PathBuf,
    /// The name of a flow without one of its own.
    default_flow: String,
}

impl Target {
    pub fn open(
        warehouse: &Warehouse,
        spec: &Spec,
        dataset: &Dataset,
        name: &TableName,
        is_full_refresh: bool,
        now: i64,
    ) -> Result<Self> {
        let bindings = warehouse.bindings();
        bindings.map(|own| own.check_writable(&warehouse.table_path(name))).transpose()?;
        let location = match dataset.is_private {
            true if bindings.is_some() => warehouse.root().join(format!("_{name}")),
            true => {
                warehouse.root().join("_private").join(file_name(&spec.name)).join(name.to_string())
            }
            false if warehouse.stored(name)?.is_none() => warehouse.table_path(name),
            false => {
                return Err(Error::invalid(format!(
                    "{name} is already a view or an external table"
                ))
                .condition("TABLE_OR_VIEW_ALREADY_EXISTS")
                .hint("drop it with `penstock sql`, or choose another name"));
            }
        };
        let (snapshot, is_view) =
            (Snapshot::open(&location)?, dataset.kind == Kind::MaterializedView);
        let recorded = |id| snapshot.as_ref().map_or(Ok(None), |own| own.transaction(id));
        let generation = recorded(GENERATION)?;
        let restart = match recorded(IS_VIEW)? {
            _ if is_full_refresh => Some("a full refresh was asked for"),
            _ if snapshot.is_none() => Some("the table is new"),
            Some(0) if is_view && !dataset.can_be_reset() => {
                let message = format!("{RESET_ALLOWED} keeps it from becoming a materialized view");
                let error = Error::invalid(message).condition("TABLE_NOT_RESETTABLE");
                return Err(error.hint("remove that property first"));
            }
            Some(was_view) if was_view != i64::from(is_view) => {
                Some("it is another kind of table now")
            }
            _ => None,
        };
        let next = generation.map_or(now, |last| now.max(last.saturating_add(1)));
        let generation = generation.filter(|_| restart.is_none());
        Ok(Self {
            location,
            snapshot,
            generation: generation.unwrap_or(next),
            is_new_generation: generation.is_none(),
            restart,
            is_view,
            checkpoints: spec.own_storage().join(name.to_string()),
            default_flow: name.parts().pop().unwrap_or_default().to_lowercase(),
        })
    }

    /// The table, unless it is to be restarted.
    pub fn current(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref().filter(|_| self.restart.is_none())
    }

    /// The table as it is now, with what this run has committed.
    pub fn newest(&self) -> Result<Option<Snapshot>> {
        self.snapshot.as_ref().map_or_else(|| Snapshot::open(&self.location), Snapshot::refreshed)
    }

    /// Whether new columns must fit the rows that are there.
    pub fn keeps_rows(&self) -> bool {
        self.restart.is_none() && !self.is_view
    }

    pub fn store(&self, dataset: &Dataset, flow: &Flow) -> Store {
        Store {
            folder: self.checkpoints.join(file_name(self.progress_name(flow))),
            sink: self.location.to_string_lossy().into_owned(),
            way_out: dataset.way_out(),
        }
    }

    /// A table has one AUTO CDC flow, whose state is the table's history under any name.
    fn progress_name<'a>(&'a self, flow: &'a Flow) -> &'a str {
        if matches!(flow.body, FlowBody::Cdc(_)) { &self.default_flow } else { &flow.name }
    }

    fn application(&self, flow: &Flow) -> String {
        format!("penstock/flow/{}/{}", self.progress_name(flow), self.generation)
    }

    /// The checkpoint that counts. Batch 0 stands for none.
    pub fn marker(&self, flow: &Flow) -> Result<Marker> {
        let recorded = self.current().map(|own| own.transaction(&self.application(flow)));
        Ok(Marker {
            generation: self.generation,
            batch: recorded.transpose()?.flatten().unwrap_or(0),
        })
    }

    /// What a commit must record to make these checkpoints count.
    pub fn transactions<'a>(
        &self,
        markers: impl Iterator<Item = (&'a Flow, Marker)>,
    ) -> Vec<(String, i64)> {
        let start = [(GENERATION.into(), self.generation), (IS_VIEW.into(), self.is_view.into())];
        let flows = markers.map(|(flow, marker)| (self.application(flow), marker.batch));
        start.into_iter().filter(|_| self.is_new_generation).chain(flows).collect()
    }
}
