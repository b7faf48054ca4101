//! Makes the dataflow of one task: a segment's nodes, between inlets and outlets.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use penstock_core::{
    Dataflow, Error, Input, Node, NodeId, Owner, Port, Result, RowOrder, RunState, Spread, Task,
};
use penstock_engine::Layout;

use crate::cut::{Cut, Route, Work};
use crate::exchange::{Exchange, Inlet, Outlet, Partitioner, Stream, Written};
use crate::receipt::Receipts;

/// A dataflow whose nodes are handed out segment by segment.
pub struct Parts {
    layout: Layout,
    nodes: Vec<Option<Node>>,
    /// These four are by node.
    pub owners: Vec<Arc<Owner>>,
    roots: Vec<bool>,
    spreads: Vec<Spread>,
    orders: Vec<Option<Arc<dyn RowOrder>>>,
}

pub struct Assignment<'a> {
    pub cut: &'a Cut,
    pub segment: usize,
    pub task: usize,
    pub exchange: &'a Exchange,
    /// Those of the segments that it comes after.
    pub receipts: &'a Receipts,
}

#[derive(Default)]
pub struct Assembled {
    pub dataflow: Dataflow,
    pub outlets: Outlets,
    /// Rows of a lookup's table, which every task reads and only the first may count.
    pub read_again: Vec<(NodeId, usize)>,
}

#[derive(Default)]
pub struct Outlets(Vec<(usize, Arc<Mutex<Written>>)>);

impl Outlets {
    /// By channel, once the dataflow has run.
    pub fn take(self) -> BTreeMap<usize, Written> {
        let take = |(channel, written): (_, Arc<Mutex<_>>)| {
            (channel, std::mem::take(&mut *written.lock()))
        };
        self.0.into_iter().map(take).collect()
    }
}

impl Parts {
    pub fn new(dataflow: Dataflow) -> Self {
        let order = |node: &Node| match &node.task {
            Task::Operator(operator) => operator.order(),
            _ => None,
        };
        Self {
            layout: Layout::new(&dataflow),
            owners: dataflow.nodes.iter().map(|node| node.owner.clone()).collect(),
            roots: dataflow.nodes.iter().map(Node::is_root).collect(),
            spreads: dataflow.nodes.iter().map(|node| node.task.spread()).collect(),
            orders: dataflow.nodes.iter().map(order).collect(),
            nodes: dataflow.nodes.into_iter().map(Some).collect(),
        }
    }

    pub fn assemble(&mut self, assignment: &Assignment, state: RunState) -> Result<Assembled> {
        let Assignment { cut, segment, task, .. } = *assignment;
        let mut assembly = Assembly {
            parts: self,
            assignment,
            is_draining: state == RunState::Draining,
            assembled: Assembled::default(),
            moved: HashMap::new(),
            inlets: HashMap::new(),
        };
        for &node in &cut.segments[segment].nodes {
            assembly.add_node(node)?;
        }
        for (index, channel) in cut.channels.iter().enumerate().filter(|(_, c)| c.from == segment) {
            let from = match cut.segments[segment].work {
                Work::Deal { channel, .. } => {
                    let own = assembly.streams(channel, 0)?.into_iter().skip(task).take(1);
                    vec![assembly.add_inlet(channel, own.collect())]
                }
                _ => assembly.moved_ports(&channel.ports).ok_or_else(miscut)?,
            };
            assembly.add_outlet(index, from)?;
        }
        Ok(assembly.assembled)
    }
}

struct Assembly<'a> {
    parts: &'a mut Parts,
    assignment: &'a Assignment<'a>,
    is_draining: bool,
    assembled: Assembled,
    /// From a node's id in the whole dataflow to that in the task's.
    moved: HashMap<NodeId, NodeId>,
    /// By channel. Nodes that share one stay in one stage, as they were.
    inlets: HashMap<usize, Port>,
}

