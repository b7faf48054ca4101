//! The changes of a PostgreSQL table as rows: its columns, `_operation` and `_sequence`.

use std::sync::Arc;

use penstock_core::{Batch, Error, Result, is_interrupted};
use penstock_databases::{Connection, Datum, Dialect, Param, Row};
use penstock_feeds::postgres::{Change, Operation, Values};
use penstock_feeds::unavailable_if_lost;
use penstock_spark_values::{Field, Type, Zone};

use crate::Options;
use crate::values::{arrays, field_of};

const ADDED: [(&str, Type); 2] = [("_operation", Type::String), ("_sequence", Type::Long)];

fn ask<T>(
    options: &Options,
    question: impl FnOnce(&mut Connection, &str) -> Result<T>,
) -> Result<T> {
    let (address, table) = (options.address()?, options.require("table")?);
    if address.dialect != Dialect::Postgres {
        return Err(Error::unsupported(
            "following the changes of a database other than PostgreSQL",
        ));
    }
    Connection::open(&address, Arc::new(is_interrupted))
        .and_then(|mut connection| question(&mut connection, table))
        .map_err(unavailable_if_lost)
}

pub fn fields(options: &Options) -> Result<Vec<Field>> {
    let columns = ask(options, |connection, table| {
        connection.describe(&format!("SELECT * FROM {table}"), &[])
    })?;
    Ok(columns
        .iter()
        .map(field_of)
        .chain(ADDED.map(|(name, kind)| Field::new(name, kind)))
        .collect())
}

/// The columns of the primary key.
pub fn key_of(options: &Options) -> Result<Vec<String>> {
    let sql = "SELECT attname::text FROM pg_index \
        JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey) \
        WHERE indisprimary AND indrelid = ?::text::regclass";
    ask(options, |connection, table| {
        Ok(connection
            .fetch(sql, &[Param::text(table)], None)?
            .1
            .concat()
            .iter()
            .map(Datum::to_text)
            .collect())
    })
}

/// An update of the key is a delete and an insert.
pub fn batch(changes: &[Change], fields: &[Field], key: &[String], zone: Zone) -> Result<Batch> {
    let mut rows = Vec::<Row>::new();
    for change in changes {
        let text = |values: &Values, name: &str| {
            values.get(change.table.columns.iter().position(|own| own.name == name)?)?.clone()
        };
        let mut push = |values: &Values, operation: &'static str| {
            let datum = |field: &Field| match (text(values, &field.name), &field.data_type) {
                (Some(text), Type::Binary) => hex::decode(text.trim_start_matches("\\x"))
                    .map_or(Datum::Null, |own| Datum::Bytes(own.into())),
                (text, _) => text.map_or(Datum::Null, |own| Datum::Text(own.into())),
            };
            rows.push(
                fields[..fields.len() - ADDED.len()]
                    .iter()
                    .map(datum)
                    .chain([Datum::Text(operation.into()), Datum::Integer(change.sequence)])
                    .collect(),
            );
        };
        match (&change.before, &change.after) {
            (Some(before), Some(after))
                if key.iter().any(|name| text(before, name) != text(after, name)) =>
            {
                push(before, "delete");
                push(after, "insert");
            }
            (_, Some(after)) if change.operation == Operation::Snapshot => push(after, "snapshot"),
            (_, Some(after)) => {
                push(after, if change.operation == Operation::Insert { "insert" } else { "update" })
            }
            (before, None) => before.iter().for_each(|own| push(own, "delete")),
        }
    }
    Ok(Batch::new(arrays(fields, &rows, zone)?, rows.len()))
}
