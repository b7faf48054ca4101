//! What the user sees. Data goes to stdout, and all else to stderr.

mod counters;
mod progress;
mod table;

use std::fmt::Display;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::ProgressBar;
use parking_lot::Mutex;
use penstock_core::{Code, Error, LogLevel, Reporter, Result};

pub use self::counters::{counter_table, metrics_json};
pub use self::table::table;

static HAS_LOST_OUTPUT: AtomicBool = AtomicBool::new(false);

/// Writes a line to stderr. If that is closed, there is nobody left to tell.
pub fn say(text: &impl Display) {
    std::io::stderr().write_all(format!("{text}\n").as_bytes()).ok();
}

/// Writes to stdout. A reader such as `head` may leave early.
pub fn print(text: &str) -> Result<()> {
    printed(std::io::stdout().write_all(text.as_bytes()))
}

/// Finishes a write to stdout that gave `outcome`.
pub fn printed(outcome: std::io::Result<()>) -> Result<()> {
    match outcome.and_then(|()| std::io::stdout().flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(lost("stdout".as_ref(), cause)),
        _ => Ok(()),
    }
}

/// In place, as the path may be a pipe or a mounted file. No part of a file stays.
pub fn write_metrics(path: &Path, json: serde_json::Result<String>) -> Result<()> {
    let text = json.map_err(Error::internal)? + "\n";
    let mut file = File::create(path).map_err(|cause| lost(path, cause))?;
    file.write_all(text.as_bytes()).map_err(|cause| {
        if path.symlink_metadata().is_ok_and(|own| own.is_file()) {
            std::fs::remove_file(path).ok();
        }
        lost(path, cause)
    })
}

/// Whether the command did its work, and could not write the result. That is no refusal.
pub fn has_lost_output() -> bool {
    HAS_LOST_OUTPUT.load(Ordering::Relaxed)
}

fn lost(path: &Path, cause: std::io::Error) -> Error {
    HAS_LOST_OUTPUT.store(true, Ordering::Relaxed);
    Error::io("write", path, cause)
}

pub struct Terminal {
    logfile: Mutex<Option<(File, PathBuf)>>,
    progress: Mutex<Option<ProgressBar>>,
}

impl Terminal {
    pub fn new(logfile: Option<&Path>) -> Result<Self> {
        let open = |path: &Path| {
            let file = File::create(path).map_err(|cause| Error::io("write", path, cause));
            file.map(|file| (file, path.to_owned()))
        };
        Ok(Self { logfile: Mutex::new(logfile.map(open).transpose()?), progress: Mutex::default() })
    }

    /// Shows a line above the progress display, and logs it.
    pub fn show(&self, text: &impl Display) {
        match &*self.progress.lock() {
            Some(progress) => progress.suspend(|| say(text)),
            None => say(text),
        }
        let mut logfile = self.logfile.lock();
        if let Some((file, path)) = &mut *logfile
            && let Err(cause) = writeln!(file, "{text}")
        {
            // The lines are on stderr too, and a log must not fail the run.
            let error = Error::io("write", path, cause).context("the log file ends here");
            say(&error.with_code(Code::Warning));
            *logfile = None;
        }
    }
}

impl Reporter for Terminal {
    fn line(&self, _: LogLevel, line: &str) {
        self.show(&line);
    }

    fn problem(&self, problem: &Error) {
        self.show(problem);
    }
}
