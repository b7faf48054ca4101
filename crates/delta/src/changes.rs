//! What happened to a table's rows between two versions.

use indexmap::IndexMap;
use penstock_core::Result;

use crate::log::FileAction;
use crate::snapshot::unread_feature;
use crate::{DataFile, Snapshot};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Changes {
    /// These files hold the new rows, in order. There are none if the rows are the same.
    Appended(Vec<DataFile>),
    /// Rows were changed or removed, first in this version.
    Rewritten(u64),
    /// It can no longer be told, for this reason.
    Unknown(String),
}

impl Snapshot {
    /// From the end of `version` to this one. Compaction is no change.
    pub fn changes_since(&self, version: u64) -> Result<Changes> {
        if version > self.version() {
            return Ok(Changes::Unknown(format!("the table has no version {version}")));
        }
        let entries = match self.standing_entries(version + 1)? {
            Ok(entries) => entries,
            Err(why) => return Ok(Changes::Unknown(why)),
        };
        let mut appended = IndexMap::new();
        for (version, actions) in entries {
            let (adds, removes): (Vec<_>, Vec<_>) =
                actions.into_iter().map(|action| (action.add, action.remove)).unzip();
            let removes: Vec<FileAction> = removes.into_iter().flatten().collect();
            if removes.iter().any(|remove| remove.data_change) {
                return Ok(Changes::Rewritten(version));
            }
            // A compaction of new files alone stands in for them, and outlasts a vacuum.
            let stands_in = !removes.is_empty()
                && removes.iter().all(|remove| appended.contains_key(&remove.file.path));
            if stands_in {
                removes.iter().for_each(|remove| appended[&remove.file.path] = None);
            }
            for add in adds.into_iter().flatten().filter(|add| add.data_change || stands_in) {
                if add.deletion_vector.is_some() {
                    return Err(unread_feature(self.location(), "deletion vectors"));
                }
                appended.insert(add.file.path.clone(), Some(add.file));
            }
        }
        let files: Vec<DataFile> = appended.into_values().flatten().collect();
        Ok(match files.iter().find(|file| !file.place(self.location()).exists()) {
            Some(gone) => Changes::Unknown(format!("its file {} has been vacuumed", gone.path)),
            None => Changes::Appended(files),
        })
    }
}
