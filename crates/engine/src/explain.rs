//! Shows a dataflow and its stages.

use penstock_core::{Dataflow, ERROR_PORT, MAIN_PORT, Node, Port, Spread, Task};

use crate::Layout;

pub fn explain_text(dataflow: &Dataflow) -> String {
    let layout = Layout::new(dataflow);
    let mut lines = Vec::new();
    for (stage, members) in layout.stages.iter().enumerate() {
        lines.push(format!("stage {}", stage + 1));
        for node in members.iter().map(|&id| &dataflow.nodes[id]) {
            lines.push(format!("  {}: {}", name(node), nature(node)));
            for (slot, port) in reads(node) {
                let sender = name(&dataflow.nodes[port.node]);
                let mut notes = Vec::from_iter(label(slot, port));
                if layout.stage_of[port.node] != stage {
                    notes.push(format!("stage {}", layout.stage_of[port.node] + 1));
                }
                lines.push(match notes.is_empty() {
                    true => format!("    <- {sender}"),
                    false => format!("    <- {sender} ({})", notes.join(", ")),
                });
            }
            let awaited = node.after.iter().map(|&id| name(&dataflow.nodes[id]));
            lines.extend(awaited.map(|awaited| format!("    waits for {awaited}")));
        }
    }
    lines.join("\n") + "\n"
}

/// In Graphviz's language, with a cluster for each stage.
pub fn explain_dot(dataflow: &Dataflow) -> String {
    let escape = |text: String| text.replace('\\', "\\\\").replace('"', "\\\"");
    let mut lines = vec!["digraph dataflow {".to_owned(), "  rankdir=LR; node [shape=box];".into()];
    for (stage, members) in Layout::new(dataflow).stages.iter().enumerate() {
        lines.push(format!("  subgraph cluster_{stage} {{ label=\"stage {}\";", stage + 1));
        for &id in members {
            let node = &dataflow.nodes[id];
            let (name, nature) = (escape(name(node)), escape(nature(node)));
            lines.push(format!("    n{id} [label=\"{name}\\n{nature}\"];"));
        }
        lines.push("  }".to_owned());
    }
    for (id, node) in dataflow.nodes.iter().enumerate() {
        for (slot, port) in reads(node) {
            let label = label(slot, port).unwrap_or_default();
            lines.push(format!("  n{} -> n{id} [label=\"{label}\"];", port.node));
        }
        lines.extend(node.after.iter().map(|from| format!("  n{from} -> n{id} [style=dotted];")));
    }
    lines.join("\n") + "\n}\n"
}

fn reads(node: &Node) -> impl Iterator<Item = (usize, Port)> {
    let inputs = node.inputs.iter().enumerate();
    inputs.flat_map(|(slot, input)| input.from.iter().map(move |&port| (slot, port)))
}

fn name(node: &Node) -> String {
    let owner = &node.owner;
    let copy = if owner.copy > 0 { format!(".{}", owner.copy) } else { String::new() };
    let role = node.role.map(|role| format!(" / {role}")).unwrap_or_default();
    format!("{}{copy}{role}", owner.name)
}

fn nature(node: &Node) -> String {
    let kind = match node.task {
        Task::Kernel(_) => "kernel",
        Task::Lookup(_) => "lookup",
        Task::Source(_) => "source",
        Task::Operator(_) => "operator",
    };
    let spread = match node.task.spread() {
        Spread::Any if node.error_limit.is_none() => "",
        Spread::Keyed(_) | Spread::Runs(_) if node.error_limit.is_none() => ", by key",
        _ => ", in order",
    };
    match node.role {
        Some(_) => format!("{kind}{spread}"),
        None => format!("{} {kind}{spread}", node.owner.kind),
    }
}

fn label(slot: usize, port: Port) -> Option<String> {
    match port.index {
        _ if slot > 0 => Some("info".to_owned()),
        MAIN_PORT => None,
        ERROR_PORT => Some("errors".to_owned()),
        target => Some(format!("target {}", target - ERROR_PORT)),
    }
}
