//! The graph that front ends build and runners run.

use std::sync::Arc;

use crate::{Caller, Counters, Error, Position, Result, Run, Task};

pub const MAIN_PORT: usize = 0;
/// Gives each rejected row, followed by the failure's count, description, field and code.
pub const ERROR_PORT: usize = 1;
pub const FIRST_TARGET_PORT: usize = 2;

/// Runs dataflows somewhere. Whatever starts a run from below is handed one.
pub trait Runner: Send + Sync {
    /// Runs `dataflow` to its end, and commits the files of `run` if it succeeds.
    fn run(&self, dataflow: Dataflow, run: &Arc<Run>) -> Result<()>;
}

/// An index into [`Dataflow::nodes`].
pub type NodeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    pub node: NodeId,
    pub index: usize,
}

impl Port {
    pub fn main(node: NodeId) -> Self {
        Self { node, index: MAIN_PORT }
    }
}

/// Streams that meet. They follow each other in this order, except that branches of one stage
/// rejoin row by row.
#[derive(Clone, Debug, Default)]
pub struct Input {
    pub from: Vec<Port>,
    /// Columns that neither this node nor any after it reads.
    pub unused: Vec<usize>,
}

impl Input {
    pub fn new(from: Vec<Port>) -> Self {
        Self { from, unused: Vec::new() }
    }
}

/// The copy of a transform that one or more nodes stand for.
#[derive(Debug)]
pub struct Owner {
    pub name: String,
    pub copy: usize,
    /// What it is, such as a plugin id.
    pub kind: String,
    pub position: Position,
    /// The transforms that its pipeline is embedded in, innermost first.
    pub callers: Vec<Caller>,
    pub counters: Counters,
}

impl Owner {
    /// Names this transform in `error`.
    pub fn blame(&self, error: Error) -> Error {
        let error = error.within(&self.name, &self.position);
        self.callers.iter().fold(error, |error, c| error.within(&c.name, &c.position))
    }
}

/// How many rows may take the error hop before the run fails. Zero is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ErrorLimit {
    pub rows: u64,
    pub percent: u64,
    /// `percent` applies once this many rows have been read.
    pub after_rows: u64,
}

pub struct Node {
    pub owner: Arc<Owner>,
    /// Names a node that only assists its owner, such as the one that deals out its rows.
    pub role: Option<&'static str>,
    pub task: Task,
    /// The main input, and then the side inputs.
    pub inputs: Vec<Input>,
    /// Nodes that must have finished before this one sees a row.
    pub after: Vec<NodeId>,
    pub error_limit: Option<ErrorLimit>,
    /// How many times a row on the main port counts as written.
    pub fan_out: u64,
}

impl Node {
    pub fn new(owner: Arc<Owner>, task: Task, inputs: Vec<Input>) -> Self {
        Self { owner, role: None, task, inputs, after: Vec::new(), error_limit: None, fan_out: 1 }
    }
}

/// Each node comes after those that it reads or waits for.
#[derive(Default)]
pub struct Dataflow {
    pub nodes: Vec<Node>,
}

impl Dataflow {
    pub fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Appends the nodes of `other`, and returns by how much their ids moved.
    pub fn embed(&mut self, other: Dataflow) -> usize {
        let shift = self.nodes.len();
        for mut node in other.nodes {
            let ports = node.inputs.iter_mut().flat_map(|input| &mut input.from);
            ports.map(|port| &mut port.node).chain(&mut node.after).for_each(|id| *id += shift);
            self.nodes.push(node);
        }
        shift
    }

    /// Every transform copy, in the order of the nodes.
    pub fn owners(&self) -> Vec<Arc<Owner>> {
        let principals = self.nodes.iter().filter(|node| node.role.is_none());
        principals.map(|node| node.owner.clone()).collect()
    }
}
