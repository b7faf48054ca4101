//! Update

use penstock_core::{Error, Failure, Result};
use penstock_databases::{Connection, Datum};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Target;
use super::insert_update::{Key, Value, mapping};
use crate::bound::Bound;
use crate::writer::{Write, Written};

/// Updates the table's rows that each row's key finds, where values differ.
///
/// # Differences from Hop
///
/// - A row sees the updates before it, also with `use_batch`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Update {
    /// The connection.
    #[schemars(extend("inject" = "CONNECTIONNAME"))]
    connection: String,
    /// The table's schema.
    #[serde(rename = "lookup/schema")]
    #[schemars(extend("inject" = "SCHEMA_NAME"))]
    schema: String,
    /// The table.
    #[serde(rename = "lookup/table")]
    #[schemars(extend("inject" = "TABLE_NAME"))]
    table: String,
    /// After a failure, whole multiples of this many rows stay.
    #[schemars(extend("inject" = "COMMIT_SIZE"))]
    commit: String,
    /// Sends every update, so that a missing key is no error.
    #[schemars(extend("inject" = "SKIP_LOOKUP"))]
    skip_lookup: bool,
    /// A row whose key is missing goes on.
    #[schemars(extend("inject" = "IGNORE_LOOKUP_FAILURE"))]
    error_ignored: bool,
    /// A new Boolean field that says whether the key was found.
    #[schemars(extend("inject" = "FLAG_FIELD"))]
    ignore_flag_field: String,
    /// Has no effect, as all rows are written by the batch.
    #[schemars(extend("inject" = "BATCH_UPDATE"))]
    use_batch: bool,
    /// The conditions that find a row.
    #[serde(rename = "lookup/key")]
    keys: Vec<Key>,
    /// The columns to set.
    #[serde(rename = "lookup/value")]
    values: Vec<Value>,
}

impl Transform for Update {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let target = Target::new(
            cx,
            &self.connection,
            &self.schema,
            &self.table,
            mapping(cx, &self.keys, &self.values, |_| true)?,
        )?;
        let (looks_up, is_lenient, has_error_hop) =
            (!self.skip_lookup, self.error_ignored, cx.has_error_hop());
        let mut writing = target.writing(cx, &self.commit, |target| Updating {
            target,
            looks_up,
            is_lenient,
            has_error_hop,
        })?;
        let flag = Some(&self.ignore_flag_field).filter(|name| !name.is_empty());
        writing.added.extend(flag.map(|name| Field::new(name, ValueType::Boolean)));
        Ok(writing.step(cx))
    }
}

struct Updating {
    target: Target,
    looks_up: bool,
    is_lenient: bool,
    has_error_hop: bool,
}

impl Write for Updating {
    const CODE: &str = "UPD001";

    fn write(
        &mut self,
        connection: &mut Connection,
        bound: &Bound,
        rows: &[usize],
    ) -> Result<Written> {
        let key_names = self.target.mapping.key_names.join(", ");
        let (statements, mut written) = (self.target.statements(connection)?, Written::default());
        for run in statements.runs(bound, rows) {
            let found = match self.looks_up {
                true => statements.look_up(connection, bound, run)?,
                false => super::Found { changed: run.to_vec(), missing: Vec::new() },
            };
            for &row in found.missing.iter().filter(|_| !self.is_lenient) {
                let problem = statements.missing(bound, row);
                if !self.has_error_hop {
                    return Err(Error::bad_value(problem));
                }
                written
                    .rejected
                    .push(Failure::new(row, problem).field(&key_names).code(Self::CODE));
            }
            written.updated += statements.update(connection, bound, &found.changed)?;
            written.added.extend(
                run.iter()
                    .map(|row| vec![Datum::Boolean(found.missing.binary_search(row).is_err())]),
            );
        }
        Ok(written)
    }
}
