//! A table at one version.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use arrow::array::AsArray;
use arrow::datatypes::DataType;
use chrono::DateTime;
use deltalake_core::table::state::DeltaTableState;
use deltalake_core::{DeltaResult, DeltaTable, DeltaTableBuilder};
use object_store::local::LocalFileSystem;
use parking_lot::Mutex;
use penstock_core::{Code, Error, Result, blocking, is_url};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use url::Url;

use crate::protocol::Protocol;
use crate::{DataFile, Definition, Stamp, TableFiles, log, schema};

/// A snapshot that is this many entries behind is loaded afresh.
const FAR_BEHIND: u64 = 64;

/// A stream opens its tables for each batch, and a full load takes longer as their logs grow.
static RECENT: Mutex<BTreeMap<PathBuf, Snapshot>> = Mutex::new(BTreeMap::new());
const MOST_RECENT: usize = 64;

/// It is cheap to clone.
#[derive(Clone)]
pub struct Snapshot(pub(crate) Arc<Loaded>);

#[derive(Clone)]
pub(crate) struct Loaded {
    location: PathBuf,
    version: u64,
    stamp: Option<Stamp>,
    definition: Definition,
    files: Vec<DataFile>,
    /// At this version or an earlier one with the same definition.
    table: DeltaTable,
    /// What is known of the applications' versions.
    transactions: Arc<Mutex<HashMap<String, Option<i64>>>>,
    pub protocol: Protocol,
    /// The `metaData` action.
    pub metadata: Value,
    /// What keeps penstock from writing to it.
    unkept: Option<String>,
}

/// Whether a table has been created at `location`. It reads no file.
pub fn is_table(location: &Path) -> Result<bool> {
    let is_entry = |name: &str| name.starts_with(|first: char| first.is_ascii_digit());
    let log = log::folder(location);
    let names = penstock_storage::unless_absent(log.read_dir())
        .map_err(|cause| Error::io("list", &log, cause))?;
    Ok(names
        .into_iter()
        .flatten()
        .flatten()
        .any(|own| is_entry(&own.file_name().to_string_lossy())))
}

pub(crate) fn require_local(location: &Path) -> Result<()> {
    if is_url(location) {
        let message = format!("Delta tables in an object store, such as {}", location.display());
        return Err(Error::unsupported(message).hint("use a folder on a local or mounted disk"));
    }
    Ok(())
}

/// Waits for the `deltalake` crate.
pub(crate) fn wait<T>(
    location: &Path,
    work: impl IntoFuture<Output = DeltaResult<T>>,
) -> Result<T> {
    // It reads each entry of a log on a thread of its own. If those stayed, later work would go
    // round them all, and each would come to hold megabytes.
    static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
        let linger = Duration::from_millis(20);
        Builder::new_multi_thread().worker_threads(2).thread_keep_alive(linger).enable_all().build()
    });
    let runtime = RUNTIME.as_ref().map_err(Error::internal)?;
    blocking(|| runtime.block_on(async { work.await })).map_err(|cause| unreadable(location, cause))
}

fn unreadable(location: &Path, cause: impl Display) -> Error {
    Error::new(Code::Io, format!("cannot read the Delta table {}: {cause}", location.display()))
}

pub(crate) fn unread_feature(location: &Path, feature: &str) -> Error {
    Error::unsupported(format!("the Delta table {} has {feature}", location.display()))
        .hint("copy its rows to a table without that feature, with the tool that wrote it")
}

impl Snapshot {
    /// The newest version, or `None` if there is no table.
    pub fn open(location: &Path) -> Result<Option<Self>> {
        require_local(location)?;
        let place = location.canonicalize().unwrap_or_else(|_| location.to_owned());
        let known = RECENT.lock().remove(&place);
        let newest = match known.and_then(|own| own.caught_up()) {
            Some(newest) => newest,
            None if is_table(location)? => Self::load(location, None)?,
            None => return Ok(None),
        };
        let mut recent = RECENT.lock();
        if recent.len() >= MOST_RECENT {
            recent.pop_first();
        }
        recent.insert(place, newest.clone());
        Ok(Some(newest))
    }

    /// The next [`open`](Self::open) loads the table afresh, which is quick after a checkpoint.
    pub(crate) fn forget(&self) {
        RECENT.lock().remove(self.location());
    }

    /// The newest version, or `None` if the table is gone. If this is the newest, it reads no file.
    pub fn refreshed(&self) -> Result<Option<Self>> {
        self.caught_up().map_or_else(|| Self::open(self.location()), |own| Ok(Some(own)))
    }

    /// The newest version, if that needs no full load.
    fn caught_up(&self) -> Option<Self> {
        let stamp = |version| log::stamp(self.location(), version);
        let is_there = self.0.stamp.is_some() && stamp(self.version()) == self.0.stamp;
        if is_there && stamp(self.version() + 1).is_none() {
            return Some(self.clone());
        }
        let is_near = is_there && stamp(self.version() + FAR_BEHIND).is_none();
        is_near.then(|| self.followed()).flatten()
    }

