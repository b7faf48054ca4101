//! The graph that front ends build and runners run.

use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use crate::{Caller, Counters, Error, Position, Result, Run, Task};

pub const MAIN_PORT: usize = 0;
/// Gives each rejected row, followed by the failure's count, description, field and code.
pub const ERROR_PORT: usize = 1;
pub const FIRST_TARGET_PORT: usize = 2;

/// False if `PENSTOCK_OPTIMISE` is `off`, which shows whether a rewrite has changed a result.
pub fn optimises() -> bool {
    static IS_OFF: LazyLock<bool> = LazyLock::new(|| {
        std::env::var("PENSTOCK_OPTIMISE").is_ok_and(|own| own.eq_ignore_ascii_case("off"))
    });
    !*IS_OFF
}

/// Runs dataflows somewhere. Whatever starts a run from below is handed one.
pub trait Runner: Send + Sync {
    /// Runs `dataflow` to its end, and commits the files of `run` if it succeeds.
    fn run(&self, dataflow: Dataflow, run: &Arc<Run>) -> Result<()>;
}

/// What a dataflow was planned from, so that a worker can plan it again.
pub trait Definition: Send + Sync {
    /// All that the plan depends on. It may hold secrets.
    fn freeze(&self) -> Result<String>;

    /// The fields of each transform, which must be the same wherever it is planned.
    fn fingerprint(&self) -> String;

    /// On a worker: what its nodes added to the run's outcome.
    fn additions(&self) -> Result<String>;

    /// On the submitter: takes in a worker's [`additions`](Self::additions).
    fn absorb(&self, additions: &str) -> Result<()>;
}

/// An index into [`Dataflow::nodes`].
pub type NodeId = usize;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
        error.within(&self.name, &self.position).called_by(&self.callers)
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

/// Where a node may run when its dataflow is on a cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// It may run twice there, so it must change nothing outside its rows.
    #[default]
    Anywhere,
    /// It has effects, or shares state with the process that started the run.
    Submitter,
    /// A source without an end. What follows it stays on the submitter too, to be able to stop it.
    Endless,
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
    /// Whether its input counts as what its owner has read.
    pub counts_reads: bool,
    /// Keeps it from being fused with what feeds it.
    pub starts_stage: bool,
    pub place: Place,
}

impl Node {
    pub fn new(owner: Arc<Owner>, task: Task, inputs: Vec<Input>) -> Self {
        Self {
            owner,
            role: None,
            task,
            inputs,
            after: Vec::new(),
            error_limit: None,
            fan_out: 1,
            counts_reads: true,
            starts_stage: false,
            place: Place::Anywhere,
        }
    }

    /// A node that works for `owner`, and whose rows do not count.
    pub fn assistant(owner: Arc<Owner>, role: &'static str, task: Task, from: Vec<Port>) -> Self {
        let node = Self::new(owner, task, vec![Input::new(from)]);
        Self { role: Some(role), counts_reads: false, ..node }
    }

    pub fn is_root(&self) -> bool {
        self.inputs.iter().all(|input| input.from.is_empty())
    }
}

/// Each node comes after those that it reads or waits for.
#[derive(Default)]
pub struct Dataflow {
    pub nodes: Vec<Node>,
    pub definition: Option<Arc<dyn Definition>>,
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
