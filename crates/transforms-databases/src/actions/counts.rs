//! Evaluate rows number in a table, and Wait for SQL

use std::time::{Duration, Instant};

use penstock_core::{Batch, Error, Result};
use penstock_hop_pipeline::{Outcome, Rows};
use penstock_hop_workflow::{Action, ActionContext, InspectContext};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{inspect, named};
use crate::session::Session;
use crate::values::{arrays, field_of};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Counting {
    /// The connection.
    connection: String,
    /// The table's schema.
    schemaname: String,
    /// The table.
    tablename: String,
    /// Counts the rows of a query instead.
    is_custom_sql: bool,
    /// That query.
    custom_sql: String,
    /// Replaces variables in it.
    is_usevars: bool,
    /// How the count compares with the limit.
    success_condition: Condition,
    /// Adds the query's rows to the result.
    add_rows_result: bool,
    /// Removes the result's rows first.
    clear_result_rows: bool,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
enum Condition {
    #[default]
    #[serde(rename = "rows_count_equal")]
    Equal,
    #[serde(rename = "rows_count_different")]
    Different,
    #[serde(rename = "rows_count_smaller")]
    Smaller,
    #[serde(rename = "rows_count_smaller_equal")]
    AtMost,
    #[serde(rename = "rows_count_greater")]
    Greater,
    #[serde(rename = "rows_count_greater_equal")]
    AtLeast,
}

impl Counting {
    fn count(&self, cx: &ActionContext, session: &Session) -> Result<(u64, Rows)> {
        let (profile, mut count, mut kept) = (&*session.profile, 0, Rows::default());
        session.with(cx.run, |connection| {
            if !self.is_custom_sql {
                let table =
                    named(cx, &self.schemaname, &self.tablename)?.open(profile, connection)?.quoted;
                count = connection
                    .integer(&format!("SELECT COUNT(*) FROM {table}"), &[])?
                    .unwrap_or(0)
                    .unsigned_abs();
                return Ok(());
            }
            let sql = if self.is_usevars {
                cx.resolve(&self.custom_sql)?
            } else {
                self.custom_sql.clone()
            };
            connection.attempt(|connection| {
                connection.query(&sql, &[], &mut |columns, rows| {
                    let length = rows.len();
                    if self.add_rows_result {
                        kept.schema = if count == 0 {
                            columns.iter().map(|own| field_of(profile, own)).collect()
                        } else {
                            kept.schema.clone()
                        };
                        kept.batches.push(Batch::new(
                            arrays(&kept.schema, rows, profile.rules.zone)?,
                            length,
                        ));
                    }
                    count += length as u64;
                    Ok(true)
                })
            })
        })?;
        Ok((count, kept))
    }

    /// `limit` is the setting that the count is held against.
    fn holds(
        &self,
        cx: &ActionContext,
        session: &Session,
        limit: &str,
    ) -> Result<(bool, u64, Rows)> {
        let (limit, (count, rows)) =
            (cx.number("limit", limit)?.unwrap_or(0), self.count(cx, session)?);
        let holds = match self.success_condition {
            Condition::Equal => count == limit,
            Condition::Different => count != limit,
            Condition::Smaller => count < limit,
            Condition::AtMost => count <= limit,
            Condition::Greater => count > limit,
            Condition::AtLeast => count >= limit,
        };
        Ok((holds, count, rows))
    }

    fn hand_over(&self, rows: Rows, outcome: &mut Outcome) -> Result<()> {
        if self.is_custom_sql && self.clear_result_rows || outcome.rows.is_empty() {
            outcome.rows = rows;
        } else if !rows.is_empty() {
            if !rows.schema.iter().map(|own| own.kind).eq(outcome
                .rows
                .schema
                .iter()
                .map(|own| own.kind))
            {
                return Err(Error::failed("the query's rows differ from those of the result")
                    .hint("clear the result's rows"));
            }
            outcome.rows.batches.extend(rows.batches);
        }
        Ok(())
    }
}

/// Succeeds if the number of a table's or a query's rows meets a condition.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EvalTableContent {
    #[serde(rename = ".")]
    counting: Counting,
    /// The number that the count is held against.
    limit: String,
}

impl Action for EvalTableContent {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        inspect(cx, &self.counting.connection)
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let (holds, count, rows) = self.counting.holds(
            cx,
            &Session::for_action(cx, &self.counting.connection)?,
            &self.limit,
        )?;
        outcome.lines_read = count;
        self.counting.hand_over(rows, outcome).map(|()| holds)
    }
}

/// Waits until the number of a table's or a query's rows meets a condition.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WaitForSql {
    #[serde(rename = ".")]
    counting: Counting,
    /// The number that the count is held against.
    rows_count_value: String,
    /// The most seconds to wait. 0 is no limit.
    maximum_timeout: String,
    /// The seconds between two counts; 60 by default.
    check_cycle_time: String,
    /// Succeeds even when the time is up.
    success_on_timeout: bool,
}

impl Action for WaitForSql {
    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        inspect(cx, &self.counting.connection)
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let seconds = |what, setting| {
            Ok::<_, Error>(
                cx.number(what, setting)?.filter(|own| *own > 0).map(Duration::from_secs),
            )
        };
        let patience = seconds("timeout", &self.maximum_timeout)?.unwrap_or(Duration::MAX);
        let (pause, started) = (
            seconds("cycle time", &self.check_cycle_time)?.unwrap_or(Duration::from_secs(60)),
            Instant::now(),
        );
        loop {
            let session = Session::for_action(cx, &self.counting.connection)?;
            if let (true, _, rows) = self.counting.holds(cx, &session, &self.rows_count_value)? {
                return self.counting.hand_over(rows, outcome).map(|()| true);
            }
            drop(session);
            let Some(left) = patience.checked_sub(started.elapsed()) else {
                return Ok(self.success_on_timeout);
            };
            cx.run.sleep(pause.min(left))?;
        }
    }
}
