//! What follows a table's commit: compaction, and sending a sink's new rows.

use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::{Error, Result, Runner};
use penstock_delta::Changes;
use penstock_engine::Embedded;
use penstock_spark_values::Zone;
use penstock_sql_connectors::Sink;
use penstock_sql_operators::Builder;
use penstock_sql_plan::Plan;

use crate::batch::flow_owner;
use crate::target::Target;
use crate::{Dataset, Graph, Refresh};

/// Holds the last version that was sent, for a target that keeps no count or has forgotten it.
const SENT: &str = "sent.txt";

impl Graph {
    pub(crate) fn compact(
        &self,
        dataset: &Dataset,
        target: &Target,
        refresh: &Refresh,
    ) -> Result<()> {
        let provenance = self.warehouse.bindings().map(|own| own.provenance.clone());
        let Some(before) = &target.snapshot else { return Ok(()) };
        let owner = flow_owner(&dataset.label, &dataset.position);
        penstock_warehouse::compact(before, &owner, &refresh.run, provenance)
    }

    /// Sends what each sink's table has gained. Call it once those rows cannot be taken back.
    pub fn deliver(&self, refresh: &Refresh) -> Result<()> {
        for (dataset, node) in self.project.datasets.iter().zip(&self.nodes) {
            if let (Some(sink), Some(node)) = (self.project.sinks.get(&dataset.name), node)
                && let (Some(target), Some(flow)) = (&node.target, node.flows.first())
            {
                deliver(sink, dataset, target, flow.settings.zone, refresh)
                    .map_err(|error| dataset.blame(error))?;
            }
        }
        Ok(())
    }
}

fn deliver(
    sink: &Sink,
    dataset: &Dataset,
    target: &Target,
    zone: Zone,
    refresh: &Refresh,
) -> Result<()> {
    let Some(snapshot) = target.newest()? else { return Ok(()) };
    let name = format!("penstock-{}-{}", snapshot.id(), target.generation);
    let note = target.location.join(format!("_{}-{SENT}", target.generation));
    let noted = std::fs::read_to_string(&note).ok().and_then(|own| own.parse::<i64>().ok());
    let version = snapshot.version() as i64;
    if noted == Some(version) {
        return Ok(());
    }
    // After a failure it is opened afresh, which ends its transaction.
    let known = refresh.feeds.deliveries.lock().remove(&name);
    let mut delivery = known.map_or_else(|| sink.open(&name), Ok)?;
    let sent = delivery.last_step.max(noted);
    let files = match sent.map(|sent| snapshot.changes_since(sent as u64)).transpose()? {
        None => snapshot.files().to_vec(),
        Some(Changes::Appended(files)) => files,
        Some(_) => {
            return Err(Error::failed("which of its rows were sent is no longer known")
                .hint(dataset.way_out()));
        }
    };
    if !files.is_empty() {
        delivery.begin()?;
        let shared = Arc::new(Mutex::new(Some(delivery)));
        let (own, fields) = (shared.clone(), snapshot.definition().fields());
        let owner = flow_owner(&dataset.label, &dataset.position);
        let scan = Plan::scan(Arc::new(snapshot.table_of(&dataset.label, files)));
        let mut builder = Builder::new();
        let rows = builder.lower(&scan, &owner)?;
        builder.sink(rows, &owner, move |batch| {
            own.lock().iter_mut().try_for_each(|own| own.send(&batch, &fields, zone))
        });
        Embedded.run(builder.finish(), &refresh.run.child(None)?)?;
        delivery = shared.lock().take().ok_or_else(|| Error::internal("a delivery is lost"))?;
        delivery.commit(version)?;
    }
    refresh.feeds.deliveries.lock().insert(name, delivery);
    let draft = note.with_extension("new");
    std::fs::write(&draft, version.to_string())
        .and_then(|()| std::fs::rename(&draft, &note))
        .map_err(|cause| Error::io("write", &note, cause))
}
