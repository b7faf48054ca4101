//! SQL and Truncate tables

use penstock_core::{Error, Result};
use penstock_hop_pipeline::Outcome;
use penstock_hop_values::Value;
use penstock_hop_workflow::{Action, ActionContext, InspectContext};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{inspect, named};
use crate::scripts::{Counts, read_script};
use crate::session::Session;

/// Runs statements. Those before one that fails stay done.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Sql {
    /// The connection.
    connection: String,
    /// The statements.
    sql: String,
    /// They come from a file.
    sqlfromfile: bool,
    /// That file.
    sqlfilename: String,
    /// Its encoding.
    sqlfilename_encoding: String,
    /// Replaces variables in them.
    #[serde(rename = "useVariableSubstitution")]
    replaces_variables: bool,
    /// Sends them whole, not split at semicolons.
    #[serde(rename = "sendOneStatement")]
    is_whole: bool,
}

impl Action for Sql {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        inspect(cx, &self.connection)
    }

    fn run(&self, cx: &ActionContext, _: &mut Outcome) -> Result<bool> {
        let script = match self.sqlfromfile {
            true => {
                read_script(&cx.path(&self.sqlfilename)?, &cx.resolve(&self.sqlfilename_encoding)?)?
            }
            false => self.sql.clone(),
        };
        let script = if self.replaces_variables { cx.resolve(&script)? } else { script };
        Session::for_action(cx, &self.connection)?
            .with(cx.run, |own| Counts::of_script(own, &script, self.is_whole))
            .map(|_| true)
    }
}

/// Empties tables.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TruncateTables {
    /// The connection.
    connection: String,
    /// The result rows name the tables, with a table and then a schema.
    arg_from_previous: bool,
    /// The tables.
    #[serde(rename = "fields/field")]
    tables: Vec<Table>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Table {
    /// The table.
    name: String,
    /// Its schema.
    schemaname: String,
}

impl Action for TruncateTables {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        inspect(cx, &self.connection)
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let (session, mut tables) = (Session::for_action(cx, &self.connection)?, Vec::new());
        for batch in outcome.rows.batches.iter().filter(|_| self.arg_from_previous) {
            for row in 0..batch.len() {
                let text = |at: usize| match outcome.rows.schema.get(at) {
                    Some(field) => Ok(Value::at(batch.column(at), field.kind, row)?
                        .as_str()
                        .unwrap_or_default()
                        .to_owned()),
                    None => Ok::<_, Error>(String::new()),
                };
                tables.push(named(cx, &text(1)?, &text(0)?)?);
            }
        }
        for own in self.tables.iter().filter(|_| !self.arg_from_previous) {
            tables.push(named(cx, &own.schemaname, &own.name)?);
        }
        outcome.lines_deleted = 0;
        for table in tables {
            session.with(cx.run, |connection| {
                let statement =
                    connection.dialect.truncate(&table.open(&session.profile, connection)?.quoted);
                connection.attempt(|own| own.script(&statement))
            })?;
            outcome.lines_deleted += 1;
        }
        Ok(true)
    }
}
