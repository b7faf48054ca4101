//! `penstock run`

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use penstock_core::{Error, LogLevel, Result};

use super::sql_project::{RefreshFlags, SqlFlags, hop_file};
use crate::exit::Exit;
use crate::hop_run::{HopOptions, HopRun};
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
        let options =
            HopOptions { start_action: self.start_action.clone(), ..self.project.hop_options()? };
        let HopRun { name, refusals, owners, start } = options.prepare(&host, &path)?;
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
}
