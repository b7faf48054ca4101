//! What a job of the server asks of a project's graph.

use std::collections::BTreeSet;

use penstock_core::Error;
use penstock_sql_plan::on_deep_stack;

use crate::flow_run::FlowRun;
use crate::{Graph, Kind, Refresh, Selection};

impl Graph {
    /// Rebuilds the streaming tables that a reprocessed input feeds, if there are any.
    pub fn reprocessing(&self) -> Option<Selection> {
        let bindings = self.warehouse.bindings()?;
        let (mut fed, mut selection) = (BTreeSet::new(), Selection::default());
        for &index in &self.order {
            let (dataset, node) = (&self.project.datasets[index], self.node(index).ok()?);
            let Some(target) = &node.target else { continue };
            let is_stream = dataset.kind == Kind::StreamingTable;
            let is_fed = node.flows.iter().any(|flow| {
                let mut reads = flow.reads.all.iter().filter(|read| read.is_streaming == is_stream);
                reads.any(|read| {
                    let table =
                        flow.reads.inputs.get(&read.key).and_then(|own| own.snapshot.as_ref());
                    let input = table.and_then(|own| bindings.input_at(own.location()));
                    input.is_some_and(|own| own.is_reprocessed)
                        || read.dataset.is_some_and(|own| fed.contains(&own))
                })
            });
            fed.extend(is_fed.then_some(index));
            match is_fed && is_stream && target.snapshot.is_some() {
                true => selection.full_refresh.push(dataset.name.to_string()),
                false => selection.refresh.push(dataset.name.to_string()),
            }
        }
        (!selection.full_refresh.is_empty()).then_some(selection)
    }

    /// Why streams could not go on from their checkpoints. It writes nothing.
    pub fn state_problems(&self, refresh: &Refresh) -> Vec<Error> {
        let mut problems = Vec::new();
        for &at in
            self.order.iter().filter(|&&at| self.project.datasets[at].kind == Kind::StreamingTable)
        {
            let Ok(node) = self.node(at) else { continue };
            let (Some(target), definition) = (&node.target, &node.definition) else { continue };
            for (number, analysed) in node.flows.iter().enumerate() {
                let run = FlowRun {
                    graph: self,
                    refresh,
                    index: (at, number),
                    analysed,
                    target,
                    definition,
                };
                let problem = on_deep_stack(|| run.check_state()).err();
                problems
                    .extend(problem.map(|own| self.project.datasets[at].flows[number].blame(own)));
            }
        }
        problems
    }
}
