//! The state machines of one pipeline. Each step lists its changes, for the store to write.

mod operations;
mod scheduler;

use uuid::Uuid;

use crate::{
    Decision, Job, JobState, Operation, OperationState, Progress, Time, Version, VersionState,
};

/// An entity as it is after one transition. Written in order, they never break a uniqueness rule.
pub enum Change {
    Version(Box<Version>),
    Job(Box<Job>),
    Operation(Box<Operation>),
    Decision(Decision),
}

pub struct Situation {
    pub version: Version,
    /// The version's live job.
    pub job: Option<Job>,
    /// The pipeline's pending operation.
    pub operation: Option<Operation>,
    /// Where a pending upgrade leads.
    pub target: Option<Version>,
    pub now: Time,
    pub changes: Vec<Change>,
}

impl Situation {
    /// The job's process holds the pipeline's lock, and is about to work.
    pub fn start_job(&mut self) {
        if let Some(job) = &mut self.job {
            (job.state, job.reason, job.started_at) = (JobState::Running, None, Some(self.now));
            self.changes.push(Change::Job(Box::new(job.clone())));
        }
    }

    /// Says why the live job is not getting on.
    pub fn explain_job(&mut self, reason: &str) {
        if let Some(job) = self.job.as_mut().filter(|job| job.reason.as_deref() != Some(reason)) {
            job.reason = Some(reason.to_owned());
            self.changes.push(Change::Job(Box::new(job.clone())));
        }
    }

    /// The live job has published this version of its output.
    pub fn note_publication(&mut self, number: u64) {
        if let Some(job) = &mut self.job {
            job.published_version = Some(number);
            self.changes.push(Change::Job(Box::new(job.clone())));
        }
        let progress = &mut self.version.progress;
        if progress.restarts > 0 || progress.full_refresh {
            (progress.restarts, progress.full_refresh) = (0, false);
            self.save_version();
        }
    }

    fn enter(&mut self, state: VersionState) {
        self.version.state = state;
        let progress = &mut self.version.progress;
        if matches!(state, VersionState::Ready | VersionState::Paused) {
            *progress = Progress {
                latest_decision: progress.latest_decision.take(),
                full_refresh: progress.full_refresh && state == VersionState::Paused,
                ..Progress::default()
            };
        }
        self.save_version();
    }

    fn save_version(&mut self) {
        self.version.progress.update_wake_time();
        self.changes.push(Change::Version(Box::new(self.version.clone())));
    }

    fn move_operation(&mut self, state: OperationState, message: Option<&str>) {
        let Some(operation) = self.operation.as_mut().filter(|own| own.state != state) else {
            return;
        };
        (operation.state, operation.message) = (state, message.map(str::to_owned));
        operation.ended_at = (!operation.is_pending()).then_some(self.now);
        self.changes.push(Change::Operation(Box::new(operation.clone())));
        self.operation.take_if(|own| !own.is_pending());
    }

    fn decide(&mut self, reason: String, job_id: Option<Uuid>) {
        let (version_id, at) = (self.version.id, self.now);
        let latest = &mut self.version.progress.latest_decision;
        let decision = match latest.take() {
            Some(last) if last.reason == reason && job_id.is_none() => Decision { at, ..last },
            _ => Decision { id: Uuid::new_v4(), version_id, reason, job_id, first_at: at, at },
        };
        self.changes.push(Change::Decision(latest.insert(decision).clone()));
    }
}
