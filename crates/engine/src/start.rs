//! Gets a stage going: waits at its gates, builds its lookups and opens its head.

use std::sync::Arc;
use std::thread::Scope;

use penstock_core::{
    Batches, Emitter, Error, NodeContext, Operator, Result, Split, Splits, Task, blocking,
};

use crate::edge::Outlet;
use crate::queue::queue;
use crate::stage::{Fused, Intake, Stage, report};
use crate::station::{Station, guarded};
use crate::threads;

pub struct Member {
    pub station: Arc<Station>,
    pub task: Task,
    /// Those that come over edges: all of a head's, and a kernel's side inputs.
    pub inputs: Vec<Batches>,
    pub intake: Intake,
}

pub struct WiredStage {
    pub head: Member,
    pub kernels: Vec<Member>,
    pub is_root: bool,
    pub gates: Vec<Batches>,
    pub outlets: Vec<(Intake, Outlet)>,
}

impl WiredStage {
    /// A failure goes to the run. The outlets close last, so that their readers see it.
    pub fn run(self) {
        let Self { head, kernels, is_root, gates, outlets } = self;
        let station = head.station.clone();
        let cores = station.cx.run().resources().cores.clone();
        blocking(|| {
            std::thread::scope(|scope| {
                cores.compute(|| {
                    if let Some((splits, kernels)) = start(head, kernels, gates, scope) {
                        Stage::new(&station, is_root, splits, &kernels, &outlets).run();
                    }
                });
            });
        });
    }
}

fn start<'scope>(
    head: Member,
    kernels: Vec<Member>,
    gates: Vec<Batches>,
    scope: &'scope Scope<'scope, '_>,
) -> Option<(Splits, Vec<Fused>)> {
    let cx = &head.station.cx;
    let splits = attempt(cx, || {
        gates.into_iter().flatten().try_for_each(|rows| rows.map(drop))?;
        match head.task {
            Task::Source(source) => source.splits(head.inputs, cx),
            Task::Operator(operator) => spawn(operator, head.inputs, cx, scope),
            Task::Kernel(_) | Task::Lookup(_) => Err(Error::internal("a kernel heads a stage")),
        }
    })?;
    let build = |Member { station, task, inputs, intake }| {
        let kernel = attempt(&Arc::<Station>::as_ref(&station).cx, || match task {
            Task::Kernel(kernel) => Ok(kernel),
            Task::Lookup(lookup) => lookup.build(inputs, &station.cx),
            Task::Source(_) | Task::Operator(_) => Err(Error::internal("a head is fused")),
        })?;
        Some(Fused { station, kernel, intake })
    };
    Some((splits, kernels.into_iter().map(build).collect::<Option<_>>()?))
}

fn attempt<T>(cx: &NodeContext, work: impl FnOnce() -> Result<T>) -> Option<T> {
    guarded(cx, work).map_err(|error| report(cx, error)).ok()
}

/// Starts an operator's thread. What it emits, and then its failure, become the stage's splits.
fn spawn<'scope>(
    operator: Box<dyn Operator>,
    inputs: Vec<Batches>,
    cx: &NodeContext,
    scope: &'scope Scope<'scope, '_>,
) -> Result<Splits> {
    let (sender, receiver) = queue::<Result<Split>>(cx.run());
    let (sender, cx) = (Arc::new(sender), cx.clone());
    let run = move || {
        let cores = cx.run().resources().cores.clone();
        let (rows, giving_way) = (sender.clone(), cores.clone());
        let mut emitter = Emitter::new(cx.clone(), move |split| {
            rows.wait_for_room();
            let is_read = rows.push(Ok(split));
            giving_way.give_way();
            is_read.then_some(()).ok_or_else(Error::cancelled)
        });
        if let Err(error) = cores.compute(|| guarded(&cx, || operator.run(inputs, &mut emitter))) {
            sender.push(Err(error));
        }
    };
    threads::spawn(scope, run)?;
    Ok(Box::new(receiver.map(Result::flatten)))
}
