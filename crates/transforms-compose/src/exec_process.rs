//! Execute a process.

use std::path::Path;
use std::process::Command;

use penstock_core::{
    Batch, Batches, Emitter, Error, Failure, Failures, Operator, Result, Run, Task, inputs, quoted,
};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, Value, ValueType};
use penstock_process::{Collected, Process};
use schemars::JsonSchema;
use serde::Deserialize;

/// Runs a program for each row, with no shell, and adds its output and exit status to the row.
///
/// # Differences from Hop
///
/// - The program's standard input is empty, and it may write more than a pipe holds; in Hop either
///   makes it wait for ever.
///
/// # Limits
///
/// - A program may write 64 MiB to each of its two streams.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExecProcess {
    /// The field with the command. Unless the arguments are in fields, it is split at white space.
    #[serde(rename = "processfield")]
    command_field: String,
    /// Whether each argument comes from a field, whole.
    #[serde(rename = "argumentsInFields")]
    arguments_in_fields: bool,
    /// The fields with the arguments.
    #[serde(rename = "argumentFields/argumentField")]
    arguments: Vec<Argument>,
    /// The new field for the standard output.
    #[serde(rename = "resultfieldname")]
    output_field: String,
    /// The new field for the standard error.
    #[serde(rename = "errorfieldname")]
    error_field: String,
    /// The new field for the exit status.
    #[serde(rename = "exitvaluefieldname")]
    status_field: String,
    /// Whether an exit status other than 0 fails the row.
    #[serde(rename = "failwhennotsuccess")]
    fail_on_status: bool,
    /// What stands between the lines of the output.
    #[serde(rename = "outputlinedelimiter")]
    line_delimiter: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Argument {
    /// The field's name.
    #[serde(rename = "argumentFieldName")]
    field: String,
}

impl Transform for ExecProcess {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let names = [&self.output_field, &self.error_field, &self.status_field]
            .map(|name| cx.resolve(name));
        if names[0].is_empty() {
            return Err(Error::invalid("the field for the output has no name"));
        }
        let text = |name: &str| cx.main().column(name)?.as_type(cx.rules(), ValueType::String);
        let arguments = self.arguments.iter().map(|argument| text(&argument.field));
        let launcher = Launcher {
            command: text(&self.command_field)?,
            arguments: self.arguments_in_fields.then(|| arguments.collect()).transpose()?,
            line_delimiter: cx.resolve(&self.line_delimiter),
            fail_on_status: self.fail_on_status,
            has_error_hop: cx.has_error_hop(),
            names: names.clone(),
        };
        let mut output = cx.input().clone();
        let shapes = [(ValueType::String, 100), (ValueType::String, 100), (ValueType::Integer, 10)];
        let named = names.into_iter().zip(shapes).filter(|(name, _)| !name.is_empty());
        output.extend(
            named.map(|(name, (kind, length))| Field::new(name, kind).with_length(length, 0)),
        );
        Ok(Step::new(output, Task::operator(launcher)).with_effects())
    }
}

struct Launcher {
    command: Column,
    arguments: Option<Vec<Column>>,
    line_delimiter: String,
    fail_on_status: bool,
    has_error_hop: bool,
    /// Of the output, the errors and the status.
    names: [String; 3],
}

struct Ended {
    /// `None` if the program did not start.
    output: Option<String>,
    errors: String,
    status: i32,
}

impl Operator for Launcher {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [main] = inputs(all)?;
        for batch in main {
            let batch = batch?;
            (0..batch.len()).try_for_each(|row| self.handle(batch.slice(row, 1), out))?;
        }
        Ok(())
    }
}

impl Launcher {
    fn handle(&self, row: Batch, out: &mut Emitter) -> Result<()> {
        let words = self.words(&row)?;
        let Some((program, arguments)) =
            words.split_first().filter(|(program, _)| !program.is_empty())
        else {
            let message = format!("the field {:?} holds no command", self.command.field().name);
            return Err(Error::bad_value(message).in_data(row.position(0)));
        };
        let Ended { output, errors, status } = self.execute(program, arguments, out.cx().run())?;
        let mut failures = Failures::new();
        if self.fail_on_status && status != 0 {
            let said =
                if errors.is_empty() { output.as_deref().unwrap_or_default() } else { &errors };
            let description = format!("{} ended with status {status}: {said}", quoted(program));
            failures
                .push(Failure::new(0, description).field(&self.names[0]).code("ExecProcess001"));
        }
        if !self.has_error_hop {
            // Before the next row's program starts.
            failures.check(&row)?;
        }
        let columns = [
            output.map_or(Value::Null, Value::String).repeat(ValueType::String, 1)?,
            Value::String(errors).repeat(ValueType::String, 1)?,
            Value::Integer(status.into()).repeat(ValueType::Integer, 1)?,
        ];
        let named = columns.into_iter().zip(&self.names).filter(|(_, name)| !name.is_empty());
        let result = row.append(named.map(|(column, _)| column));
        out.emit_checked(row, result, failures)
    }

    fn words(&self, row: &Batch) -> Result<Vec<String>> {
        let text = |column: &Column| {
            let value = Value::at(&column.values(row)?, ValueType::String, 0)?;
            Ok(value.as_str().unwrap_or_default().to_owned())
        };
        match &self.arguments {
            Some(arguments) => std::iter::once(&self.command).chain(arguments).map(text).collect(),
            None => Ok(text(&self.command)?.split_ascii_whitespace().map(str::to_owned).collect()),
        }
    }

    fn execute(&self, program: &str, arguments: &[String], run: &Run) -> Result<Ended> {
        run.check()?;
        run.files().settle(Path::new("/"))?;
        let process = match Process::start(Command::new(program).args(arguments)) {
            Ok(process) => process,
            Err(cause) => {
                let errors = format!("Cannot run program {program:?}: {cause}");
                return Ok(Ended { output: None, errors, status: 1 });
            }
        };
        let Collected { output, errors, status } = process.collect(run)?;
        Ok(Ended { output: Some(self.joined(&output)), errors: self.joined(&errors), status })
    }

    /// As in Hop, blank lines at the start leave no delimiter.
    fn joined(&self, bytes: &[u8]) -> String {
        let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
        let lines = text.split_terminator(['\n', '\r']).skip_while(|line| line.is_empty());
        Vec::from_iter(lines).join(&self.line_delimiter)
    }
}
