//! The order in which actions run: depth first, and in parallel where a workflow forks.
//!
//! Nothing here recurses, and no thread waits for its branches: the last of them carries on with
//! what was left to do. So a loop can go round for ever, even through a fork.

use std::sync::Arc;
use std::thread::{Builder, Scope};

use parking_lot::Mutex;
use penstock_core::Error;
use penstock_hop_pipeline::Outcome;

use super::{THREAD_STACK, Workflow};
use crate::results::add_branch;

/// An action with the outcome that it is about to get, or that it gave.
pub struct Visit {
    pub node: usize,
    pub outcome: Outcome,
}

#[derive(Default)]
struct Branch {
    /// The next one is last.
    pending: Vec<Visit>,
    fork: Option<Arc<Mutex<Fork>>>,
}

struct Fork {
    running: usize,
    /// The forking action's outcome, to which those of its branches are added.
    total: Option<Visit>,
    rest: Branch,
}

/// Returns the action that decides the workflow's result, unless the run was ended early.
pub fn walk(workflow: &Workflow, first: Visit) -> Option<Visit> {
    let walk = Walk { workflow, last: Mutex::default() };
    workflow.joins.branch_started();
    std::thread::scope(|threads| walk.follow(Branch { pending: vec![first], fork: None }, threads));
    walk.last.into_inner()
}

struct Walk<'a> {
    workflow: &'a Workflow,
    last: Mutex<Option<Visit>>,
}

impl Walk<'_> {
    fn follow<'s>(&'s self, mut branch: Branch, threads: &'s Scope<'s, '_>) {
        let mut last = None;
        while !self.workflow.run.is_over() {
            if let Some(visit) = branch.pending.pop() {
                last = self.step(visit, &mut branch, threads);
                continue;
            }
            let Some(fork) = branch.fork.take() else {
                *self.last.lock() = last;
                break;
            };
            let mut fork = fork.lock();
            self.add(&mut fork, last);
            fork.running -= 1;
            if fork.running > 0 {
                break;
            }
            (last, branch) = (fork.total.take(), std::mem::take(&mut fork.rest));
        }
        self.workflow.joins.branch_ended();
    }

    /// Runs an action and queues those that follow. Returns it if none does.
    fn step<'s>(
        &'s self,
        mut visit: Visit,
        branch: &mut Branch,
        threads: &'s Scope<'s, '_>,
    ) -> Option<Visit> {
        self.workflow.run_action(&mut visit);
        if self.workflow.run.is_over() {
            return None;
        }
        let mut followers = self.followers(&mut visit);
        let Some(&(last, errors)) = followers.last() else { return Some(visit) };
        let copy =
            |(node, errors)| Visit { node, outcome: Outcome { errors, ..visit.outcome.clone() } };
        if self.workflow.graph.entry(visit.node).parallel {
            let starts = followers.into_iter().map(copy).collect();
            self.fork(visit, starts, branch, threads);
        } else {
            followers.pop();
            let earlier: Vec<_> = followers.into_iter().rev().map(copy).collect();
            branch.pending.push(Visit { node: last, outcome: Outcome { errors, ..visit.outcome } });
            branch.pending.extend(earlier);
        }
        None
    }

    /// The actions to run next, each with the error count that it starts from.
    fn followers(&self, visit: &mut Visit) -> Vec<(usize, u64)> {
        let Workflow { graph, joins, .. } = self.workflow;
        let (node, success) = (&graph.nodes[visit.node], visit.outcome.success);
        let followed = node.hops.iter().filter(|hop| match graph.nodes[hop.to].is_join {
            true => joins.arrive(graph, visit.node, **hop, success),
            false => node.follows(**hop, success),
        });
        let (followed, errors) = (followed.collect::<Vec<_>>(), &mut visit.outcome.errors);
        let with_errors = followed.into_iter().map(|hop| {
            if !graph.nodes[hop.to].keeps_errors {
                *errors = 0;
            }
            (hop.to, *errors)
        });
        with_errors.collect()
    }

    fn fork<'s>(
        &'s self,
        at: Visit,
        mut starts: Vec<Visit>,
        branch: &mut Branch,
        threads: &'s Scope<'s, '_>,
    ) {
        let (node, rest) = (at.node, std::mem::take(branch));
        let fork = match rest.fork.clone().filter(|_| rest.pending.is_empty()) {
            // With nothing to come back to, the new branches take this one's place in its fork.
            Some(outer) => {
                self.add(&mut outer.lock(), Some(at));
                outer
            }
            None => Arc::new(Mutex::new(Fork { running: 1, total: Some(at), rest })),
        };
        *branch = Branch { pending: starts.pop().into_iter().collect(), fork: Some(fork.clone()) };
        fork.lock().running += starts.len();
        for start in starts {
            let branch = Branch { pending: vec![start], fork: Some(fork.clone()) };
            self.workflow.joins.branch_started();
            let thread = Builder::new().stack_size(THREAD_STACK);
            if let Err(cause) = thread.spawn_scoped(threads, move || self.follow(branch, threads)) {
                let error = Error::limit(format!("cannot start another parallel branch: {cause}"));
                self.workflow.halt(error, node);
            }
        }
    }

    fn add(&self, fork: &mut Fork, branch: Option<Visit>) {
        if let (Some(total), Some(Visit { node, outcome })) = (&mut fork.total, branch)
            && !add_branch(&mut total.outcome, outcome)
        {
            let message = "its result rows are dropped, as a parallel branch has other fields";
            self.workflow.run.report(&self.workflow.blame(Error::warning(message), node));
        }
    }
}
