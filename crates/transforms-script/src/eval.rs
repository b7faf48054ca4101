//! The JavaScript action.

use std::collections::HashSet;

use penstock_core::{Batch, Code, Error, Position, Result};
use penstock_hop_model::{Located, file_url};
use penstock_hop_pipeline::{Outcome, Rows};
use penstock_hop_values::{ColumnBuilder, Schema};
use penstock_hop_workflow::{Action, ActionContext, InspectContext};
use rquickjs::Object;
use rquickjs::convert::List;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::js::{Caught, Dialect, Environment, Js, check_syntax, with_engine};
use crate::source::{Script, refuse_jvm_code};

/// Runs JavaScript, and succeeds if its last statement gives a value that counts as true.
///
/// The script gets `previous_result`, `parent_workflow`, `log`, `action`, `rows`, `errors`,
/// `exit_status`, `files_retrieved`, `is_windows` and the counters `lines_read`, `lines_written`,
/// `lines_input`, `lines_output`, `lines_updated` and `lines_rejected`.
///
/// # Limits
///
/// - The variable `nr` is refused.
/// - Result files can be read and removed, but not added. All result rows have the same fields.
/// - The limits of ScriptValueMod apply.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Eval {
    /// The code. Variables such as `${X}` in it stay as they are.
    script: Located<String>,
}

impl Eval {
    fn script(&self, action: &Position) -> Script {
        Script::new(&self.script, Position::new(action.file.clone(), self.script.line))
    }
}

impl Action for Eval {
    const KEEPS_ERRORS: bool = true;

    fn inspect(&self, cx: &mut InspectContext) -> Result<()> {
        let script = self.script(cx.position);
        refuse_jvm_code(&[&script], |_| false)?;
        check_syntax(&script, Code::Invalid)
    }

    fn run(&self, cx: &ActionContext, outcome: &mut Outcome) -> Result<bool> {
        let script = self.script(cx.position);
        let verdict = cx.in_child(None, |run| {
            let mut env = Environment::new(
                Dialect::Action,
                run,
                cx.name.to_owned(),
                cx.rules()?,
                cx.scope,
                &cx.variables,
            );
            env.previous_rows = outcome.rows.clone();
            with_engine(env, |js| {
                let state = hand_over(js, outcome).caught(&js.ctx)?;
                js.host::<_, ()>("startAction", (cx.name, state.clone()))?;
                let verdict = js.is_truthy(&js.evaluate(&script)?)?;
                take_back(js, &state, outcome).map(|()| verdict)
            })
        });
        outcome.errors = 0;
        verdict
    }
}

/// By the names that they have in the getters and setters of Hop's `Result`.
fn counters(outcome: &mut Outcome) -> [(&'static str, &mut u64); 9] {
    [
        ("NrErrors", &mut outcome.errors),
        ("NrLinesRead", &mut outcome.lines_read),
        ("NrLinesWritten", &mut outcome.lines_written),
        ("NrLinesInput", &mut outcome.lines_input),
        ("NrLinesOutput", &mut outcome.lines_output),
        ("NrLinesUpdated", &mut outcome.lines_updated),
        ("NrLinesRejected", &mut outcome.lines_rejected),
        ("NrLinesDeleted", &mut outcome.lines_deleted),
        ("NrFilesRetrieved", &mut outcome.files_retrieved),
    ]
}

fn hand_over<'js>(js: &Js<'js>, outcome: &mut Outcome) -> rquickjs::Result<Object<'js>> {
    let state = Object::new(js.ctx.clone())?;
    counters(outcome).into_iter().try_for_each(|(name, count)| state.set(name, *count))?;
    state.set("ExitStatus", outcome.exit_status)?;
    state.set("Result", outcome.success)?;
    state.set("stopped", outcome.stopped)?;
    state.set("logText", outcome.log_text.as_str())?;
    state.set("fields", js.env.register_fields(&outcome.rows.schema))?;
    let files = outcome.files.iter().map(|(path, file)| {
        List((
            file_url(path),
            path.to_string_lossy().into_owned(),
            file.kind as i32,
            file.origin.as_str(),
            file.comment.as_str(),
        ))
    });
    state.set("files", Vec::from_iter(files))?;
    Ok(state)
}

/// Applies what the script changed in `previous_result`.
fn take_back<'js>(js: &Js<'js>, state: &Object<'js>, outcome: &mut Outcome) -> Result<()> {
    for (name, count) in counters(outcome) {
        *count = state.get::<_, f64>(name).caught(&js.ctx)? as u64;
    }
    outcome.exit_status = state.get::<_, f64>("ExitStatus").caught(&js.ctx)? as i32;
    let files: HashSet<_> = js.host::<_, Vec<String>>("finalFiles", ())?.into_iter().collect();
    outcome.files.retain(|path, _| files.contains(&file_url(path)));
    if let Some(List((fields, rows))) =
        js.host::<_, Option<List<(Vec<usize>, Vec<rquickjs::Value>)>>>("finalRows", ())?
    {
        outcome.rows =
            rows_of(js, &fields, &rows).map_err(|error: Error| error.context("the result rows"))?;
    }
    Ok(())
}

fn rows_of<'js>(js: &Js<'js>, fields: &[usize], rows: &[rquickjs::Value<'js>]) -> Result<Rows> {
    let schema: Schema =
        fields.iter().map(|number| js.env.field(*number)).collect::<Result<_>>()?;
    let mut columns: Vec<_> = schema.iter().map(|field| ColumnBuilder::new(field.kind)).collect();
    for row in rows {
        columns
            .iter_mut()
            .zip(js.row(row, &schema)?)
            .try_for_each(|(column, value)| column.push(&value))?;
    }
    let batch = Batch::new(columns.iter_mut().map(ColumnBuilder::finish).collect(), rows.len());
    Ok(Rows { schema, batches: Vec::from_iter((!batch.is_empty()).then_some(batch)) })
}
