//! A run's log, in Hop's `name.copy - text` form.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{Error, redact};

/// Workflows search the captured log for this word.
const ERROR_MARK: &str = "ERROR: ";

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum LogLevel {
    Nothing,
    Error,
    Minimal,
    #[default]
    Basic,
    Detailed,
    Debug,
    Rowlevel,
}

impl LogLevel {
    /// Reads Hop's names in any letter case, and the older `log_level_basic` spelling.
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.trim().to_ascii_lowercase();
        Some(match name.strip_prefix("log_level_").unwrap_or(&name) {
            "nothing" => Self::Nothing,
            "error" => Self::Error,
            "minimal" => Self::Minimal,
            "basic" => Self::Basic,
            "detailed" => Self::Detailed,
            "debug" => Self::Debug,
            "rowlevel" | "row level" => Self::Rowlevel,
            _ => return None,
        })
    }

    /// The lines that `text` becomes in the log, with its secrets masked.
    pub fn lines(self, subject: &str, text: &str) -> Vec<String> {
        let line = |(index, line): (usize, &str)| {
            let mark = if index == 0 && self == Self::Error { ERROR_MARK } else { "" };
            format!("{subject} - {mark}{}", line.trim_end_matches('\r'))
        };
        redact(text).split('\n').enumerate().map(line).collect()
    }
}

impl Error {
    /// How the problem stands in the captured log.
    pub fn log_entry(&self) -> String {
        let shown = redact(&self.to_string());
        match (shown.strip_prefix("error: "), &self.subject) {
            (Some(rest), Some(subject)) => format!("{subject} - {ERROR_MARK}{rest}"),
            (Some(rest), None) => format!("{ERROR_MARK}{rest}"),
            (None, _) => shown,
        }
    }
}

/// Shows what a run says to the user. Secrets are already masked.
pub trait Reporter: Send + Sync {
    fn line(&self, level: LogLevel, line: &str);
    fn problem(&self, problem: &Error);
}

/// The newest lines of a run, which workflows can read back.
#[derive(Default)]
pub(crate) struct RecentLines(Mutex<(VecDeque<Arc<str>>, usize)>);

impl RecentLines {
    const KEPT_BYTES: usize = 4 << 20;

    pub fn push(&self, line: Arc<str>) {
        let (lines, bytes) = &mut *self.0.lock();
        *bytes += line.len();
        lines.push_back(line);
        while *bytes > Self::KEPT_BYTES {
            *bytes -= lines.pop_front().map_or(*bytes, |line| line.len());
        }
    }

    pub fn text(&self) -> String {
        self.0.lock().0.iter().flat_map(|line| [line, "\n"]).collect()
    }
}
