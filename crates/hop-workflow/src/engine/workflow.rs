//! One run of a workflow.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use parking_lot::Mutex;
use penstock_core::{Caller, Code, Error, LogLevel, Result, Run, quoted};
use penstock_hop_model::{Variables, WorkflowFile};
use penstock_hop_pipeline::{Host, Launch, Outcome, Scope, ScopeKind};

use super::WorkflowEngine;
use super::graph::Graph;
use super::joins::Joins;
use super::walk::{Visit, walk};
use crate::{ActionContext, LogPipelines};

/// How much of the earlier actions' log stays behind that of a new one.
const EARLIER_LOG_BYTES: usize = 256 << 10;

pub struct Workflow {
    pub engine: WorkflowEngine,
    pub host: Arc<Host>,
    pub run: Arc<Run>,
    pub scope: Arc<Scope>,
    pub graph: Arc<Graph>,
    pub joins: Joins,
    /// The values that its parameters were given, as opposed to defaults.
    pub given: Variables,
    /// Innermost first.
    pub callers: Vec<Caller>,
    /// Whether the Start action has run before.
    pub has_started: AtomicBool,
    /// Whether an EndRepeat action has run.
    pub ends_repeat: AtomicBool,
    first: usize,
    previous: Outcome,
    /// The action that stopped it, such as an Abort.
    stopped_at: Mutex<Option<Visit>>,
    background: Mutex<Vec<JoinHandle<()>>>,
}

/// What a pipeline or a workflow leaves behind.
pub struct Ended {
    pub outcome: Outcome,
    pub variables: Variables,
    pub ends_repeat: bool,
}

pub fn check_run_configuration(host: &Host, name: Option<&str>) -> Result<()> {
    let configuration = host.project.workflow_run_configuration(name)?;
    if configuration.engine.eq_ignore_ascii_case("Local") {
        return Ok(());
    }
    let (engine, name) = (&configuration.engine, quoted(&configuration.name));
    Err(Error::unsupported(format!("the {engine} workflow engine of the run configuration {name}"))
        .hint("use a local run configuration"))
}

/// Reports why a pipeline failed, unless that must end the whole run.
pub fn report_failure(error: Error, run: &Run, callers: &[Caller]) -> Result<()> {
    if matches!(error.code, Code::Unsupported | Code::Cancelled) {
        return Err(error);
    }
    run.report(&error.called_by(callers));
    Ok(())
}

impl Workflow {
    pub fn new(
        engine: &WorkflowEngine,
        host: &Arc<Host>,
        file: &Arc<WorkflowFile>,
        mut launch: Launch,
        given: Variables,
        run: &Arc<Run>,
    ) -> Result<Self> {
        file.set_internal_variables(&mut launch.variables);
        let configuration = launch.run_configuration.map(|name| launch.variables.resolve(&name));
        check_run_configuration(host, configuration.as_deref())?;
        let graph = engine.graph(file);
        let scope = Scope::new(ScopeKind::Workflow, &file.name, launch.parent, launch.variables);
        scope.begin_transaction_if(
            &host.project.workflow_run_configuration(configuration.as_deref())?,
        );
        Ok(Self {
            engine: engine.clone(),
            host: host.clone(),
            run: run.clone(),
            scope,
            first: graph.first(launch.start_action.as_deref())?,
            graph,
            joins: Joins::default(),
            given,
            callers: launch.callers,
            has_started: AtomicBool::new(false),
            ends_repeat: AtomicBool::new(false),
            previous: launch.previous,
            stopped_at: Mutex::default(),
            background: Mutex::default(),
        })
    }

    /// A failure has been reported by the time that this returns; an error has not.
    pub fn execute(self) -> Result<Ended> {
        let (variables, is_root) = (self.scope.variables(), self.scope.parent.is_none());
        let logs = LogPipelines::new(
            &self.host,
            ScopeKind::Workflow,
            &self.graph.file.path,
            variables,
            is_root,
        )?;
        let (run, callers) = (self.run.clone(), self.callers.clone());
        logs.supervise(&run, &callers, |run| Self { run: run.clone(), ..self }.run_rounds())
    }

    fn run_rounds(self) -> Result<Ended> {
        self.graph.warnings.iter().for_each(|warning| self.run.report(warning));
        let repeats = self.graph.is_start(self.first)
            && self.graph.entry(self.first).element.flag("repeat") == Some(true);
        let last = loop {
            let outcome = Outcome { errors: 0, stopped: false, ..self.previous.clone() };
            let last = walk(&self, Visit { node: self.first, outcome });
            if !repeats || self.run.is_over() {
                break self.stopped_at.lock().take().or(last);
            }
        };
        for thread in self.background.lock().drain(..) {
            thread.join().map_err(|_| Error::internal("a background run crashed"))?;
        }
        self.run.conclude()?;
        let Visit { node, mut outcome } = last.ok_or_else(Error::cancelled)?;
        if !outcome.success && outcome.errors == 0 {
            let error = Error::failed("the workflow ends here, and the action's result is false");
            self.run.report(&self.blame(error, node));
        }
        outcome.success &= outcome.errors == 0;
        self.scope.end_transaction(outcome.success)?;
        let ends_repeat = self.ends_repeat.load(Ordering::Relaxed);
        Ok(Ended { outcome, variables: self.scope.variables(), ends_repeat })
    }

    pub(super) fn run_action(&self, Visit { node, outcome }: &mut Visit) {
        let cx = ActionContext::new(self, *node);
        self.log(|| format!("Starting action [{}]", cx.name));
        let action = self.graph.nodes[*node].action.as_ref().map_err(Clone::clone);
        match action.and_then(|action| action.run(&cx, outcome)) {
            Ok(success) => outcome.success = success,
            Err(error) if cx.ends_run(&error) => return self.halt(error, *node),
            Err(error) => {
                cx.report(error);
                outcome.success = false;
                outcome.errors = outcome.errors.max(1);
            }
        }
        let (name, success) = (cx.name, outcome.success);
        self.log(|| format!("Finished action [{name}] (result=[{success}])"));
        let log = cx.into_log();
        if !log.is_empty() {
            let kept = outcome.log_text.floor_char_boundary(EARLIER_LOG_BYTES);
            outcome.log_text = log + &outcome.log_text[..kept];
        }
        if outcome.stopped {
            self.stopped_at.lock().get_or_insert(Visit { node: *node, outcome: outcome.clone() });
            self.run.stop();
        }
    }

    /// Ends the run with an error that no failure hop may catch.
    pub(super) fn halt(&self, error: Error, node: usize) {
        let entry = self.graph.entry(node);
        // What an Abort cuts short has not failed.
        if error.code != Code::Cancelled || self.stopped_at.lock().is_none() {
            self.run.fail(error.within(&entry.name, &entry.position));
        }
    }

    /// Names the action, and all that led to it.
    pub fn blame(&self, problem: Error, node: usize) -> Error {
        let entry = self.graph.entry(node);
        problem.within(&entry.name, &entry.position).called_by(&self.callers)
    }

    /// Has the workflow wait for `thread` before it ends.
    pub fn outlast(&self, thread: JoinHandle<()>) {
        let mut background = self.background.lock();
        background.retain(|thread| !thread.is_finished());
        background.push(thread);
    }

    fn log(&self, text: impl FnOnce() -> String) {
        if self.run.logs(LogLevel::Basic) {
            self.run.log(LogLevel::Basic, &self.graph.file.name, &text());
        }
    }
}
