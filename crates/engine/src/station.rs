//! A node inside a running stage: calls it, and keeps its counters and its turns.

use std::sync::Arc;

use penstock_core::{
    Batch, Batches, ERROR_PORT, Error, MAIN_PORT, Node, NodeContext, Output, Result, Run,
    Turnstile, catch_crash, time_busy,
};

use crate::error_limit::ErrorBudget;

/// At most one batch for each port.
pub type Ports = Vec<(usize, Batch)>;

/// Which rows of a split a call is for.
#[derive(Clone, Copy)]
pub struct Portion {
    pub sequence: u64,
    pub rows_before: u64,
    pub is_followed: bool,
}

impl Portion {
    pub fn whole(sequence: u64) -> Self {
        Self { sequence, rows_before: 0, is_followed: false }
    }
}

pub struct Station {
    pub cx: NodeContext,
    /// Its rows keep the numbers by which they will rejoin another branch.
    pub is_in_fork: bool,
    counts_reads: bool,
    /// False for a node that only assists its owner, whose rows would count twice.
    counts_writes: bool,
    fan_out: usize,
    has_error_hop: bool,
    turnstile: Arc<Turnstile>,
    budget: Option<ErrorBudget>,
}

impl Station {
    pub fn new(node: &Node, has_error_hop: bool, run: &Arc<Run>) -> Self {
        if node.role.is_none() {
            node.owner.counters.init.add(1);
        }
        Self {
            cx: NodeContext::new(run.clone(), node.owner.clone()),
            is_in_fork: false,
            counts_reads: node.counts_reads,
            counts_writes: node.role.is_none(),
            fan_out: node.fan_out as usize,
            has_error_hop,
            turnstile: Arc::default(),
            budget: node.error_limit.map(ErrorBudget::new),
        }
    }

    /// Counts the rows of an input as they are read.
    pub fn counted(&self, batches: Batches) -> Batches {
        let (cx, counts_reads) = (self.cx.clone(), self.counts_reads);
        Box::new(batches.inspect(move |batch| match batch {
            Ok(batch) if counts_reads => cx.counters().read.add(batch.len()),
            _ => {}
        }))
    }

    /// Lets `work` yield rows, some perhaps lazily. `read` is the size of a kernel's input.
    pub fn call(
        &self,
        Portion { sequence, rows_before, is_followed }: Portion,
        read: Option<usize>,
        is_ordered: bool,
        work: impl FnOnce(&mut Output<'_>) -> Result<()>,
    ) -> Result<(Ports, Option<Batches>)> {
        let counters = self.cx.counters();
        if self.counts_reads {
            counters.read.add(read.unwrap_or(0));
        }
        let turnstile = is_ordered.then_some(&self.turnstile);
        let mut out = Output::new(&self.cx, sequence, turnstile, self.has_error_hop)
            .continuing(rows_before, is_followed);
        guarded(&self.cx, || work(&mut out))?;
        let yielded = out.into_yield();
        for (port, batch) in yielded.batches.iter().filter(|_| self.counts_writes) {
            match *port {
                MAIN_PORT => counters.written.add(batch.len() * self.fan_out),
                ERROR_PORT => counters.rejected.add(batch.len()),
                _ => counters.written.add(batch.len()),
            }
        }
        if let Some(budget) = &self.budget {
            let len = read.unwrap_or_else(|| yielded.batches.iter().map(|(_, b)| b.len()).sum());
            budget.spend(sequence, len, &yielded.rejected)?;
        }
        Ok((join_by_port(yielded.batches)?, yielded.rest))
    }

    /// Lets the splits after `sequence` go on.
    pub fn pass(&self, sequence: u64) {
        self.turnstile.pass(sequence);
        if let Some(budget) = &self.budget {
            budget.turnstile.pass(sequence);
        }
    }
}

/// Times a call into a node, and turns a panic into an error so that no other thread hangs.
pub fn guarded<T>(cx: &NodeContext, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (result, busy) = time_busy(|| catch_crash(work));
    cx.counters().busy_micros.add(busy.as_micros() as usize);
    result.unwrap_or_else(|cause| Err(Error::internal(format!("the transform crashed: {cause}"))))
}

pub fn join_by_port(mut batches: Vec<(usize, Batch)>) -> Result<Ports> {
    if batches.len() < 2 {
        return Ok(batches);
    }
    batches.sort_by_key(|(port, _)| *port);
    let join = |run: &[(usize, Batch)]| {
        let parts: Vec<Batch> = run.iter().map(|(_, batch)| batch.clone()).collect();
        Ok((run[0].0, Batch::chain(&parts)?))
    };
    batches.chunk_by(|a, b| a.0 == b.0).map(join).collect()
}
