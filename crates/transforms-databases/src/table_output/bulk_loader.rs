//! PostgreSQL bulk loader

use penstock_core::{Error, Result};
use penstock_databases::Dialect;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::ValueType;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Inserting;
use crate::bound::Sent;
use crate::profile::Profile;
use crate::session::Session;
use crate::table::Named;
use crate::writer::{Commits, Writing};

/// Loads all rows into a PostgreSQL table or none, as text that the server reads by the column's type.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BulkLoader {
    /// The connection.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The table's schema.
    #[schemars(extend("inject" = "schema"))]
    schema: String,
    /// The table.
    #[schemars(extend("inject" = "table"))]
    table: String,
    /// Another database on the same server.
    #[serde(rename = "db_override")]
    #[schemars(extend("inject" = "db_name_override"))]
    database: String,
    /// `INSERT`, or `TRUNCATE` to empty the table first if there are rows.
    #[schemars(extend("inject" = "load_action"))]
    load_action: String,
    /// The fields and their columns.
    #[serde(rename = "mapping")]
    mappings: Vec<Mapping>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Mapping {
    /// The table's column.
    #[schemars(extend("inject" = "stream_name"))]
    stream_name: String,
    /// The input's field.
    #[schemars(extend("inject" = "field_name"))]
    field_name: String,
    /// `DATE` leaves the time out, and `DATETIME` keeps milliseconds.
    #[schemars(extend("inject" = "date_mask"))]
    date_mask: String,
}

impl Transform for BulkLoader {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut profile = Profile::load(&cx.host().project, cx.variables(), &self.connection)?;
        if profile.dialect() != Dialect::Postgres || self.mappings.is_empty() {
            return Err(Error::invalid(
                "it needs a connection to PostgreSQL, and the fields to load",
            ));
        }
        profile.address.set("database", &cx.resolve(&self.database));
        profile.address.set("stringtype", "unspecified");
        let sent = self.mappings.iter().map(|own| {
            let column = cx.main().column(&own.field_name)?;
            let mut field = column.field().clone();
            let is_date = field.kind.is_date();
            match own.date_mask.to_uppercase().as_str() {
                "DATE" if is_date => (field.kind, field.precision) = (ValueType::Date, 1),
                "DATETIME" if is_date => (field.kind, field.precision) = (ValueType::Date, -1),
                _ => field.precision = -1,
            }
            column.as_field(cx.rules(), &field)
        });
        let sent = Sent(sent.collect::<Result<_>>()?);
        profile.spells_numbers = true;
        let (session, named) = (
            Session::in_run(cx.execution(), profile),
            Named::new(|text| cx.resolve(text), &self.schema, &self.table),
        );
        let inserting = Inserting {
            truncates: [false, self.load_action.eq_ignore_ascii_case("truncate")],
            truncates_for_good: true,
            ..Inserting::new(
                cx,
                &session,
                named.require_name()?,
                self.mappings.iter().map(|own| own.stream_name.clone()).collect(),
            )
        };
        Ok(Writing::new(cx, session, sent, Commits::AtEnd, inserting).step(cx))
    }
}
