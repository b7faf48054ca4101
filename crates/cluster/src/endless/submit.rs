//! Submits a stream, from its newest checkpoint, and takes in what its workers report.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use penstock_core::{EndlessJob, Error, LogLevel, Result, Run, StreamRunner};
use penstock_storage::{exists, paths_in};

use super::{BRIEF, Brief, REPORT, Report};
use crate::exchange::Exchange;
use crate::manifest::{VERSION, other_version};
use crate::process::Payload;
use crate::submit::MOST_SUBMISSIONS;
use crate::{Cluster, JobEnd, StreamJob};

impl StreamRunner for Cluster {
    fn follow(&self, stream: &EndlessJob, run: &Arc<Run>) -> Result<()> {
        // Without its exchange, the job of a run that was killed fails and makes way.
        let exchanges = stream.folder.join("exchange");
        if exchanges.exists() {
            fs::remove_dir_all(&exchanges)
                .map_err(|cause| Error::io("remove", &exchanges, cause))?;
        }
        let exchange = Exchange::create(&exchanges.to_string_lossy())?;
        let brief = Brief {
            version: VERSION.to_owned(),
            definition: stream.definition.clone(),
            start: stream.start.clone(),
            level: run.level(),
            threads: self.options.threads,
            memory: self.options.memory,
        };
        exchange.put_new(BRIEF, &serde_json::to_vec(&brief).map_err(Error::internal)?)?;
        let outcome = self.keep_submitting(stream, &exchange, run);
        exchange.remove().unwrap_or_else(|error| run.report(&Error::warning(&error.message)));
        outcome
    }
}

impl Cluster {
    fn keep_submitting(
        &self,
        stream: &EndlessJob,
        exchange: &Exchange,
        run: &Arc<Run>,
    ) -> Result<()> {
        let checkpoints = stream.folder.join("checkpoints");
        let (mut failures, name) = (0, &self.options.job_name);
        loop {
            let restores = keep_newest_checkpoint(&checkpoints)?;
            restores.iter().for_each(|own| {
                run.log(LogLevel::Detailed, name, &format!("goes on from {}", own.display()))
            });
            let job = StreamJob {
                name: name.clone(),
                parallelism: self.options.parallelism,
                payload: Payload::encode(exchange, 0, &self.options)?,
                windows: stream.windows,
                checkpoints: checkpoints.clone(),
                checkpoint_millis: stream.checkpoint_millis,
                restores,
            };
            let look =
                || take_in(stream, exchange, run).unwrap_or_else(|error| _ = run.fail(error));
            let end = self.supervise(exchange, run, || self.scheduler.stream(&job, run), look);
            look();
            run.conclude()?;
            let error = match end? {
                JobEnd::Done => {
                    return Err(Error::failed("the cluster has ended the stream's job"));
                }
                JobEnd::Lost(error) => error,
            };
            failures =
                if newest_checkpoint(&checkpoints)? == job.restores { failures + 1 } else { 1 };
            if failures == MOST_SUBMISSIONS {
                return Err(error.context(format!(
                    "the job failed {MOST_SUBMISSIONS} times without a checkpoint"
                )));
            }
            run.report(&Error::warning(format!(
                "submitting the job again, as it failed: {}",
                error.message
            )));
        }
    }
}

fn take_in(stream: &EndlessJob, exchange: &Exchange, run: &Run) -> Result<()> {
    for bytes in exchange.take_all(REPORT)? {
        let report: Report = serde_json::from_slice(&bytes).map_err(|_| other_version())?;
        for (owner, counts) in stream.owners.iter().zip(report.counts) {
            let counters = owner.counters.all().into_iter().zip(counts);
            counters.for_each(|((_, counter), count)| counter.add(count as usize));
        }
        report.said.iter().for_each(|said| said.repeat(run));
        report.error.map_or(Ok(()), Err)?;
    }
    Ok(())
}

/// Flink writes `<job>/chk-<number>/_metadata` last, and a restored job counts on.
fn newest_checkpoint(folder: &Path) -> Result<Option<PathBuf>> {
    let number =
        |path: &PathBuf| path.file_name()?.to_str()?.strip_prefix("chk-")?.parse::<u64>().ok();
    let mut complete = Vec::new();
    for job in paths_in(folder)? {
        for own in paths_in(&job)?.into_iter().filter(|own| number(own).is_some()) {
            complete.extend(exists(&own.join("_metadata"))?.then_some(own));
        }
    }
    Ok(complete.into_iter().max_by_key(number))
}

/// Removes the folders of all other jobs.
fn keep_newest_checkpoint(folder: &Path) -> Result<Option<PathBuf>> {
    let newest = newest_checkpoint(folder)?;
    let jobs = paths_in(folder)?.into_iter();
    for job in jobs.filter(|job| newest.as_ref().is_none_or(|own| !own.starts_with(job))) {
        fs::remove_dir_all(&job).map_err(|cause| Error::io("remove", &job, cause))?;
    }
    Ok(newest)
}
