//! The job servers that a command starts for itself. They stop when it ends.

use std::sync::Arc;

use parking_lot::Mutex;
use penstock_beam::{JobServer, WorkerEnvironment};
use penstock_cluster::{Cluster, ClusterOptions};
use penstock_core::{Dataflow, LogLevel, Result, Run, Runner, blocking};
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

impl Runner for OnOwnServer {
    fn run(&self, dataflow: Dataflow, run: &Arc<Run>) -> Result<()> {
        match blocking(|| self.servers.endpoint(&self.target, run)) {
            Ok(endpoint) => {
                let environment = self.worker.clone();
                let scheduler = Arc::new(JobServer { endpoint, environment, options: Vec::new() });
                Cluster { scheduler, options: self.options.clone() }.run(dataflow, run)
            }
            Err(error) => {
                run.fail(error);
                run.conclude()
            }
        }
    }
}
