//! The one step by which a table changes.
//!
//! The entry is written here and not by `deltalake`, which does not sync it to the disk, and which
//! lets an overwrite pass a concurrent append.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use chrono::Utc;
use deltalake_core::checkpoints::{cleanup_metadata, create_checkpoint};
use deltalake_core::table::config::TablePropertiesExt;
use penstock_core::{Error, Result, blocking};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::protocol::{Protocol, is_on};
use crate::snapshot::{is_table, require_local, wait};
use crate::vacuum::require_no_other_files;
use crate::{DataFile, Definition, Snapshot, Writer, log, schema};

const LEAST_CHECKPOINT_INTERVAL: u64 = 20;
/// A checkpoint takes longer as the log grows, so they come further apart, up to this.
const MOST_CHECKPOINT_INTERVAL: u64 = 2560;

#[derive(Clone, Debug, Default)]
pub enum Remove {
    #[default]
    Nothing,
    All,
    Files(Vec<DataFile>),
}

#[derive(Default)]
pub struct Commit {
    /// For the history, such as `WRITE`.
    pub operation: &'static str,
    pub parameters: BTreeMap<&'static str, String>,
    /// Needed to create the table. The files that stay must fit it: they may only lack columns.
    pub definition: Option<Definition>,
    pub remove: Remove,
    /// Their nodes must have run. Their files are deleted when they are dropped, unless committed.
    pub add: Vec<Writer>,
    /// Each application's id and its new version. See [`Snapshot::transaction`].
    pub transactions: Vec<(String, i64)>,
    /// The added files hold exactly the rows of the removed ones.
    pub is_compaction: bool,
    /// Which job of a server makes it.
    pub provenance: Option<Value>,
}

impl Commit {
    /// Returns the new version. `base` is what the change was worked out from: `None` if there was
    /// no table. Changes by others since then are kept, and where they cannot be, this fails.
    pub fn apply(&self, location: &Path, base: Option<&Snapshot>) -> Result<u64> {
        require_local(location)?;
        self.check(base)?;
        if base.is_none() && !is_table(location)? {
            require_no_other_files(location)?;
        }
        let added = self.add.iter().map(Writer::files).collect::<Result<Vec<_>>>()?.concat();
        let mut newest = base.cloned();
        loop {
            newest = match &newest {
                Some(known) => known.refreshed()?,
                None => Snapshot::open(location)?,
            };
            if let Some((condition, what)) = self.conflict(base, newest.as_ref())? {
                let message = format!("another writer {what} {} meanwhile", location.display());
                let error = Error::failed(message).condition(condition);
                return Err(error.hint("nothing was changed; run it again"));
            }
            let version = newest.as_ref().map_or(0, |newest| newest.version() + 1);
            let actions = self.actions(base, &added);
            let entry = String::from_iter(actions.iter().map(|action| format!("{action}\n")));
            if blocking(|| log::write_entry(location, version, entry.as_bytes()))? {
                self.add.iter().for_each(Writer::keep);
                // The commit stands without it, and the next checkpoint makes up for this one.
                base.and_then(|base| checkpoint(base, version).ok());
                return Ok(version);
            }
        }
    }

    fn removed<'a>(&'a self, base: Option<&'a Snapshot>) -> &'a [DataFile] {
        match (&self.remove, base) {
            (Remove::All, Some(base)) => base.files(),
            (Remove::Files(files), _) => files,
            _ => &[],
        }
    }

    /// The definition, unless the table has it already.
    fn new_definition(&self, base: Option<&Snapshot>) -> Option<&Definition> {
        self.definition.as_ref().filter(|own| Some(*own) != base.map(Snapshot::definition))
    }

    fn check(&self, base: Option<&Snapshot>) -> Result<()> {
        let definition = self.new_definition(base);
        definition.map(Definition::check).transpose()?;
        let Some(base) = base else {
            return definition.map(drop).ok_or_else(|| Error::internal("a table has no columns"));
        };
        base.check_writable()?;
        let (old, place) = (base.definition(), base.location().display());
        let removed = self.removed(Some(base)).len();
        if removed > 0 && !self.is_compaction && is_on(&old.properties, "delta.appendOnly") {
            let error = Error::invalid(format!("{place} has delta.appendOnly, so its rows stay"));
            return Err(error.condition("DELTA_CANNOT_MODIFY_APPEND_ONLY"));
        }
        let is_repartitioned = |new: &Definition| new.partition_columns != old.partition_columns;
        if removed < base.files().len() && definition.is_some_and(is_repartitioned) {
            let message = format!("the partition columns of {place} change only with all its rows");
            return Err(Error::invalid(message).condition("DELTA_CANNOT_CHANGE_PARTITIONING"));
        }
        Ok(())
    }

