//! Running a pipeline or a workflow from an action.

mod parameters;
mod settings;

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use penstock_core::{Caller, Code, Error, LogLevel, Result, Run};
use penstock_hop_model::{Parameter, WorkflowFile};
use penstock_hop_pipeline::{Host, Launch, Outcome, Pipeline, Plan, ScopeKind};

pub use self::parameters::{Passed, activate};
pub use self::settings::ChildSettings;
use crate::engine::{Ended, THREAD_STACK, Workflow, report_failure};
use crate::log_file::LogFile;
use crate::{ActionContext, LogPipelines};

pub enum ChildFile {
    Pipeline(Arc<Pipeline>),
    Workflow(Arc<WorkflowFile>),
}

impl ChildFile {
    pub fn load(host: &Host, kind: ScopeKind, path: &Path) -> Result<Self> {
        Ok(match kind {
            ScopeKind::Pipeline => Self::Pipeline(host.pipeline(path)?),
            ScopeKind::Workflow => Self::Workflow(host.project.workflow(path)?),
        })
    }

    pub fn parameters(&self) -> &[Parameter] {
        match self {
            Self::Pipeline(pipeline) => &pipeline.file.parameters,
            Self::Workflow(file) => &file.parameters,
        }
    }
}

/// How an action runs a file, once or many times.
pub struct Child<'a> {
    pub file: &'a ChildFile,
    pub run_configuration: &'a str,
    pub level: Option<LogLevel>,
    pub log_file: Option<Arc<LogFile>>,
    pub timeout: Option<Duration>,
}

/// Runs a child to its end. It reports a failure itself, and returns an error that ends the run.
type Job = Box<dyn FnOnce() -> Result<Ended> + Send>;

impl Child<'_> {
    /// If the child fails, that has been reported and its outcome has an error count.
    pub fn run(&self, cx: &ActionContext, passed: Passed, previous: Outcome) -> Result<Ended> {
        cx.in_child(self.level, |run| {
            let job = self.job(cx, passed, previous, run)?;
            // A thread for each level keeps deep nesting from exhausting any one stack.
            let (sender, receiver) = channel();
            let thread = spawn(move || drop(sender.send(job())))?;
            let timeout = self.timeout.unwrap_or(Duration::MAX);
            let ended = match receiver.recv_timeout(timeout) {
                Ok(ended) => ended.map_err(|error| cx.halt(error)),
                Err(RecvTimeoutError::Timeout) => {
                    run.fail(Error::cancelled());
                    Err(Error::failed(format!(
                        "Maximum wait time passed: it was stopped after {} ms",
                        timeout.as_millis()
                    )))
                }
                Err(RecvTimeoutError::Disconnected) => Err(Error::internal("the run crashed")),
            };
            // A crash has shown above already.
            drop(thread.join());
            self.log_file.iter().try_for_each(|file| file.write(run))?;
            ended
        })
    }

    /// Starts the child without waiting. The workflow waits for it at its end.
    pub fn start(&self, cx: &ActionContext, passed: Passed, previous: Outcome) -> Result<()> {
        let run = cx.child_run(self.level)?;
        let job = self.job(cx, passed, previous, &run)?;
        let (parent, log_file, caller) = (cx.run.clone(), self.log_file.clone(), caller(cx));
        cx.workflow.outlast(spawn(move || {
            let ended = job().and_then(|_| log_file.iter().try_for_each(|file| file.write(&run)));
            if let Some(error) = ended.err().filter(|error| error.code != Code::Cancelled) {
                parent.fail(error.within(&caller.name, &caller.position));
            }
        })?);
        Ok(())
    }

    fn job(
        &self,
        cx: &ActionContext,
        passed: Passed,
        previous: Outcome,
        run: &Arc<Run>,
    ) -> Result<Job> {
        let configuration = cx.resolve(self.run_configuration)?;
        let launch = Launch {
            parent: Some(cx.scope.clone()),
            previous,
            run_configuration: Some(configuration).filter(|name| !name.is_empty()),
            ..Launch::new(passed.variables).with_globals(run)
        };
        let callers = std::iter::once(caller(cx)).chain(cx.workflow.callers.clone()).collect();
        Ok(match self.file {
            ChildFile::Pipeline(pipeline) if cx.host.streams.is_one(&pipeline.file) => {
                let (host, pipeline, run) = (cx.host.clone(), pipeline.clone(), run.clone());
                Box::new(move || run_stream(&host, &pipeline, launch, &run, callers))
            }
            ChildFile::Pipeline(pipeline) => {
                let (plan, run) = (Plan::new(cx.host, pipeline, launch)?, run.clone());
                Box::new(move || run_pipeline(plan, &run, callers))
            }
            ChildFile::Workflow(file) => {
                let (engine, launch) = (&cx.workflow.engine, Launch { callers, ..launch });
                let workflow = Workflow::new(engine, cx.host, file, launch, passed.given, run)?;
                Box::new(move || {
                    let mut ended = workflow.execute()?;
                    ended.outcome.errors += u64::from(!ended.outcome.success);
                    Ok(ended)
                })
            }
        })
    }
}

fn run_pipeline(plan: Plan, run: &Arc<Run>, callers: Vec<Caller>) -> Result<Ended> {
    let execution = plan.execution.clone();
    let (file, scope) = (&execution.file.path, &execution.scope);
    let logs =
        LogPipelines::new(&execution.host, ScopeKind::Pipeline, file, scope.variables(), false)?;
    logs.supervise(run, &callers, |run| {
        let finished = plan.run(run);
        finished.error.map_or(Ok(()), |error| report_failure(error, run, &callers))?;
        Ok(Ended { outcome: finished.outcome, variables: scope.variables(), ends_repeat: false })
    })
}

fn run_stream(
    host: &Arc<Host>,
    pipeline: &Pipeline,
    launch: Launch,
    run: &Arc<Run>,
    callers: Vec<Caller>,
) -> Result<Ended> {
    let variables = launch.variables.clone();
    let logs = LogPipelines::new(
        host,
        ScopeKind::Pipeline,
        &pipeline.file.path,
        variables.clone(),
        false,
    )?;
    logs.supervise(run, &callers, |run| {
        let finished = host.streams.follow(host, pipeline, launch, run)?;
        finished.error.map_or(Ok(()), |error| report_failure(error, run, &callers))?;
        Ok(Ended { outcome: finished.outcome, variables, ends_repeat: false })
    })
}

fn caller(cx: &ActionContext) -> Caller {
    Caller { name: cx.name.to_owned(), position: cx.position.clone() }
}

pub fn spawn(work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let thread = Builder::new().stack_size(THREAD_STACK).spawn(work);
    thread.map_err(|cause| Error::limit(format!("cannot start a thread: {cause}")))
}
