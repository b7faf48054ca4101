//! Wires a project, the transforms and the engine together for one command.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use penstock_core::{Code, Error, LogLevel, Reporter, Resources, Result, Run};
use penstock_hop_model::{Parameter, Project, ProjectOptions, local_path};
use penstock_hop_pipeline::{Host, Launch, Plan, Registry, Runners};
use penstock_hop_workflow::{ActionPlugin, WorkflowEngine};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::options::{EngineFlags, ProjectFlags};
use crate::signals::set_on_signal;
use crate::terminal::{self, Terminal};

pub fn registry() -> Registry {
    let families = [
        penstock_hop_testing::transforms(),
        penstock_transforms_beam::transforms(),
        penstock_transforms_calculator::transforms(),
        penstock_transforms_compose::transforms(),
        penstock_transforms_databases::transforms(),
        penstock_transforms_delta::transforms(),
        penstock_transforms_fields::transforms(),
        penstock_transforms_files::transforms(),
        penstock_transforms_flow::transforms(),
        penstock_transforms_formats::transforms(),
        penstock_transforms_formula::transforms(),
        penstock_transforms_groups::transforms(),
        penstock_transforms_joins::transforms(),
        penstock_transforms_script::transforms(),
        penstock_transforms_streams::transforms(),
        penstock_transforms_strings::transforms(),
        penstock_transforms_web::transforms(),
    ];
    Registry::new(families.concat())
}

pub fn actions() -> Vec<ActionPlugin> {
    [
        penstock_hop_workflow::actions(),
        penstock_hop_testing::actions(),
        penstock_transforms_databases::actions(),
        penstock_transforms_formats::actions(),
        penstock_transforms_script::actions(),
    ]
    .concat()
}

pub fn functions() -> penstock_spark_values::Registry {
    let all = (penstock_spark_aggregates::functions().into_iter())
        .chain(penstock_spark_formats::functions())
        .chain(penstock_spark_functions::functions())
        .chain(penstock_spark_time::functions());
    penstock_spark_values::Registry::new(all)
}

/// Opens the project that `flags` name, or else the one around `target`.
pub fn open_host(
    flags: &ProjectFlags,
    target: Option<&Path>,
    runners: Arc<dyn Runners>,
) -> Result<Arc<Host>> {
    let project = Project::open(&ProjectOptions {
        target: target.map(Path::to_owned),
        project: flags.project.clone(),
        environment: flags.environment.clone(),
        properties: flags.system_properties()?,
    })?;
    project.warnings().iter().for_each(terminal::say);
    Ok(host_of(project, runners))
}

pub fn host_of(project: Project, runners: Arc<dyn Runners>) -> Arc<Host> {
    Host::new(
        project,
        registry(),
        runners,
        Arc::new(WorkflowEngine::new(actions())),
        Arc::new(penstock_transforms_streams::HopStreams),
    )
}

/// A path as the user gave it: it may hold variables, and be relative to the project's home.
pub fn locate(host: &Host, path: &Path) -> Result<PathBuf> {
    if path.exists() {
        return Ok(path.to_owned());
    }
    let resolved = local_path(&host.project.variables().resolve(&path.to_string_lossy()))?;
    let candidates = [resolved.clone(), host.project.home().join(path)];
    let missing =
        || Error::new(Code::MissingFile, format!("{} does not exist", resolved.display()));
    candidates.into_iter().find(|path| path.exists()).ok_or_else(|| {
        resolved
            .try_exists()
            .map_or_else(|cause| Error::io("read", &resolved, cause), |_| missing())
    })
}

/// Plans the pipeline at `path`, for the commands that take no workflow.
pub fn plan(
    flags: &ProjectFlags,
    path: &Path,
    runners: Arc<dyn Runners>,
    adapt: impl FnOnce(Launch) -> Launch,
) -> Result<Plan> {
    let host = open_host(flags, Some(path), runners)?;
    let pipeline = host.pipeline(&locate(&host, path)?)?;
    Plan::new(&host, &pipeline, adapt(launch(&host, flags, &pipeline.file.parameters)?))
}

/// How the file that the user named is started.
pub fn launch(host: &Host, flags: &ProjectFlags, declared: &[Parameter]) -> Result<Launch> {
    Ok(flags.hop_options()?.launch(host, declared))
}

/// The run that all others of this command descend from. Ctrl-C cancels it.
pub fn start_run(flags: &EngineFlags) -> Result<(Arc<Run>, Arc<Terminal>)> {
    let terminal = Arc::new(Terminal::new(flags.logfile.as_deref())?);
    Ok((start_reported_run(flags, terminal.clone())?, terminal))
}

pub fn start_reported_run(flags: &EngineFlags, reporter: Arc<dyn Reporter>) -> Result<Arc<Run>> {
    interruptible(resources(flags.threads, flags.memory, reporter)?, flags.level)
}

/// For a run that ends when it is ready to: Ctrl-C only sets the flag.
pub fn start_endless_run(flags: &EngineFlags) -> Result<(Arc<Run>, Arc<AtomicBool>)> {
    let terminal = Arc::new(Terminal::new(flags.logfile.as_deref())?);
    let stop = Arc::default();
    set_on_signal(&stop)?;
    Ok((Run::new(resources(flags.threads, flags.memory, terminal)?, flags.level), stop))
}

/// For a command that keeps no log.
pub fn start_plain_run(threads: Option<NonZeroUsize>, memory: Option<usize>) -> Result<Arc<Run>> {
    interruptible(resources(threads, memory, Arc::new(Terminal::new(None)?))?, LogLevel::Basic)
}

fn resources(
    threads: Option<NonZeroUsize>,
    memory: Option<usize>,
    reporter: Arc<dyn Reporter>,
) -> Result<Resources> {
    let threads = threads.map_or_else(core_count, usize::from);
    Ok(Resources::new(threads, memory.map_or_else(default_memory, Ok)?, reporter))
}

/// For a command that only logs and waits.
pub fn start_idle_run() -> Result<Arc<Run>> {
    interruptible(Resources::new(1, 0, Arc::new(Terminal::new(None)?)), LogLevel::Basic)
}

fn interruptible(resources: Resources, level: LogLevel) -> Result<Arc<Run>> {
    set_on_signal(&resources.interrupted).map(|()| Run::new(resources, level))
}

pub fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Half of the machine's memory or, within a container, of its limit.
pub fn default_memory() -> Result<usize> {
    let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(ram).map_err(|cause| {
        Error::invalid(format!("cannot tell how much memory there is: {cause}"))
            .hint("give --memory")
    })?;
    let limits = system.cgroup_limits();
    Ok(limits.map_or(system.total_memory(), |limits| limits.total_memory) as usize / 2)
}
