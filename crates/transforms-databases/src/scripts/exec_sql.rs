//! Execute SQL script

use std::sync::{Arc, OnceLock};

use penstock_core::{Batch, Error, Result, Task};
use penstock_databases::{Connection, Rows, lexer};
use penstock_hop_pipeline::{Execution, PlanContext, Step, Transform};
use penstock_hop_values::ValueType;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{CountFields, Counts, script_of};
use crate::bound::{Bound, Sent};
use crate::profile::Profile;
use crate::session::Session;
use crate::values::arrays;
use crate::writer::{Commits, Write, Writing, Written};

/// Runs statements: once, before any transform starts, or for each row.
///
/// # Differences from Hop
///
/// - With `quoteString` on PostgreSQL, a backslash stays in its text.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExecSql {
    /// The connection.
    #[schemars(extend("inject" = "connection"))]
    connection: String,
    /// The statements.
    #[schemars(extend("inject" = "SQL"))]
    sql: String,
    /// A file that holds them instead.
    #[schemars(extend("inject" = "SQL_FROM_FILE"))]
    sql_from_file: String,
    /// Replaces variables in them.
    #[schemars(extend("inject" = "REPLACE_VARIABLES"))]
    replace_variables: bool,
    /// Runs them for each row.
    #[schemars(extend("inject" = "EXECUTE_FOR_EACH_ROW"))]
    execute_each_row: bool,
    /// Sends them whole, not split at semicolons.
    #[schemars(extend("inject" = "EXECUTE_AS_SINGLE_STATEMENT"))]
    single_statement: bool,
    /// Binds the arguments. Otherwise their text replaces the question marks, and is run as SQL.
    #[schemars(extend("inject" = "BIND_PARAMETERS"))]
    set_params: bool,
    /// Puts the text of a String in quotes there.
    #[serde(rename = "quoteString")]
    #[schemars(extend("inject" = "QUOTE_STRINGS"))]
    quotes_strings: bool,
    /// The field for each question mark.
    #[serde(rename = "arguments/argument")]
    arguments: Vec<Argument>,
    /// A new field that counts updated rows.
    #[schemars(extend("inject" = "UPDATE_STATS_FIELD"))]
    update_field: String,
    /// One for inserted rows.
    #[schemars(extend("inject" = "INSERT_STATS_FIELD"))]
    insert_field: String,
    /// One for deleted rows.
    #[schemars(extend("inject" = "DELETE_STATS_FIELD"))]
    delete_field: String,
    /// One for selected rows.
    #[schemars(extend("inject" = "READ_STATS_FIELD"))]
    read_field: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Argument {
    /// The input's field.
    #[schemars(extend("inject" = "PARAMETER_NAME"))]
    name: String,
}

impl Transform for ExecSql {
    fn start(&self, execution: &Arc<Execution>, name: &str) -> Result<()> {
        if !self.execute_each_row {
            let variables = execution.scope.variables();
            let session = Session::in_run(
                execution,
                Profile::load(&execution.host.project, &variables, &self.connection)?,
            );
            let script =
                script_of(&variables, &self.sql, &self.sql_from_file, self.replace_variables)?;
            let counts = session.before_run(|connection| {
                Counts::of_script(connection, &script, self.single_statement)
            })?;
            execution.shared(name, OnceLock::new).get_or_init(|| counts);
        }
        Ok(())
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let session = Session::of(cx, &self.connection)?;
        let counts = CountFields(
            [&self.update_field, &self.insert_field, &self.delete_field, &self.read_field]
                .map(String::clone),
        );
        let fields = counts.fields();
        if !self.execute_each_row {
            let done = cx
                .execution()
                .shared(cx.name(), OnceLock::<Counts>::new)
                .get()
                .copied()
                .unwrap_or_default();
            let row = Batch::new(arrays(&fields, vec![counts.row(done)], cx.rules().zone)?, 1);
            return Ok(
                Step::new(fields.into_iter().collect(), Task::rows(vec![row])).with_effects()
            );
        }
        let script =
            script_of(cx.variables(), &self.sql, &self.sql_from_file, self.replace_variables)?;
        let marks = lexer::count_marks(session.profile.dialect(), &script);
        // Hop replaces a question mark within quotes too.
        let marks = if self.set_params { marks } else { script.matches('?').count() };
        if marks != self.arguments.len()
            && !(self.set_params && marks.is_multiple_of(self.arguments.len()))
        {
            return Err(Error::on_first_row(format!(
                "there are {marks} question marks and {} arguments",
                self.arguments.len()
            )));
        }
        let columns = self
            .arguments
            .iter()
            .map(|own| cx.main().column(&own.name))
            .collect::<Result<Vec<_>>>()?;
        let quoted = columns
            .iter()
            .map(|own| self.quotes_strings && own.field().kind == ValueType::String)
            .collect();
        let as_sent = |own: penstock_hop_pipeline::Column| {
            if self.set_params { Ok(own) } else { own.as_type(cx.rules(), ValueType::String) }
        };
        let sent = Sent(columns.into_iter().map(as_sent).collect::<Result<_>>()?);
        let running = Running {
            script,
            binds: self.set_params,
            is_whole: self.single_statement,
            quoted,
            counts,
        };
        let mut writing = Writing::new(cx, session, sent, Commits::EachStatement, running);
        writing.added = fields;
        Ok(writing.step(cx))
    }
}

struct Running {
    script: String,
    binds: bool,
    is_whole: bool,
    /// For each argument.
    quoted: Vec<bool>,
    counts: CountFields,
}

impl Running {
    fn run_bound(&self, connection: &mut Connection, bound: &Bound, row: usize) -> Result<Counts> {
        let (all, mut counts) = (bound.params(row, &bound.all_columns()), Counts::default());
        let mut params = &all[..];
        for statement in lexer::statements(connection.dialect, &self.script, &[lexer::Part::Code]) {
            // Hop gives each statement all the arguments.
            params = if params.is_empty() { &all } else { params };
            let own;
            (own, params) = params
                .split_at(lexer::count_marks(connection.dialect, &statement).min(params.len()));
            let count = match lexer::first_word(connection.dialect, &statement).as_str() {
                "SELECT" => connection.fetch(&statement, own, None)?.1.len() as u64,
                _ => connection.execute(&statement, own)?,
            };
            counts.add(connection, &statement, count);
        }
        Ok(counts)
    }
}

impl Write for Running {
    const CODE: &str = "ExecSql001";
    const IS_REPEATABLE: bool = false;

    fn write(
        &mut self,
        connection: &mut Connection,
        bound: &Bound,
        rows: &[usize],
    ) -> Result<Written> {
        if self.binds {
            return Ok(self.counts.written(self.run_bound(connection, bound, rows[0])?));
        }
        let argument =
            |(field, is_quoted): (usize, &bool)| match bound.datum(rows[0], field).to_text() {
                text if *is_quoted => connection.dialect.literal(&text),
                text => text,
            };
        let arguments = self.quoted.iter().enumerate().map(argument).chain([String::new()]);
        let script = String::from_iter(
            self.script.split('?').zip(arguments).map(|(before, own)| before.to_owned() + &own),
        );
        Ok(self.counts.written(Counts::of_script(connection, &script, self.is_whole)?))
    }
}
