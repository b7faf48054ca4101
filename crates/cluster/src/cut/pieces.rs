//! Splits each of the engine's stages into what many workers, one worker and the submitter run.

use std::collections::{BTreeSet, HashMap};

use penstock_core::{Dataflow, MAIN_PORT, Node, NodeId, Place, Port, ShardSize, Spread, Task};
use penstock_engine::{Fork, Layout};

use super::Work;

pub struct Piece {
    pub reach: Reach,
    pub nodes: Vec<NodeId>,
    /// Earlier pieces that feed it, or that it waits for.
    pub needs: BTreeSet<usize>,
    pub is_endless: bool,
}

pub enum Reach {
    Parallel(Work),
    Worker,
    Submitter,
}

impl Piece {
    pub fn is_parallel(&self) -> bool {
        matches!(self.reach, Reach::Parallel(_))
    }
}

/// Rows only ever move down this list within a stage.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Parallel,
    Worker,
    Submitter,
}

/// What has happened upstream of a stage, or in it.
#[derive(Clone, Copy, Default)]
struct History {
    is_sharded: bool,
    is_endless: bool,
    /// Rows have come back to the submitter, and only a large sort or group is worth another job.
    is_back: bool,
}

struct Splitter<'a> {
    nodes: &'a [Node],
    /// Each lies within one stage.
    forks: Vec<Vec<NodeId>>,
    size: ShardSize,
    levels: Vec<Level>,
    histories: Vec<History>,
    piece_of: HashMap<NodeId, usize>,
    pieces: Vec<Piece>,
}

/// Each piece comes after those that it needs.
pub fn of(dataflow: &Dataflow, layout: &Layout, size: ShardSize) -> Vec<Piece> {
    let nodes = dataflow.nodes.as_slice();
    let mut splitter = Splitter {
        nodes,
        forks: forks(nodes, layout),
        size,
        levels: vec![Level::Parallel; nodes.len()],
        histories: vec![History::default(); nodes.len()],
        piece_of: HashMap::new(),
        pieces: Vec::new(),
    };
    layout.stages_in_order().into_iter().for_each(|stage| splitter.split(&layout.stages[stage]));
    splitter.pieces
}

