//! Table exists and Column exists

use penstock_core::{Error, Result};
use penstock_databases::Datum;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, ValueType};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, Argument, Questions, every_column};
use crate::session::Session;
use crate::table::Named;

/// Says for each row whether the table that it names exists.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TableExists {
    /// The connection.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The tables' schema.
    #[schemars(extend("inject" = "schemaname"))]
    schemaname: String,
    /// The field that names the table.
    #[schemars(extend("inject" = "tablenamefield"))]
    tablenamefield: String,
    /// The new Boolean field.
    #[schemars(extend("inject" = "resultfieldname"))]
    resultfieldname: String,
}

/// Says for each row whether a table has the column that it names.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ColumnExists {
    /// The connection.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The table's schema.
    #[schemars(extend("inject" = "schemaname"))]
    schemaname: String,
    /// The table.
    #[schemars(extend("inject" = "tablename"))]
    tablename: String,
    /// Each row names its table.
    #[serde(rename = "istablenameInfield")]
    #[schemars(extend("inject" = "istablenameInfield"))]
    is_table_in_field: bool,
    /// The field that does.
    #[schemars(extend("inject" = "tablenamefield"))]
    tablenamefield: String,
    /// The field that names the column.
    #[schemars(extend("inject" = "columnnamefield"))]
    columnnamefield: String,
    /// The new Boolean field.
    #[schemars(extend("inject" = "resultfieldname"))]
    resultfieldname: String,
}

/// The arguments are the schema, the table and perhaps a column.
fn step(
    cx: &PlanContext,
    connection: &str,
    arguments: Vec<Argument>,
    result: &str,
) -> Result<Step> {
    if result.is_empty() {
        return Err(Error::invalid("the result field has no name"));
    }
    let answer: Answer = Box::new(|profile, connection, arguments| {
        let text = |at: usize| arguments.get(at).map(|own| own.clone().unwrap_or_default());
        let named =
            Named { schema: text(0).unwrap_or_default(), table: text(1).unwrap_or_default() };
        let table = if named.table.is_empty() { None } else { named.find(profile, connection)? };
        let exists = table
            .is_some_and(|table| text(2).is_none_or(|column| table.find_column(&column).is_some()));
        Ok(vec![vec![Datum::Boolean(exists)]])
    });
    let added = vec![Field::new(cx.resolve(result), ValueType::Boolean)];
    Ok(Questions {
        session: Session::of(cx, connection)?,
        arguments,
        kept: every_column(cx),
        added,
        answer,
    }
    .step(cx))
}

impl Transform for TableExists {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let arguments =
            vec![Argument::fixed(cx, &self.schemaname), Argument::field(cx, &self.tablenamefield)?];
        step(cx, &self.connection, arguments, &self.resultfieldname)
    }
}

impl Transform for ColumnExists {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let table = if self.is_table_in_field {
            Argument::field(cx, &self.tablenamefield)?
        } else {
            Argument::fixed(cx, &self.tablename)
        };
        let arguments = vec![
            Argument::fixed(cx, &self.schemaname),
            table,
            Argument::field(cx, &self.columnnamefield)?,
        ];
        step(cx, &self.connection, arguments, &self.resultfieldname)
    }
}
