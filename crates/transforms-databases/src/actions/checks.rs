//! Check DB connections, Table exists and Columns exist

use std::time::Duration;

use penstock_core::{Error, LogLevel, Result, quoted};
use penstock_hop_pipeline::Outcome;
use penstock_hop_workflow::{Action, ActionContext, InspectContext};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{inspect, named};
use crate::session::Session;

/// Succeeds if every connection can be opened.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CheckConnections {
    /// The connections.
    #[serde(rename = "connections/connection")]
    connections: Vec<Checked>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Checked {
    /// The connection.
    name: String,
    /// How long it is held open.
    waitfor: String,
    /// `millisecond`, `second`, `minute` or `hour`.
    waittime: String,
}

impl Action for CheckConnections {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        self.connections.iter().try_for_each(|own| inspect(cx, &own.name))
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let check = |own: &Checked| {
            let unit = [("second", 1000), ("minute", 60_000), ("hour", 3_600_000)]
                .into_iter()
                .find(|(name, _)| own.waittime.eq_ignore_ascii_case(name));
            let millis = cx
                .number::<u64>("wait", &own.waitfor)?
                .unwrap_or(0)
                .saturating_mul(unit.map_or(1, |(_, size)| size));
            Session::for_action(cx, &own.name)?
                .with(cx.run, |_| cx.run.sleep(Duration::from_millis(millis)))
        };
        outcome.errors = self
            .connections
            .iter()
            .filter_map(|own| check(own).err())
            .map(|error| cx.report(error))
            .count() as u64;
        cx.run.check().map(|()| outcome.errors == 0)
    }
}

/// Succeeds if a table or a view exists.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TableExists {
    /// The connection.
    connection: String,
    /// The table's schema.
    schemaname: String,
    /// The table.
    tablename: String,
}

impl Action for TableExists {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        inspect(cx, &self.connection)
    }

    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let (session, named) = (
            Session::for_action(cx, &self.connection)?,
            named(cx, &self.schemaname, &self.tablename)?,
        );
        session.with(cx.run, |connection| Ok(named.find(&session.profile, connection)?.is_some()))
    }
}

/// Succeeds if a table has all of some columns, in this letter case.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ColumnsExist {
    /// The connection.
    connection: String,
    /// The table's schema.
    schemaname: String,
    /// The table.
    tablename: String,
    /// The columns.
    #[serde(rename = "fields/field")]
    columns: Vec<Column>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Column {
    /// The column.
    name: String,
}

impl Action for ColumnsExist {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        inspect(cx, &self.connection)
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        if self.columns.is_empty() {
            return Err(Error::invalid("no column is listed"));
        }
        let (session, named) = (
            Session::for_action(cx, &self.connection)?,
            named(cx, &self.schemaname, &self.tablename)?,
        );
        let table = session.with(cx.run, |connection| named.open(&session.profile, connection))?;
        let names = self.columns.iter().map(|own| cx.variables.resolve(&own.name));
        let missing =
            Vec::from_iter(names.filter(|name| table.columns.iter().all(|own| own.name != *name)));
        missing.iter().for_each(|name| {
            cx.log(LogLevel::Basic, &format!("{} has no column {}", table.quoted, quoted(name)))
        });
        outcome.errors = missing.len() as u64;
        Ok(missing.is_empty())
    }
}
