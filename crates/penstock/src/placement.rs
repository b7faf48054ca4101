//! Decides where each pipeline runs: by `--runner`, or else by its run configuration.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum};
use penstock_beam::{JobServer, WorkerEnvironment, parse_address};
use penstock_cluster::{Cluster, ClusterOptions, LocalProcesses, Scheduler};
use penstock_core::{Result, Runner};
use penstock_engine::Embedded;
use penstock_hop_pipeline::{Execution, Runners, ScopeKind};
use penstock_masks::{Locale, Zone};

use crate::options::{EngineFlags, parse_bytes};
use crate::session::core_count;

#[derive(Args, Clone)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// Where pipelines run [default: what the run configuration says]
    #[arg(long, value_enum)]
    runner: Option<RunnerKind>,
    /// The job server for `--runner beam`
    #[arg(long, value_name = "HOST:PORT", value_parser = parse_address, requires = "runner")]
    #[arg(required_if_eq("runner", "beam"))]
    job_endpoint: Option<String>,
    /// How a Beam runner starts workers: process[:PATH], external:ADDRESS or docker:IMAGE
    #[arg(long, value_name = "KIND", default_value = "process")]
    worker: WorkerEnvironment,
    /// How many tasks share out a large input, sort or group [default: this machine's cores]
    #[arg(long, value_name = "N")]
    parallelism: Option<NonZeroUsize>,
    /// A folder that this machine and the workers share [default: the temporary folder]
    #[arg(long, value_name = "FOLDER", env = "PENSTOCK_EXCHANGE")]
    exchange: Option<String>,
    /// The least input that is worth a task of its own
    #[arg(long, value_name = "SIZE", value_parser = parse_bytes, default_value = "32MB")]
    shard_size: usize,
    /// How long to wait for the first task to start
    #[arg(long, value_name = "SECONDS", default_value_t = 180)]
    start_timeout: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum RunnerKind {
    /// In this process
    Embedded,
    /// Cut into tasks as for a cluster, and run here one by one
    Tasks,
    /// On the Beam job server at --job-endpoint
    Beam,
}

/// Keeps every pipeline in this process.
pub struct Here;

impl Runners for Here {
    fn runner_for(&self, _: &Execution) -> Result<Arc<dyn Runner>> {
        Ok(Arc::new(Embedded))
    }
}

pub struct Placement {
    flags: EngineFlags,
}

impl Placement {
    pub fn new(flags: &EngineFlags) -> Arc<Self> {
        Arc::new(Self { flags: flags.clone() })
    }

    fn options(&self, execution: &Execution) -> ClusterOptions {
        let EngineFlags { threads, memory, cluster, .. } = &self.flags;
        let temporary = || std::env::temp_dir().to_string_lossy().into_owned();
        let surroundings =
            [("TZ", Zone::system().to_string()), ("LC_ALL", Locale::system().id().into())];
        ClusterOptions {
            job_name: execution.file.name.clone(),
            exchange: cluster.exchange.clone().unwrap_or_else(temporary),
            parallelism: cluster.parallelism.map_or_else(core_count, usize::from),
            shard_bytes: cluster.shard_size as u64,
            start_timeout: Duration::from_secs(cluster.start_timeout),
            threads: threads.map(usize::from),
            memory: *memory,
            environment: surroundings.map(|(name, value)| (name.to_owned(), value)).into(),
        }
    }
}

impl Runners for Placement {
    fn runner_for(&self, execution: &Execution) -> Result<Arc<dyn Runner>> {
        // An executor starts a run for every few rows, and a job takes seconds to start.
        let caller = execution.scope.parent.as_ref().map(|scope| scope.kind);
        let kind = self.flags.cluster.runner.filter(|_| caller != Some(ScopeKind::Pipeline));
        let scheduler: Arc<dyn Scheduler> = match kind.unwrap_or(RunnerKind::Embedded) {
            RunnerKind::Embedded => return Ok(Arc::new(Embedded)),
            RunnerKind::Tasks => Arc::new(LocalProcesses),
            RunnerKind::Beam => Arc::new(JobServer {
                endpoint: self.flags.cluster.job_endpoint.clone().unwrap_or_default(),
                environment: self.flags.cluster.worker.clone(),
                options: Vec::new(),
            }),
        };
        Ok(Arc::new(Cluster { scheduler, options: self.options(execution) }))
    }
}
