//! The process that runs one task on a worker.

use std::io::{BufRead, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use penstock_core::{
    Dataflow, Error, LogLevel, NodeId, Owner, Reporter, Resources, Result, Run, RunState,
};
use penstock_engine::run_stages;

use crate::assemble::{Assignment, Parts};
use crate::endless;
use crate::exchange::Exchange;
use crate::manifest::Manifest;
use crate::process::{Opening, Order};
use crate::receipt::{OwnerCounters, Receipt, Receipts, Said};

/// How much of a task's log reaches the submitter.
const LOG_BYTES: usize = 4 << 20;
const WATCH_INTERVAL: Duration = Duration::from_secs(1);
/// The first task leaves this file in the exchange.
pub const STARTED: &str = "started";

/// The worker, and what it has to offer a task if the submitter sets no limits.
pub struct Machine {
    pub name: String,
    pub threads: usize,
    pub memory: usize,
}

/// Takes an order on standard input and answers with a receipt, or serves a stream's calls. `plan`
/// and `open` thaw a definition.
pub fn serve_task(
    machine: &Machine,
    plan: &dyn Fn(&str) -> Result<Dataflow>,
    open: &endless::Open,
) -> Result<()> {
    let mut line = String::new();
    std::io::stdin()
        .lock()
        .read_line(&mut line)
        .map_err(|cause| Error::io("read", "stdin", cause))?;
    let order = match serde_json::from_str(&line).map_err(Error::invalid)? {
        Opening::Task(order) => order,
        Opening::Stream(exchange) => {
            return endless::serve(&Exchange::at(&exchange), machine, open);
        }
    };
    let exchange = Exchange::at(&order.exchange);
    let receipt = match Receipt::find(&exchange, order.segment, order.task)? {
        Some(earlier) => earlier,
        None => attempt(order, &exchange, machine, plan)?.commit(&exchange)?,
    };
    let bytes = serde_json::to_vec(&receipt.for_the_runner()).map_err(Error::internal)?;
    std::io::stdout().write_all(&bytes).map_err(|cause| Error::io("write", "stdout", cause))
}

fn attempt(
    order: Order,
    exchange: &Exchange,
    machine: &Machine,
    plan: &dyn Fn(&str) -> Result<Dataflow>,
) -> Result<Receipt> {
    let Order { segment, task, .. } = order;
    let manifest = Manifest::load(exchange)?;
    exchange.put_new(STARTED, &[])?;
    let receipts = needed_receipts(order, &manifest, exchange)?;
    let mut receipt = Receipt { segment, task, worker: machine.name.clone(), ..Receipt::default() };
    if let Some(error) = receipts.first_error() {
        return Ok(Receipt { error: Some(error), ..receipt });
    }

    let log = Arc::new(Log::default());
    let threads = manifest.threads.unwrap_or(machine.threads);
    // Other tasks of the segment may share the machine.
    let sharers = manifest.cut.segments[segment].tasks().min(machine.threads);
    let memory = manifest.memory.unwrap_or(machine.memory / sharers);
    let mut resources = Resources::new(threads, memory, log.clone());
    resources.part = task;
    watch_for_the_end(exchange.clone(), &resources.interrupted);
    let run = Run::new(resources, manifest.level);

    let assignment =
        Assignment { cut: &manifest.cut, segment, task, exchange, receipts: &receipts };
    let dataflow = plan(&manifest.definition).and_then(|own| manifest.check(&own).map(|()| own));
    let outcome = dataflow.and_then(|dataflow| work(dataflow, &assignment, &run, &mut receipt));
    if run.resources().interrupted.load(Ordering::Relaxed) {
        return Err(Error::cancelled());
    }
    Ok(Receipt { error: outcome.err(), said: log.take(), ..receipt })
}

/// A task ends with its worker, or when the submitter has removed the exchange: cancelling a job
/// does not reach the tasks on every runner.
fn watch_for_the_end(exchange: Exchange, interrupted: &Arc<AtomicBool>) {
    let by_worker = interrupted.clone();
    std::thread::spawn(move || {
        std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok();
        by_worker.store(true, Ordering::Relaxed);
    });
    watch_exchange(exchange, interrupted);
}

pub(crate) fn watch_exchange(exchange: Exchange, interrupted: &Arc<AtomicBool>) {
    let by_submitter = interrupted.clone();
    std::thread::spawn(move || {
        while !matches!(exchange.get(STARTED), Ok(None)) {
            std::thread::sleep(WATCH_INTERVAL);
        }
        by_submitter.store(true, Ordering::Relaxed);
    });
}

/// Those of this job came through the runner; those of earlier waves are in the exchange.
fn needed_receipts(order: Order, manifest: &Manifest, exchange: &Exchange) -> Result<Receipts> {
    let mut receipts = Receipts::default();
    order.receipts.into_iter().for_each(|receipt| receipts.insert(receipt));
    for &segment in &manifest.cut.segments[order.segment].after {
        for task in 0..manifest.cut.segments[segment].tasks() {
            if !receipts.has(segment, task) {
                receipts
                    .insert(Receipt::find(exchange, segment, task)?.ok_or_else(Receipt::missing)?);
            }
        }
    }
    Ok(receipts)
}

fn work(
    dataflow: Dataflow,
    assignment: &Assignment,
    run: &Arc<Run>,
    receipt: &mut Receipt,
) -> Result<()> {
    let definition = dataflow.definition.clone();
    let mut parts = Parts::new(dataflow);
    let assembled = parts.assemble(assignment, run.state())?;
    run_stages(assembled.dataflow, run);

    let owners = &parts.owners;
    let first_node = |owner: &Arc<Owner>| owners.iter().position(|other| Arc::ptr_eq(owner, other));
    for (node, owner) in owners.iter().enumerate().filter(|(node, o)| first_node(o) == Some(*node))
    {
        let again = assembled.read_again.iter().filter(|(at, _)| Arc::ptr_eq(&owners[*at], owner));
        receipt.counters.extend(counters_of(
            node,
            owner,
            again.map(|(_, rows)| *rows as u64).sum(),
        ));
    }
    let doubts = run.take_doubts().into_iter();
    receipt.doubts =
        doubts.filter_map(|(owner, doubt)| Some((first_node(&owner)?, doubt))).collect();
    receipt.written = assembled.outlets.take();
    if !run.files().is_empty() || matches!(run.state(), RunState::Draining | RunState::Stopped) {
        run.fail(Error::internal("a worker did what only the submitter may"));
    }
    run.conclude()?;
    receipt.additions = definition.map(|definition| definition.additions()).transpose()?;
    Ok(())
}

fn counters_of(node: NodeId, owner: &Owner, read_again: u64) -> Option<OwnerCounters> {
    let own =
        |name, value: u64| if name == "read" { value.saturating_sub(read_again) } else { value };
    let all =
        owner.counters.all().map(|(name, counter)| (name.to_owned(), own(name, counter.get())));
    let values = all.into_iter().filter(|(_, value)| *value > 0).collect();
    let counters = OwnerCounters { node, name: owner.name.clone(), values };
    (!counters.values.is_empty()).then_some(counters)
}

/// What the task has said, and how many bytes that is.
#[derive(Default)]
pub(crate) struct Log(Mutex<(Vec<Said>, usize)>);

impl Log {
    pub fn take(&self) -> Vec<Said> {
        std::mem::take(&mut *self.0.lock()).0
    }
}

impl Reporter for Log {
    fn line(&self, level: LogLevel, line: &str) {
        let (said, bytes) = &mut *self.0.lock();
        let had_room = *bytes <= LOG_BYTES;
        *bytes += line.len();
        if *bytes <= LOG_BYTES {
            said.push(Said::Line(level, line.to_owned()));
        } else if had_room {
            let message =
                format!("a task logged more than {} MB, and the rest is left out", LOG_BYTES >> 20);
            said.push(Said::Problem(Error::warning(message)));
        }
    }

    fn problem(&self, problem: &Error) {
        self.0.lock().0.push(Said::Problem(problem.clone()));
    }
}
