//! The rows of PostgreSQL's tables, and then their changes, from a slot of logical replication.

mod decode;
mod snapshot;

use std::sync::Arc;

use penstock_core::{Code, Error, Result, is_interrupted};
use penstock_databases::{Address, Connection, Datum, Dialect, Param, Row};

use self::decode::Decoder;
use self::snapshot::Snapshot;
use crate::{Feed, Polled, Progress, unavailable_if_lost};

/// The place in the log up to which all transactions have been read.
const LOG: &str = "log";
/// Stands in for it while the tables are read.
const COPIED: &str = "copied";

pub struct Column {
    pub name: String,
    pub type_id: u32,
}

pub struct Table {
    pub schema: String,
    pub name: String,
    pub columns: Vec<Column>,
}

/// As PostgreSQL spells them.
pub type Values = Vec<Option<String>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Snapshot,
    Insert,
    Update,
    Delete,
}

pub struct Change {
    pub table: Arc<Table>,
    pub operation: Operation,
    /// Rises with each change of one row. It is 0 in the snapshot.
    pub sequence: i64,
    /// The key alone, and only if that changed, unless the table's replica identity is full.
    pub before: Option<Values>,
    pub after: Option<Values>,
}

#[derive(Clone)]
pub struct Capture {
    pub address: Address,
    pub slot: String,
    /// It is created if it is missing.
    pub publication: String,
    /// As SQL names them; none for all.
    pub tables: Vec<String>,
    pub takes_snapshot: bool,
}

pub struct Reader {
    capture: Capture,
    connection: Option<Connection>,
    /// The schemas and names of the tables, once they are known.
    wanted: Vec<Row>,
    snapshot: Option<Snapshot>,
    reached: Progress,
}

fn connect(address: &Address) -> Result<Connection> {
    let mut connection = Connection::open(address, Arc::new(is_interrupted))?;
    connection.script("SET datestyle = ISO; SET bytea_output = hex").map(|_| connection)
}

fn log_end(connection: &mut Connection) -> Result<i64> {
    Ok(connection.integer("SELECT (pg_current_wal_flush_lsn() - '0/0')::int8", &[])?.unwrap_or(0))
}

fn spelled(place: i64) -> Param<'static> {
    Param::text(format!("{:X}/{:X}", place >> 32, place as u32))
}

impl Reader {
    pub fn new(capture: Capture) -> Self {
        Self {
            capture,
            connection: None,
            wanted: Vec::new(),
            snapshot: None,
            reached: Progress::new(),
        }
    }

    fn with<T>(&mut self, work: impl FnOnce(&mut Self, &mut Connection) -> Result<T>) -> Result<T> {
        let done =
            self.connection.take().map_or_else(|| connect(&self.capture.address), Ok).and_then(
                |mut connection| {
                    work(self, &mut connection).inspect(|_| self.connection = Some(connection))
                },
            );
        done.map_err(|error| {
            self.snapshot = None;
            // The session of a process that was killed holds the slot for a moment longer.
            let is_passing = ["is active for PID", "administrator command", "system is"]
                .iter()
                .any(|own| error.message.contains(own));
            unavailable_if_lost(if is_passing { error.with_code(Code::Io) } else { error })
                .context(&self.capture.address)
        })
    }

    /// Drops a slot that an earlier start left, whose changes the snapshot holds.
    fn create_slot(&self, connection: &mut Connection) -> Result<()> {
        let Capture { slot, publication, tables, .. } = &self.capture;
        if connection
            .integer(
                "SELECT 1 FROM pg_publication WHERE pubname = ?::text",
                &[Param::text(publication)],
            )?
            .is_none()
        {
            let resolve = |own: &String| {
                Ok(connection
                    .fetch("SELECT ?::text::regclass::text", &[Param::text(own)], None)?
                    .1
                    .concat()
                    .iter()
                    .map(Datum::to_text)
                    .collect())
            };
            let names = tables.iter().map(resolve).collect::<Result<Vec<String>>>()?;
            let what = if names.is_empty() {
                "ALL TABLES".to_owned()
            } else {
                format!("TABLE {}", names.join(", "))
            };
            connection.script(&format!(
                "CREATE PUBLICATION {} FOR {what} WITH (publish_via_partition_root)",
                Dialect::Postgres.quote(publication)
            ))?;
        }
        let sql = "SELECT count(pg_drop_replication_slot(slot_name)::text) \
            FROM pg_replication_slots WHERE slot_name = ?::text AND database = current_database()";
        connection.integer(sql, &[Param::text(slot)])?;
        connection
            .integer(
                "SELECT 1 FROM pg_create_logical_replication_slot(?::text::name, 'pgoutput')",
                &[Param::text(slot)],
            )
            .map(drop)
    }

