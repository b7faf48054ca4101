//! `run`, with its counters and problems sent on as they come.

use std::sync::Arc;
use std::time::Instant;

use penstock_control::{JobState, Mode};
use penstock_core::{Code, Error, LogLevel, Reporter, Result};
use penstock_studio::answers::RunEvent;
use penstock_studio::protocol::FromTask;
use serde::Deserialize;

use super::{Link, Task};
use crate::exit::Exit;
use crate::job::Meter;
use crate::placement::Placement;
use crate::{session, terminal};

/// What is needed of `run --metrics`.
#[derive(Default, Deserialize)]
struct Metrics {
    error: Option<Error>,
    datasets: Vec<DatasetMetrics>,
}

#[derive(Deserialize)]
struct DatasetMetrics {
    name: String,
    outcome: String,
    errors: Vec<Error>,
}

impl Link {
    fn tell(&self, event: RunEvent) {
        self.send(&FromTask::Event(event));
    }

    fn tell_problem(&self, problem: &Error) {
        if problem.code != Code::Cancelled {
            self.tell(RunEvent::Problem { problem: problem.into() });
        }
    }
}

impl Reporter for Link {
    fn line(&self, _: LogLevel, line: &str) {
        terminal::say(&line);
    }

    fn problem(&self, problem: &Error) {
        terminal::say(problem);
        self.tell_problem(problem);
    }
}

impl Task {
    fn metered(&self, work: impl FnOnce(&Arc<Meter>) -> Result<Exit>) -> Result<JobState> {
        let (link, placement) = (self.link.clone(), Placement::new(&self.flags.engine));
        let meter = Meter::start(placement, Mode::Batch, move |sample| {
            link.tell(RunEvent::Sample { sample });
        })?;
        self.link.tell(RunEvent::Sample { sample: meter.sample() });
        let exit = work(&meter);
        self.link.tell(RunEvent::Sample { sample: meter.sample() });
        Ok(match exit? {
            Exit::Success => JobState::Completed,
            Exit::Interrupted => JobState::Canceled,
            Exit::Failed | Exit::Refused => JobState::Failed,
        })
    }

    pub(super) fn run_hop(&self) -> Result<JobState> {
        self.metered(|meter| {
            let (host, started) = (self.host(meter.clone())?, Instant::now());
            let prepared = self.hop_options()?.prepare(&host, &self.question.path)?;
            if !prepared.refusals.is_empty() {
                prepared.refusals.iter().for_each(|own| self.link.problem(own));
                return Ok(Exit::Refused);
            }
            let run = session::start_reported_run(&self.flags.engine, self.link.clone())?;
            let error = (prepared.start)(&run).err().inspect(|error| run.report(error));
            if error.is_none() {
                let text = format!("finished in {:.2?}", started.elapsed());
                run.log(LogLevel::Minimal, &prepared.name, &text);
            }
            Ok(error.as_ref().map_or(Exit::Success, Exit::after))
        })
    }

    pub(super) fn run_sql(&self) -> Result<JobState> {
        let project = self.sql_project(&self.question.path)?;
        let file = tempfile::NamedTempFile::new().map_err(Error::internal)?;
        let state = self.metered(|meter| {
            let runner = meter.runner_of_flags(&project.project.spec.name)?;
            project.run_on(runner, &self.flags.refresh, &self.flags.engine, Some(file.path()))
        })?;
        let text = std::fs::read_to_string(file.path()).unwrap_or_default();
        let Metrics { error, datasets } = serde_json::from_str(&text).unwrap_or_default();
        let errors = Vec::from_iter(datasets.iter().flat_map(|own| &own.errors));
        let other = error.as_ref().filter(|own| !errors.contains(own));
        other.into_iter().chain(errors).for_each(|own| self.link.tell_problem(own));
        for DatasetMetrics { name, outcome, .. } in datasets {
            self.link.tell(RunEvent::Dataset { name, outcome });
        }
        Ok(state)
    }
}
