//! Decides where each pipeline runs: by `--runner`, or else by its run configuration.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum};
use penstock_beam::{JobServer, WorkerEnvironment, parse_address};
use penstock_cluster::{Cluster, ClusterOptions, LocalProcesses, Scheduler};
use penstock_core::{Error, Result, Runner, StreamRunner, quoted};
use penstock_engine::Embedded;
use penstock_hop_pipeline::{Execution, Runners, ScopeKind};
use penstock_job_server::{Engine, Target};
use penstock_masks::{Locale, Zone};
use serde_json::Value;

use crate::options::{EngineFlags, parse_bytes};
use crate::own_servers::{OnOwnServer, OwnServers};
use crate::session::core_count;

#[derive(Args, Clone)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// Where pipelines run [default: what the run configuration says]
    #[arg(long, value_enum)]
    runner: Option<RunnerKind>,
    /// The cluster for `--runner flink` (HOST:PORT) or `--runner spark` (spark://HOST:PORT)
    /// [default: one on this machine]
    #[arg(long, value_name = "ADDRESS", requires = "runner")]
    master: Option<String>,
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
    /// A folder that this machine and the workers share, which may be an s3://, gs:// or abfs://
    /// URL [default: the temporary folder]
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
    /// On Apache Flink, through a job server that is started for the command
    Flink,
    /// On Apache Spark, likewise
    Spark,
    /// On the Beam job server at --job-endpoint
    Beam,
}

enum Place {
    Embedded,
    Tasks,
    Server(JobServer),
    /// With the parallelism that the run configuration asks for.
    OwnServer(Target, Option<NonZeroUsize>),
}

impl Place {
    fn check_streams(&self) -> Result<()> {
        let runner = match self {
            Self::OwnServer(target, _) if target.engine() == Engine::Spark => {
                "Spark's portable runner"
            }
            Self::Tasks => "--runner tasks",
            _ => return Ok(()),
        };
        Err(Error::unsupported(format!("{runner} cannot stream"))
            .hint("run it with --runner flink or --runner embedded"))
    }
}

impl ClusterFlags {
    fn place(&self, runner: RunnerKind) -> Result<Place> {
        let own = |engine, master: Option<&str>| {
            Ok(Place::OwnServer(Target::new(engine, master.unwrap_or_default())?, None))
        };
        match (runner, self.master.as_deref(), &self.job_endpoint) {
            (RunnerKind::Embedded, None, None) => Ok(Place::Embedded),
            (RunnerKind::Tasks, None, None) => Ok(Place::Tasks),
            (RunnerKind::Flink, master, None) => own(Engine::Flink, master),
            (RunnerKind::Spark, master, None) => own(Engine::Spark, master),
            (RunnerKind::Beam, None, Some(endpoint)) => Ok(Place::Server(JobServer {
                endpoint: endpoint.clone(),
                environment: self.worker.clone(),
                options: Vec::new(),
            })),
            _ => Err(Error::invalid(
                "--master goes with --runner flink or spark, and --job-endpoint with --runner beam",
            )),
        }
    }
}

fn configured_place(execution: &Execution) -> Result<Place> {
    let name = quoted(&execution.configuration.name);
    place_of_engine(execution).map_err(|error| error.context(format!("run configuration {name}")))
}

fn place_of_engine(execution: &Execution) -> Result<Place> {
    let (configuration, variables) = (&execution.configuration, execution.scope.variables());
    let option = |name: &str| match configuration.options.get(name) {
        Some(Value::String(text)) => variables.resolve(text).trim().to_owned(),
        Some(Value::Null) | None => String::new(),
        Some(other) => other.to_string(),
    };
    match configuration.engine.as_str() {
        "Local" | "BeamDirectPipelineEngine" => Ok(Place::Embedded),
        "BeamFlinkPipelineEngine" => Ok(Place::OwnServer(
            Target::new(Engine::Flink, &option("flinkMaster"))?,
            flink_parallelism(&option("flinkParallelism"))?,
        )),
        "BeamSparkPipelineEngine" => {
            let target = Target::new(Engine::Spark, &option("sparkMaster"))?;
            let parallelism = target.local_slots();
            Ok(Place::OwnServer(target, parallelism))
        }
        engine => Err(Error::unsupported(format!("the engine {engine} is not implemented"))
            .hint("--runner says where to run instead: embedded, flink, spark or beam")),
    }
}

/// Flink writes -1 for its default.
fn flink_parallelism(text: &str) -> Result<Option<NonZeroUsize>> {
    let invalid =
        |_| Error::invalid(format!("the parallelism {} is no number above 0", quoted(text)));
    match text {
        "" | "-1" => Ok(None),
        _ => text.parse().map(Some).map_err(invalid),
    }
}

