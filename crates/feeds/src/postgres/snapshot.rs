//! Reads a publication's tables as they were at one moment, after the slot was made.

use std::collections::VecDeque;
use std::sync::Arc;

use penstock_core::Result;
use penstock_databases::{Connection, Datum, Dialect, Param, Row};

use super::{Capture, Change, Column, Operation, Table, connect};
use crate::Progress;

/// The first transaction that had not begun.
const UNBEGUN: &str = "unbegun";
/// Each transaction that had not ended has a key with this start.
const RUNNING: &str = "running ";
/// Every transaction that it saw had committed before this place in the log.
const TAKEN: &str = "taken";
const MOST_ROWS: usize = 100_000;

pub struct Snapshot {
    connection: Connection,
    tables: VecDeque<Arc<Table>>,
    has_cursor: bool,
    /// Tells which of the slot's transactions are in it already.
    pub seen: Progress,
}

pub fn has_seen(progress: &Progress, transaction: i64) -> bool {
    // The log gives the low half of a transaction's number.
    progress.get(UNBEGUN).is_some_and(|first| {
        (transaction.wrapping_sub(*first) as i32) < 0
            && !progress.contains_key(&format!("{RUNNING}{}", transaction as u32))
    })
}

pub fn is_past(progress: &Progress, place: i64) -> bool {
    progress.get(TAKEN).is_none_or(|taken| place > *taken)
}

impl Snapshot {
    /// After an attempt that broke off, no change may be left out: it could be of one of its rows.
    pub fn take(capture: &Capture, is_first: bool) -> Result<Self> {
        let mut connection = connect(&capture.address)?;
        connection.script("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")?;
        let sql = format!(
            "SELECT '{UNBEGUN}', pg_snapshot_xmax(pg_current_snapshot())::text::int8 \
             UNION ALL SELECT '{TAKEN}', (pg_current_wal_insert_lsn() - '0/0')::int8 \
             UNION ALL SELECT '{RUNNING}' || own::text::int8 % 4294967296, 1 \
             FROM pg_snapshot_xip(pg_current_snapshot()) own"
        );
        let facts = connection.fetch(&sql, &[], None)?.1;
        let seen = facts
            .iter()
            .filter(|_| is_first)
            .filter_map(|row| Some((row.first()?.to_text(), row.get(1)?.as_integer()?)))
            .collect();
        let sql = "SELECT schemaname::text, tablename::text, attname::text, atttypid::int8 \
             FROM pg_publication_tables \
             JOIN pg_attribute ON attrelid = format('%I.%I', schemaname, tablename)::regclass \
             WHERE pubname = ?::text AND attnum > 0 AND NOT attisdropped AND attgenerated = '' \
             ORDER BY 1, 2, attnum";
        let columns = connection.fetch(sql, &[Param::text(&capture.publication)], None)?.1;
        let column = |row: &Row| Column {
            name: row[2].to_text(),
            type_id: row[3].as_integer().unwrap_or(0) as u32,
        };
        let table = |rows: &[Row]| {
            Arc::new(Table {
                schema: rows[0][0].to_text(),
                name: rows[0][1].to_text(),
                columns: rows.iter().map(column).collect(),
            })
        };
        Ok(Self {
            tables: columns.chunk_by(|one, next| one[..2] == next[..2]).map(table).collect(),
            connection,
            has_cursor: false,
            seen,
        })
    }

    /// None at the end.
    pub fn next(&mut self, most: usize) -> Result<Vec<Change>> {
        while let Some(table) = self.tables.front().cloned() {
            if !std::mem::replace(&mut self.has_cursor, true) {
                let quote = |name: &str| Dialect::Postgres.quote(name);
                let columns = Vec::from_iter(table.columns.iter().map(|own| {
                    format!(
                        "CASE WHEN num_nulls({0}) = 0 THEN format('%s', {0}) END",
                        quote(&own.name)
                    )
                }));
                self.connection.script(&format!(
                    "CLOSE ALL; DECLARE copying NO SCROLL CURSOR FOR SELECT {} FROM {}.{}",
                    columns.join(", "),
                    quote(&table.schema),
                    quote(&table.name)
                ))?;
            }
            // The name keeps a prepared statement from serving two tables.
            let rows = self
                .connection
                .fetch(
                    &format!("FETCH {} FROM copying -- {}", most.min(MOST_ROWS), self.tables.len()),
                    &[],
                    None,
                )?
                .1;
            if !rows.is_empty() {
                let values = |row: Row| {
                    row.into_iter()
                        .map(|own| {
                            if let Datum::Text(text) = own { Some(text.into_owned()) } else { None }
                        })
                        .collect()
                };
                return Ok(rows
                    .into_iter()
                    .map(|row| Change {
                        table: table.clone(),
                        operation: Operation::Snapshot,
                        sequence: 0,
                        before: None,
                        after: Some(values(row)),
                    })
                    .collect());
            }
            (_, self.has_cursor) = (self.tables.pop_front(), false);
        }
        Ok(Vec::new())
    }
}
