//! Delete

use penstock_core::Result;
use penstock_databases::Connection;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Mapping, Target};
use crate::bound::Bound;
use crate::writer::{Write, Written};

/// Deletes the table's rows that each row's key finds, and passes every row on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Delete {
    /// The connection.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The table's schema.
    #[serde(rename = "lookup/schema")]
    #[schemars(extend("inject" = "schema"))]
    schema: String,
    /// The table.
    #[serde(rename = "lookup/table")]
    #[schemars(extend("inject" = "table"))]
    table: String,
    /// After a failure, whole multiples of this many rows stay deleted.
    #[schemars(extend("inject" = "commit"))]
    commit: String,
    /// The conditions that find a row.
    #[serde(rename = "lookup/key")]
    keys: Vec<Key>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Key {
    /// The table's column.
    #[schemars(extend("inject" = "field"))]
    field: String,
    /// As for Insert / update.
    #[schemars(extend("inject" = "condition"))]
    condition: String,
    /// The input's field.
    #[schemars(extend("inject" = "name"))]
    name: String,
    /// The upper end for `BETWEEN`.
    #[schemars(extend("inject" = "name2"))]
    name2: String,
}

impl Transform for Delete {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut mapping = Mapping::default();
        self.keys.iter().try_for_each(|own| {
            mapping.key(cx, &own.field, &own.condition, [&own.name, &own.name2])
        })?;
        let target = Target::new(cx, &self.connection, &self.schema, &self.table, mapping)?;
        Ok(target.writing(cx, &self.commit, Deleting)?.step(cx))
    }
}

struct Deleting(Target);

impl Write for Deleting {
    const CODE: &str = "DEL001";

    fn write(
        &mut self,
        connection: &mut Connection,
        bound: &Bound,
        rows: &[usize],
    ) -> Result<Written> {
        let updated = self.0.statements(connection)?.delete(connection, bound, rows)?;
        Ok(Written { updated, ..Written::default() })
    }
}
