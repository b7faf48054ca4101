//! A workflow's actions with their settings read, and the hops between them.

use std::collections::HashMap;
use std::sync::Arc;

use penstock_core::{Error, Position, Result, quoted};
use penstock_hop_model::{ActionEntry, WorkflowFile};

use super::WorkflowEngine;
use crate::action::AnyAction;

pub struct Graph {
    pub file: Arc<WorkflowFile>,
    /// In the order of the file's actions.
    pub nodes: Vec<Node>,
    /// About hops that lead nowhere.
    pub warnings: Vec<Error>,
}

pub struct Node {
    pub action: Result<Box<dyn AnyAction>>,
    pub keeps_errors: bool,
    pub evaluates: bool,
    pub is_join: bool,
    /// The enabled hops that leave it, in the order of the file.
    pub hops: Vec<Hop>,
    /// The actions that have a hop to it.
    pub sources: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Hop {
    pub to: usize,
    /// The result on which it is followed; `None` is any.
    pub on: Option<bool>,
}

impl Node {
    pub fn follows(&self, hop: Hop, success: bool) -> bool {
        hop.on.is_none_or(|on| self.evaluates && on == success)
    }
}

impl Graph {
    pub fn new(file: Arc<WorkflowFile>, engine: &WorkflowEngine) -> Self {
        let node = |entry: &ActionEntry| {
            let plugin = engine.plugin(current_id(entry));
            Node {
                keeps_errors: plugin.as_ref().is_ok_and(|plugin| plugin.keeps_errors),
                evaluates: !plugin.as_ref().is_ok_and(|plugin| !plugin.evaluates),
                is_join: entry.plugin.eq_ignore_ascii_case("JOIN"),
                action: plugin.and_then(|plugin| (plugin.parse)(&entry.element)),
                hops: Vec::new(),
                sources: Vec::new(),
            }
        };
        let mut nodes: Vec<_> = file.actions.iter().map(node).collect();
        let named = file.actions.iter().enumerate().rev();
        let named: HashMap<_, _> =
            named.map(|(index, entry)| (entry.name.as_str(), index)).collect();
        let mut warnings = Vec::new();
        for hop in file.hops.iter().filter(|hop| hop.enabled) {
            let (Some(&from), Some(&to)) = (named.get(&*hop.from), named.get(&*hop.to)) else {
                let (from, to) = (quoted(&hop.from), quoted(&hop.to));
                let message =
                    format!("the hop from {from} to {to} names an action that is not there");
                warnings.push(Error::warning(message).at(hop.position.clone()));
                continue;
            };
            if !hop.unconditional && !nodes[from].evaluates {
                let message = format!("its hop to {} is never followed", quoted(&hop.to));
                let warning = Error::warning(message).hint("make the hop unconditional");
                warnings.push(warning.within(&hop.from, &hop.position));
            }
            nodes[from].hops.push(Hop { to, on: (!hop.unconditional).then_some(hop.evaluation) });
            nodes[to].sources.push(from);
        }
        Self { file, nodes, warnings }
    }

    pub fn entry(&self, node: usize) -> &ActionEntry {
        &self.file.actions[node]
    }

    pub fn is_start(&self, node: usize) -> bool {
        current_id(self.entry(node)).eq_ignore_ascii_case("SPECIAL")
    }

    /// The action of that name, or else the Start action.
    pub fn first(&self, name: Option<&str>) -> Result<usize> {
        let names = || self.file.actions.iter().map(|entry| entry.name.as_str());
        let found = match name {
            None => (0..self.nodes.len())
                .find(|&node| self.is_start(node))
                .ok_or_else(|| Error::invalid("the workflow has no Start action")),
            Some(name) => names().position(|own| own.eq_ignore_ascii_case(name)).ok_or_else(|| {
                Error::invalid(format!("the workflow has no action {}", quoted(name)))
                    .suggest(name, names())
            }),
        };
        found.map_err(|error| error.at(Position::file(self.file.file.clone())))
    }
}

/// The first versions of Hop saved a Dummy as a kind of Start.
fn current_id(entry: &ActionEntry) -> &str {
    let is_dummy = entry.plugin == "SPECIAL" && entry.element.flag("dummy") == Some(true);
    if is_dummy { "DUMMY" } else { &entry.plugin }
}
