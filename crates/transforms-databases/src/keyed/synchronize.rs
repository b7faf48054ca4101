//! Synchronize after merge

use penstock_core::{Error, Failure, Result};
use penstock_databases::{Connection, Rows};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Mapping, Target};
use crate::bound::Bound;
use crate::writer::{Write, Written};

/// Inserts, updates or deletes for each row, as one of its fields says. Every row is passed on.
///
/// # Differences from Hop
///
/// - Operations on one key apply in row order, also with `use_batch`.
/// - With an error hop on PostgreSQL, only the bad rows are rejected. Hop loses good ones too.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Synchronize {
    /// The connection.
    #[schemars(extend("inject" = "CONNECTION_NAME"))]
    connection: String,
    /// The table's schema.
    #[serde(rename = "lookup/schema")]
    #[schemars(extend("inject" = "SHEMA_NAME"))]
    schema: String,
    /// The table.
    #[serde(rename = "lookup/table")]
    #[schemars(extend("inject" = "TABLE_NAME"))]
    table: String,
    /// Each row names its table.
    #[schemars(extend("inject" = "TABLE_NAME_IN_FIELD"))]
    tablename_in_field: bool,
    /// The field that does.
    #[schemars(extend("inject" = "TABLE_NAME_FIELD"))]
    tablename_field: String,
    /// After a failure, whole multiples of this many rows stay.
    #[schemars(extend("inject" = "COMMIT_SIZE"))]
    commit: String,
    /// Has no effect, as all rows are written by the batch.
    #[schemars(extend("inject" = "USE_BATCH_UPDATE"))]
    use_batch: bool,
    /// The field that names the operation.
    #[schemars(extend("inject" = "OPERATION_ORDER_FIELD"))]
    operation_order_field: String,
    /// Its value for an insert.
    #[schemars(extend("inject" = "ORDER_INSERT"))]
    order_insert: String,
    /// Its value for an update.
    #[schemars(extend("inject" = "ORDER_UPDATE"))]
    order_update: String,
    /// Its value for a delete.
    #[schemars(extend("inject" = "ORDER_DELETE"))]
    order_delete: String,
    /// An update or a delete of a missing key is an error.
    #[schemars(extend("inject" = "PERFORM_LOOKUP"))]
    perform_lookup: bool,
    /// The conditions that find a row.
    #[serde(rename = "lookup/key")]
    keys: Vec<Key>,
    /// The columns to set.
    #[serde(rename = "lookup/value")]
    values: Vec<Value>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Key {
    /// The table's column.
    #[schemars(extend("inject" = "TABLE_FIELD"))]
    field: String,
    /// As for Insert / update.
    #[schemars(extend("inject" = "COMPARATOR"))]
    condition: String,
    /// The input's field.
    #[schemars(extend("inject" = "STREAM_FIELD1"))]
    name: String,
    /// The upper end for `BETWEEN`.
    #[schemars(extend("inject" = "STREAM_FIELD2"))]
    name2: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Value {
    /// The table's column.
    #[schemars(extend("inject" = "UPDATE_TABLE_FIELD"))]
    name: String,
    /// The input's field.
    #[schemars(extend("inject" = "STREAM_FIELD"))]
    rename: String,
    /// Whether it is updated too, which it is by default.
    #[schemars(extend("inject" = "UPDATE"))]
    update: Option<bool>,
}

impl Transform for Synchronize {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut mapping = Mapping::default();
        self.keys.iter().try_for_each(|own| {
            mapping.key(cx, &own.field, &own.condition, [&own.name, &own.name2])
        })?;
        self.values.iter().try_for_each(|own| {
            mapping.value(cx, &own.name, &own.rename, own.update != Some(false))
        })?;
        let operation = mapping.sent.add(&cx.main(), &self.operation_order_field)?;
        let table = self
            .tablename_in_field
            .then(|| mapping.sent.add(&cx.main(), &self.tablename_field))
            .transpose()?;
        let words = [&self.order_delete, &self.order_update, &self.order_insert]
            .map(|word| cx.resolve(word));
        let (looks_up, has_error_hop) = (self.perform_lookup, cx.has_error_hop());
        let target = Target::new(cx, &self.connection, &self.schema, &self.table, mapping)?;
        let write =
            |target| Synchronizing { target, operation, table, words, looks_up, has_error_hop };
        Ok(target.writing(cx, &self.commit, write)?.step(cx))
    }
}

struct Synchronizing {
    target: Target,
    operation: usize,
    table: Option<usize>,
    /// For a delete, an update and an insert.
    words: [String; 3],
    looks_up: bool,
    has_error_hop: bool,
}

impl Write for Synchronizing {
    const CODE: &str = "SUYNC001";
    const PASSES_REJECTED: bool = true;

    fn write(
        &mut self,
        connection: &mut Connection,
        bound: &Bound,
        rows: &[usize],
    ) -> Result<Written> {
        let (mut written, key_names, field) =
            (Written::default(), self.target.mapping.key_names.join(", "), self.table);
        let table_of = |row: usize| field.map(|field| bound.datum(row, field).to_text());
        for rows in rows.chunk_by(|&a, &b| table_of(a) == table_of(b)) {
            if let Some(table) = table_of(rows[0]).filter(|table| *table != self.target.named.table)
            {
                (self.target.named.table, self.target.statements) = (table, None);
            }
            let statements = self.target.statements(connection)?;
            for run in statements.runs(bound, rows) {
                let word = |row: usize| bound.datum(row, self.operation).to_text();
                if run.iter().any(|&row| word(row).is_empty()) {
                    return Err(Error::bad_value("the operation's field is empty"));
                }
                let [mut deleted, mut updated, inserted] = self.words.each_ref().map(|own| {
                    Vec::from_iter(run.iter().copied().filter(|&row| word(row) == *own))
                });
                if self.looks_up {
                    let (to_delete, to_update) = (
                        statements.look_up(connection, bound, &deleted)?,
                        statements.look_up(connection, bound, &updated)?,
                    );
                    for &row in to_delete.missing.iter().chain(&to_update.missing) {
                        let problem = statements.missing(bound, row);
                        if !self.has_error_hop {
                            return Err(Error::bad_value(problem));
                        }
                        written
                            .rejected
                            .push(Failure::new(row, problem).field(&key_names).code(Self::CODE));
                    }
                    deleted.retain(|row| to_delete.missing.binary_search(row).is_err());
                    updated = to_update.changed;
                }
                written.updated += statements.delete(connection, bound, &deleted)?
                    + statements.update(connection, bound, &updated)?;
                written.inserted += statements.insert(connection, bound, &inserted)?;
            }
        }
        Ok(written)
    }
}
