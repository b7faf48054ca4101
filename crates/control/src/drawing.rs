//! A pipeline, a workflow or a SQL project as a picture.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, JsonSchema, Serialize)]
pub struct Drawing {
    pub name: String,
    pub nodes: Vec<DrawnNode>,
    pub edges: Vec<DrawnEdge>,
    pub notes: Vec<DrawnNote>,
}

#[derive(Deserialize, JsonSchema, Serialize)]
pub struct DrawnNode {
    pub name: String,
    /// A plugin id, or a kind of dataset.
    pub kind: String,
    /// Datasets have none.
    pub position: Option<Point>,
    /// The flows that fill a dataset. Its counters are theirs.
    #[serde(default)]
    pub flows: Vec<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, Serialize)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

#[derive(Deserialize, JsonSchema, Serialize)]
pub struct DrawnEdge {
    pub from: String,
    pub to: String,
    pub kind: EdgeKind,
    pub enabled: bool,
}

#[derive(Clone, Copy, Deserialize, Eq, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EdgeKind {
    Main,
    Info,
    Error,
    /// Also a workflow's hop on success.
    True,
    False,
    Target,
    Always,
    Stream,
    Batch,
}

#[derive(Deserialize, JsonSchema, Serialize)]
pub struct DrawnNote {
    pub text: String,
    pub position: Point,
}
