//! Dynamic SQL row

use penstock_core::{Batch, Code, Error, Output, Place, Result, Stateful, Task};
use penstock_databases::{Connection, Row};
use penstock_hop_model::Variables;
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{ValueType, strings};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Answer, Joining};
use crate::session::Session;
use crate::values::field_of;

/// Runs the query that each row holds, and repeats the row for each of its results.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DynamicSqlRow {
    /// The connection.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The field with the query.
    #[schemars(extend("inject" = "sql_fieldname"))]
    sql_fieldname: String,
    /// A query with the same columns, which names the new fields.
    #[schemars(extend("inject" = "sql"))]
    sql: String,
    /// Replaces variables in the queries.
    #[schemars(extend("inject" = "replace_vars"))]
    replace_vars: bool,
    /// The most results for one row. 0 is all.
    #[schemars(extend("inject" = "rowlimit"))]
    rowlimit: usize,
    /// A row without results goes on, with nulls.
    #[schemars(extend("inject" = "outer_join"))]
    outer_join: bool,
    /// A query that equals the one before is not run again.
    #[schemars(extend("inject" = "query_only_on_change"))]
    query_only_on_change: bool,
}

impl Transform for DynamicSqlRow {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let session = Session::of(cx, &self.connection)?;
        let query =
            cx.main().column(&self.sql_fieldname)?.as_type(cx.rules(), ValueType::String)?;
        let columns =
            session.ask(cx, |connection| connection.describe(&cx.resolve(&self.sql), &[]))?;
        let fields = Vec::from_iter(
            columns.iter().map(|own| field_of(&session.profile, own).with_origin(cx.name())),
        );
        let mut output = cx.input().clone();
        output.merge(&fields);
        let task = Task::stateful(Querying {
            query,
            variables: self.replace_vars.then(|| cx.variables().clone()),
            limit: Some(self.rowlimit).filter(|limit| *limit > 0),
            repeats: self.query_only_on_change,
            last: None,
            joining: Joining {
                session,
                fields,
                is_outer: self.outer_join,
                code: "DynamicSQLRow001",
            },
        });
        Ok(Step::new(output, task).placed(Place::Submitter))
    }
}

struct Querying {
    query: Column,
    variables: Option<Variables>,
    limit: Option<usize>,
    repeats: bool,
    last: Option<(String, Vec<Row>)>,
    joining: Joining,
}

impl Querying {
    fn answer(&mut self, connection: &mut Connection, sql: &str) -> Answer {
        let sql = self.variables.as_ref().map_or(sql.to_owned(), |own| own.resolve(sql));
        if let Some((_, rows)) = self.last.as_ref().filter(|(last, _)| *last == sql) {
            return Ok(rows.clone());
        }
        let (columns, rows) = connection.attempt(|own| own.fetch(&sql, &[], self.limit))?;
        let kinds = columns.iter().map(|own| field_of(&self.joining.session.profile, own).kind);
        if !rows.is_empty() && !kinds.eq(self.joining.fields.iter().map(|field| field.kind)) {
            return Err(Error::bad_value(
                "the query's columns differ from the template's in number or type",
            ));
        }
        self.last = self.repeats.then(|| (sql, rows.clone()));
        Ok(rows)
    }
}

impl Stateful for Querying {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let (queries, session) = (self.query.values(&batch)?, self.joining.session.clone());
        let answers: Vec<super::Answer> = session.with(out.cx().run(), |connection| {
            let answer = |sql: Option<&str>| match self.answer(connection, sql.unwrap_or_default())
            {
                Err(error) if error.code != Code::BadValue => Err(error),
                answer => Ok(answer),
            };
            strings(&queries)?.iter().map(answer).collect()
        })?;
        out.cx().counters().input.add(answers.iter().flatten().map(Vec::len).sum());
        self.joining.emit(&batch, answers, out)
    }
}
