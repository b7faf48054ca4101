//! What the console learns about a project.

use std::collections::BTreeMap;

use penstock_control::drawing::Drawing;
use penstock_control::protocol::Sample;
use penstock_control::{JobState, word};
use penstock_core::{Error, Position};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An error or a warning, as `check` and `run` give it.
#[derive(Clone, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Problem {
    /// Such as `invalid`, `unsupported` or `warning`.
    pub code: String,
    pub message: String,
    pub hint: Option<String>,
    /// From the node of the file that was asked about, through those that it calls, to the one at fault.
    pub nodes: Vec<String>,
    pub position: Option<Location>,
    /// Where the offending row was read.
    pub data: Option<Location>,
}

#[derive(Clone, Deserialize, JsonSchema, PartialEq, Serialize)]
pub struct Location {
    /// Relative to the project, if it lies within it.
    pub file: String,
    pub line: Option<u64>,
    pub column: Option<u32>,
}

impl From<&Position> for Location {
    /// A task works in the project's folder.
    fn from(Position { file, line, column }: &Position) -> Self {
        let root = format!("{}/", std::env::current_dir().unwrap_or_default().display());
        let file = file.strip_prefix(&root).unwrap_or(file).trim_start_matches("./");
        Self { file: file.to_owned(), line: *line, column: *column }
    }
}

impl From<&Error> for Problem {
    fn from(error: &Error) -> Self {
        let callers = error.callers.iter().rev().map(|own| own.name.clone());
        Self {
            code: word(error.code),
            message: error.message.clone(),
            hint: error.hint.clone(),
            nodes: callers.chain(error.subject.clone()).collect(),
            position: error.position.as_ref().map(Location::from),
            data: error.data.as_ref().map(Location::from),
        }
    }
}

#[derive(Default, Deserialize, JsonSchema, Serialize)]
pub struct FileCheck {
    /// A spec has those of its whole project.
    pub problems: Vec<Problem>,
    /// The names of its unit tests.
    pub tests: Vec<String>,
}

/// By path. A `.sql` file outside any SQL project is not checked.
pub type Checks = BTreeMap<String, FileCheck>;

#[derive(Default, Deserialize, JsonSchema, Serialize)]
pub struct Analysis {
    pub drawing: Drawing,
    pub problems: Vec<Problem>,
    /// By name. One that cannot be planned may be missing.
    pub nodes: BTreeMap<String, NodeFacts>,
    /// With their defaults. A SQL project lists its configuration's keys alone.
    pub parameters: BTreeMap<String, String>,
    /// The names of the project's connections, run configurations and so on, by kind.
    pub metadata: BTreeMap<String, Vec<String>>,
    /// The folder of the Hop project or the spec of the SQL project, if it lies within the root.
    pub home: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema, Serialize)]
pub struct NodeFacts {
    /// Those that it gives.
    pub fields: Vec<FieldFacts>,
    /// The files of the project that it runs.
    pub calls: Vec<String>,
    /// What declares a dataset, and its flows.
    pub statements: Vec<Statement>,
    /// The tags whose settings the file holds under others, in the layout of an older Hop.
    pub relocated: Vec<String>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
pub struct FieldFacts {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub format: Option<String>,
    pub origins: Vec<Origin>,
}

/// The transform that made a field, or a column that it is computed from.
#[derive(Deserialize, JsonSchema, Serialize)]
pub struct Origin {
    pub node: String,
    pub field: Option<String>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
pub struct Statement {
    pub position: Location,
    /// A table that only flows fill has none.
    pub text: Option<String>,
}

/// Each field's settings, by the tags that Hop's inputs have for them.
pub type Guesses = Vec<BTreeMap<String, String>>;

#[derive(Deserialize, JsonSchema, Serialize)]
pub struct Verdict {
    pub name: String,
    /// It has passed if there are none.
    pub problems: Vec<Problem>,
    pub comparisons: Vec<Comparison>,
    pub seconds: f64,
}

/// The rows that reached a transform, beside the golden ones.
#[derive(Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub transform: String,
    pub data_set: String,
    pub fields: Vec<String>,
    pub expected_rows: usize,
    pub actual_rows: usize,
    /// The first rows that differ.
    pub differences: Vec<RowDifference>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
pub struct RowDifference {
    /// From 1.
    pub number: usize,
    pub expected: Option<Vec<Option<String>>>,
    pub actual: Option<Vec<Option<String>>>,
    /// The columns that differ, if both rows exist.
    pub unequal: Vec<usize>,
}

#[derive(Clone, Deserialize, JsonSchema, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum RunEvent {
    Log {
        at: penstock_control::Time,
        text: String,
    },
    Sample {
        sample: Sample,
    },
    Problem {
        problem: Problem,
    },
    /// What a refresh did with a dataset, such as `updated` or `skipped`.
    Dataset {
        name: String,
        outcome: String,
    },
    Ended {
        state: JobState,
        seconds: f64,
    },
}

#[derive(JsonSchema, Serialize)]
pub struct Plugins {
    pub transforms: Vec<Plugin>,
    pub actions: Vec<Plugin>,
}

#[derive(JsonSchema, Serialize)]
pub struct Plugin {
    /// The current id, and then any older ones.
    pub ids: &'static [&'static str],
    /// The JSON Schema of its settings, whose properties are paths of tags.
    pub schema: serde_json::Value,
}
