//! What signals do to a command.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use penstock_core::{Error, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use crate::exit::Exit;

static ARE_HANDLED: AtomicBool = AtomicBool::new(false);

/// Makes a write past `ulimit -f` fail as one to a full disk does, and not kill the process.
pub fn survive_file_size_limit() -> Result<()> {
    signal_hook::flag::register(SIGXFSZ, Arc::default()).map(drop).map_err(Error::internal)
}

pub fn set_on_signal(flag: &Arc<AtomicBool>) -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        // A second signal does not wait for the run to tidy up.
        signal_hook::flag::register_conditional_shutdown(
            signal,
            Exit::Interrupted as i32,
            flag.clone(),
        )
        .and_then(|_| signal_hook::flag::register(signal, flag.clone()))
        .map_err(Error::internal)?;
    }
    // A terminal that closes may send it twice.
    if is_ignored(SIGHUP) == Some(false) {
        signal_hook::flag::register(SIGHUP, flag.clone()).map_err(Error::internal)?;
    }
    ARE_HANDLED.store(true, Ordering::Relaxed);
    Ok(())
}

/// Whether a run has started, which a signal would let wind up.
pub fn are_handled() -> bool {
    ARE_HANDLED.load(Ordering::Relaxed)
}

/// As `nohup` has it. `None` where the system does not tell.
fn is_ignored(signal: i32) -> Option<bool> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    Some(u128::from_str_radix(mask.trim(), 16).ok()? & (1 << (signal - 1)) != 0)
}