impl Splitter<'_> {
    fn split(&mut self, members: &[NodeId]) {
        let &[head, ..] = members else { return };
        self.histories[head] = self.inherited(head);
        let mut work = self.parallel_work(head);
        self.levels[head] = match &work {
            Some(_) => Level::Parallel,
            None if self.histories[head].is_back => Level::Submitter,
            None => Level::Worker,
        };
        if self.nodes[head].is_root() && self.nodes[head].place == Place::Submitter {
            // Rows that start on the submitter go on to a worker, like any others.
            self.levels[head] = Level::Submitter;
        }
        while self.raise(members) {}
        for &node in members {
            let history = self.inherited(node);
            let own = &self.nodes[node];
            self.histories[node] = History {
                is_sharded: history.is_sharded || self.levels[node] == Level::Parallel,
                is_back: history.is_back
                    || (self.levels[node] == Level::Submitter && !own.is_root()),
                ..history
            };
        }

        let mut groups: Vec<(bool, Level, NodeId)> = Vec::new();
        for &node in members {
            groups.push((node != head || !self.leaves_submitter(head), self.levels[node], node));
        }
        groups.sort_unstable();
        for group in groups.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let reach = match (group[0].1, work.take_if(|_| group[0].1 == Level::Parallel)) {
                (Level::Submitter, _) => Reach::Submitter,
                (_, Some(work)) => Reach::Parallel(work),
                (_, None) => Reach::Worker,
            };
            self.add_piece(reach, group.iter().map(|&(.., node)| node).collect());
        }
    }

    /// Whether `node` is a source on the submitter whose rows are free to go to a worker.
    fn leaves_submitter(&self, node: NodeId) -> bool {
        let own = &self.nodes[node];
        let is_alone = || self.forks.iter().all(|fork| !fork.contains(&node));
        own.is_root() && own.place == Place::Submitter && is_alone()
    }

    fn add_piece(&mut self, reach: Reach, nodes: Vec<NodeId>) {
        let earlier = nodes.iter().flat_map(|&node| self.predecessors(node));
        let needs = earlier.filter_map(|node| self.piece_of.get(&node).copied()).collect();
        let is_endless = nodes.iter().any(|&node| self.histories[node].is_endless);
        self.piece_of.extend(nodes.iter().map(|&node| (node, self.pieces.len())));
        self.pieces.push(Piece { reach, nodes, needs, is_endless });
    }

    fn predecessors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let Node { inputs, after, .. } = &self.nodes[node];
        inputs
            .iter()
            .flat_map(|input| &input.from)
            .map(|port| port.node)
            .chain(after.iter().copied())
    }

    fn inherited(&self, node: NodeId) -> History {
        let any =
            |flag: fn(&History) -> bool| self.predecessors(node).any(|n| flag(&self.histories[n]));
        History {
            is_sharded: any(|history| history.is_sharded),
            is_endless: any(|history| history.is_endless)
                || self.nodes[node].place == Place::Endless,
            is_back: any(|history| history.is_back),
        }
    }

    fn parallel_work(&self, head: NodeId) -> Option<Work> {
        let node = &self.nodes[head];
        let has_one_stream = matches!(&node.inputs[..], [only] if only.from.len() == 1);
        match &node.task {
            _ if node.place != Place::Anywhere || !node.after.is_empty() => None,
            _ if node.error_limit.is_some() || self.size.most_shards < 2 => None,
            // If it cannot list its shards, reading will fail too, and say why.
            Task::Source(source) if node.is_root() => {
                source.shards(self.size).ok().filter(|shards| shards.len() > 1).map(Work::Shards)
            }
            Task::Operator(operator) if has_one_stream && self.histories[head].is_sharded => {
                let is_keyed = matches!(operator.spread(), Spread::Keyed(_));
                (is_keyed || operator.order().is_some())
                    .then_some(Work::Partitions(self.size.most_shards))
            }
            _ => None,
        }
    }

    /// Moves nodes down the levels as far as they must go. Returns whether any moved.
    fn raise(&mut self, members: &[NodeId]) -> bool {
        let before: Vec<Level> = members.iter().map(|&node| self.levels[node]).collect();
        for (index, &node) in members.iter().enumerate() {
            self.histories[node] = self.inherited(node);
            let own = &self.nodes[node];
            let fed_by =
                own.inputs.iter().take(1).flat_map(|main| &main.from).filter(|_| index > 0);
            let inherited = fed_by.map(|port| match self.leaves_submitter(port.node) {
                true => Level::Worker,
                false => self.levels[port.node],
            });
            let needed = match () {
                _ if own.place != Place::Anywhere || self.histories[node].is_endless => {
                    Level::Submitter
                }
                _ if index == 0 || runs_in_any_task(self.nodes, node) => Level::Parallel,
                // It may look at a file that the submitter has written, and has yet to commit.
                _ if self.histories[node].is_back => Level::Submitter,
                _ => Level::Worker,
            };
            self.levels[node] =
                inherited.chain([needed, self.levels[node]]).max().unwrap_or(needed);
        }
        // Branches rejoin row by row, which they can only do within one process.
        for fork in self.forks.iter().filter(|fork| members.binary_search(&fork[0]).is_ok()) {
            let level = fork.iter().map(|&node| self.levels[node]).max().unwrap_or(Level::Parallel);
            fork.iter().for_each(|&node| self.levels[node] = level);
        }
        members.iter().zip(before).any(|(&node, level)| self.levels[node] != level)
    }
}

/// For each place where ports of one stage meet, the nodes on the way there from their fork.
fn forks(nodes: &[Node], layout: &Layout) -> Vec<Vec<NodeId>> {
    let traced = layout.forks(nodes);
    let forked: BTreeSet<NodeId> = traced.iter().flat_map(|fork| fork.passed.clone()).collect();
    // The exchange may carry the rows into a fork, unless they are themselves one of its branches
    // or still have the numbers of another fork.
    let with_entry = |Fork { ends, passed, entry }| {
        let entry = entry.filter(|port| ends.contains(port) || forked.contains(&port.node));
        passed.into_iter().chain(entry.map(|port| port.node)).collect()
    };
    traced.into_iter().map(with_entry).collect()
}

fn runs_in_any_task(nodes: &[Node], kernel: NodeId) -> bool {
    let node = &nodes[kernel];
    let keeps_runs = || leading_keys(nodes, kernel).is_some_and(|(_, count)| count > 0);
    node.error_limit.is_none() && (node.task.spread() == Spread::Any || keeps_runs())
}

/// If `kernel` works on runs straight behind a sort: that sort, and how many of its first keys are
/// among the kernel's. No run then crosses from one range of those keys into the next.
pub fn leading_keys(nodes: &[Node], kernel: NodeId) -> Option<(NodeId, usize)> {
    let Spread::Runs(columns) = nodes[kernel].task.spread() else { return None };
    let &[Port { node: sort, index: MAIN_PORT }] = &nodes[kernel].inputs.first()?.from[..] else {
        return None;
    };
    let Task::Operator(operator) = &nodes[sort].task else { return None };
    Some((sort, operator.order()?.columns().iter().take_while(|key| columns.contains(key)).count()))
}
