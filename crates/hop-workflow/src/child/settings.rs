//! What the Pipeline and Workflow actions have in common.

use std::sync::Arc;
use std::time::Duration;

use penstock_core::Result;
use penstock_hop_model::{Variables, local_path};
use penstock_hop_pipeline::{Outcome, Rows, ScopeKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::parameters::Parameters;
use super::{Child, ChildFile, Passed};
use crate::engine::{check_run_configuration, given_parameters};
use crate::log_file::LogSettings;
use crate::results::{Row, each_row, take_over};
use crate::{ActionContext, InspectContext, LogPipelines};

/// The file to run, and how.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ChildSettings {
    /// The file to run.
    filename: String,
    /// The run configuration; empty for the project's default.
    run_configuration: String,
    /// Runs the file once for each result row, with that row alone, until a run fails.
    exec_per_row: bool,
    /// Waits for the run to end, unless this is off.
    wait_until_finished: Option<bool>,
    /// Stops the run and fails after this many milliseconds; empty or 0 for no limit.
    wait_timeout: String,
    /// Gives a workflow the values of this one's parameters, as passing all parameters does.
    params_from_previous: bool,
    parameters: Parameters,
    #[serde(rename = ".")]
    log: LogSettings,
}

impl ChildSettings {
    pub fn inspect(&self, cx: &mut InspectContext, kind: ScopeKind) -> Result<()> {
        if let Some(name) = cx.known(&self.run_configuration) {
            match kind {
                ScopeKind::Pipeline => {
                    drop(cx.host.project.pipeline_run_configuration(Some(&name))?)
                }
                ScopeKind::Workflow => check_run_configuration(cx.host, Some(&name))?,
            }
        }
        let Some(name) = cx.known(&self.filename) else { return Ok(()) };
        let path = local_path(&name)?;
        let file = ChildFile::load(cx.host, kind, &path)?;
        // Written as a variable, a field's value counts as unknown until the run.
        let listed =
            self.parameters.listed(&cx.variables, |field| Ok(format!("${{row.{field}}}")))?;
        let inherited = given_parameters(cx.file, &cx.variables);
        let passed = self.pass(&file, &cx.variables, &inherited, &listed);
        let logs = LogPipelines::new(cx.host, kind, &path, passed.variables.clone(), false)?;
        cx.call(path, passed.variables);
        logs.required().for_each(|(path, variables)| cx.call(path, variables));
        Ok(())
    }

    /// `prepare` changes the outcome before each run.
    pub fn run(
        &self,
        cx: &ActionContext,
        kind: ScopeKind,
        outcome: &mut Outcome,
        prepare: impl Fn(&mut Outcome),
    ) -> Result<bool> {
        let timeout = cx.number::<i64>("the timeout", &self.wait_timeout)?.filter(|ms| *ms > 0);
        let child = Child {
            file: &ChildFile::load(cx.host, kind, &cx.path(&self.filename)?)?,
            run_configuration: &self.run_configuration,
            level: self.log.level(),
            log_file: self.log.open(cx)?.map(Arc::new),
            timeout: timeout.map(|ms| Duration::from_millis(ms.unsigned_abs())),
        };
        if self.exec_per_row {
            let rows: Rows = std::mem::take(&mut outcome.rows);
            for row in each_row(&cx.rules()?, &rows) {
                prepare(outcome);
                outcome.rows = row.alone();
                self.run_once(cx, &child, Some(&row), outcome)?;
                if outcome.errors > 0 {
                    break;
                }
            }
        } else {
            prepare(outcome);
            self.run_once(cx, &child, None, outcome)?;
        }
        child.log_file.iter().for_each(|file| file.add_to(cx, outcome));
        Ok(outcome.errors == 0)
    }

    fn run_once(
        &self,
        cx: &ActionContext,
        child: &Child,
        row: Option<&Row>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        cx.run.check()?;
        // An earlier row's run may have set variables.
        let parent = cx.scope.variables();
        let field = |name: &str| row.map_or(Ok(String::new()), |row| row.field(name));
        let listed = self.parameters.listed(&parent, field)?;
        let passed = self.pass(child.file, &parent, &cx.workflow.given, &listed);
        if self.wait_until_finished == Some(false) {
            return child.start(cx, passed, outcome.clone());
        }
        let ended = child.run(cx, passed, outcome.clone())?;
        take_over(outcome, ended.outcome);
        Ok(())
    }

    fn pass(
        &self,
        file: &ChildFile,
        parent: &Variables,
        inherited: &Variables,
        listed: &Variables,
    ) -> Passed {
        let declared = file.parameters();
        match file {
            ChildFile::Pipeline(_) => self.parameters.for_pipeline(declared, parent, listed),
            ChildFile::Workflow(_) => self.parameters.for_workflow(
                declared,
                parent,
                inherited,
                listed,
                self.params_from_previous,
            ),
        }
    }
}
