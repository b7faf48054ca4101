//! Applies operations, the clock and what jobs report.

use penstock_control::protocol::Publication;
use penstock_control::{
    Arguments, CatalogVersion, Change, Decision, Ending, Happening, History, Job, JobMetrics,
    JobState, Mode, Operation, OperationType, Pipeline, Refusal, Request, Result, RunnerKind,
    Situation, Time, Version, VersionState, word,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::records::seconds;
use crate::{Page, Paging, Records};

/// What an operation's sender and the server know beyond the store.
pub struct Submission {
    pub kind: OperationType,
    pub arguments: Arguments,
    pub token: String,
    pub runner: RunnerKind,
    pub incompatibility: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JobFilter {
    pub pipeline: Option<String>,
    pub state: Option<JobState>,
    pub cursor: Option<i64>,
    pub limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JobSummary {
    pub id: Uuid,
    pub state: JobState,
    pub created_at: Time,
    pub ended_at: Option<Time>,
}

impl Records<'_> {
    pub fn submit(&self, version: Version, submission: Submission) -> Result<Operation> {
        let Submission { kind, arguments, token, runner, incompatibility } = submission;
        let history = match kind {
            OperationType::Activate | OperationType::Trigger => {
                self.history(&version, arguments.catalog_versions.as_ref())?
            }
            _ => History::default(),
        };
        let (active, target) =
            (self.active_version(version.pipeline_id)?, self.target(&arguments)?);
        let (active, history) = (active.as_ref(), &history);
        let request =
            Request { kind, arguments, token, active, target, runner, history, incompatibility };
        let (id, mut situation) = (Uuid::new_v4(), self.situation(version)?);
        situation.submit(id, request)?;
        self.save(&mut situation)?;
        // Run Now and streams start at once. Ticks are left to the scheduler.
        if situation.version.progress.planned_run.is_some() {
            self.schedule(situation.version.id, self.now - chrono::TimeDelta::minutes(1))?;
        }
        self.get(id)
    }

    /// The latest to fall due come first, so that a publication does not wait for a backlog.
    pub fn due_versions(&self, at_most: usize) -> Result<Vec<Version>> {
        self.all(
            "wake_at <= ? ORDER BY wake_at DESC LIMIT ?",
            (seconds(self.now) + 0.0005, at_most),
        )
    }

    pub fn next_wake(&self) -> Result<Option<Time>> {
        let first: Option<Version> = self.find("wake_at IS NOT NULL ORDER BY wake_at", [])?;
        Ok(first.and_then(|version| version.progress.wake_at))
    }

    /// Decides what is due for one version. The server has been running since `up_since`.
    pub fn schedule(&self, version: Uuid, up_since: Time) -> Result<()> {
        let Some(version) = self.find("id = ?", [version.to_string()])? else { return Ok(()) };
        let mut situation = self.situation(version)?;
        if !situation.is_due() {
            return Ok(());
        }
        let planned =
            situation.version.progress.planned_run.as_ref().filter(|run| run.at <= self.now);
        let given = planned.and_then(|run| run.catalog_versions.as_ref());
        situation.schedule(&self.history(&situation.version, given)?, up_since);
        self.save(&mut situation)
    }

    /// Oldest first.
    pub fn live_jobs(&self) -> Result<Vec<Job>> {
        self.all("state IN ('starting', 'running') ORDER BY seq", [])
    }

    /// There is none once the job has ended.
    pub fn situation_of(&self, job: Uuid) -> Result<Option<Situation>> {
        let job = self.find("id = ?", [job.to_string()])?.filter(Job::is_live);
        job.map(|job| self.situation(self.get(job.version_id)?)).transpose()
    }

    /// Takes a step in the situation of a job, unless that has ended.
    pub fn with_job(&self, job: Uuid, step: impl FnOnce(&mut Situation)) -> Result<Option<Job>> {
        let Some(mut situation) = self.situation_of(job)? else { return Ok(None) };
        step(&mut situation);
        self.save(&mut situation).map(|()| situation.job)
    }

    /// Adds the output's next version. A batch job is completed with that.
    pub fn publish(&self, job: Uuid, publication: Publication) -> Result<CatalogVersion> {
        self.meter(job, publication.metrics)?;
        let stopped = || Refusal::conflict("wrong_state", "the job was canceled");
        let mut situation =
            self.situation_of(job)?.filter(Situation::may_publish).ok_or_else(stopped)?;
        let job = situation.job.as_ref().ok_or_else(stopped)?;
        let published = self.publish_for(job, &situation.version, publication)?;
        situation.note_publication(published.number);
        if situation.version.mode == Mode::Batch {
            situation.end_job(Ending::Completed);
        }
        self.save(&mut situation).map(|()| published)
    }

    pub fn meter(&self, job: Uuid, metrics: JobMetrics) -> Result<()> {
        let Some(job) = self.find::<Job>("id = ?", [job.to_string()])? else { return Ok(()) };
        self.charge(&job, 0, metrics)?;
        self.put(&Job { metrics, ..job })
    }

    pub fn jobs(&self, filter: JobFilter) -> Result<Page<Job>> {
        let pipeline = filter.pipeline.map(|key| self.named::<Pipeline>(&key)).transpose()?;
        // The plus keeps SQLite on the pipeline's index, which is the narrower.
        let state_column = if pipeline.is_some() { "+state" } else { "state" };
        let state = filter.state.map(|state| (state_column, word(state)));
        let filters = pipeline.map(|own| ("pipeline", own.id.to_string())).into_iter().chain(state);
        self.page(&Vec::from_iter(filters), Paging { cursor: filter.cursor, limit: filter.limit })
    }

    pub fn recent_jobs(&self, pipeline: Uuid, count: u32) -> Result<Vec<JobSummary>> {
        let query = "SELECT body FROM jobs WHERE pipeline = ? ORDER BY seq DESC LIMIT ?";
        let bodies: Vec<String> =
            self.rows(query, (pipeline.to_string(), count), |row| row.get(0))?;
        bodies.iter().map(|body| Ok(serde_json::from_str(body)?)).collect()
    }

    /// How many there are in each state.
    pub fn count_by_state<T: crate::Entity>(&self) -> Result<Vec<(String, i64)>> {
        let query = format!("SELECT state, count(*) FROM {} GROUP BY state", T::TABLE);
        self.rows(&query, [], |row| row.try_into())
    }

    pub(crate) fn pending_operation(&self, pipeline: Uuid) -> Result<Option<Operation>> {
        self.find(
            "pipeline = ? AND state IN ('accepted', 'being_processed')",
            [pipeline.to_string()],
        )
    }

    fn target(&self, arguments: &Arguments) -> Result<Option<Version>> {
        self.find("id = ?", [arguments.to_version_id.map(|id| id.to_string())])
    }

    pub(crate) fn situation(&self, version: Version) -> Result<Situation> {
        let operation = self.pending_operation(version.pipeline_id)?;
        let target =
            operation.as_ref().map(|own| self.target(&own.arguments)).transpose()?.flatten();
        let live = "pipeline = ? AND state IN ('starting', 'running')";
        let job = match version.state {
            VersionState::Running => self.find(live, [version.pipeline_id.to_string()])?,
            _ => None,
        };
        Ok(Situation { version, job, operation, target, now: self.now, changes: Vec::new() })
    }

    pub(crate) fn save(&self, situation: &mut Situation) -> Result<()> {
        for change in situation.changes.drain(..) {
            let news = match change {
                Change::Version(own) => {
                    let happening = Happening::Version { state: own.state };
                    self.transit(&*own, word(own.state))?.then_some((own.id, happening))
                }
                Change::Job(own) => {
                    let Job { id, state, version_id, .. } = *own;
                    let is_news = self.transit(&*own, word(state))?;
                    if is_news && state == JobState::Starting {
                        self.charge(&own, 1, own.metrics)?;
                    }
                    is_news
                        .then_some((version_id, Happening::Job { id, state, reason: own.reason }))
                }
                Change::Operation(own) => {
                    let Operation { id, kind: operation, state, version_id, .. } = *own;
                    let happening = Happening::Operation { id, operation, state };
                    self.transit(&*own, word(state))?.then_some((version_id, happening))
                }
                Change::Decision(own) => {
                    let is_news = self.find::<Decision>("id = ?", [own.id.to_string()])?.is_none();
                    self.put(&own)?;
                    is_news.then_some((own.version_id, Happening::Decision { reason: own.reason }))
                }
            };
            if let Some((version, happening)) = news {
                self.announce(Some(version), happening)?;
            }
        }
        Ok(())
    }

    /// Stores the entity, and says whether its state is new.
    fn transit<T: crate::Entity>(&self, entity: &T, state: String) -> Result<bool> {
        let query = format!("SELECT state FROM {} WHERE id = ?", T::TABLE);
        let before: Vec<String> = self.rows(&query, [entity.id().to_string()], |row| row.get(0))?;
        self.put(entity).map(|()| before != [state])
    }
}
