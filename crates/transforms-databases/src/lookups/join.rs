//! Database join

use penstock_core::{Batch, Error, Output, Place, Result, Stateful, Task};
use penstock_databases::lexer;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Asking, Joining};
use crate::bound::Sent;
use crate::scripts::script_of;
use crate::session::Session;
use crate::values::field_of;

/// Runs a query for each row, and repeats the row for each of its results.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DatabaseJoin {
    /// The connection.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The query.
    #[schemars(extend("inject" = "sql"))]
    sql: String,
    /// A file that holds it instead.
    #[schemars(extend("inject" = "SQL_FROM_FILE"))]
    sql_from_file: String,
    /// Replaces variables in it.
    #[schemars(extend("inject" = "replace_vars"))]
    replace_vars: bool,
    /// The most results for one row. 0 is all.
    #[schemars(extend("inject" = "rowlimit"))]
    rowlimit: usize,
    /// A row without results goes on, with nulls.
    #[schemars(extend("inject" = "outer_join"))]
    outer_join: bool,
    /// Equal values are asked for once.
    #[schemars(extend("inject" = "cache"))]
    cache: bool,
    /// How many answers are kept; 0 for 200,000.
    #[schemars(extend("inject" = "cache_size"))]
    cache_size: i64,
    /// The field for each question mark.
    #[serde(rename = "parameter/field")]
    parameters: Vec<Parameter>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Parameter {
    /// The input's field.
    #[schemars(extend("inject" = "NAME"))]
    name: String,
    /// Has no effect: the field's own type is sent.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "TYPE"))]
    kind: String,
}

impl Transform for DatabaseJoin {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (session, sql) = (
            Session::of(cx, &self.connection)?,
            script_of(cx.variables(), &self.sql, &self.sql_from_file, self.replace_vars)?,
        );
        let sent = Sent(
            self.parameters.iter().map(|own| cx.main().column(&own.name)).collect::<Result<_>>()?,
        );
        let marks = lexer::count_marks(session.profile.dialect(), &sql);
        if marks != sent.0.len() {
            return Err(Error::invalid(format!(
                "there are {marks} question marks and {} parameters",
                sent.0.len()
            )));
        }
        let columns = session
            .ask(cx, |connection| connection.describe(&sql, &sent.kinds(&session.profile)))?;
        let fields = Vec::from_iter(
            columns.iter().map(|own| field_of(&session.profile, own).with_origin(cx.name())),
        );
        let mut output = cx.input().clone();
        output.merge(&fields);
        let mut asking =
            Asking::new(sql, Some(self.rowlimit).filter(|limit| *limit > 0), self.cache);
        asking.capacity = usize::try_from(self.cache_size)
            .ok()
            .filter(|size| *size > 0)
            .unwrap_or(asking.capacity);
        let joining = Joining { session, fields, is_outer: self.outer_join, code: "DBJOIN001" };
        // A query may change things too, so on a cluster it runs once.
        Ok(Step::new(output, Task::stateful(Join { sent, asking, joining }))
            .placed(Place::Submitter))
    }
}

struct Join {
    sent: Sent,
    asking: Asking,
    joining: Joining,
}

impl Stateful for Join {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let session = &self.joining.session;
        let bound = self.sent.bind(&session.profile, &batch)?;
        let answers = session.with(out.cx().run(), |connection| {
            self.asking.answers(connection, &bound, batch.len())
        })?;
        out.cx().counters().input.add(std::mem::take(&mut self.asking.fetched));
        self.joining.emit(&batch, answers, out)
    }
}
