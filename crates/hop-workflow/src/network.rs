//! Waiting for the network.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use penstock_core::{Error, POLL_INTERVAL, Result, Run};

/// How long a server may be silent.
pub const PATIENCE: Duration = Duration::from_secs(600);

/// Runs `work`, which cannot be cancelled, on a thread that is left behind if the run ends.
pub fn interruptibly<T: Send + 'static>(
    run: &Run,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = channel();
    crate::child::spawn(move || drop(sender.send(work())))?;
    loop {
        match receiver.recv_timeout(POLL_INTERVAL) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Timeout) => run.check()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::internal("a request crashed"));
            }
        }
    }
}

/// The innermost cause, which says what really went wrong.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