impl Assembly<'_> {
    fn add_node(&mut self, id: NodeId) -> Result<()> {
        let Assignment { cut, segment, task, .. } = *self.assignment;
        let mut node = self.parts.nodes[id].take().ok_or_else(miscut)?;
        let layout = &self.parts.layout;
        node.starts_stage = layout.stages[layout.stage_of[id]][0] == id;
        if let (Work::Shards(shards), Task::Source(source)) =
            (&cut.segments[segment].work, &mut node.task)
        {
            source.narrow(shards[task].clone());
        }
        for (slot, input) in node.inputs.iter_mut().enumerate() {
            let mut from = Vec::new();
            for ports in self.parts.layout.branches(input) {
                match self.moved_ports(&ports) {
                    Some(ports) => from.extend(ports),
                    None => from.push(self.inlet_for(id, slot, &ports)?),
                }
            }
            input.from = from;
        }
        node.after = node.after.iter().filter_map(|other| self.moved.get(other).copied()).collect();
        self.moved.insert(id, self.assembled.dataflow.add(node));
        Ok(())
    }

    fn moved_ports(&self, ports: &[Port]) -> Option<Vec<Port>> {
        ports
            .iter()
            .map(|port| Some(Port { node: *self.moved.get(&port.node)?, ..*port }))
            .collect()
    }

    fn inlet_for(&mut self, node: NodeId, slot: usize, ports: &[Port]) -> Result<Port> {
        let Assignment { cut, segment, task, .. } = *self.assignment;
        let channel = cut.channel_for(&cut.segments[segment], node, ports).ok_or_else(miscut)?;
        let partition = if cut.channels[channel].route == Route::Whole { 0 } else { task };
        let streams = self.streams(channel, partition)?;
        if slot > 0 && task > 0 {
            self.assembled.read_again.push((node, streams.iter().map(|stream| stream.rows).sum()));
        }
        let inlet = self.inlets.get(&channel).copied();
        Ok(inlet.unwrap_or_else(|| self.add_inlet(channel, streams)))
    }

    /// What each task wrote to `channel`, in the order of the rows.
    fn written(&self, channel: usize) -> Result<Vec<&Written>> {
        let receipts = self.assignment.receipts.of(self.assignment.cut.channels[channel].from);
        receipts.map(|receipt| receipt.written.get(&channel).ok_or_else(miscut)).collect()
    }

    fn streams(&self, channel: usize, partition: usize) -> Result<Vec<Stream>> {
        let stream = |written: &Written| written.streams.get(partition).cloned().ok_or_else(miscut);
        self.written(channel)?.into_iter().map(stream).collect()
    }

    fn add_inlet(&mut self, channel: usize, streams: Vec<Stream>) -> Port {
        let inlet = Task::source(Inlet { exchange: self.assignment.exchange.clone(), streams });
        let mut from = Vec::new();
        if self.is_under_way(channel) {
            // A draining run stops each source that nothing feeds.
            let nothing = Task::rows(Vec::new());
            let feeder = Node::assistant(self.sender(channel), "receive", nothing, Vec::new());
            from.push(Port::main(self.assembled.dataflow.add(feeder)));
        }
        let node = Node::assistant(self.sender(channel), "receive", inlet, from);
        let port = Port::main(self.assembled.dataflow.add(node));
        self.inlets.insert(channel, port);
        port
    }

    /// Whether a safe stop lets all rows of `channel` through. It only cuts off those that come
    /// straight from a source, and that no earlier wave has counted on.
    fn is_under_way(&self, channel: usize) -> bool {
        let Parts { layout, roots, .. } = &*self.parts;
        let stage = layout.stage_of[self.assignment.cut.channels[channel].ports[0].node];
        self.is_draining || !roots[layout.stages[stage][0]]
    }

    fn add_outlet(&mut self, channel: usize, from: Vec<Port>) -> Result<()> {
        let Assignment { cut, segment, exchange, .. } = *self.assignment;
        let (written, tasks) = (Arc::<Mutex<Written>>::default(), cut.segments[segment].tasks());
        let outlet =
            Outlet::new(exchange.clone(), self.partitioner(channel)?, tasks, written.clone());
        let inputs = vec![Input { from, unused: cut.channels[channel].unused.clone() }];
        let node = Node::assistant(self.sender(channel), "send", Task::kernel(outlet), Vec::new());
        self.assembled.dataflow.add(Node { inputs, ..node });
        self.assembled.outlets.0.push((channel, written));
        Ok(())
    }

    fn partitioner(&self, channel: usize) -> Result<Partitioner> {
        let order = |node: NodeId| self.parts.orders[node].clone().ok_or_else(miscut);
        Ok(match self.assignment.cut.channels[channel].route {
            Route::Whole => Partitioner::Whole,
            Route::Hashed { node, partitions } => match self.parts.spreads[node].clone() {
                Spread::Keyed(columns) => Partitioner::Hashed { columns, count: partitions },
                _ => return Err(miscut()),
            },
            Route::Sampled { node, keys } => Partitioner::sampled(order(node)?, keys),
            Route::Ranged { node, keys, partitions, sampled } => {
                let samples = Vec::from_iter(self.written(sampled)?.into_iter().map(|w| &w.sample));
                Partitioner::ranged(order(node)?, keys, partitions, &samples)
            }
        })
    }

    fn sender(&self, channel: usize) -> Arc<Owner> {
        self.parts.owners[self.assignment.cut.channels[channel].ports[0].node].clone()
    }
}

fn miscut() -> Error {
    Error::internal("the segments of the dataflow do not fit together")
}
