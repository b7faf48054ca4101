//! `penstock worker`, which runs tasks for a Beam runner.

use std::ffi::OsString;

use clap::Args;
use penstock_beam::{Boot, parse_address, serve_pool, serve_worker};
use penstock_core::Result;

use crate::exit::Exit;
use crate::terminal;

#[derive(Args)]
pub struct WorkerCommand {
    /// Where to listen for runners. Whoever reaches it can run programs as you
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address)]
    #[arg(default_value = "127.0.0.1:50000", conflicts_with = "id")]
    pool: String,
    #[command(flatten)]
    boot: BootFlags,
}

/// What a runner passes to a process or a container that it starts.
#[derive(Args)]
#[command(rename_all = "snake_case")]
struct BootFlags {
    #[arg(long, hide = true)]
    id: Option<String>,
    #[arg(long, hide = true, requires = "id")]
    provision_endpoint: Option<String>,
    #[arg(long, hide = true, requires = "id")]
    control_endpoint: Option<String>,
    #[arg(long, hide = true, requires = "id")]
    logging_endpoint: Option<String>,
    /// Ignored, as a job has no artifacts.
    #[arg(long = "artifact_endpoint", hide = true)]
    _artifacts: Option<String>,
    /// Ignored, as it is a place for artifacts.
    #[arg(long = "semi_persist_dir", hide = true)]
    _artifact_folder: Option<String>,
}

impl WorkerCommand {
    pub fn execute(self) -> Result<Exit> {
        let BootFlags { id, provision_endpoint, control_endpoint, logging_endpoint, .. } =
            self.boot;
        match id {
            Some(id) => {
                serve_worker(Boot { id, provision_endpoint, control_endpoint, logging_endpoint })
            }
            None => serve_pool(&self.pool, |address| {
                terminal::say(&format!("ready for --worker external:{address}"));
            }),
        }
        .map(|()| Exit::Success)
    }
}

/// A runner starts the program with its own flags alone, so the command has to be put in.
pub fn name_if_implied(mut arguments: Vec<OsString>) -> Vec<OsString> {
    if arguments.get(1).is_some_and(|first| first.as_encoded_bytes().starts_with(b"--id=")) {
        arguments.insert(1, "worker".into());
    }
    arguments
}
