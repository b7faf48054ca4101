//! What the user sees. Data goes to stdout, and all else to stderr.

mod counters;
mod progress;

use std::fmt::Display;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use comfy_table::{CellAlignment, Table, presets};
use indicatif::ProgressBar;
use parking_lot::Mutex;
use penstock_core::{Error, LogLevel, Reporter, Result};

pub use self::counters::{counter_table, metrics_json};

/// Writes a line to stderr. If that is closed, there is nobody left to tell.
pub fn say(text: &impl Display) {
    std::io::stderr().write_all(format!("{text}\n").as_bytes()).ok();
}

/// Writes to stdout. A reader such as `head` may leave early.
pub fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::io("write", "stdout", cause))
        }
        _ => Ok(()),
    }
}

pub fn write_metrics(path: &Path, json: serde_json::Result<String>) -> Result<()> {
    std::fs::write(path, json.map_err(Error::internal)? + "\n")
        .map_err(|cause| Error::io("write", path, cause))
}

/// Plain columns, of which those that `is_number` names are aligned to the right.
pub fn table(rows: Vec<Vec<String>>, is_number: impl Fn(usize) -> bool) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if is_number(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

pub struct Terminal {
    logfile: Option<Mutex<File>>,
    progress: Mutex<Option<ProgressBar>>,
}

impl Terminal {
    pub fn new(logfile: Option<&Path>) -> Result<Self> {
        let open = |path| File::create(path).map_err(|cause| Error::io("write", path, cause));
        Ok(Self {
            logfile: logfile.map(open).transpose()?.map(Mutex::new),
            progress: Mutex::default(),
        })
    }

    /// Shows a line above the progress display, and logs it.
    pub fn show(&self, text: &impl Display) {
        match &*self.progress.lock() {
            Some(progress) => progress.suspend(|| say(text)),
            None => say(text),
        }
        if let Some(file) = &self.logfile {
            // The line is on stderr too, and a log must not fail the run.
            writeln!(file.lock(), "{text}").ok();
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
