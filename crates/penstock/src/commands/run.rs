//! `penstock run`

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use penstock_core::{Code, Error, LogLevel, Owner, Result, Run};
use penstock_hop_pipeline::{
    Call, Host, Launch, Plan, Purpose, ScopeKind, is_workflow, survey_calls,
};
use penstock_hop_workflow::LogPipelines;

use super::sql_project::{RefreshFlags, SqlFlags, hop_file};
use crate::exit::Exit;
use crate::options::{EngineFlags, ProjectFlags};
use crate::placement::Placement;
use crate::session;
use crate::terminal::{self, counter_table, metrics_json};

#[derive(Args)]
#[command(after_help = "Examples:
  penstock run shop --full-refresh orders
  penstock run orders.hpl
  penstock run nightly.hwf -e prod -p DAY=2026-03-01 --memory 4GB")]
pub struct RunCommand {
    /// A SQL project, a pipeline or a workflow [default: the SQL project around the current folder]
    path: Option<PathBuf>,
    /// The same as PATH
    #[arg(short, long, conflicts_with_all = ["path", "spec"])]
    file: Option<PathBuf>,
    /// Start a workflow at this action
    #[arg(short = 'a', long = "startaction", value_name = "NAME")]
    start_action: Option<String>,
    /// Write the outcome and the counters to this file, as JSON
    #[arg(long, value_name = "FILE")]
    metrics: Option<PathBuf>,
    #[command(flatten)]
    sql: SqlFlags,
    #[command(flatten)]
    refresh: RefreshFlags,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    engine: EngineFlags,
}

/// A file that has been looked over, and can be started.
struct Job {
    name: String,
    refusals: Vec<Error>,
    calls: Vec<Call>,
    owners: Vec<Arc<Owner>>,
    start: Start,
}

type Start = Box<dyn FnOnce(&Arc<Run>) -> Result<()>>;

impl RunCommand {
    pub fn execute(self) -> Result<Exit> {
        let started = Instant::now();
        let path = self.path.as_deref().or(self.file.as_deref());
        if let Some(project) = self.sql.find(path, &self.project)? {
            return project.run(&self.refresh, &self.engine, self.metrics.as_deref());
        }
        let path = hop_file(path)?;
        if self.refresh.are_given() {
            return Err(Error::invalid("only a SQL project can be refreshed or run continuously"));
        }
        let host = session::open_host(&self.project, Some(path), Placement::new(&self.engine))?;
        let path = session::locate(&host, path)?;
        let Job { name, mut refusals, calls, owners, start } = match is_workflow(&path) {
            true => self.workflow_job(&host, &path)?,
            false => self.pipeline_job(&host, &path)?,
        };
        if !self.project.allow_unsupported {
            let called = survey_calls(&host, &path, calls);
            refusals.extend(called.into_iter().filter(|problem| problem.code == Code::Unsupported));
        }
        if !refusals.is_empty() {
            refusals.iter().for_each(terminal::say);
            return Ok(Exit::Refused);
        }

        let (run, terminal) = session::start_run(&self.engine)?;
        let error = terminal.watching(&name, &owners, || start(&run)).err();
        let elapsed = started.elapsed();
        if run.logs(LogLevel::Basic) && !owners.is_empty() {
            terminal.show(&counter_table(&owners));
        }
        match &error {
            Some(error) => run.report(error),
            None => run.log(LogLevel::Minimal, &name, &format!("finished in {elapsed:.2?}")),
        }
        if let Some(path) = &self.metrics {
            terminal::write_metrics(path, metrics_json(&name, elapsed, error.as_ref(), &owners))?;
        }
        Ok(error.as_ref().map_or(Exit::Success, Exit::after))
    }

    fn pipeline_job(&self, host: &Arc<Host>, path: &Path) -> Result<Job> {
        let pipeline = host.pipeline(path)?;
        let launch = session::launch(host, &self.project, &pipeline.file.parameters)?;
        let logs =
            LogPipelines::new(host, ScopeKind::Pipeline, path, launch.variables.clone(), true)?;
        let plan = Plan::new(host, &pipeline, launch)?;
        Ok(Job {
            name: pipeline.file.name.clone(),
            refusals: plan.refusals().cloned().collect(),
            calls: plan.calls.clone(),
            owners: plan.dataflow.owners(),
            start: Box::new(move |run| {
                logs.around(run, |run| plan.run(run))?.error.map_or(Ok(()), Err)
            }),
        })
    }

    fn workflow_job(&self, host: &Arc<Host>, path: &Path) -> Result<Job> {
        let file = host.project.workflow(path)?;
        let launch = Launch {
            start_action: self.start_action.clone(),
            ..session::launch(host, &self.project, &file.parameters)?
        };
        let for_check = Launch { purpose: Purpose::Check, ..launch.clone() };
        let mut inspection = host.workflows.inspect(host, &file, for_check);
        // Any other problem fails its action, which the workflow may well expect.
        inspection
            .problems
            .retain(|p| p.code == Code::Unsupported && !self.project.allow_unsupported);
        let (host, name) = (host.clone(), file.name.clone());
        let start = move |run: &Arc<Run>| match host.workflows.run(&host, &file, launch, run)? {
            outcome if outcome.success => Ok(()),
            _ => Err(Error::failed(format!("the workflow {} failed", file.name))),
        };
        let (refusals, calls) = (inspection.problems, inspection.calls);
        Ok(Job { name, refusals, calls, owners: Vec::new(), start: Box::new(start) })
    }
}
