//! The submitter: runs its own segments, hands the others to a scheduler, and takes in the receipts.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use penstock_core::{
    Dataflow, Definition, Error, LogLevel, Result, Run, RunState, Runner, ShardSize, blocking,
};
use penstock_engine::run_stages;

use crate::assemble::{Assignment, Parts};
use crate::cut::{Cut, Work};
use crate::exchange::Exchange;
use crate::manifest::Manifest;
use crate::process::Payload;
use crate::receipt::{Receipt, Receipts};
use crate::task::STARTED;
use crate::{Job, JobEnd, JobStage, Scheduler};

/// Tasks that have finished are not run again.
pub(crate) const MOST_SUBMISSIONS: usize = 3;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
const MOST_TASKS: usize = 4096;

pub struct Cluster {
    pub scheduler: Arc<dyn Scheduler>,
    pub options: ClusterOptions,
}

#[derive(Clone)]
pub struct ClusterOptions {
    pub job_name: String,
    /// Where the run's exchange folder is made.
    pub exchange: String,
    pub parallelism: usize,
    /// No smaller input is shared out.
    pub shard_bytes: u64,
    /// How long the first task may take to start.
    pub start_timeout: Duration,
    /// For each task.
    pub threads: Option<usize>,
    pub memory: Option<usize>,
    /// What makes a task's time zone and locale those of this machine.
    pub environment: Vec<(String, String)>,
}

impl Runner for Cluster {
    fn run(&self, dataflow: Dataflow, run: &Arc<Run>) -> Result<()> {
        if let Err(error) = self.submit(dataflow, run) {
            run.fail(error);
        }
        run.conclude()
    }
}

impl Cluster {
    fn submit(&self, dataflow: Dataflow, run: &Arc<Run>) -> Result<()> {
        let ClusterOptions { parallelism, shard_bytes, threads, memory, .. } = self.options;
        if parallelism > MOST_TASKS {
            return Err(Error::limit(format!("the parallelism may be at most {MOST_TASKS}")));
        }
        let cut =
            Cut::new(&dataflow, ShardSize { most_shards: parallelism, least_bytes: shard_bytes });
        let mut manifest = Manifest::new(&dataflow, cut, run.level())?;
        (manifest.threads, manifest.memory) = (threads, memory);
        let exchange = Exchange::create(&self.options.exchange)?;
        let mut submission = Submission {
            cluster: self,
            run,
            cut: &manifest.cut,
            exchange: &exchange,
            definition: dataflow.definition.clone(),
            parts: Parts::new(dataflow),
            receipts: Receipts::default(),
        };
        let outcome = manifest.save(&exchange).and_then(|()| submission.run_waves());
        if let Err(error) = exchange.remove() {
            run.report(&Error::warning(&error.message));
        }
        outcome
    }

    /// Waits for `job`, and calls `look` every now and then.
    pub(crate) fn supervise(
        &self,
        exchange: &Exchange,
        run: &Run,
        job: impl FnOnce() -> Result<JobEnd> + Send,
        mut look: impl FnMut(),
    ) -> Result<JobEnd> {
        let ((sender, receiver), since) = (channel(), Instant::now());
        blocking(|| {
            std::thread::scope(|scope| {
                scope.spawn(move || sender.send(job()));
                loop {
                    match receiver.recv_timeout(PROGRESS_INTERVAL) {
                        Err(RecvTimeoutError::Timeout) => {
                            look();
                            self.give_up_if_idle(exchange, run, since);
                        }
                        end => break end.map_err(Error::internal)?,
                    }
                }
            })
        })
    }

    /// The runners wait without limit for a slot, and for a worker that cannot start.
    fn give_up_if_idle(&self, exchange: &Exchange, run: &Run, since: Instant) {
        let limit = self.options.start_timeout;
        if since.elapsed() > limit && matches!(exchange.get(STARTED), Ok(None)) {
            let error =
                Error::failed(format!("no worker started a task within {} s", limit.as_secs()));
            run.fail(
                error.hint("check --worker and the cluster's free slots, or raise --start-timeout"),
            );
        }
    }
}

struct Submission<'a> {
    cluster: &'a Cluster,
    run: &'a Arc<Run>,
    cut: &'a Cut,
    exchange: &'a Exchange,
    definition: Option<Arc<dyn Definition>>,
    parts: Parts,
    receipts: Receipts,
}

