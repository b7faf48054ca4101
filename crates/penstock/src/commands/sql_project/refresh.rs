//! `penstock run`, for a SQL project.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use clap::Args;
use penstock_core::{Error, LogLevel, Result, Runner};
use penstock_feeds::{Backoff, await_news, is_unavailable, try_again};
use penstock_sql_pipelines::{DatasetReport, Outcome, Refresh, Selection};
use serde::Serialize;

use super::SqlProject;
use crate::exit::Exit;
use crate::options::EngineFlags;
use crate::placement::Placement;
use crate::{session, terminal};

#[derive(Args)]
#[command(next_help_heading = "SQL project")]
pub struct RefreshFlags {
    /// Refresh only these tables
    #[arg(long, value_name = "TABLE,...", value_delimiter = ',')]
    refresh: Vec<String>,
    /// Rebuild only these tables from their sources
    #[arg(long, value_name = "TABLE,...", value_delimiter = ',')]
    full_refresh: Vec<String>,
    /// Rebuild every table from its sources
    #[arg(long)]
    full_refresh_all: bool,
    /// Keep the tables up to date until stopped
    #[arg(long)]
    continuous: bool,
}

impl RefreshFlags {
    pub fn are_given(&self) -> bool {
        let names_tables = !self.refresh.is_empty() || !self.full_refresh.is_empty();
        names_tables || self.full_refresh_all || self.continuous
    }
}

#[derive(Serialize)]
struct Metrics<'a> {
    version: u32,
    name: &'a str,
    success: bool,
    seconds: f64,
    error: Option<&'a Error>,
    datasets: &'a [DatasetReport],
}

impl SqlProject {
    pub fn run(
        &self,
        flags: &RefreshFlags,
        engine: &EngineFlags,
        metrics: Option<&Path>,
    ) -> Result<Exit> {
        let runner = Placement::new(engine).runner_of_flags(&self.project.spec.name)?;
        self.run_on(runner, flags, engine, metrics)
    }

    pub fn run_on(
        &self,
        runner: Arc<dyn Runner>,
        flags: &RefreshFlags,
        engine: &EngineFlags,
        metrics: Option<&Path>,
    ) -> Result<Exit> {
        let spec = &self.project.spec;
        let _lock = spec.lock()?;
        let (run, stop) = match flags.continuous {
            true => session::start_endless_run(engine).map(|(run, stop)| (run, Some(stop)))?,
            false => (session::start_run(engine)?.0, None),
        };
        let refresh = Refresh::new(runner, run, flags.continuous);
        let mut selection = Selection {
            refresh: flags.refresh.clone(),
            full_refresh: flags.full_refresh.clone(),
            full_refresh_all: flags.full_refresh_all,
        };
        let (mut refusal, mut backoff) = (Exit::Refused, Backoff::default());
        loop {
            let started = Instant::now();
            let mut graph = self.resolve(&selection)?;
            if !graph.can_run() {
                graph.check_streams();
            }
            graph.problems.iter().for_each(|problem| refresh.run.report(problem));
            let problem = graph.problems.iter().find(|problem| !problem.is_warning());
            let datasets = match problem {
                Some(_) => Vec::new(),
                None => {
                    let text = format!("refreshing in {}", self.warehouse.root().display());
                    refresh.run.log(LogLevel::Basic, &spec.name, &text);
                    graph.refresh(&refresh)?
                }
            };
            let undelivered = problem
                .is_none()
                .then(|| graph.deliver(&refresh).err())
                .flatten()
                .inspect(|error| refresh.run.report(error));
            let errors = || {
                problem
                    .into_iter()
                    .chain(datasets.iter().flat_map(|dataset| &dataset.errors))
                    .chain(&undelivered)
            };
            let error = errors().next();
            // A second attempt would rebuild the tables that this one has.
            let rebuilds = selection.full_refresh_all || !selection.full_refresh.is_empty();
            if let (Some(stop), true) =
                (&stop, !rebuilds && error.is_some() && errors().all(is_unavailable))
                && try_again(&refresh.run, &spec.name, stop, &mut backoff)
            {
                continue;
            }
            backoff = Backoff::default();
            if let Some(path) = metrics {
                let (success, seconds) = (error.is_none(), started.elapsed().as_secs_f64());
                let all = Metrics {
                    version: 1,
                    name: &spec.name,
                    success,
                    seconds,
                    error,
                    datasets: &datasets,
                };
                terminal::write_metrics(path, serde_json::to_string_pretty(&all))?;
            }
            if problem.is_some() {
                return Ok(refusal);
            }
            if let Err(cancelled) = refresh.run.check() {
                refresh.run.report(&cancelled);
                return Ok(Exit::Interrupted);
            }
            let waits =
                stop.as_ref().filter(|stop| error.is_none() && !stop.load(Ordering::Relaxed));
            let next = waits.map_or("", |_| "; waiting for new rows");
            let text = format!("{} in {:.2?}{next}", summary(&datasets), started.elapsed());
            refresh.run.log(LogLevel::Minimal, &spec.name, &text);
            let catches_up = stop.is_none() && error.is_none() && refresh.feeds.is_behind();
            if !catches_up
                && !waits.is_some_and(|stop| {
                    await_news(stop, !refresh.feeds.is_empty(), || {
                        refresh.feeds.have_news() || graph.has_new_input()
                    })
                })
            {
                return Ok(error.map_or(Exit::Success, |_| Exit::Failed));
            }
            selection.refresh.append(&mut selection.full_refresh);
            (selection.full_refresh_all, refusal) = (false, Exit::Failed);
        }
    }
}

fn summary(datasets: &[DatasetReport]) -> String {
    let count = |outcome| datasets.iter().filter(|dataset| dataset.outcome == outcome).count();
    match count(Outcome::Failed) {
        0 => "finished".into(),
        failed => {
            format!("{failed} failed and {} skipped of {}", count(Outcome::Skipped), datasets.len())
        }
    }
}
