//! The Fn API harness: what a runner starts, or asks a pool for, to run its bundles.

mod bundle;
mod control;
mod data;
mod graph;
mod link;
mod log;
mod metrics;
mod pool;
mod state;
mod stream;

use std::os::unix::net::UnixStream;

use penstock_core::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};

use self::control::Worker;
pub use self::pool::serve_pool;
use crate::grpc::runtime;

/// Begins a worker's error, so that the submitter finds it in whatever the runner wraps around it.
pub const ERROR_MARK: &str = "penstock worker: ";

/// What a runner tells a new worker. Provisioning supplies the endpoints that are missing.
pub struct Boot {
    pub id: String,
    pub provision_endpoint: Option<String>,
    pub control_endpoint: Option<String>,
    pub logging_endpoint: Option<String>,
}

/// Works for one runner until it hangs up.
pub fn serve_worker(boot: Boot) -> Result<()> {
    until_signal(async { Worker::connect(boot).await?.serve().await })
}

/// Dropping the runtime cancels the tasks that still run, and waits for their processes.
fn until_signal(work: impl Future<Output = Result<()>>) -> Result<()> {
    runtime()?.block_on(async {
        tokio::select! {
            outcome = work => outcome,
            signalled = signal() => signalled.map_err(Error::internal),
        }
    })
}

async fn signal() -> std::io::Result<()> {
    let (reader, writer) = UnixStream::pair()?;
    for signal in [SIGINT, SIGTERM] {
        signal_hook::low_level::pipe::register(signal, writer.try_clone()?)?;
    }
    reader.set_nonblocking(true)?;
    let mut reader = tokio::net::UnixStream::from_std(reader)?;
    tokio::io::AsyncReadExt::read_u8(&mut reader).await.map(drop)
}
