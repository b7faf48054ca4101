//! The log of one action, in a file.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use penstock_core::{Error, LogLevel, Result, Run};
use penstock_hop_pipeline::{Outcome, ResultFile, ResultFileKind};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ActionContext;

/// A file for the action's log.
///
/// # Limits
/// - The file gets the newest 4 MiB of each run's log, when that run ends.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LogSettings {
    /// Writes the log to a file too, and adds that to the result files.
    set_logfile: bool,
    /// The file, without its extension.
    logfile: String,
    /// The file's extension.
    logext: String,
    /// Adds `_yyyyMMdd` to the name.
    add_date: bool,
    /// Adds `_HHmmss` to the name.
    add_time: bool,
    /// Adds to a file that exists.
    set_append_logfile: bool,
    /// Creates the file's folder.
    create_parent_folder: bool,
    /// The level at which to log, if there is a file.
    loglevel: String,
}

impl LogSettings {
    pub fn level(&self) -> Option<LogLevel> {
        self.set_logfile.then(|| LogLevel::parse(&self.loglevel).unwrap_or_default())
    }

    pub fn open(&self, cx: &ActionContext) -> Result<Option<LogFile>> {
        if !self.set_logfile {
            return Ok(None);
        }
        let name = LogName {
            base: &self.logfile,
            date: self.add_date,
            time: self.add_time,
            repetition: None,
            extension: &self.logext,
        };
        LogFile::open(name.path(cx)?, self.set_append_logfile, self.create_parent_folder).map(Some)
    }
}

pub struct LogName<'a> {
    pub base: &'a str,
    pub date: bool,
    pub time: bool,
    pub repetition: Option<u64>,
    pub extension: &'a str,
}

impl LogName<'_> {
    pub fn path(&self, cx: &ActionContext) -> Result<PathBuf> {
        if self.base.trim().is_empty() {
            return Err(Error::invalid("a log file is asked for, but it has no name"));
        }
        let mut name = self.base.to_owned();
        for (wanted, mask) in [(self.date, "_yyyyMMdd"), (self.time, "_HHmmss")] {
            if wanted {
                name += &cx.format_now(mask)?;
            }
        }
        name.extend(self.repetition.map(|number| format!("_{number:04}")));
        if !self.extension.is_empty() {
            name.extend([".", self.extension]);
        }
        cx.path(&name)
    }
}

pub struct LogFile {
    path: PathBuf,
    file: File,
}

impl LogFile {
    pub fn open(path: PathBuf, append: bool, create_folder: bool) -> Result<Self> {
        if let Some(folder) = path.parent().filter(|_| create_folder) {
            crate::files::create_folder(folder)?;
        }
        let mut options = OpenOptions::new();
        options.create(true).write(true).append(append).truncate(!append);
        let file = options.open(&path).map_err(|cause| Error::io("write", &path, cause))?;
        Ok(Self { path, file })
    }

    pub fn add_to(&self, cx: &ActionContext, outcome: &mut Outcome) {
        let entry = ResultFile::new(&cx.file.name, cx.name, "");
        outcome.files.insert(self.path.clone(), ResultFile { kind: ResultFileKind::Log, ..entry });
    }

    pub fn write(&self, run: &Run) -> Result<()> {
        let written = (&self.file).write_all(run.log_text().as_bytes());
        written.map_err(|cause| Error::io("write", &self.path, cause))
    }
}
