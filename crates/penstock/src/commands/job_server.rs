//! `penstock job-server`

use std::time::Duration;

use clap::{Args, ValueEnum};
use penstock_core::{Code, LogLevel, Result};
use penstock_job_server::{Address, Engine, RunningServer, Target};

use crate::exit::Exit;
use crate::{session, terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  penstock job-server flink
  penstock run orders.hpl --runner beam --job-endpoint 127.0.0.1:8099

It needs Java 11 to 21. The first start fetches the runner's jars into ~/.cache/penstock, from Maven
Central or from the mirror whose URL is in PENSTOCK_MAVEN_MIRROR.")]
pub struct JobServerCommand {
    #[arg(value_enum)]
    runner: RunnerName,
    /// The port to listen on; 0 takes any that is free
    #[arg(long, value_name = "N", default_value_t = 8099)]
    port: u16,
    /// The address to listen on. Whoever reaches it can run programs as you
    #[arg(long, value_name = "ADDRESS", default_value_t = Address::default().host)]
    host: String,
    /// A Flink JobManager's HOST:PORT, or spark://HOST:PORT [default: a cluster in this process]
    #[arg(long, value_name = "ADDRESS")]
    master: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum RunnerName {
    Flink,
    Spark,
}

impl JobServerCommand {
    pub fn execute(self) -> Result<Exit> {
        let engine = match self.runner {
            RunnerName::Flink => Engine::Flink,
            RunnerName::Spark => Engine::Spark,
        };
        let target = Target::new(engine, self.master.as_deref().unwrap_or_default())?;
        let run = session::start_idle_run()?;
        let address = Address { host: self.host, port: self.port };
        let server = match RunningServer::start(&target, &address, &run) {
            Err(error) if error.code == Code::Cancelled => return Ok(Exit::Interrupted),
            started => started?,
        };
        let text =
            format!("{engine} takes jobs until Ctrl-C, and logs to {}", server.log().display());
        run.log(LogLevel::Basic, "job server", &text);
        terminal::print(&format!("{}\n", server.endpoint()))?;
        while run.sleep(Duration::from_millis(250)).is_ok() {
            if let Err(error) = server.check_alive() {
                run.report(&error);
                return Ok(Exit::Failed);
            }
        }
        Ok(Exit::Success)
    }
}
