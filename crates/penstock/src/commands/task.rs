//! `penstock task`, which a worker starts for each task of a job.

use std::os::unix::process::parent_id;
use std::sync::Arc;

use penstock_cluster::{Machine, serve_task};
use penstock_core::{Dataflow, Result, StreamWorker};
use penstock_hop_model::Project;
use penstock_hop_pipeline::{Frozen, Plan};
use penstock_hop_testing::UnitTest;
use penstock_transforms_streams::ClusterWorker;

use crate::exit::Exit;
use crate::placement::Here;
use crate::session;

pub fn execute() -> Result<Exit> {
    let machine = Machine {
        name: format!("{}/{}", gethostname::gethostname().display(), parent_id()),
        threads: session::core_count(),
        memory: session::default_memory()?,
    };
    serve_task(&machine, &plan_again, &open_stream).map(|()| Exit::Success)
}

fn open_stream(definition: &str) -> Result<Box<dyn StreamWorker>> {
    let (project, path, launch) = Frozen::thaw(definition)?;
    let host = session::host_of(Project::thaw(project), Arc::new(Here));
    Ok(Box::new(ClusterWorker::new(&host, &*host.pipeline(&path)?, launch)?))
}

fn plan_again(definition: &str) -> Result<Dataflow> {
    if penstock_sql_pipelines::is_frozen_flow(definition) {
        return penstock_sql_pipelines::plan_again(definition, &session::functions());
    }
    let (project, path, launch) = Frozen::thaw(definition)?;
    let host = session::host_of(Project::thaw(project), Arc::new(Here));
    let plan = match &launch.unit_test {
        Some(name) => UnitTest::load(&host.project, name)?.plan(&host, launch)?.plan,
        None => Plan::new(&host, &*host.pipeline(&path)?, launch)?,
    };
    let refusal = plan.refusals().next().cloned();
    refusal.map_or(Ok(plan.dataflow), Err)
}
