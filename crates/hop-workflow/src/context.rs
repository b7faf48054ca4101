//! What an action can see and do.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use penstock_core::{Caller, Code, Error, LogLevel, Position, Result, Run, quoted};
use penstock_hop_model::{Variables, WorkflowFile, local_path};
use penstock_hop_pipeline::{Call, Host, Inspection, Outcome, ResultFile, Scope};
use penstock_hop_values::{Field, Rules, Value, ValueType};

use crate::engine::Workflow;

/// How much of what an action logs is kept for the next one to read.
const CAPTURED_BYTES: usize = 4 << 20;

/// One run of one action.
pub struct ActionContext<'a> {
    pub host: &'a Arc<Host>,
    /// The workflow's run.
    pub run: &'a Arc<Run>,
    /// The workflow's scope, in which variables are set for later actions.
    pub scope: &'a Arc<Scope>,
    /// As they were when the action started.
    pub variables: Variables,
    pub file: &'a WorkflowFile,
    pub name: &'a str,
    pub position: &'a Position,
    pub(crate) workflow: &'a Workflow,
    pub(crate) node: usize,
    captured: Mutex<String>,
    halting: AtomicBool,
}

impl<'a> ActionContext<'a> {
    pub(crate) fn new(workflow: &'a Workflow, node: usize) -> Self {
        let entry = workflow.graph.entry(node);
        Self {
            host: &workflow.host,
            run: &workflow.run,
            scope: &workflow.scope,
            variables: workflow.scope.variables(),
            file: &workflow.graph.file,
            name: &entry.name,
            position: &entry.position,
            workflow,
            node,
            captured: Mutex::default(),
            halting: AtomicBool::new(false),
        }
    }

    pub fn resolve(&self, setting: &str) -> Result<String> {
        self.variables.try_resolve(setting)
    }

    /// The file that a setting names.
    pub fn path(&self, setting: &str) -> Result<PathBuf> {
        local_path(&self.resolve(setting)?)
    }

    /// The number in a setting, or `None` if it is blank. `what` names the setting in an error.
    pub fn number<T: FromStr>(&self, what: &str, setting: &str) -> Result<Option<T>> {
        let text = self.resolve(setting)?;
        let invalid =
            |_| Error::invalid(format!("{what} is {}, not a usable number", quoted(&text)));
        Some(text.trim())
            .filter(|text| !text.is_empty())
            .map(str::parse)
            .transpose()
            .map_err(invalid)
    }

    pub fn rules(&self) -> Result<Rules> {
        Rules::new(&|name| self.variables.get(name).map(str::to_owned))
    }

    /// Logs under the action's name.
    pub fn log(&self, level: LogLevel, text: &str) {
        self.log_as(level, self.name, text);
    }

    pub fn log_as(&self, level: LogLevel, subject: &str, text: &str) {
        if self.run.logs(level) {
            self.run.log(level, subject, text);
            level.lines(subject, text).into_iter().for_each(|line| self.capture(&(line + "\n")));
        }
    }

    /// Shows a warning, or an error that the action goes on after.
    pub fn report(&self, problem: Error) {
        let problem = self.workflow.blame(problem, self.node);
        self.capture(&(problem.log_entry() + "\n"));
        self.run.report(&problem);
    }

    /// Gives `work` a run of its own, as each pipeline needs, whose log counts as the action's.
    pub fn in_child<T>(
        &self,
        level: Option<LogLevel>,
        work: impl FnOnce(&Arc<Run>) -> Result<T>,
    ) -> Result<T> {
        let run = self.child_run(level)?;
        let result = work(&run);
        self.capture(&run.log_text());
        result
    }

    pub fn add_result_file(&self, outcome: &mut Outcome, path: PathBuf) {
        outcome.files.insert(path, ResultFile::new(&self.file.name, self.name, ""));
    }

    /// A time, in milliseconds since 1970, written with a Java date mask.
    pub(crate) fn format_time(&self, millis: i64, mask: &str) -> Result<String> {
        let field = Field::new("time", ValueType::Date).with_mask(mask);
        let formatter = penstock_hop_values::Formatter::new(&self.rules()?, &field)?;
        Ok(formatter.format_value(&Value::Date(millis))?.unwrap_or_default())
    }

    pub(crate) fn format_now(&self, mask: &str) -> Result<String> {
        self.format_time(chrono::Utc::now().timestamp_millis(), mask)
    }

    /// If failure hops caught the limit on nesting, a runaway recursion could branch at each level.
    pub(crate) fn child_run(&self, level: Option<LogLevel>) -> Result<Arc<Run>> {
        self.run.child(level).map_err(|error| self.halt(error))
    }

    /// Marks `error` as one that ends the run, whatever its kind.
    pub(crate) fn halt(&self, error: Error) -> Error {
        self.halting.store(true, Ordering::Relaxed);
        error
    }

    pub(crate) fn ends_run(&self, error: &Error) -> bool {
        self.halting.load(Ordering::Relaxed)
            || matches!(error.code, Code::Unsupported | Code::Cancelled)
    }

    fn capture(&self, text: &str) {
        let mut captured = self.captured.lock();
        captured.push_str(text);
        if captured.len() > 2 * CAPTURED_BYTES {
            let start = captured.ceil_char_boundary(captured.len() - CAPTURED_BYTES);
            captured.drain(..start);
        }
    }

    pub(crate) fn into_log(self) -> String {
        self.captured.into_inner()
    }
}

/// One look at an action, before anything runs.
pub struct InspectContext<'a> {
    pub host: &'a Arc<Host>,
    /// As far as they are known. A change shows in the actions that follow.
    pub variables: Variables,
    pub name: &'a str,
    pub position: &'a Position,
    pub(crate) file: &'a WorkflowFile,
    pub(crate) inspection: &'a mut Inspection,
}

impl InspectContext<'_> {
    /// The setting's text, unless it holds a variable that only a run can give.
    pub fn known(&self, setting: &str) -> Option<String> {
        self.variables.unresolved(setting).is_empty().then(|| self.variables.resolve(setting))
    }

    /// Adds a warning, or one of several errors.
    pub fn report(&mut self, problem: Error) {
        self.inspection.problems.push(problem.within(self.name, self.position));
    }

    /// Notes a pipeline or a workflow that the action runs, with the variables that it gets.
    pub fn call(&mut self, path: PathBuf, variables: Variables) {
        let caller = Caller { name: self.name.to_owned(), position: self.position.clone() };
        self.inspection.calls.push(Call { path, caller, variables });
    }
}
