//! A project's Pipeline Log and Workflow Log objects: pipelines that run beside other runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::Builder;
use std::time::Duration;

use penstock_core::{Caller, Code, Error, LogLevel, Result, Run, quoted};
use penstock_hop_model::{Variables, local_path};
use penstock_hop_pipeline::{Host, Launch, Outcome, Plan, ScopeKind};
use serde::Deserialize;

use crate::engine::{Ended, THREAD_STACK, report_failure};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    enabled: bool,
    logging_parents_only: bool,
    pipeline_filename: String,
    executing_at_start: bool,
    executing_periodically: bool,
    interval_in_seconds: String,
    executing_at_end: bool,
    log_level: String,
    pipelines_to_log: Vec<Watched>,
    workflow_to_log: Vec<String>,
    fail_parent_on_logging_failure: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Watched {
    pipeline_to_log_filename: String,
}

struct Log {
    /// As in `the workflow log "audit"`.
    title: String,
    path: PathBuf,
    settings: Settings,
}

impl Log {
    /// As in Hop, a pipeline that does not exist only gives a warning.
    fn is_required(&self) -> bool {
        self.settings.fail_parent_on_logging_failure && self.path.exists()
    }
}

/// The logs that apply to one run.
pub struct LogPipelines {
    host: Arc<Host>,
    variables: Variables,
    logs: Vec<Log>,
}

impl LogPipelines {
    /// `is_root` says that nothing called `file`.
    pub fn new(
        host: &Arc<Host>,
        kind: ScopeKind,
        file: &Path,
        variables: Variables,
        is_root: bool,
    ) -> Result<Self> {
        let folder = match kind {
            ScopeKind::Pipeline => "pipeline-log",
            ScopeKind::Workflow => "workflow-log",
        };
        let path = |name: &str| local_path(&variables.resolve(name));
        let is_file = |name: &String| {
            path(name).is_ok_and(|path| path.canonicalize().ok() == file.canonicalize().ok())
        };
        let mut logs = Vec::new();
        for name in host.project.metadata_names(folder) {
            let settings: Settings = host.project.metadata(folder, &name)?.unwrap_or_default();
            let pipelines =
                settings.pipelines_to_log.iter().map(|line| &line.pipeline_to_log_filename);
            let mut watched = pipelines.chain(&settings.workflow_to_log).peekable();
            let applies = watched.peek().is_none() || watched.any(is_file);
            if applies && settings.enabled && (is_root || !settings.logging_parents_only) {
                let title = format!("the {} {}", folder.replace('-', " "), quoted(&name));
                logs.push(Log {
                    title,
                    path: path(&settings.pipeline_filename).unwrap_or_default(),
                    settings,
                });
            }
        }
        Ok(Self { host: host.clone(), variables, logs })
    }

    /// The pipelines without which the run fails, with their variables.
    pub(crate) fn required(&self) -> impl Iterator<Item = (PathBuf, Variables)> {
        let required = self.logs.iter().filter(|log| log.is_required());
        required.map(|log| (log.path.clone(), self.variables.clone()))
    }

    /// As [`Self::around`], but a required log that fails is reported and fails the outcome.
    pub(crate) fn supervise(
        &self,
        run: &Arc<Run>,
        callers: &[Caller],
        work: impl FnOnce(&Arc<Run>) -> Result<Ended>,
    ) -> Result<Ended> {
        self.around(run, work).unwrap_or_else(|error| {
            report_failure(error, run, callers)?;
            let outcome = Outcome { errors: 1, ..Outcome::default() };
            Ok(Ended { outcome, variables: self.variables.clone(), ends_repeat: false })
        })
    }

    /// Runs them before, during and after `work`. That gets a run whose end does not cancel them.
    pub fn around<T>(&self, parent: &Arc<Run>, work: impl FnOnce(&Arc<Run>) -> T) -> Result<T> {
        if self.logs.is_empty() {
            return Ok(work(parent));
        }
        let run = parent.child(None)?;
        let those = |wanted: fn(&Settings) -> bool| {
            self.logs.iter().filter(move |log| wanted(&log.settings))
        };
        those(|settings| settings.executing_at_start)
            .try_for_each(|log| self.write(log, parent))?;
        let result = std::thread::scope(|threads| {
            let mut timers = Vec::new();
            for log in those(|settings| settings.executing_periodically) {
                let (alive, ended) = channel();
                let thread = Builder::new().stack_size(THREAD_STACK);
                let thread = thread.spawn_scoped(threads, move || self.repeat(log, parent, &ended));
                timers.push((
                    alive,
                    thread
                        .map_err(|cause| Error::limit(format!("cannot start a thread: {cause}")))?,
                ));
            }
            let result = work(&run);
            for (alive, thread) in timers {
                drop(alive);
                thread.join().map_err(|_| Error::internal("a log pipeline crashed"))??;
            }
            Ok::<_, Error>(result)
        })?;
        those(|settings| settings.executing_at_end).try_for_each(|log| self.write(log, parent))?;
        Ok(result)
    }

    fn repeat(&self, log: &Log, parent: &Arc<Run>, ended: &Receiver<()>) -> Result<()> {
        let seconds =
            self.variables.resolve(&log.settings.interval_in_seconds).trim().parse().unwrap_or(0);
        while seconds > 0
            && ended.recv_timeout(Duration::from_secs(seconds)) == Err(RecvTimeoutError::Timeout)
        {
            self.write(log, parent)?;
        }
        Ok(())
    }

    fn write(&self, log: &Log, parent: &Arc<Run>) -> Result<()> {
        let run = parent
            .child(Some(LogLevel::parse(&log.settings.log_level).unwrap_or(LogLevel::Error)))?;
        let launch = Launch::new(self.variables.clone());
        let plan = self
            .host
            .pipeline(&log.path)
            .and_then(|pipeline| Plan::new(&self.host, &pipeline, launch));
        match plan.and_then(|plan| plan.run(&run).error.map_or(Ok(()), Err)) {
            Ok(()) => Ok(()),
            Err(error) if error.code == Code::Cancelled => Err(error),
            Err(error) if log.is_required() => Err(error.context(&log.title)),
            Err(error) => {
                parent.report(
                    &error
                        .context(format!("{} is not written", log.title))
                        .with_code(Code::Warning),
                );
                Ok(())
            }
        }
    }
}
