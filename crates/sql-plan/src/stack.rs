//! Room for passes that recurse as deeply as a plan is nested.

use penstock_core::{Error, Result, catch_crash};

/// Only the part that is touched takes memory.
const STACK_BYTES: usize = 512 << 20;

pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let crashed = |cause: String| Error::internal(format!("planning crashed: {cause}"));
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = thread.spawn_scoped(scope, || catch_crash(work).map_err(crashed)?);
        let thread =
            thread.map_err(|cause| Error::limit(format!("cannot start a thread: {cause}")))?;
        thread.join().map_err(|_| Error::internal("planning crashed"))?
    })
}
