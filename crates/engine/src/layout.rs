//! Cuts a dataflow into stages: a head that yields splits, and the kernels fused behind it.

use std::collections::{BTreeSet, HashSet, VecDeque};

use penstock_core::{Dataflow, Input, Node, NodeId, Port, Task};

/// Carries rows, or only the news that a stage has finished, from one stage to another.
#[derive(Debug)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// Ports of the sending stage, whose rows rejoin.
    pub ports: Vec<Port>,
    pub unused: Vec<usize>,
    /// A full edge makes its sender wait, unless that could deadlock; then it spills.
    pub spills: bool,
}

/// How a node gets one of its inputs.
#[derive(Debug)]
pub enum Feed {
    /// Straight from the ports that the input names, which are in the node's stage.
    Fused,
    /// From these edges, one after another.
    Edges(Vec<usize>),
}

/// Branches of one stage that meet again.
#[derive(Debug)]
pub struct Fork {
    /// Where the branches end.
    pub ends: Vec<Port>,
    /// The nodes on the way there.
    pub passed: Vec<NodeId>,
    /// The port that all its rows come from, unless they start within it.
    pub entry: Option<Port>,
}

#[derive(Debug, Default)]
pub struct Layout {
    /// The nodes of each stage, in the dataflow's order.
    pub stages: Vec<Vec<NodeId>>,
    pub stage_of: Vec<usize>,
    pub edges: Vec<Edge>,
    /// For each node, one for each input.
    pub feeds: Vec<Vec<Feed>>,
    /// For each stage, the edges that must end before it starts.
    pub gates: Vec<Vec<usize>>,
    /// For each stage, where its edges lead.
    readers: Vec<Vec<usize>>,
    /// For each node, the port whose batches its own keep pace with. A node that lags has none.
    pacers: Vec<Option<Port>>,
}

impl Layout {
    pub fn new(dataflow: &Dataflow) -> Self {
        let mut layout = Self::default();
        for (id, node) in dataflow.nodes.iter().enumerate() {
            layout.place(id, node);
        }
        layout.mark_spilling_edges();
        layout
    }

    /// The ports of `input` in groups that follow each other. Those that keep pace rejoin.
    pub fn branches(&self, input: &Input) -> Vec<Vec<Port>> {
        let mut branches: Vec<Vec<Port>> = Vec::new();
        for &port in &input.from {
            match branches.iter_mut().find(|ports| self.pacer(ports[0]) == self.pacer(port)) {
                Some(ports) => ports.push(port),
                None => branches.push(vec![port]),
            }
        }
        branches
    }

    pub fn forks(&self, nodes: &[Node]) -> Vec<Fork> {
        let inputs = nodes.iter().flat_map(|node| &node.inputs);
        let trace = |ends: Vec<Port>| {
            let stage = self.stage_of[ends[0].node];
            let (mut open, mut passed) = (BTreeSet::from_iter(ends.iter().copied()), Vec::new());
            while open.len() > 1
                && let Some(&Port { node, .. }) = open.last()
            {
                open.retain(|port| port.node != node);
                passed.push(node);
                let main = nodes[node].inputs.iter().take(1).flat_map(|main| &main.from);
                open.extend(main.filter(|port| self.stage_of[port.node] == stage));
            }
            (!passed.is_empty()).then(|| Fork { ends, passed, entry: open.first().copied() })
        };
        inputs.flat_map(|input| self.branches(input)).filter_map(trace).collect()
    }

    fn pacer(&self, port: Port) -> Port {
        self.pacers[port.node].unwrap_or(port)
    }

    /// Each stage after all those that it reads or waits for.
    pub fn stages_in_order(&self) -> Vec<usize> {
        let mut awaited = vec![0; self.stages.len()];
        self.edges.iter().for_each(|edge| awaited[edge.to] += 1);
        let mut order = Vec::from_iter((0..awaited.len()).filter(|&stage| awaited[stage] == 0));
        let mut done = 0;
        while let Some(&stage) = order.get(done) {
            done += 1;
            for &reader in &self.readers[stage] {
                awaited[reader] -= 1;
                order.extend((awaited[reader] == 0).then_some(reader));
            }
        }
        order
    }