impl Submission<'_> {
    fn run_waves(&mut self) -> Result<()> {
        let segments = &self.cut.segments;
        let ids = Vec::from_iter(0..segments.len());
        for wave in ids.chunk_by(|&a, &b| segments[a].wave == segments[b].wave) {
            match segments[wave[0]].is_on_submitter() {
                _ if self.run.state() == RunState::Failed => break,
                // A stopped run reads no more rows, but still closes its files.
                true => wave.iter().try_for_each(|&segment| self.run_here(segment))?,
                false if self.run.is_over() => {}
                false => self.run_job(wave)?,
            }
        }
        Ok(())
    }

    fn run_here(&mut self, segment: usize) -> Result<()> {
        let Self { cut, exchange, .. } = *self;
        let assignment = Assignment { cut, segment, task: 0, exchange, receipts: &self.receipts };
        let assembled = self.parts.assemble(&assignment, self.run.state())?;
        run_stages(assembled.dataflow, self.run);
        let receipt = Receipt { segment, written: assembled.outlets.take(), ..Receipt::default() };
        self.receipts.insert(receipt.commit(exchange)?);
        Ok(())
    }

    fn run_job(&mut self, wave: &[usize]) -> Result<()> {
        let job = self.job(wave)?;
        for submission in 1.. {
            match self.follow(&job, wave)? {
                JobEnd::Lost(_) if self.receipts.first_error().is_some() => break,
                JobEnd::Lost(error) if submission == MOST_SUBMISSIONS => {
                    return Err(error.context(format!("the job failed {MOST_SUBMISSIONS} times")));
                }
                JobEnd::Lost(error) => self.run.report(&Error::warning(format!(
                    "submitting the job again, as try {submission} failed: {}",
                    error.message
                ))),
                JobEnd::Done => break,
            }
        }
        wave.iter().try_for_each(|&segment| self.replay(segment))?;
        self.receipts.first_error().map_or(Ok(()), Err)?;
        let is_complete =
            |&at: &usize| self.receipts.of(at).count() == self.cut.segments[at].tasks();
        wave.iter().all(is_complete).then_some(()).ok_or_else(Receipt::missing)
    }

    fn job(&self, wave: &[usize]) -> Result<Job> {
        let options = &self.cluster.options;
        let stage = |&segment: &usize| {
            let own = &self.cut.segments[segment];
            let after = own.after.iter().filter_map(|other| wave.iter().position(|at| at == other));
            Ok(JobStage {
                name: self.name_of(segment),
                payload: Payload::encode(self.exchange, segment, options)?,
                tasks: own.tasks(),
                after: after.collect(),
            })
        };
        let stages = wave.iter().map(stage).collect::<Result<_>>()?;
        Ok(Job { name: options.job_name.clone(), parallelism: options.parallelism, stages })
    }

    fn name_of(&self, segment: usize) -> String {
        let own = &self.cut.segments[segment];
        let name = |node: Option<&usize>| node.map_or("", |&node| &self.parts.owners[node].name);
        match (&own.work, name(own.nodes.first()), name(own.nodes.last())) {
            (Work::Deal { .. }, ..) => format!("{}. deal into ranges", segment + 1),
            (_, first, last) if first == last => format!("{}. {first}", segment + 1),
            (_, first, last) => format!("{}. {first} to {last}", segment + 1),
        }
    }

    /// Runs the job, and meanwhile takes in each receipt that appears.
    fn follow(&mut self, job: &Job, wave: &[usize]) -> Result<JobEnd> {
        let (cluster, run) = (self.cluster, self.run);
        let exchange = self.exchange;
        // This only shows progress, and the last look reports any error.
        let end = cluster.supervise(
            exchange,
            run,
            || cluster.scheduler.run(job, run),
            || drop(self.collect(wave)),
        )?;
        self.collect(wave).map(|()| end)
    }

    fn collect(&mut self, wave: &[usize]) -> Result<()> {
        for &segment in wave {
            for task in 0..self.cut.segments[segment].tasks() {
                if !self.receipts.has(segment, task)
                    && let Some(receipt) = Receipt::find(self.exchange, segment, task)?
                {
                    self.take_in(receipt);
                }
            }
        }
        Ok(())
    }

    fn take_in(&mut self, mut receipt: Receipt) {
        let owners = &self.parts.owners;
        for own in &receipt.counters {
            for (name, counter) in owners[own.node].counters.all() {
                // Embedded, the first error ends the run, and so is the only one.
                let is_repeated = name == "errors" && receipt.error.is_some() && counter.get() > 0;
                let value = own.values.get(name).filter(|_| !is_repeated);
                counter.add(value.copied().unwrap_or(0) as usize);
            }
        }
        for (node, doubt) in receipt.doubts.drain(..) {
            self.run.absorb_doubt(&owners[node], doubt, receipt.task);
        }
        let (stage, tasks) =
            (self.name_of(receipt.segment), self.cut.segments[receipt.segment].tasks());
        self.run.log(LogLevel::Detailed, &stage, &receipt.summary(tasks));
        self.receipts.insert(receipt);
    }

    /// Passes on what the tasks said and added to the outcome, in the order of the rows.
    fn replay(&self, segment: usize) -> Result<()> {
        for receipt in self.receipts.of(segment) {
            receipt.said.iter().for_each(|said| said.repeat(self.run));
            if let Some((definition, additions)) =
                self.definition.as_ref().zip(receipt.additions.as_ref())
            {
                definition.absorb(additions)?;
            }
        }
        Ok(())
    }
}
