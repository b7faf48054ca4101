//! The change data feed: the rows that commits inserted, updated and deleted.

use penstock_core::{Error, Result};
use penstock_spark_values::{Field, Type};

use crate::log::{Action, FileAction};
use crate::snapshot::unread_feature;
use crate::{DataFile, HIDDEN_PREFIX, Snapshot, TableFiles};

const CHANGE_TYPE: &str = "_change_type";
const COMMIT_VERSION: &str = "_commit_version";

impl Snapshot {
    /// The changes after version `since`. Without one, every row is an insert of this version.
    pub fn change_feed(&self, name: &str, since: Option<u64>) -> Result<TableFiles> {
        let mut table = self.table_of(name, Vec::new());
        let shown =
            table.fields.iter().take_while(|own| !own.name.starts_with(HIDDEN_PREFIX)).count();
        let added = [Field::new(CHANGE_TYPE, Type::String), Field::new(COMMIT_VERSION, Type::Long)];
        table.fields.splice(shown..shown, added);
        let Some(since) = since else {
            let inserted = |file: &DataFile| labelled(file, Some("insert"), self.version());
            return Ok(TableFiles { files: self.files().iter().map(inserted).collect(), ..table });
        };
        let unknown = |why| Error::failed(format!("the changes of {name} are unknown, as {why}"));
        for (version, actions) in self.standing_entries(since + 1)?.map_err(unknown)? {
            let of = |pick: fn(&Action) -> &Option<FileAction>| actions.iter().flat_map(pick);
            // Where a writer has listed the changed rows, those stand for the whole commit.
            let mut files = Vec::from_iter(of(|own| &own.cdc).map(|own| (own, None)));
            if files.is_empty() {
                files.extend(of(|own| &own.remove).map(|own| (own, Some("delete"))));
                files.extend(of(|own| &own.add).map(|own| (own, Some("insert"))));
                files.retain(|(own, _)| own.data_change);
            }
            for (FileAction { file, deletion_vector, .. }, kind) in files {
                if deletion_vector.is_some() {
                    return Err(unread_feature(self.location(), "deletion vectors"));
                }
                let vacuumed = |_| unknown(format!("{} has been vacuumed", file.path));
                let size = file.place(self.location()).metadata().map_err(vacuumed)?.len();
                table.files.push(DataFile { size, ..labelled(file, kind, version) });
            }
        }
        Ok(table)
    }
}

fn labelled(file: &DataFile, kind: Option<&str>, version: u64) -> DataFile {
    let mut file = file.clone();
    file.partition_values.extend(kind.map(|kind| (CHANGE_TYPE.into(), Some(kind.into()))));
    file.partition_values.insert(COMMIT_VERSION.into(), Some(version.to_string()));
    file
}