    fn place(&mut self, id: NodeId, node: &Node) {
        let fused = self.stage_to_fuse_into(node);
        let stage = fused.unwrap_or_else(|| {
            self.stages.push(Vec::new());
            self.gates.push(Vec::new());
            self.readers.push(Vec::new());
            self.stages.len() - 1
        });
        self.stages[stage].push(id);
        self.stage_of.push(stage);
        let pacer = fused.map_or(Port::main(id), |_| self.pacer(node.inputs[0].from[0]));
        let lags = matches!(&node.task, Task::Kernel(kernel) if kernel.lags());
        self.pacers.push((!lags).then_some(pacer));
        let feed = |(slot, input)| match fused {
            Some(_) if slot == 0 => Feed::Fused,
            _ => Feed::Edges(self.connect(input, stage)),
        };
        let feeds = node.inputs.iter().enumerate().map(feed).collect();
        self.feeds.push(feeds);
        for &awaited in &node.after {
            let gate = self.add_edge(self.stage_of[awaited], stage, Vec::new());
            self.gates[stage].push(gate);
        }
    }

    fn stage_to_fuse_into(&self, node: &Node) -> Option<usize> {
        let is_kernel = matches!(node.task, Task::Kernel(_) | Task::Lookup(_));
        if !is_kernel || node.starts_stage || !node.after.is_empty() {
            return None;
        }
        let (main, sides) = node.inputs.split_first()?;
        let &first = main.from.first()?;
        if main.from.iter().any(|&port| self.pacer(port) != self.pacer(first)) {
            return None;
        }
        let stage = self.stage_of[first.node];
        // A stage cannot wait for a lookup table that is made from its own rows.
        let mut tables = sides.iter().flat_map(|side| &side.from);
        let readers = |stage: usize| self.readers[stage].iter().copied();
        let is_circular = tables.any(|port| leads_to(stage, self.stage_of[port.node], readers));
        (!is_circular).then_some(stage)
    }

    /// One edge for each of the [`branches`](Self::branches) of `input`.
    fn connect(&mut self, input: &Input, to: usize) -> Vec<usize> {
        let branches = self.branches(input);
        let add = |ports: Vec<Port>| {
            let edge = self.add_edge(self.stage_of[ports[0].node], to, input.unused.clone());
            self.edges[edge].ports = ports;
            edge
        };
        branches.into_iter().map(add).collect()
    }

    fn add_edge(&mut self, from: usize, to: usize, unused: Vec<usize>) -> usize {
        self.readers[from].push(to);
        self.edges.push(Edge { from, to, ports: Vec::new(), unused, spills: false });
        self.edges.len() - 1
    }

    /// Stages can only wait for each other in a circle if one of them sends on two edges of that
    /// circle. So it is enough to let those edges spill on which a stream forks to meet again.
    fn mark_spilling_edges(&mut self) {
        let mut sends = vec![0; self.stages.len()];
        let mut neighbours = vec![Vec::new(); self.stages.len()];
        for (index, edge) in self.edges.iter().enumerate() {
            sends[edge.from] += 1;
            neighbours[edge.from].push((index, edge.to));
            neighbours[edge.to].push((index, edge.from));
        }
        for (index, edge) in self.edges.iter_mut().enumerate() {
            let others = |stage: usize| {
                neighbours[stage].iter().filter(move |own| own.0 != index).map(|own| own.1)
            };
            edge.spills = sends[edge.from] > 1 && leads_to(edge.from, edge.to, others);
        }
    }
}

/// Whether `goal` is `start`, or can be reached from it by the steps that `next` allows.
fn leads_to<I: Iterator<Item = usize>>(
    start: usize,
    goal: usize,
    next: impl Fn(usize) -> I,
) -> bool {
    let (mut seen, mut pending) = (HashSet::from([start]), VecDeque::from([start]));
    while let Some(stage) = pending.pop_front().filter(|_| !seen.contains(&goal)) {
        pending.extend(next(stage).filter(|&other| seen.insert(other)));
    }
    seen.contains(&goal)
}
