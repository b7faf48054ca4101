//! The job servers that a command starts for itself. They stop when it ends.

use std::sync::Arc;

use parking_lot::Mutex;
use penstock_beam::{JobServer, WorkerEnvironment};
use penstock_cluster::{Cluster, ClusterOptions};
use penstock_core::{Dataflow, EndlessJob, LogLevel, Result, Run, Runner, StreamRunner, blocking};
use penstock_job_server::{Address, RunningServer, Target};

#[derive(Default)]
pub struct OwnServers(Mutex<Vec<(Target, RunningServer)>>);

impl OwnServers {
    /// Starts the target's server, unless it is up.
    fn endpoint(&self, target: &Target, run: &Run) -> Result<String> {
        let mut servers = self.0.lock();
        servers.retain(|(_, server)| server.check_alive().is_ok());
        if let Some((_, server)) = servers.iter().find(|(own, _)| own == target) {
            return Ok(server.endpoint().to_owned());
        }
        let server = RunningServer::start(target, &Address::default(), run)?;
        let text = format!("started, and logs to {}", server.log().display());
        run.log(LogLevel::Basic, "job server", &text);
        let endpoint = server.endpoint().to_owned();
        servers.push((target.clone(), server));
        Ok(endpoint)
    }
}

pub struct OnOwnServer {
    pub servers: Arc<OwnServers>,
    pub target: Target,
    pub worker: WorkerEnvironment,
    pub options: ClusterOptions,
}

impl OnOwnServer {
    fn cluster(&self, run: &Run) -> Result<Cluster> {
        let endpoint = blocking(|| self.servers.endpoint(&self.target, run))?;
        let server = JobServer { endpoint, environment: self.worker.clone(), options: Vec::new() };
        Ok(Cluster { scheduler: Arc::new(server), options: self.options.clone() })
    }
}

impl StreamRunner for OnOwnServer {
    fn follow(&self, stream: &EndlessJob, run: &Arc<Run>) -> Result<()> {
        self.cluster(run)?.follow(stream, run)
    }
}

impl Runner for OnOwnServer {
    fn run(&self, dataflow: Dataflow, run: &Arc<Run>) -> Result<()> {
        match self.cluster(run) {
            Ok(cluster) => cluster.run(dataflow, run),
            Err(error) => {
                run.fail(error);
                run.conclude()
            }
        }
    }
}
