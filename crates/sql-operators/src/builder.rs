//! The dataflow that plans are lowered into.

use std::collections::HashMap;
use std::sync::Arc;

use penstock_core::{
    Batch, Dataflow, Input, Node, NodeId, Output, Owner, Place, Port, Result, Stateful, Task,
};
use penstock_sql_plan::{Plan, on_deep_stack};

use crate::demand::Demand;
use crate::lower::Lowering;
use crate::recursive::LastRounds;

/// The nodes of a plan only assist their owner: its counters are those of the sinks.
#[derive(Default)]
pub struct Builder {
    pub dataflow: Dataflow,
    /// By address. Holding the plan keeps that from being reused.
    pub(crate) shared: HashMap<usize, (Arc<Plan>, Port)>,
    pub(crate) last_rounds: LastRounds,
}

impl Builder {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the nodes of an optimised plan. The port's batches have the plan's columns, in order.
    /// A subplan that it shares with one lowered earlier runs once.
    pub fn lower(&mut self, plan: &Plan, owner: &Arc<Owner>) -> Result<Port> {
        on_deep_stack(|| Lowering { builder: self, owner }.lower(plan, &Demand::default()))
    }

    /// Adds the node that stands for `owner`, and hands `take` the batches of `from`, in order and
    /// on the submitter.
    pub fn sink(
        &mut self,
        from: Port,
        owner: &Arc<Owner>,
        take: impl FnMut(Batch) -> Result<()> + Send + 'static,
    ) -> NodeId {
        let node =
            Node::new(owner.clone(), Task::stateful(Sink(take)), vec![Input::new(vec![from])]);
        self.dataflow.add(Node { place: Place::Submitter, ..node })
    }

    pub fn finish(self) -> Dataflow {
        self.dataflow
    }
}

struct Sink<F>(F);

impl<F: FnMut(Batch) -> Result<()> + Send> Stateful for Sink<F> {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        self.0(batch.clone())?;
        out.emit(batch)
    }
}
