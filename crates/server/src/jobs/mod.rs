//! A job's process, from its start to its end.

mod assignment;
mod files;
mod handle;
pub mod log;
mod process;

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use penstock_control::protocol::{FromJob, Publication, Sample, ToJob};
use penstock_control::{Ending, Job, JobState, Refusal, Result, Runner, Version};
use penstock_job_server::{Engine, Target};

pub use self::files::{GRAPH, SAMPLES};
pub use self::handle::Handle;
pub use self::process::Process;
use crate::Server;
use crate::server::complain;

const RETRY_PAUSE: Duration = Duration::from_secs(1);

impl Server {
    /// Runs a job that is starting, or settles one that an earlier server left running.
    pub(crate) fn look_after(self: &Arc<Self>, job: Job, units: u32) -> Result<()> {
        let (id, handle) = (job.id, Arc::new(Handle::new(units)));
        self.handles.lock().insert(id, handle.clone());
        let work = move |server: Arc<Self>| {
            let ending = match job.state {
                JobState::Starting => server.run_job(&job, &handle),
                _ => server.await_orphan(&job),
            };
            let ending = ending.unwrap_or_else(|refusal| Ending::Failed(refusal.message));
            while !server.conclude(&job, &handle, &ending).inspect_err(complain).unwrap_or(false) {
                std::thread::sleep(RETRY_PAUSE);
            }
            server.handles.lock().remove(&job.id);
            server.ring();
        };
        self.spawn(work).inspect_err(|_| drop(self.handles.lock().remove(&id)))
    }

    fn await_orphan(&self, job: &Job) -> Result<Ending> {
        File::create(self.folder().pipeline_lock(job.pipeline_id))?.lock()?;
        Ok(Ending::Stopped)
    }

    fn run_job(&self, job: &Job, handle: &Handle) -> Result<Ending> {
        let prepared = self.prepare(job)?;
        let log = log::Writer::new(&prepared.folder, prepared.assignment.secrets.clone());
        let (mut process, messages) = Process::start(prepared.command, log)?;
        handle.attach(&process, &prepared.assignment);
        let (mut assignment, mut ending) = (Some(prepared.assignment), None);
        for message in messages {
            let outcome = match message {
                FromJob::Ready => self.assign(job, handle, assignment.take()),
                FromJob::Sample(sample) => self.record(job, handle, sample),
                FromJob::Publish(publication) => self.publish(job, handle, publication),
                FromJob::Ended(own) => {
                    ending.get_or_insert(own);
                    break;
                }
            };
            if let Err(refusal) = outcome {
                ending.get_or_insert(Ending::Failed(refusal.message));
                handle.cancel();
            }
        }
        let death = process.finish(|| handle.detach());
        Ok(ending.unwrap_or(Ending::Failed(death)))
    }

    fn assign(
        &self,
        job: &Job,
        handle: &Handle,
        assignment: Option<penstock_control::protocol::Assignment>,
    ) -> Result<()> {
        let started = self.write(|records| records.with_job(job.id, |own| own.start_job()))?;
        let assignment =
            started.and(assignment).ok_or(Refusal::conflict("wrong_state", "canceled"))?;
        let inputs = Vec::from_iter(assignment.inputs.values().map(|own| own.catalog.name.clone()));
        inputs.iter().try_for_each(|catalog| self.tell_streams(catalog))?;
        handle.send(ToJob::Work(Box::new(assignment)));
        Ok(())
    }

    fn record(&self, job: &Job, handle: &Handle, sample: Sample) -> Result<()> {
        // Counters that cannot be stored are no reason to fail the job.
        let stored =
            self.store.write(crate::server::now(), |records| records.meter(job.id, sample.totals));
        stored
            .and_then(|()| files::append_sample(&self.folder().job(job.id), &sample))
            .inspect_err(complain)
            .ok();
        handle.note(sample);
        Ok(())
    }

    fn publish(&self, job: &Job, handle: &Handle, publication: Publication) -> Result<()> {
        let published = self.write(|records| records.publish(job.id, publication))?;
        handle.send(ToJob::Published(published.number));
        self.tell_streams(&published.catalog)
    }

    /// Passes a catalog's latest version on to the streams that read it.
    pub(crate) fn tell_streams(&self, catalog: &str) -> Result<()> {
        let readers = Vec::from_iter(
            self.handles.lock().values().filter(|own| own.follows(catalog)).cloned(),
        );
        for reader in readers {
            let latest = self.read(|records| records.latest_version(catalog))?;
            latest.into_iter().for_each(|own| reader.send(ToJob::Advanced(Box::new(own))));
        }
        Ok(())
    }

    /// Ends the job, unless its runner may still be at work on it.
    fn conclude(&self, job: &Job, handle: &Handle, ending: &Ending) -> Result<bool> {
        let Some(situation) = self.read(|records| records.situation_of(job.id))? else {
            return Ok(true);
        };
        let has_begun = situation.job.as_ref().is_some_and(|own| own.state == JobState::Running);
        let doubt =
            match self.runner_of(&situation.version).filter(|_| has_begun && !handle.is_forced()) {
                Some(runner) => cancel_on(runner, &job.id.to_string()).err(),
                None => None,
            };
        self.write(|records| {
            records.with_job(job.id, |own| match &doubt {
                Some(doubt) => {
                    own.explain_job(&format!("waiting for the runner to confirm its end: {doubt}"))
                }
                None => own.end_job(ending.clone()),
            })
        })?;
        Ok(doubt.is_none())
    }

    fn runner_of(&self, version: &Version) -> Option<&Runner> {
        self.runner(&version.settings.runner).ok().filter(|runner| runner.outlives_job())
    }
}

/// Succeeds once the runner has no live job of this name.
fn cancel_on(runner: &Runner, name: &str) -> std::result::Result<(), String> {
    let none_left = match (&runner.endpoint, &runner.master) {
        (Some(endpoint), _) => penstock_beam::cancel_jobs_named(endpoint, name),
        (_, master) => Target::new(Engine::Flink, master.as_deref().unwrap_or_default())
            .and_then(|cluster| cluster.cancel_jobs_named(name)),
    };
    none_left
        .map_err(|error| error.message.clone())?
        .then_some(())
        .ok_or("it is canceling the job".into())
}