    /// A publication that was there before may hold other tables, or lack one.
    fn keep_wanted(
        &mut self,
        connection: &mut Connection,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        let sql = "SELECT schemaname::text, tablename::text FROM pg_publication_tables \
            WHERE pubname = ?::text \
            AND format('%I.%I', schemaname, tablename)::regclass = ?::text::regclass";
        let Capture { publication, tables, .. } = &self.capture;
        for table in &tables[self.wanted.len()..] {
            let found = connection
                .fetch(sql, &[Param::text(publication), Param::text(table)], None)?
                .1
                .pop();
            self.wanted.push(found.ok_or_else(|| {
                Error::failed(format!("the publication {publication} lacks the table {table}"))
                    .hint("add it with ALTER PUBLICATION")
            })?);
        }
        let is_own = |table: &Table, name: &Row| match &name[..] {
            [Datum::Text(schema), Datum::Text(own)] => {
                *schema == table.schema && *own == table.name
            }
            _ => false,
        };
        changes.retain(|change| {
            tables.is_empty() || self.wanted.iter().any(|name| is_own(&change.table, name))
        });
        Ok(())
    }

    fn slot_place(&self, connection: &mut Connection) -> Result<i64> {
        let sql = "SELECT (confirmed_flush_lsn - '0/0')::int8 FROM pg_replication_slots \
            WHERE slot_name = ?::text AND wal_status <> 'lost'";
        connection.integer(sql, &[Param::text(&self.capture.slot)])?.ok_or_else(|| {
            Error::failed(format!(
                "the slot {} is gone, and the changes that it held are lost",
                self.capture.slot
            ))
            .hint("start the stream afresh")
        })
    }

    fn advance(&self, connection: &mut Connection, place: i64) -> Result<()> {
        if self.slot_place(connection)? < place {
            connection.integer(
                "SELECT 1 FROM pg_replication_slot_advance(?::text::name, ?::text::pg_lsn)",
                &[Param::text(&self.capture.slot), spelled(place)],
            )?;
        }
        Ok(())
    }

    fn copy(
        &mut self,
        connection: &mut Connection,
        from: &Progress,
        most: usize,
    ) -> Result<Polled<Change>> {
        let mut snapshot = match self.snapshot.take().filter(|_| self.reached == *from) {
            Some(snapshot) => snapshot,
            None if from.is_empty() => {
                self.create_slot(connection).and_then(|()| Snapshot::take(&self.capture, true))?
            }
            None => Snapshot::take(&self.capture, false)?,
        };
        let items = if self.capture.takes_snapshot { snapshot.next(most)? } else { Vec::new() };
        if items.is_empty() {
            let mut progress = snapshot.seen;
            progress.retain(|_, _| self.capture.takes_snapshot);
            progress.insert(LOG.to_owned(), self.slot_place(connection)?);
            return Ok(Polled { items, progress, lag: 1 });
        }
        self.snapshot = Some(snapshot);
        Ok(Polled {
            progress: [(COPIED.to_owned(), from.get(COPIED).unwrap_or(&0) + items.len() as i64)]
                .into(),
            items,
            lag: 1,
        })
    }

    fn follow(
        &self,
        connection: &mut Connection,
        from: &Progress,
        start: i64,
        most: usize,
    ) -> Result<Polled<Change>> {
        self.advance(connection, start)?;
        let sql = "SELECT (lsn - '0/0')::int8, xid::text::int8, data \
            FROM pg_logical_slot_peek_binary_changes(?::text::name, ?::text::pg_lsn, ?::int8::int4, \
            'proto_version', '1', 'publication_names', ?::text)";
        let (end, most) = (log_end(connection)?.max(start), most.min(i32::MAX as usize));
        let params = [
            Param::text(&self.capture.slot),
            spelled(end),
            Param::integer(most as i64),
            Param::text(Dialect::Postgres.quote(&self.capture.publication)),
        ];
        let (rows, mut decoder, mut items, mut last) =
            (connection.fetch(sql, &params, None)?.1, Decoder::default(), Vec::new(), start);
        for row in &rows {
            if let [Datum::Integer(place), Datum::Integer(transaction), Datum::Bytes(message)] =
                &row[..]
            {
                items.extend(
                    decoder
                        .read(message, *place)?
                        .filter(|_| !snapshot::has_seen(from, *transaction)),
                );
                last = *place;
            }
        }
        // It stops only after a whole transaction, whose last row is its commit.
        let reached = if rows.len() >= most { last } else { end.max(last) };
        let mut progress =
            if snapshot::is_past(from, reached) { Progress::new() } else { from.clone() };
        progress.insert(LOG.to_owned(), reached);
        if rows.is_empty() {
            // Nothing here needs storing, and the log of other tables must not pile up.
            self.advance(connection, reached)?;
        }
        Ok(Polled { items, progress, lag: (end - reached).max(0) as u64 })
    }
}

impl Feed<Change> for Reader {
    fn poll(&mut self, from: &Progress, most: usize) -> Result<Polled<Change>> {
        let polled = self.with(|own, connection| {
            let mut polled = match from.get(LOG) {
                Some(start) => own.follow(connection, from, *start, most),
                None => own.copy(connection, from, most),
            }?;
            own.keep_wanted(connection, &mut polled.items).map(|()| polled)
        })?;
        self.reached.clone_from(&polled.progress);
        Ok(polled)
    }

    fn confirm(&mut self, reached: &Progress) -> Result<()> {
        reached
            .get(LOG)
            .map_or(Ok(()), |place| self.with(|own, connection| own.advance(connection, *place)))
    }

    fn has_news(&mut self) -> Result<bool> {
        self.with(|own, connection| Ok(Some(&log_end(connection)?) > own.reached.get(LOG)))
    }
}
