//! Runs a dataflow in this process.

use std::collections::HashSet;
use std::sync::Arc;

use penstock_core::{
    Batches, Dataflow, ERROR_PORT, MAIN_PORT, Node, NodeContext, Port, Result, Run, Runner, Source,
    Splits, Task, blocking, splits_of,
};

use crate::edge::edge;
use crate::layout::{Feed, Layout};
use crate::stage::Intake;
use crate::start::{Member, WiredStage};
use crate::station::Station;
use crate::threads;

pub struct Embedded;

impl Runner for Embedded {
    fn run(&self, dataflow: Dataflow, run: &Arc<Run>) -> Result<()> {
        run_stages(dataflow, run);
        run.conclude()
    }
}

/// Runs `dataflow` as one part of `run`, which takes any failure and is left to be concluded.
pub fn run_stages(dataflow: Dataflow, run: &Arc<Run>) {
    if let Err(error) = threads::admit(&dataflow) {
        run.fail(error);
        return;
    }
    let mut stages = wire(dataflow, run);
    let last = stages.pop();
    blocking(|| {
        std::thread::scope(|scope| {
            for stage in stages {
                if let Err(error) = threads::spawn(scope, || stage.run()) {
                    run.fail(error);
                }
            }
            last.into_iter().for_each(WiredStage::run);
        });
    });
}

/// Gives each node a stage of its own, but for those of branches that rejoin row by row.
fn unfuse(dataflow: &mut Dataflow) {
    let forks = Layout::new(dataflow).forks(&dataflow.nodes);
    let forked: HashSet<_> = forks.into_iter().flat_map(|own| own.passed).collect();
    for (id, node) in dataflow.nodes.iter_mut().enumerate() {
        node.starts_stage |= !forked.contains(&id);
    }
}

fn wire(mut dataflow: Dataflow, run: &Arc<Run>) -> Vec<WiredStage> {
    if !penstock_core::optimises() {
        unfuse(&mut dataflow);
    }
    let layout = Layout::new(&dataflow);
    let nodes = dataflow.nodes;
    let read_ports = nodes.iter().flat_map(|node| &node.inputs).flat_map(|input| &input.from);
    let with_error_hop: HashSet<_> =
        read_ports.filter(|port| port.index == ERROR_PORT).map(|port| port.node).collect();

    let forked: HashSet<_> = layout.forks(&nodes).into_iter().flat_map(|own| own.passed).collect();

    // A stage that starts with a kernel gets a head of its own, which only passes its input on.
    let mut place_of = vec![0; nodes.len()];
    for members in &layout.stages {
        let first = usize::from(!is_head(&nodes[members[0]]));
        members.iter().enumerate().for_each(|(index, &id)| place_of[id] = first + index);
    }
    let intake = |ports: &[Port], unused: &[usize]| Intake {
        from: ports.iter().map(|port| (place_of[port.node], port.index)).collect(),
        unused: unused.to_vec(),
    };

    let mut outlets: Vec<Vec<_>> = layout.stages.iter().map(|_| Vec::new()).collect();
    let mut inlets = Vec::new();
    for link in &layout.edges {
        let cx = NodeContext::new(run.clone(), nodes[layout.stages[link.from][0]].owner.clone());
        let (outlet, inlet) = edge(&cx, link.spills);
        outlets[link.from].push((intake(&link.ports, &link.unused), outlet));
        inlets.push(Some(inlet));
    }
    let mut read = |edges: &[usize]| -> Batches {
        let parts: Vec<Batches> = edges.iter().filter_map(|&edge| inlets[edge].take()).collect();
        Box::new(parts.into_iter().flatten())
    };

    let mut stages: Vec<WiredStage> = Vec::new();
    for (id, node) in nodes.into_iter().enumerate() {
        let stage = layout.stage_of[id];
        let mut station = Station::new(&node, with_error_hop.contains(&id), run);
        station.is_in_fork = forked.contains(&id);
        let station = Arc::new(station);
        let mut member_intake = Intake { from: vec![(0, MAIN_PORT)], unused: Vec::new() };
        let (mut inputs, mut relayed) = (Vec::new(), Vec::new());
        for (slot, (feed, input)) in layout.feeds[id].iter().zip(&node.inputs).enumerate() {
            match feed {
                Feed::Fused => member_intake = intake(&input.from, &input.unused),
                Feed::Edges(edges) if slot == 0 && !is_head(&node) => relayed.push(read(edges)),
                Feed::Edges(edges) => inputs.push(station.counted(read(edges))),
            }
        }
        let is_root = node.is_root();
        let relay = (stage == stages.len() && !is_head(&node)).then(|| relay(&node, relayed, run));
        let member = Member { station, task: node.task, inputs, intake: member_intake };
        if let Some(stage) = stages.get_mut(stage) {
            stage.kernels.push(member);
            continue;
        }
        let (head, kernels) = match relay {
            Some(relay) => (relay, vec![member]),
            None => (member, Vec::new()),
        };
        let gates = vec![read(&layout.gates[stage])];
        let outlets = std::mem::take(&mut outlets[stage]);
        stages.push(WiredStage { head, kernels, is_root, gates, outlets });
    }
    stages
}

fn is_head(node: &Node) -> bool {
    matches!(node.task, Task::Source(_) | Task::Operator(_))
}

fn relay(kernel: &Node, inputs: Vec<Batches>, run: &Arc<Run>) -> Member {
    let node = Node::assistant(kernel.owner.clone(), "relay", Task::source(Relay), Vec::new());
    let station = Arc::new(Station::new(&node, false, run));
    let intake = Intake { from: Vec::new(), unused: Vec::new() };
    Member { station, task: node.task, inputs, intake }
}

struct Relay;

impl Source for Relay {
    fn splits(self: Box<Self>, inputs: Vec<Batches>, _: &NodeContext) -> Result<Splits> {
        Ok(splits_of(inputs.into_iter().flatten()))
    }
}
