//! The entries of a table's log, one for each version.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use penstock_core::{Error, NewFolders, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::{DataFile, Snapshot, durable};

pub type Stamp = (SystemTime, u64);

pub fn folder(location: &Path) -> PathBuf {
    location.join("_delta_log")
}

pub fn entry_path(location: &Path, version: u64) -> PathBuf {
    folder(location).join(format!("{version:020}.json"))
}

/// Tells an entry from that of another table which has since taken the same place.
pub fn stamp(location: &Path, version: u64) -> Option<Stamp> {
    let found = entry_path(location, version).metadata().ok()?;
    Some((found.modified().ok()?, found.len()))
}

/// A line of an entry. Other kinds of action leave it empty.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Action {
    pub add: Option<FileAction>,
    pub remove: Option<FileAction>,
    pub cdc: Option<FileAction>,
    pub txn: Option<Value>,
    pub meta_data: Option<Value>,
    pub protocol: Option<Value>,
    pub commit_info: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileAction {
    #[serde(flatten)]
    pub file: DataFile,
    #[serde(default)]
    pub data_change: bool,
    pub deletion_vector: Option<Value>,
}

/// `None` if the entry has been cleaned up.
pub fn read_entry(location: &Path, version: u64) -> Result<Option<Vec<Action>>> {
    let path = entry_path(location, version);
    let bytes = match std::fs::read(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(|cause| Error::io("read", &path, cause))?,
    };
    let actions: serde_json::Result<_> =
        serde_json::Deserializer::from_slice(&bytes).into_iter().collect();
    actions.map(Some).map_err(|cause| Error::io("read", &path, cause.into()))
}

/// Returns false, and changes nothing, if the version is there already.
pub fn write_entry(location: &Path, version: u64, entry: &[u8]) -> Result<bool> {
    let log = folder(location);
    if version > 0 || log.exists() {
        return durable::create_file(&entry_path(location, version), entry);
    }
    // Readers take a folder with an empty log for a damaged table, so the log appears whole.
    let _unless_written = NewFolders::down_to(location);
    durable::create_folder(location)?;
    let draft = tempfile::tempdir_in(location).map_err(|e| Error::io("write", location, e))?;
    durable::create_folder(&folder(draft.path()))?;
    durable::create_file(&entry_path(draft.path(), version), entry)?;
    let placed = std::fs::rename(folder(draft.path()), &log).map(|()| durable::sync_name(&log));
    match placed {
        Err(_) if log.exists() => Ok(false),
        placed => placed.map(|()| true).map_err(|cause| Error::io("write", &log, cause)),
    }
}

pub struct HistoryEntry {
    pub version: u64,
    /// In microseconds since 1970.
    pub time: i64,
    /// The entry's `commitInfo`, or null.
    pub details: Value,
}

impl Snapshot {
    /// From this version back to the oldest that the log still holds.
    pub fn history(&self) -> impl Iterator<Item = Result<HistoryEntry>> + '_ {
        (0..=self.version()).rev().map_while(|version| self.history_entry(version).transpose())
    }

    fn history_entry(&self, version: u64) -> Result<Option<HistoryEntry>> {
        let Some(actions) = read_entry(self.location(), version)? else { return Ok(None) };
        let details = actions.into_iter().find_map(|action| action.commit_info).unwrap_or_default();
        let written = || Some(DateTime::<Utc>::from(stamp(self.location(), version)?.0));
        let millis = (details["inCommitTimestamp"].as_i64().or(details["timestamp"].as_i64()))
            .or_else(|| written().map(|time| time.timestamp_millis()));
        let time = millis.unwrap_or_default().saturating_mul(1000);
        Ok(Some(HistoryEntry { version, time, details }))
    }
}
