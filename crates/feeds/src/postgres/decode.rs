//! The messages of `pgoutput`, in version 1 of its protocol.

use std::collections::HashMap;
use std::sync::Arc;

use penstock_core::{Error, Result};

use super::{Change, Column, Operation, Table, Values};

#[derive(Default)]
pub struct Decoder {
    tables: HashMap<u32, Arc<Table>>,
}

struct Bytes<'a>(&'a [u8]);

fn damaged() -> Error {
    Error::failed("PostgreSQL sent a change that cannot be read")
}

fn not_sent(table: &str) -> Error {
    let message = format!(
        "an update of {table} left a large value as it was, which PostgreSQL does not send"
    );
    Error::failed(message)
        .hint(format!("run ALTER TABLE {table} REPLICA IDENTITY FULL, and start the stream afresh"))
}

impl<'a> Bytes<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(damaged)
    }

    fn number(&mut self, length: usize) -> Result<u32> {
        Ok(self.take(length)?.iter().fold(0, |sum, byte| sum << 8 | u32::from(*byte)))
    }

    fn text(&mut self, length: usize) -> Result<String> {
        String::from_utf8(self.take(length)?.to_vec())
            .map_err(|_| Error::unsupported("changes of a database whose encoding is not UTF-8"))
    }

    fn name(&mut self) -> Result<String> {
        let name = self.text(self.0.iter().position(|own| *own == 0).ok_or_else(damaged)?)?;
        self.take(1).map(|_| name)
    }

    /// A large value that has not changed is not sent again, and must be taken from `before`.
    fn values(&mut self, table: &Table, before: Option<&Values>) -> Result<Values> {
        let mut values = Values::new();
        for at in 0..self.number(2)? as usize {
            values.push(match self.take(1)? {
                b"n" => None,
                b"t" => Some(self.number(4).and_then(|length| self.text(length as usize))?),
                _ => {
                    let old = before.and_then(|own| own.get(at).cloned().flatten());
                    Some(old.ok_or_else(|| not_sent(&table.name))?)
                }
            });
        }
        Ok(values)
    }
}

impl Decoder {
    pub fn read(&mut self, message: &[u8], sequence: i64) -> Result<Option<Change>> {
        let mut bytes = Bytes(message);
        let operation = match bytes.take(1)? {
            b"R" => return self.describe(bytes).map(|()| None),
            b"T" => {
                return Err(Error::failed(
                    "a table was truncated, which a stream of its changes cannot follow",
                )
                .hint("start the stream afresh"));
            }
            b"I" => Operation::Insert,
            b"U" => Operation::Update,
            b"D" => Operation::Delete,
            _ => return Ok(None),
        };
        let table = self.tables.get(&bytes.number(4)?).cloned().ok_or_else(damaged)?;
        let (mut before, mut after) = (None, None);
        while let Ok(kind) = bytes.take(1) {
            let values = Some(bytes.values(&table, before.as_ref())?);
            *if kind == b"N" { &mut after } else { &mut before } = values;
        }
        Ok(Some(Change { table, operation, sequence, before, after }))
    }

    fn describe(&mut self, mut bytes: Bytes) -> Result<()> {
        let (id, schema, name, _identity) =
            (bytes.number(4)?, bytes.name()?, bytes.name()?, bytes.take(1)?);
        let columns = (0..bytes.number(2)?).map(|_| {
            let (_flags, name, type_id, _modifier) =
                (bytes.take(1)?, bytes.name()?, bytes.number(4)?, bytes.take(4)?);
            Ok(Column { name, type_id })
        });
        self.tables
            .insert(id, Arc::new(Table { schema, name, columns: columns.collect::<Result<_>>()? }));
        Ok(())
    }
}
