//! Opens the database, and runs transactions on it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use penstock_control::{Refusal, Result, Time};
use rusqlite::{Connection, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use crate::Records;
use crate::records::refusal;

/// A released migration never changes. `user_version` counts those that were applied.
const MIGRATIONS: [&str; 1] = [include_str!("../migrations/01.sql")];
const MOST_IDLE_READERS: usize = 4;

pub struct Store {
    path: PathBuf,
    writer: Mutex<Connection>,
    readers: Mutex<Vec<Connection>>,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let mut writer = connect(path)?;
        let format: usize =
            writer.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(refusal)?;
        if format > MIGRATIONS.len() {
            let (path, known) = (path.display(), MIGRATIONS.len());
            let message =
                format!("{path} has format {format}, and this penstock reads up to {known}");
            return Err(Refusal::conflict("newer_format", message));
        }
        writer.pragma_update(None, "journal_mode", "WAL").map_err(refusal)?;
        Migrations::new(MIGRATIONS.map(M::up).into())
            .to_latest(&mut writer)
            .map_err(Refusal::storage)?;
        Ok(Self { path: path.to_owned(), writer: Mutex::new(writer), readers: Mutex::default() })
    }

    /// All of `change` is on the disk when this returns, or none of it.
    pub fn write<T>(&self, now: Time, change: impl FnOnce(&Records) -> Result<T>) -> Result<T> {
        let mut writer = self.writer.lock();
        let transaction =
            writer.transaction_with_behavior(TransactionBehavior::Immediate).map_err(refusal)?;
        let result = change(&Records { connection: &transaction, now })?;
        transaction.commit().map_err(refusal).map(|()| result)
    }

    /// `look` sees one state throughout, and waits for no writer.
    pub fn read<T>(&self, now: Time, look: impl FnOnce(&Records) -> Result<T>) -> Result<T> {
        let idle = self.readers.lock().pop();
        let mut reader = idle.map_or_else(|| connect(&self.path), Ok)?;
        let result = look(&Records { connection: &*reader.transaction().map_err(refusal)?, now });
        let mut readers = self.readers.lock();
        readers.truncate(MOST_IDLE_READERS - 1);
        readers.push(reader);
        result
    }

    /// Copies one state of the database to a new file, while writes go on.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let copy = connect(&self.path)?.execute("VACUUM INTO ?", [path.to_string_lossy()]);
        copy.map(drop).map_err(refusal)
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path).map_err(refusal)?;
    connection.busy_timeout(Duration::from_secs(30)).map_err(refusal)?;
    connection.set_prepared_statement_cache_capacity(128);
    let settings = "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON";
    connection.execute_batch(settings).map_err(refusal).map(|()| connection)
}