    /// Delta's name for what another writer did that this commit cannot follow, and a description.
    fn conflict(
        &self,
        base: Option<&Snapshot>,
        newest: Option<&Snapshot>,
    ) -> Result<Option<(&'static str, &'static str)>> {
        let (base, newest) = match (base, newest) {
            (None, None) => return Ok(None),
            (None, Some(_)) => return Ok(Some(("DELTA_PROTOCOL_CHANGED", "created"))),
            (Some(base), Some(newest)) if base.id() == newest.id() => (base, newest),
            _ => return Ok(Some(("DELTA_METADATA_CHANGED", "dropped"))),
        };
        if base.version() == newest.version() {
            return Ok(None);
        }
        if (&base.0.metadata, &base.0.protocol) != (&newest.0.metadata, &newest.0.protocol) {
            return Ok(Some(("DELTA_METADATA_CHANGED", "redefined")));
        }
        let live: HashSet<&str> = newest.files().iter().map(|file| file.path.as_str()).collect();
        // Which rows a change removes depends on all that were there.
        let is_local = self.is_compaction || matches!(self.remove, Remove::Nothing);
        let read = if is_local { self.removed(Some(base)) } else { base.files() };
        if read.iter().any(|file| !live.contains(file.path.as_str())) {
            return Ok(Some(("DELTA_CONCURRENT_DELETE_READ", "rewrote")));
        }
        let takes_all =
            matches!(self.remove, Remove::All) || self.new_definition(Some(base)).is_some();
        let (before, now) = (base.files().iter(), newest.files().iter());
        if takes_all && !before.map(|own| &own.path).eq(now.map(|own| &own.path)) {
            return Ok(Some(("DELTA_CONCURRENT_APPEND", "added rows to")));
        }
        for (application, _) in &self.transactions {
            if base.transaction(application)? != newest.transaction(application)? {
                return Ok(Some(("DELTA_CONCURRENT_TRANSACTION", "ran the same flow into")));
            }
        }
        Ok(None)
    }

    fn actions(&self, base: Option<&Snapshot>, added: &[DataFile]) -> Vec<Value> {
        let (now, removed) = (Utc::now().timestamp_millis(), self.removed(base));
        let mut actions = vec![json!({ "commitInfo": {
            "timestamp": now,
            "operation": self.operation,
            "operationParameters": self.parameters,
            "readVersion": base.map(Snapshot::version),
            "isBlindAppend": matches!(self.remove, Remove::Nothing),
            "operationMetrics": {
                "numFiles": added.len().to_string(),
                "numOutputRows": added.iter().filter_map(DataFile::rows).sum::<u64>().to_string(),
                "numRemovedFiles": removed.len().to_string(),
            },
            "engineInfo": concat!("penstock/", env!("CARGO_PKG_VERSION")),
        }})];
        if let Some(provenance) = &self.provenance {
            actions[0]["commitInfo"]["penstock"] = provenance.clone();
        }
        if let Some(definition) = self.new_definition(base) {
            let old = base.map(|base| &base.0.protocol);
            let protocol = old.unwrap_or(&Protocol::default()).raised_for(definition);
            actions.extend((Some(&protocol) != old).then(|| json!({ "protocol": protocol })));
            actions.push(json!({ "metaData": metadata(definition, base, now) }));
        }
        actions
            .extend(self.transactions.iter().map(|(id, version)| transaction(id, *version, now)));
        actions.extend(removed.iter().map(|file| removal(file, !self.is_compaction, now)));
        let stamped = added.iter().map(|file| DataFile { modification_time: now, ..file.clone() });
        actions.extend(stamped.map(|file| addition(&file, !self.is_compaction)));
        actions
    }
}

pub(crate) fn transaction(application: &str, version: i64, now: i64) -> Value {
    json!({ "txn": { "appId": application, "version": version, "lastUpdated": now } })
}

pub(crate) fn removal(file: &DataFile, changes_data: bool, now: i64) -> Value {
    json!({ "remove": {
        "path": file.path,
        "deletionTimestamp": now,
        "dataChange": changes_data,
        "extendedFileMetadata": true,
        "partitionValues": file.partition_values,
        "size": file.size,
    }})
}

pub(crate) fn addition(file: &DataFile, changes_data: bool) -> Value {
    let mut add = json!(file);
    add["dataChange"] = changes_data.into();
    json!({ "add": add })
}

fn metadata(definition: &Definition, base: Option<&Snapshot>, now: i64) -> Value {
    let mut metadata = base.map_or_else(
        || {
            let format = json!({ "provider": "parquet", "options": {} });
            json!({ "id": Uuid::new_v4().to_string(), "format": format, "createdTime": now })
        },
        |base| base.0.metadata.clone(),
    );
    metadata["description"] = json!(definition.comment);
    metadata["schemaString"] = schema::write(&definition.columns).to_string().into();
    metadata["partitionColumns"] = json!(definition.partition_columns);
    metadata["configuration"] = json!(definition.properties);
    metadata
}

/// Now and then sums up the log, so that opening the table stays quick, and drops expired entries.
fn checkpoint(base: &Snapshot, version: u64) -> Result<()> {
    let interval = base.definition().properties.get("delta.checkpointInterval");
    let interval = interval.and_then(|text| text.parse().ok());
    let usual = LEAST_CHECKPOINT_INTERVAL * (version / 500).next_power_of_two();
    if !version.is_multiple_of(interval.unwrap_or(usual.min(MOST_CHECKPOINT_INTERVAL))) {
        return Ok(());
    }
    let (location, table) = (base.location(), base.table_at(version)?);
    wait(location, create_checkpoint(&table, None))?;
    base.forget();
    let written = log::folder(location).join(format!("{version:020}.checkpoint.parquet"));
    let synced = std::fs::File::open(&written).and_then(|file| file.sync_all());
    synced.map_err(|cause| Error::io("write", &written, cause))?;
    wait(location, async {
        match table.snapshot()?.table_config().enable_expired_log_cleanup() {
            true => cleanup_metadata(&table, None).await.map(drop),
            false => Ok(()),
        }
    })
}
