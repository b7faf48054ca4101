//! How far each stream has written, kept in the database that it writes to.

use penstock_core::{Code, Result};

use crate::{Connection, Param};

const TABLE: &str = "penstock_streams";

impl Connection {
    /// Call it outside a transaction: it creates the table if that is missing.
    pub fn last_step(&mut self, stream: &str) -> Result<Option<i64>> {
        match self
            .integer(&format!("SELECT step FROM {TABLE} WHERE stream = ?"), &[Param::text(stream)])
        {
            Err(error) if error.code == Code::BadValue => self
                .script(&format!(
                    "CREATE TABLE {TABLE} (stream VARCHAR(200) PRIMARY KEY, step BIGINT NOT NULL)"
                ))
                .map(|_| None),
            found => found,
        }
    }

    /// Call it within the transaction that writes the step's rows.
    pub fn record_step(&mut self, stream: &str, step: i64) -> Result<()> {
        let params = [Param::integer(step), Param::text(stream)];
        // A step that is recorded already fails on the key.
        match self.execute(
            &format!("UPDATE {TABLE} SET step = ? WHERE stream = ? AND step < {step}"),
            &params,
        )? {
            0 => self
                .execute(&format!("INSERT INTO {TABLE} (step, stream) VALUES (?, ?)"), &params)
                .map(drop),
            _ => Ok(()),
        }
    }
}
