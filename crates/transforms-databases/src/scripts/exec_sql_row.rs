//! Execute row SQL script

use penstock_core::{Code, Error, Result};
use penstock_databases::{Connection, Rows};
use penstock_hop_model::local_path;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{CountFields, Counts, read_script};
use crate::bound::{Bound, Sent};
use crate::session::Session;
use crate::writer::{Commits, Write, Writing, Written};

/// Runs the statements that each row holds.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExecSqlRow {
    /// The connection.
    #[schemars(extend("inject" = "CONNECTION_NAME"))]
    connection: String,
    /// The field with the statements.
    #[schemars(extend("inject" = "SQL_FIELD_NAME"))]
    sql_field: String,
    /// That field names a file that holds them.
    #[serde(rename = "sqlFromfile")]
    #[schemars(extend("inject" = "READ_SQL_FROM_FILE"))]
    names_file: bool,
    /// Sends them whole, not split at semicolons.
    #[serde(rename = "sendOneStatement")]
    #[schemars(extend("inject" = "SEND_SINGLE_STATEMENT"))]
    is_whole: bool,
    /// After a failure, whole multiples of this many rows stay. With 0, each statement stays.
    #[schemars(extend("inject" = "COMMIT_SIZE"))]
    commit: String,
    /// A new field that counts updated rows.
    #[schemars(extend("inject" = "UPDATE_STATS"))]
    update_field: String,
    /// One for inserted rows.
    #[schemars(extend("inject" = "INSERT_STATS"))]
    insert_field: String,
    /// One for deleted rows.
    #[schemars(extend("inject" = "DELETE_STATS"))]
    delete_field: String,
    /// One for selected rows.
    #[schemars(extend("inject" = "READ_STATS"))]
    read_field: String,
}

impl Transform for ExecSqlRow {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let sent = Sent(vec![cx.main().column(&cx.resolve(&self.sql_field))?]);
        let counts = CountFields(
            [&self.update_field, &self.insert_field, &self.delete_field, &self.read_field]
                .map(String::clone),
        );
        let (added, commits) =
            (counts.fields(), Commits::of(cx, &self.commit, Commits::EachStatement)?);
        let running = Running { names_file: self.names_file, is_whole: self.is_whole, counts };
        let mut writing =
            Writing::new(cx, Session::of(cx, &self.connection)?, sent, commits, running);
        writing.added = added;
        Ok(writing.step(cx))
    }
}

struct Running {
    names_file: bool,
    is_whole: bool,
    counts: CountFields,
}

impl Write for Running {
    const CODE: &str = "ExecSqlRow001";
    const IS_REPEATABLE: bool = false;

    fn write(
        &mut self,
        connection: &mut Connection,
        bound: &Bound,
        rows: &[usize],
    ) -> Result<Written> {
        let mut script = bound.datum(rows[0], 0).to_text();
        if self.names_file {
            let text = local_path(&script).and_then(|path| read_script(&path, ""));
            script = text.map_err(|error: Error| error.with_code(Code::BadValue))?;
        }
        Ok(self.counts.written(Counts::of_script(connection, &script, self.is_whole)?))
    }
}
