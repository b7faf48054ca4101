//! What operations, and the end of a job, do to a version.

use uuid::Uuid;

use super::{Change, Situation};
use crate::version::PlannedRun;
use crate::{
    Ending, Job, JobState, Mode, Operation, OperationState, OperationType, ProcessingType, Request,
    Result, ScheduleType, VersionState, word,
};

impl Situation {
    /// Carries the operation out, or leaves it pending until the live job ends.
    pub fn submit(&mut self, id: Uuid, request: Request<'_>) -> Result<()> {
        let planned = request.admit(self)?;
        self.move_operation(OperationState::Failed, Some("a cancel overtook it"));
        let waits = self.job.is_some();
        let operation = Operation {
            id,
            pipeline_id: self.version.pipeline_id,
            version_id: self.version.id,
            kind: request.kind,
            arguments: request.arguments,
            token: request.token,
            state: OperationState::Accepted,
            message: waits.then(|| "waiting for the job to end".to_owned()),
            created_at: self.now,
            ended_at: None,
        };
        self.changes.push(Change::Operation(Box::new(operation.clone())));
        (self.operation, self.target) = (Some(operation), request.target);
        if !waits {
            self.carry_out(planned);
        } else if self.stop_wanted().is_some() {
            self.move_operation(OperationState::BeingProcessed, Some("stopping the job"));
            if self.job.as_ref().is_some_and(|job| job.state == JobState::Starting) {
                self.end_job(Ending::Stopped);
            }
        }
        Ok(())
    }

    /// The pending operation, if the live job has to stop for it.
    pub fn stop_wanted(&self) -> Option<&Operation> {
        let stops = |own: &&Operation| {
            own.kind == OperationType::Cancel || self.version.mode == Mode::Stream
        };
        self.operation.as_ref().filter(stops)
    }

    /// Whether what the live job has written may be published.
    pub fn may_publish(&self) -> bool {
        let is_canceled = self.operation.as_ref().is_some_and(|o| o.kind == OperationType::Cancel);
        !is_canceled && self.job.as_ref().is_some_and(|job| job.state == JobState::Running)
    }

    pub fn end_job(&mut self, ending: Ending) {
        let Some(mut job) = self.job.take() else { return };
        let stopper = self.stop_wanted().map(|operation| operation.kind);
        (job.state, job.reason) = match (ending, stopper) {
            (_, Some(OperationType::Cancel)) => (JobState::Canceled, Some("cancel".to_owned())),
            (Ending::Failed(reason), _) => (JobState::Failed, Some(reason)),
            (_, Some(kind)) => (JobState::Canceled, Some(word(kind))),
            (Ending::Completed, None) => (JobState::Completed, None),
            (Ending::Stopped, None) => (JobState::Failed, Some("interrupted".to_owned())),
        };
        job.ended_at = Some(self.now);
        self.changes.push(Change::Job(Box::new(job.clone())));
        match self.operation {
            Some(_) => self.carry_out(None),
            None => self.go_on_after(job),
        }
    }

    fn go_on_after(&mut self, job: Job) {
        if self.version.progress.runs_once {
            return self.enter(VersionState::Ready);
        }
        let is_stream = self.version.mode == Mode::Stream;
        if is_stream || job.state == JobState::Failed {
            let (schedule, done) = (self.version.schedule(), self.version.progress.restarts);
            let Some(delay) = schedule.restart_delay(done) else {
                self.decide(format!("the job {}, and no restart is left", word(job.state)), None);
                return if is_stream {
                    self.enter(VersionState::Ready)
                } else {
                    self.await_change()
                };
            };
            let (seconds, most) = (delay.num_seconds(), schedule.max_restarts);
            self.decide(
                format!("waiting: restart {} of {most}, after {seconds} s", done + 1),
                None,
            );
            self.version.progress.restarts += 1;
            self.version.progress.planned_run = Some(PlannedRun {
                cause: job.cause,
                attempt: job.attempt + 1,
                at: self.now + delay,
                catalog_versions: Some(job.catalog_versions).filter(|_| !is_stream),
                runtime_configuration: Some(job.runtime_configuration),
            });
            return self.enter(VersionState::Scheduled);
        }
        self.await_change();
    }

    fn await_change(&mut self) {
        let is_on_change = self.version.schedule().kind == ScheduleType::OnChange;
        let progress = &mut self.version.progress;
        progress.next_poll = (is_on_change || progress.missed_tick.is_some()).then_some(self.now);
        self.enter(VersionState::Scheduled);
    }

    /// There is no live job.
    fn carry_out(&mut self, planned: Option<PlannedRun>) {
        let Some(operation) = self.operation.clone() else { return };
        self.move_operation(OperationState::BeingProcessed, None);
        self.version.progress.full_refresh |= operation.arguments.full_refresh;
        match (operation.kind, planned) {
            (kind, Some(mut run)) => {
                run.cause = format!("operation {}", operation.id);
                let sets =
                    run.catalog_versions.iter_mut().filter(|_| self.version.progress.full_refresh);
                for input in sets.flat_map(|set| set.input_catalogs.values_mut()) {
                    (input.processing_type, input.since_version) =
                        (ProcessingType::Reprocess, None);
                }
                self.version.progress.runs_once = kind == OperationType::Activate;
                self.version.progress.planned_run = Some(run);
                self.enter(VersionState::Scheduled);
            }
            (OperationType::Activate | OperationType::Resume, None) => self.begin(operation.id),
            (OperationType::Pause, None) => self.enter(VersionState::Paused),
            (OperationType::Upgrade, None) => self.upgrade(operation.id),
            (_, None) => self.enter(VersionState::Ready),
        }
        self.move_operation(OperationState::Succeeded, None);
    }

    fn upgrade(&mut self, operation: Uuid) {
        let Some(target) = self.target.take() else { return };
        let (was, full_refresh) = (self.version.state, self.version.progress.full_refresh);
        self.enter(VersionState::Ready);
        self.version = target;
        self.version.progress.full_refresh = full_refresh;
        match was {
            VersionState::Paused => self.enter(VersionState::Paused),
            _ => self.begin(operation),
        }
    }

    /// Starts the schedule, from now on.
    fn begin(&mut self, operation: Uuid) {
        let (schedule, now) = (self.version.schedule().clone(), self.now);
        let progress = &mut self.version.progress;
        progress.activation = operation;
        progress.next_tick = schedule.next_tick(now);
        progress.next_poll = (schedule.kind == ScheduleType::OnChange).then_some(now);
        progress.planned_run = (schedule.kind == ScheduleType::Stream).then(|| PlannedRun {
            cause: format!("operation {operation}"),
            at: now,
            ..PlannedRun::default()
        });
        self.enter(VersionState::Scheduled);
    }
}