    /// Applies the newer entries, which takes no longer as the log grows. `None` if one does more
    /// than add and remove distinct files, or cannot be read: a full load then has the say.
    fn followed(&self) -> Option<Self> {
        let mut next = Loaded::clone(&self.0);
        let mut transactions = self.0.transactions.lock().clone();
        while let Some(actions) = log::read_entry(self.location(), next.version + 1).ok()? {
            let (mut added, mut replaced) = (Vec::new(), HashSet::new());
            for action in actions {
                if action.meta_data.is_some() || action.protocol.is_some() {
                    return None;
                }
                for own in action.add.iter().chain(&action.remove) {
                    if own.deletion_vector.is_some() || !replaced.insert(own.file.path.clone()) {
                        return None;
                    }
                }
                added.extend(action.add.map(|own| own.file));
                if let Some(txn) = &action.txn {
                    let application = txn["appId"].as_str()?.to_owned();
                    transactions.insert(application, Some(txn["version"].as_i64()?));
                }
            }
            next.files.retain(|file| !replaced.contains(&file.path));
            next.files.extend(added);
            next.version += 1;
        }
        sort_by_age(&mut next.files);
        next.stamp = log::stamp(self.location(), next.version);
        next.transactions = Arc::new(Mutex::new(transactions));
        // If the table was replaced meanwhile, some of those entries were another table's.
        let is_same_table = log::stamp(self.location(), self.version()) == self.0.stamp;
        is_same_table.then(|| Self(Arc::new(next)))
    }

    /// The `deltalake` crate's view of this version or a later one.
    pub(crate) fn table_at(&self, version: u64) -> Result<DeltaTable> {
        let mut table = self.0.table.clone();
        if table.version() != Some(version) {
            wait(self.location(), table.load_version(version))?;
        }
        Ok(table)
    }

    /// This version or an earlier one.
    pub fn at_version(&self, version: u64) -> Result<Self> {
        if version == self.version() {
            return Ok(self.clone());
        }
        if version > self.version() || log::stamp(self.location(), version).is_none() {
            let (place, newest) = (self.location().display(), self.version());
            let message = format!("{place} has no version {version}; its newest is {newest}");
            let error = Error::invalid(message).condition("DELTA_VERSION_NOT_FOUND");
            return Err(error.hint("DESCRIBE HISTORY lists the versions"));
        }
        Self::load(self.location(), Some(version))
    }

    /// The version that was the newest at `time`, in microseconds since 1970.
    pub fn at_time(&self, time: i64) -> Result<Self> {
        let is_due =
            |entry: &Result<log::HistoryEntry>| !entry.as_ref().is_ok_and(|e| e.time > time);
        if let Some(entry) = self.history().find(is_due) {
            return self.at_version(entry?.version);
        }
        let time = DateTime::from_timestamp_micros(time).unwrap_or_default();
        let message = format!("{} has no version from {time} or before", self.location().display());
        let error =
            Error::invalid(message).condition("DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION");
        Err(error.hint("DESCRIBE HISTORY lists the versions"))
    }

    fn load(location: &Path, version: Option<u64>) -> Result<Self> {
        let location = location.canonicalize().map_err(|e| Error::io("read", location, e))?;
        // The table is the root of its store, as `deltalake` misreads a `%` in the folders above.
        let url = Url::parse("file:///").map_err(Error::internal)?;
        let table = wait(&location, async {
            let store = Arc::new(LocalFileSystem::new_with_prefix(&location)?);
            let builder =
                DeltaTableBuilder::from_url(url.clone())?.with_storage_backend(store, url);
            version.into_iter().fold(builder, DeltaTableBuilder::with_version).load().await
        })?;
        let state = table.snapshot().map_err(|cause| unreadable(&location, cause))?;
        let (metadata, layout, protocol) = parts(state).map_err(|e| unreadable(&location, e))?;
        let own = state.metadata();
        let definition = Definition {
            columns: schema::read(&layout).map_err(|error| error.context(location.display()))?,
            partition_columns: own.partition_columns().to_vec(),
            comment: own.description().map(str::to_owned),
            properties: own.configuration().clone().into_iter().collect(),
        };
        let properties = &definition.properties;
        if properties.get("delta.columnMapping.mode").is_some_and(|mode| mode != "none") {
            return Err(unread_feature(&location, "column mapping"));
        }
        let has_checks = properties.keys().any(|key| key.starts_with("delta.constraints."));
        let rule =
            schema::unkept_rule(&layout, false).or(has_checks.then_some("CHECK constraints"));
        let feature = protocol.unkept_feature().map(|name| format!("the feature {name}"));
        let (version, files) = (state.version(), live_files(&location, state)?);
        let (stamp, unkept) = (log::stamp(&location, version), rule.map(str::to_owned).or(feature));
        let loaded = Loaded {
            location,
            version,
            stamp,
            definition,
            files,
            table,
            transactions: Arc::default(),
            protocol,
            metadata,
            unkept,
        };
        Ok(Self(Arc::new(loaded)))
    }

