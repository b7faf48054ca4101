//! What the studio and a task's process tell each other, as lines of JSON. Both are one binary.

use std::collections::BTreeMap;
use std::path::PathBuf;

use penstock_core::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::answers::RunEvent;

/// The hidden command that the studio starts.
pub const TASK_COMMAND: &str = "studio-task";

#[derive(Deserialize, Serialize)]
pub struct Question {
    pub work: Work,
    /// Relative to the project, in whose folder the task works.
    pub path: PathBuf,
    /// What an editor holds in place of the file's text.
    pub draft: Option<String>,
    pub parameters: BTreeMap<String, String>,
}

#[derive(Deserialize, Serialize)]
pub enum Work {
    Check(Vec<PathBuf>),
    Analyse,
    Preview { node: String, rows: usize },
    Guess(SampleFile),
    Test,
    Run,
}

/// A file to guess fields from, as a transform's settings describe it. Each may hold variables.
#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SampleFile {
    pub name: String,
    pub format: SampleFormat,
    pub separator: Option<String>,
    pub enclosure: Option<String>,
    pub encoding: Option<String>,
    pub compression: Option<String>,
    pub sheet: Option<String>,
    pub header: bool,
}

#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SampleFormat {
    Delimited,
    Json,
    Workbook,
}

#[derive(Deserialize, Serialize)]
pub enum FromTask {
    Event(RunEvent),
    /// The last message.
    Answer(Result<serde_json::Value, Error>),
}
