//! Where parallel branches wait for each other.

use std::collections::HashMap;

use parking_lot::{Condvar, Mutex};
use penstock_core::{Error, POLL_INTERVAL, Result, Run};

use super::graph::{Graph, Hop};

#[derive(Default)]
pub struct Joins {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The branches that have not ended.
    branches: usize,
    gates: HashMap<usize, Gate>,
}

/// A Join in its current round.
#[derive(Default)]
struct Gate {
    /// The actions before it that have run, and whether their results let it succeed.
    arrived: HashMap<usize, bool>,
    /// Whether a branch has taken it on to run the Join.
    claimed: bool,
    /// Whether that branch is blocked.
    waiting: bool,
}

impl Gate {
    fn missing(&self, sources: &[usize]) -> Option<usize> {
        sources.iter().copied().find(|source| !self.arrived.contains_key(source))
    }
}

impl Joins {
    pub fn branch_started(&self) {
        self.state.lock().branches += 1;
    }

    pub fn branch_ended(&self) {
        self.state.lock().branches -= 1;
        self.changed.notify_all();
    }

    /// Notes the result of the action `from`, whose `hop` leads to a Join. Returns whether its
    /// branch is the one to run that Join; the others end here.
    pub fn arrive(&self, graph: &Graph, from: usize, hop: Hop, success: bool) -> bool {
        let mut state = self.state.lock();
        let gate = state.gates.entry(hop.to).or_default();
        gate.arrived.insert(from, success || hop.on != Some(true));
        let claims = !gate.claimed && graph.nodes[from].follows(hop, success);
        gate.claimed |= claims;
        if !gate.claimed && gate.missing(&graph.nodes[hop.to].sources).is_none() {
            gate.arrived.clear();
        }
        self.changed.notify_all();
        claims
    }

    /// Waits until all the actions before `join` have run, or no branch is left that could run one.
    pub fn wait(&self, graph: &Graph, join: usize, run: &Run) -> Result<()> {
        let sources = &graph.nodes[join].sources;
        let mut state = self.state.lock();
        state.gates.entry(join).or_default().waiting = true;
        loop {
            run.check()?;
            let is_blocked = |(node, gate): &(&usize, &Gate)| {
                gate.waiting && gate.missing(&graph.nodes[**node].sources).is_some()
            };
            let blocked = state.gates.iter().filter(is_blocked);
            if blocked.clone().count() >= state.branches || blocked.clone().all(|(n, _)| *n != join)
            {
                break;
            }
            self.changed.wait_for(&mut state, POLL_INTERVAL);
        }
        let gate = state.gates.remove(&join).unwrap_or_default();
        let name = |node| &graph.entry(node).name;
        if let Some(missing) = gate.missing(sources) {
            return Err(Error::failed(format!("no branch is left to run '{}'", name(missing)))
                .hint("a Join needs every action before it to run, on parallel branches"));
        }
        match sources.iter().find(|source| gate.arrived.get(source) == Some(&false)) {
            Some(&failed) => Err(Error::failed(format!("the branch of '{}' failed", name(failed)))),
            None => Ok(()),
        }
    }
}