    pub fn location(&self) -> &Path {
        &self.0.location
    }

    /// A table that is dropped and created again gets another.
    pub fn id(&self) -> &str {
        self.0.metadata["id"].as_str().unwrap_or_default()
    }

    pub fn version(&self) -> u64 {
        self.0.version
    }

    /// In microseconds since 1970.
    pub fn created(&self) -> Option<i64> {
        self.0.metadata["createdTime"].as_i64()?.checked_mul(1000)
    }

    pub fn definition(&self) -> &Definition {
        &self.0.definition
    }

    /// The least reader and writer versions of Delta that it needs, and its features.
    pub fn requirements(&self) -> (u32, u32, Vec<String>) {
        let protocol = &self.0.protocol;
        let features = Vec::from_iter(protocol.features());
        (protocol.min_reader_version, protocol.min_writer_version, features)
    }

    /// The oldest first.
    pub fn files(&self) -> &[DataFile] {
        &self.0.files
    }

    /// Its files in the partitions that one of `others` is in.
    pub fn files_in_partitions_of(&self, others: &[DataFile]) -> Result<Vec<DataFile>> {
        let table = self.table_of("", Vec::new());
        let key = |file: &DataFile| Ok(format!("{:?}", table.constants(file)?));
        let wanted = others.iter().map(key).collect::<Result<HashSet<_>>>()?;
        let keys = self.files().iter().map(key).collect::<Result<Vec<_>>>()?;
        let found = self.files().iter().zip(keys).filter(|(_, key)| wanted.contains(key));
        Ok(found.map(|(file, _)| file.clone()).collect())
    }

    /// All its rows. `name` is for plans and messages.
    pub fn table(&self, name: &str) -> TableFiles {
        self.table_of(name, self.files().to_vec())
    }

    /// The rows in `files`, with this version's columns.
    pub fn table_of(&self, name: &str, files: Vec<DataFile>) -> TableFiles {
        TableFiles::new(name, self.location(), self.definition(), files)
    }

    /// The version that a [`crate::Commit`] last recorded for `application`.
    pub fn transaction(&self, application: &str) -> Result<Option<i64>> {
        if let Some(known) = self.0.transactions.lock().get(application) {
            return Ok(*known);
        }
        let table = self.table_at(self.version())?;
        let found = wait(self.location(), async {
            table.snapshot()?.transaction_version(&*table.log_store(), application).await
        })?;
        self.0.transactions.lock().insert(application.to_owned(), found);
        Ok(found)
    }

    /// Fails if another writer has given the table a rule that penstock would not keep.
    pub fn check_writable(&self) -> Result<()> {
        let Some(rule) = &self.0.unkept else { return Ok(()) };
        let place = self.location().display();
        Err(Error::unsupported(format!("writing to the Delta table {place}, which has {rule}")))
    }
}

/// The metadata, the schema and the protocol.
fn parts(state: &DeltaTableState) -> serde_json::Result<(Value, Value, Protocol)> {
    let metadata = serde_json::to_value(state.metadata())?;
    let layout = serde_json::from_str(metadata["schemaString"].as_str().unwrap_or_default())?;
    Ok((metadata, layout, serde_json::from_value(serde_json::to_value(state.protocol())?)?))
}

fn sort_by_age(files: &mut [DataFile]) {
    files.sort_by(|a, b| (a.modification_time, &a.path).cmp(&(b.modification_time, &b.path)));
}

fn live_files(location: &Path, state: &DeltaTableState) -> Result<Vec<DataFile>> {
    // Only these have the paths as the log spells them, which a removal must repeat.
    let batches = state.add_actions_batches(false).map_err(|cause| unreadable(location, cause))?;
    let mut paths = Vec::new();
    for column in batches.iter().filter_map(|batch| batch.column_by_name("path")) {
        let column = arrow::compute::cast(column, &DataType::Utf8)?;
        paths.extend(column.as_string::<i32>().iter().flatten().map(str::to_owned));
    }
    let views = state.log_data();
    if paths.len() != views.num_files() {
        return Err(Error::internal("the files of a Delta table do not match their paths"));
    }
    let mut files = Vec::new();
    for (view, path) in views.iter().zip(paths) {
        if view.deletion_vector_descriptor().is_some() {
            return Err(unread_feature(location, "deletion vectors"));
        }
        files.push(DataFile {
            path,
            size: view.size().unsigned_abs(),
            modification_time: view.modification_time(),
            partition_values: view.partition_values_map().into_iter().collect(),
            stats: view.stats(),
        });
    }
    sort_by_age(&mut files);
    Ok(files)
}