/// Keeps every pipeline in this process.
pub struct Here;

impl Runners for Here {
    fn runner_for(&self, _: &Execution) -> Result<Arc<dyn Runner>> {
        Ok(Arc::new(Embedded))
    }
}

/// For `check`: refuses the run configurations that `run` would refuse.
pub struct AsConfigured;

impl Runners for AsConfigured {
    fn runner_for(&self, execution: &Execution) -> Result<Arc<dyn Runner>> {
        configured_place(execution).and_then(|_| Here.runner_for(execution))
    }

    fn stream_runner_for(&self, execution: &Execution) -> Result<Option<Arc<dyn StreamRunner>>> {
        let place = configured_place(execution)?;
        place.check_streams()?;
        Ok((!matches!(place, Place::Embedded)).then(|| Arc::new(OnlyChecked) as _))
    }
}

struct OnlyChecked;

impl StreamRunner for OnlyChecked {
    fn follow(&self, _: &penstock_core::EndlessJob, _: &Arc<penstock_core::Run>) -> Result<()> {
        Err(Error::internal("a stream that was only checked cannot run"))
    }
}

pub struct Placement {
    flags: EngineFlags,
    servers: Arc<OwnServers>,
    /// Names every job on a cluster, in place of its file's name.
    job_name: Option<String>,
}

impl Placement {
    pub fn new(flags: &EngineFlags) -> Arc<Self> {
        Self::named(flags, None)
    }

    pub fn named(flags: &EngineFlags, job_name: Option<String>) -> Arc<Self> {
        Arc::new(Self { flags: flags.clone(), servers: Arc::default(), job_name })
    }

    /// For what has no run configuration.
    pub fn runner_of_flags(&self, job_name: &str) -> Result<Arc<dyn Runner>> {
        let flags = &self.flags.cluster;
        Ok(self.runner_at(flags.place(flags.runner.unwrap_or(RunnerKind::Embedded))?, job_name))
    }

    fn runner_at(&self, place: Place, job_name: &str) -> Arc<dyn Runner> {
        match place {
            Place::Embedded => Arc::new(Embedded),
            Place::Tasks => self.cluster(Arc::new(LocalProcesses), job_name),
            Place::Server(server) => self.cluster(Arc::new(server), job_name),
            Place::OwnServer(target, parallelism) => {
                self.on_own_server(target, parallelism, job_name)
            }
        }
    }

    fn cluster(&self, scheduler: Arc<dyn Scheduler>, job_name: &str) -> Arc<Cluster> {
        Arc::new(Cluster { scheduler, options: self.options(job_name, None) })
    }

    fn on_own_server(
        &self,
        target: Target,
        parallelism: Option<NonZeroUsize>,
        job_name: &str,
    ) -> Arc<OnOwnServer> {
        Arc::new(OnOwnServer {
            servers: self.servers.clone(),
            target,
            worker: self.flags.cluster.worker.clone(),
            options: self.options(job_name, parallelism),
        })
    }

    fn place_of(&self, execution: &Execution) -> Result<Place> {
        let flags = &self.flags.cluster;
        flags.runner.map_or_else(|| configured_place(execution), |runner| flags.place(runner))
    }

    fn options(&self, job_name: &str, parallelism: Option<NonZeroUsize>) -> ClusterOptions {
        let EngineFlags { threads, memory, cluster, .. } = &self.flags;
        let temporary = || std::env::temp_dir().to_string_lossy().into_owned();
        let surroundings =
            [("TZ", Zone::system().to_string()), ("LC_ALL", Locale::system().id().into())];
        ClusterOptions {
            job_name: self.job_name.as_deref().unwrap_or(job_name).to_owned(),
            exchange: cluster.exchange.clone().unwrap_or_else(temporary),
            parallelism: cluster.parallelism.or(parallelism).map_or_else(core_count, usize::from),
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
        let place = self.place_of(execution)?;
        // An executor or a stream starts a run for every few rows, and a job takes seconds to start.
        let is_called =
            execution.scope.parent.as_ref().is_some_and(|scope| scope.kind == ScopeKind::Pipeline);
        Ok(match is_called || execution.step.is_some() {
            true => Arc::new(Embedded),
            false => self.runner_at(place, &execution.file.name),
        })
    }

    fn stream_runner_for(&self, execution: &Execution) -> Result<Option<Arc<dyn StreamRunner>>> {
        let (place, name) = (self.place_of(execution)?, &execution.file.name);
        place.check_streams()?;
        Ok(match place {
            Place::Embedded | Place::Tasks => None,
            Place::Server(server) => Some(self.cluster(Arc::new(server), name)),
            Place::OwnServer(target, parallelism) => {
                Some(self.on_own_server(target, parallelism, name))
            }
        })
    }
}
