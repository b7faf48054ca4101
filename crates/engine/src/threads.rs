//! Starts the engine's threads, and refuses those that the process could not survive.

use std::fmt::Display;
use std::sync::LazyLock;
use std::thread::{Builder, Scope};

use penstock_core::{Dataflow, Error, Result, Task};
use rustix::process::{Resource, getrlimit};

/// Scripts and regular expressions recurse. Only the part that is touched takes memory.
const STACK_BYTES: usize = 16 << 20;

/// Each takes two threads, and Linux by default has mappings for about 16,000.
const MOST_OPERATORS: usize = 5000;
const MANY_OPERATORS: usize = 100;

/// A thread that gets its stack, and then no memory to start with, aborts the process.
const SPARE_BYTES: usize = 128 << 20;

pub fn admit(dataflow: &Dataflow) -> Result<()> {
    let operators = dataflow.nodes.iter().filter(|node| matches!(node.task, Task::Operator(_)));
    let count = operators.count();
    if count > MANY_OPERATORS {
        forgo_huge_pages();
    }
    if count <= MOST_OPERATORS {
        return Ok(());
    }
    let message = format!("over {MOST_OPERATORS} sorts, groups and the like would run at once");
    Err(Error::limit(message).hint("split the work, or use fewer copies"))
}

/// The allocator sets half a megabyte aside for each thread. Huge pages make all of it resident.
fn forgo_huge_pages() {
    #[cfg(target_os = "linux")]
    // SAFETY: this option takes numbers only, and changes no memory.
    unsafe {
        let (on, unused): (libc::c_ulong, libc::c_ulong) = (1, 0);
        libc::prctl(libc::PR_SET_THP_DISABLE, on, unused, unused, unused);
    }
}

pub fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() + Send + 'scope,
) -> Result<()> {
    if free_address_space().is_some_and(|free| free < STACK_BYTES + SPARE_BYTES) {
        return Err(no_thread("the address space is used up").hint("raise `ulimit -v`"));
    }
    Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).map(drop).map_err(no_thread)
}

fn no_thread(cause: impl Display) -> Error {
    Error::limit(format!("cannot start another thread: {cause}"))
}

/// `None` without a limit, as is usual.
fn free_address_space() -> Option<usize> {
    static LIMIT: LazyLock<Option<u64>> = LazyLock::new(|| getrlimit(Resource::As).current);
    let limit = usize::try_from((*LIMIT)?).ok()?;
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix("VmSize:"))?;
    let kibibytes: usize = size.split_whitespace().next()?.parse().ok()?;
    Some(limit.saturating_sub(kibibytes << 10))
}
