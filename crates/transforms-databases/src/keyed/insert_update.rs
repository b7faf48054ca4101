//! Insert / update

use penstock_core::Result;
use penstock_databases::Connection;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Mapping, Target};
use crate::bound::Bound;
use crate::writer::{Write, Written};

/// Inserts each row whose key is not in the table, and updates the table's rows where values differ.
///
/// # Differences from Hop
///
/// - With an error hop on PostgreSQL, only the bad rows are rejected. Hop loses good ones too.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InsertUpdate {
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
    /// Only inserts.
    #[schemars(extend("inject" = "DO_NOT"))]
    update_bypassed: bool,
    /// The conditions that find a row.
    #[serde(rename = "lookup/key")]
    keys: Vec<Key>,
    /// The columns to set.
    #[serde(rename = "lookup/value")]
    values: Vec<Value>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Key {
    /// The table's column.
    #[schemars(extend("inject" = "KEY_LOOKUP"))]
    field: String,
    /// `=`, `= ~NULL`, `<>`, `<`, `<=`, `>`, `>=`, `LIKE`, `BETWEEN`, `IS NULL` or `IS NOT NULL`.
    #[schemars(extend("inject" = "KEY_CONDITION"))]
    condition: String,
    /// The input's field.
    #[schemars(extend("inject" = "KEY_STREAM"))]
    name: String,
    /// The upper end for `BETWEEN`.
    #[schemars(extend("inject" = "KEY_STREAM2"))]
    name2: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Value {
    /// The table's column.
    #[schemars(extend("inject" = "UPDATE_LOOKUP"))]
    name: String,
    /// The input's field.
    #[schemars(extend("inject" = "UPDATE_STREAM"))]
    rename: String,
    /// For Insert / update: whether it is updated too.
    #[schemars(extend("inject" = "UPDATE_FLAG"))]
    update: bool,
}

impl Default for Value {
    fn default() -> Self {
        Self { name: String::new(), rename: String::new(), update: true }
    }
}

pub(super) fn mapping(
    cx: &PlanContext,
    keys: &[Key],
    values: &[Value],
    updates: fn(bool) -> bool,
) -> Result<Mapping> {
    let mut mapping = Mapping::default();
    keys.iter()
        .try_for_each(|own| mapping.key(cx, &own.field, &own.condition, [&own.name, &own.name2]))?;
    values
        .iter()
        .try_for_each(|own| mapping.value(cx, &own.name, &own.rename, updates(own.update)))?;
    Ok(mapping)
}

impl Transform for InsertUpdate {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let updates: fn(bool) -> bool = if self.update_bypassed { |_| false } else { |own| own };
        let target = Target::new(
            cx,
            &self.connection,
            &self.schema,
            &self.table,
            mapping(cx, &self.keys, &self.values, updates)?,
        )?;
        Ok(target.writing(cx, &self.commit, Upserting)?.step(cx))
    }
}

struct Upserting(Target);

impl Write for Upserting {
    const CODE: &str = "ISU001";

    fn write(
        &mut self,
        connection: &mut Connection,
        bound: &Bound,
        rows: &[usize],
    ) -> Result<Written> {
        let (statements, mut written) = (self.0.statements(connection)?, Written::default());
        for run in statements.runs(bound, rows) {
            let found = statements.look_up(connection, bound, run)?;
            written.updated += statements.update(connection, bound, &found.changed)?;
            written.inserted += statements.insert(connection, bound, &found.missing)?;
        }
        Ok(written)
    }
}
