//! Keeps a table that a stream appends to from piling up small files.

use std::collections::BTreeMap;
use std::sync::Arc;

use penstock_core::{Owner, Result, Run, Runner};
use penstock_delta::{Commit, DataFile, Remove, Snapshot, Writer};
use penstock_engine::Embedded;
use penstock_sql_operators::Builder;
use penstock_sql_plan::Plan;

/// This many files of like size become one, so a row is rewritten a few times at most.
const FILES_AT_ONCE: u64 = 16;
const LEAST_BYTES: u64 = 4 << 10;
const ENOUGH_BYTES: u64 = 16 << 20;

pub fn compact(
    snapshot: &Snapshot,
    owner: &Arc<Owner>,
    run: &Arc<Run>,
    provenance: Option<serde_json::Value>,
) -> Result<()> {
    let mut classes = BTreeMap::<_, Vec<DataFile>>::new();
    for file in snapshot.files().iter().filter(|own| own.size < ENOUGH_BYTES) {
        let size_class = (file.size / LEAST_BYTES).max(1).ilog(FILES_AT_ONCE);
        classes.entry((&file.partition_values, size_class)).or_default().push(file.clone());
    }
    let small = Vec::from_iter(
        classes.into_values().filter(|own| own.len() as u64 >= FILES_AT_ONCE).flatten(),
    );
    if small.is_empty() {
        return Ok(());
    }
    let writer = Writer::new(snapshot.location(), snapshot.definition())?;
    let scan = Plan::scan(Arc::new(snapshot.table_of(&owner.name, small.clone())));
    let mut builder = Builder::new();
    let rows = builder.lower(&scan, owner)?;
    builder.dataflow.add(writer.node(owner.clone(), vec![rows]));
    Embedded.run(builder.finish(), &run.child(None)?)?;
    let commit = Commit {
        operation: "OPTIMIZE",
        remove: Remove::Files(small),
        add: vec![writer],
        is_compaction: true,
        provenance,
        ..Commit::default()
    };
    commit.apply(snapshot.location(), Some(snapshot)).map(drop)
}
