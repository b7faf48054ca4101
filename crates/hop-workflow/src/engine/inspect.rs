//! Looks at each action that a workflow can reach.

use std::sync::Arc;

use penstock_core::{Position, Result};
use penstock_hop_model::Element;
use penstock_hop_pipeline::{Host, Inspection, Launch};

use super::check_run_configuration;
use super::graph::Graph;
use crate::InspectContext;

/// Each action is seen with the variables of the first path that leads to it.
pub fn inspect(host: &Arc<Host>, graph: &Graph, mut launch: Launch) -> Inspection {
    let mut inspection = Inspection { problems: graph.warnings.clone(), calls: Vec::new() };
    graph.file.set_internal_variables(&mut launch.variables);
    if let Err(error) = check_run_configuration(host, launch.run_configuration.as_deref()) {
        inspection.problems.push(error.at(Position::file(graph.file.file.clone())));
    }
    let mut pending = Vec::new();
    match graph.first(launch.start_action.as_deref()) {
        Ok(first) => pending.push((first, launch.variables)),
        Err(error) => inspection.problems.push(error),
    }
    let mut seen = vec![false; graph.nodes.len()];
    while let Some((index, variables)) = pending.pop() {
        if std::mem::replace(&mut seen[index], true) {
            continue;
        }
        let (node, entry) = (&graph.nodes[index], graph.entry(index));
        let mut cx = InspectContext {
            host,
            variables,
            name: &entry.name,
            position: &entry.position,
            file: &graph.file,
            inspection: &mut inspection,
        };
        let checked = node.action.as_ref().map_err(Clone::clone).and_then(|action| {
            refuse_resolvers(&cx, &entry.element)?;
            action.inspect(&mut cx)
        });
        if let Err(error) = checked {
            cx.report(error);
        }
        let followed = node.hops.iter().rev().filter(|hop| node.evaluates || hop.on.is_none());
        pending.extend(followed.map(|hop| (hop.to, cx.variables.clone())));
    }
    inspection
}

fn refuse_resolvers(cx: &InspectContext, element: &Element) -> Result<()> {
    cx.host.project.refuse_resolvers(element.value(), &cx.variables)?;
    element.elements().iter().try_for_each(|child| refuse_resolvers(cx, child))
}
