//! Takes back the commits of a job that was not published.

use std::collections::{BTreeSet, HashSet};

use chrono::Utc;
use penstock_core::{Error, Result};
use serde_json::{Value, json};

use crate::commit::{addition, removal, transaction};
use crate::log::{Action, read_entry, write_entry};
use crate::{DataFile, Snapshot};

const RESTORES: &str = "restores";

pub struct CommitSummary {
    pub version: u64,
    /// Its `commitInfo`.
    pub details: Value,
    /// Whether it changes rows or columns, which a compaction does not.
    pub is_change: bool,
}

impl CommitSummary {
    /// The id of the job that made it.
    pub fn job(&self) -> Option<&str> {
        self.details["penstock"]["job"].as_str()
    }
}

fn details(actions: &[Action]) -> Value {
    actions.iter().find_map(|action| action.commit_info.clone()).unwrap_or_default()
}

/// Commits with their versions, or else why they are not known.
pub(crate) type Entries = std::result::Result<Vec<(u64, Vec<Action>)>, String>;

impl Snapshot {
    /// The commits from `first` on, oldest first, but for those that were taken back.
    pub(crate) fn standing_entries(&self, first: u64) -> Result<Entries> {
        let (mut entries, mut next) = (Vec::new(), Some(self.version()));
        while let Some(version) = next.filter(|version| *version >= first) {
            let Some(actions) = read_entry(self.location(), version)? else {
                return Ok(Err(format!("the log no longer holds version {version}")));
            };
            // To a reader that saw what was taken back, the rollback is a change like any other.
            let restored = details(&actions)["penstock"][RESTORES].as_u64();
            next = restored.filter(|restored| (first..=version).contains(&(restored + 1)));
            if next.is_none() {
                entries.push((version, actions));
                next = version.checked_sub(1);
            }
        }
        entries.reverse();
        Ok(Ok(entries))
    }

    /// The commits that stand after version `since`, or all. `None` if the log has lost some.
    pub fn commits_since(&self, since: Option<u64>) -> Result<Option<Vec<CommitSummary>>> {
        let summary = |(version, actions): (u64, Vec<Action>)| {
            let is_change = actions.iter().any(|own| {
                own.meta_data.is_some() || own.add.iter().chain(&own.remove).any(|f| f.data_change)
            });
            CommitSummary { version, details: details(&actions), is_change }
        };
        let entries = self.standing_entries(since.map_or(0, |since| since + 1))?;
        Ok(entries.ok().map(|entries| entries.into_iter().map(summary).collect()))
    }

    /// Commits the rows, columns and stream positions of an earlier version again.
    pub fn roll_back(&self, version: u64, mut provenance: Value) -> Result<()> {
        let (old, now, place) =
            (self.at_version(version)?, Utc::now().timestamp_millis(), self.location());
        provenance[RESTORES] = version.into();
        let mut actions = vec![json!({ "commitInfo": {
            "timestamp": now,
            "operation": "RESTORE",
            "operationParameters": { "version": version.to_string() },
            "penstock": provenance,
        }})];
        actions.extend(
            (old.0.metadata != self.0.metadata).then(|| json!({ "metaData": old.0.metadata })),
        );
        let entries = self.standing_entries(version + 1)?.map_err(Error::failed)?;
        let markers = entries.iter().flat_map(|(_, own)| own).filter_map(|own| own.txn.as_ref());
        for application in BTreeSet::from_iter(markers.filter_map(|own| own["appId"].as_str())) {
            actions.push(transaction(application, old.transaction(application)?.unwrap_or(0), now));
        }
        actions.extend(files_only_in(self, &old).map(|file| removal(file, true, now)));
        for file in files_only_in(&old, self) {
            if !file.place(place).exists() {
                let message = format!("version {version} of {} has been vacuumed", place.display());
                return Err(Error::failed(message));
            }
            actions.push(addition(file, true));
        }
        let entry = String::from_iter(actions.iter().map(|action| format!("{action}\n")));
        match write_entry(place, self.version() + 1, entry.as_bytes())? {
            true => Ok(()),
            false => {
                Err(Error::failed(format!("another writer changed {} meanwhile", place.display())))
            }
        }
    }
}

fn files_only_in<'a>(own: &'a Snapshot, other: &'a Snapshot) -> impl Iterator<Item = &'a DataFile> {
    let others: HashSet<_> = other.files().iter().map(|file| &file.path).collect();
    own.files().iter().filter(move |file| !others.contains(&file.path))
}
