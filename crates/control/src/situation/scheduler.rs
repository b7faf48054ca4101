//! Decides whether a job starts now.

use chrono::{SecondsFormat, TimeDelta};
use uuid::Uuid;

use super::{Change, Situation};
use crate::version::PlannedRun;
use crate::{
    CatalogVersions, History, Job, MissedTicks, ScheduleType, TickProcessing, Time, VersionState,
};

/// A tick that is seen later than this was missed, as when the machine slept.
const LATEST_TICK: TimeDelta = TimeDelta::minutes(1);

impl Situation {
    pub fn is_due(&self) -> bool {
        self.version.progress.wake_at.is_some_and(|time| time <= self.now)
    }

    /// Decides all that is due. The server has been running since `up_since`.
    pub fn schedule(&mut self, history: &History, up_since: Time) {
        let (now, tick) = (self.now, self.take_tick(up_since));
        let progress = &mut self.version.progress;
        let polls = progress.next_poll.take_if(|time| *time <= now).is_some();
        if self.version.state == VersionState::Scheduled {
            let tick = tick.or(progress.missed_tick.take());
            match (progress.planned_run.take_if(|run| run.at <= now), tick) {
                (Some(run), tick) => {
                    self.run_planned(run, history);
                    tick.into_iter().for_each(|tick| self.miss(tick, "a job is running"));
                }
                (None, Some(tick)) => self.run_tick(tick, history),
                (None, None) if polls && progress.planned_run.is_none() => self.poll(history),
                (None, None) => {}
            }
        }
        self.save_version();
    }

    /// An input has a new version. One that comes during a job is seen when that ends.
    pub fn wake(&mut self) {
        let (kind, now) = (self.version.schedule().kind, self.now);
        let progress = &mut self.version.progress;
        match (kind, &mut progress.planned_run) {
            _ if self.version.state != VersionState::Scheduled => return,
            (ScheduleType::OnChange, None) => progress.next_poll = Some(now),
            (ScheduleType::Stream, Some(run)) if run.attempt == 0 => run.at = now,
            _ => return,
        }
        self.save_version();
    }

    /// The output's tables were adopted, so inputs on which a job failed deserve another.
    pub fn renew(&mut self, adoption: Uuid) {
        self.version.progress.activation = adoption;
        self.save_version();
        self.wake();
    }

    fn take_tick(&mut self, up_since: Time) -> Option<Time> {
        let tick = self.version.progress.next_tick.filter(|tick| *tick <= self.now)?;
        self.version.progress.next_tick = self.version.schedule().next_tick(self.now);
        match self.job {
            Some(_) => self.miss(tick, "a job is running"),
            None if tick < up_since || self.now - tick > LATEST_TICK => {
                self.miss(tick, "the server was down");
            }
            None => return Some(tick),
        }
        None
    }

    fn miss(&mut self, tick: Time, why: &str) {
        match self.version.schedule().missed_ticks {
            MissedTicks::Skip => self.decide(format!("tick skipped: {why}"), None),
            MissedTicks::Once => {
                self.version.progress.missed_tick = Some(tick);
                self.decide(format!("tick postponed: {why}"), None);
            }
        }
    }

    fn run_planned(&mut self, mut run: PlannedRun, history: &History) {
        let given = run.catalog_versions.take();
        match given.map_or_else(|| self.resolve(history), Ok) {
            Ok(set) => self.create_job(run, set, history),
            Err(reason) => {
                run.at = self.version.schedule().next_poll(self.now);
                self.version.progress.planned_run = Some(run);
                self.decide(reason, None);
            }
        }
    }

    fn run_tick(&mut self, tick: Time, history: &History) {
        let is_forced = self.version.schedule().processing_type == TickProcessing::Force;
        match if is_forced { self.resolve(history) } else { self.resolve_changed(history) } {
            Ok(set) => {
                let cause = format!("tick {}", tick.to_rfc3339_opts(SecondsFormat::Secs, true));
                self.create_job(PlannedRun { cause, ..PlannedRun::default() }, set, history);
            }
            Err(reason) => self.decide(reason, None),
        }
    }

    fn poll(&mut self, history: &History) {
        let progress = &self.version.progress;
        let found = self.resolve_changed(history).and_then(|set| {
            let cause = format!("change {} [{}]", progress.activation, set.input_set());
            match progress.last_change.as_ref() == Some(&cause) {
                true => Err("waiting: the last job failed on these inputs".to_owned()),
                false => Ok((cause, set)),
            }
        });
        match found {
            Ok((cause, set)) => {
                self.version.progress.last_change = Some(cause.clone());
                self.create_job(PlannedRun { cause, ..PlannedRun::default() }, set, history);
            }
            Err(reason) => {
                self.version.progress.next_poll = Some(self.version.schedule().next_poll(self.now));
                self.decide(reason, None);
            }
        }
    }

    fn resolve(&self, history: &History) -> Result<CatalogVersions, String> {
        let set = history.resolve(&self.version, self.version.progress.full_refresh);
        set.map_err(|why| format!("waiting: {why}"))
    }

    fn resolve_changed(&self, history: &History) -> Result<CatalogVersions, String> {
        let set = self.resolve(history)?;
        let staleness = history.staleness(&self.version, &set);
        staleness.filter(|_| !self.version.progress.full_refresh).map_or(Ok(set), Err)
    }

    fn create_job(&mut self, run: PlannedRun, mut set: CatalogVersions, history: &History) {
        set.output_catalog.base_version = history.base_version();
        let occasion = match run.attempt {
            0 => run.cause.split(' ').next().unwrap_or_default().to_owned(),
            attempt => format!("restart {attempt}"),
        };
        let inputs =
            if set.input_catalogs.is_empty() { "no inputs".into() } else { set.describe() };
        let dependencies = history.dependencies(self.version.mode, &set);
        let mut job = Job::new(&self.version, set, self.now);
        (job.cause, job.attempt, job.dependencies) = (run.cause, run.attempt, dependencies);
        job.runtime_configuration = run.runtime_configuration.unwrap_or(job.runtime_configuration);
        let id = job.id;
        self.changes.push(Change::Job(Box::new(self.job.insert(job).clone())));
        (self.version.progress.planned_run, self.version.progress.next_poll) = (None, None);
        self.decide(format!("job started ({occasion}): {inputs}"), Some(id));
        self.enter(VersionState::Running);
    }
}
