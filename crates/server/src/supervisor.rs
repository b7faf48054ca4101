//! The thread that makes due decisions, starts jobs and tells them to stop.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use penstock_control::{Happening, Job, JobState, Result, Version, VersionState};

use crate::Server;
use crate::jobs::Handle;
use crate::server::{complain, now};

/// Jobs start between such rounds, however many decisions are due.
const DECISIONS_AT_ONCE: usize = 25;
/// While jobs run, their deadlines are checked this often.
const BUSY_PAUSE: Duration = Duration::from_secs(1);
/// The clock may be set meanwhile.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const QUEUED: &str = "waiting for capacity";

impl Server {
    pub(crate) fn supervise(self: &Arc<Self>) {
        loop {
            let decided = self.decide().inspect_err(complain);
            let tended = self.tend_jobs().inspect_err(complain);
            let wake = self.read(|records| records.next_wake()).ok().flatten();
            let until_due =
                wake.map_or(LONGEST_PAUSE, |time| (time - now()).to_std().unwrap_or_default());
            match decided.and(tended) {
                Ok(()) if self.handles.lock().is_empty() => {
                    self.await_news(until_due.min(LONGEST_PAUSE))
                }
                Ok(()) => self.await_news(until_due.min(BUSY_PAUSE)),
                Err(_) => std::thread::sleep(BUSY_PAUSE),
            }
        }
    }

    fn decide(&self) -> Result<()> {
        let due = self.read(|records| records.due_versions(DECISIONS_AT_ONCE))?;
        let decide = |version: &Version| {
            if version.state == VersionState::Scheduled {
                self.poll_inputs(version)?;
            }
            self.store.write(now(), |records| records.schedule(version.id, self.up_since))
        };
        // One that fails must not hold up the others.
        Vec::from_iter(due.iter().map(decide)).into_iter().collect()
    }

    fn tend_jobs(self: &Arc<Self>) -> Result<()> {
        // A job that is not among these has ended, or never had a process of this server.
        let handles = self.handles.lock().clone();
        let live = self.read(|records| records.live_jobs())?;
        let ids: HashSet<_> = live.iter().map(|job| job.id).collect();
        handles.iter().filter(|(id, _)| !ids.contains(id)).for_each(|(_, handle)| handle.dismiss());
        let taken: u32 = handles.values().map(|handle| handle.units).sum();
        let mut free = self.configuration.units.saturating_sub(taken);
        for job in live {
            match (handles.get(&job.id), job.state) {
                (Some(handle), _) => self.tend(&job, handle)?,
                (None, JobState::Running) => self.look_after(job, 0)?,
                (None, _) if free == 0 => self.queue(&job)?,
                (None, _) => {
                    let units = self.units_of(&job)?;
                    if units <= free { self.look_after(job, units) } else { self.queue(&job) }?;
                    // Smaller jobs do not pass a large one, which might then never start.
                    free = free.saturating_sub(units);
                }
            }
        }
        Ok(())
    }

    fn units_of(&self, job: &Job) -> Result<u32> {
        let settings = self.read(|records| records.get::<Version>(job.version_id))?.settings;
        let units = |runner: &penstock_control::Runner| {
            runner.units_taken(&settings.cluster_configuration, self.configuration.units)
        };
        Ok(self.runner(&settings.runner).map_or(0, units))
    }

    fn queue(&self, job: &Job) -> Result<()> {
        if job.reason.is_none() {
            self.store
                .write(now(), |records| records.with_job(job.id, |own| own.explain_job(QUEUED)))?;
        }
        Ok(())
    }

    fn tend(&self, job: &Job, handle: &Handle) -> Result<()> {
        let situation = self.read(|records| records.situation_of(job.id))?;
        if let Some(operation) = situation.as_ref().and_then(|own| own.stop_wanted()) {
            handle.stop_for(operation);
        }
        if let Some(quiet) = handle.new_stall(self.configuration.stall_after) {
            let stall = Happening::Stall { id: job.id, seconds: quiet.as_secs() };
            self.write(|records| records.announce(Some(job.version_id), stall))?;
        }
        Ok(())
    }
}
