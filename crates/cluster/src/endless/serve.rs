//! The process that answers a worker's calls.

use std::io::Write;
use std::sync::Arc;

use penstock_core::{Code, Counters, Error, Reading, Resources, Result, Run, StreamWorker};

use super::{BRIEF, Brief, Call, REPORT, Report};
use crate::exchange::Exchange;
use crate::manifest::{VERSION, other_version, unseen};
use crate::task::{Log, Machine, STARTED, watch_exchange};

pub type Open = dyn Fn(&str) -> Result<Box<dyn StreamWorker>>;

pub fn serve(exchange: &Exchange, machine: &Machine, open: &Open) -> Result<()> {
    let brief = exchange.get(BRIEF)?.ok_or_else(|| {
        unseen(exchange).hint("PENSTOCK_CHECKPOINTS must name a folder that the workers share")
    })?;
    let brief = serde_json::from_slice::<Brief>(&brief).ok().filter(|own| own.version == VERSION);
    let brief = brief.ok_or_else(other_version)?;
    exchange.put_new(STARTED, &[])?;
    let log = Arc::new(Log::default());
    // The process that reads and one that fires share a slot.
    let memory = brief.memory.unwrap_or(machine.memory / 2);
    let resources = Resources::new(brief.threads.unwrap_or(machine.threads), memory, log.clone());
    watch_exchange(exchange.clone(), &resources.interrupted);
    let run = Run::new(resources, brief.level);
    let mut reports =
        Reports { exchange, log, sender: uuid::Uuid::new_v4(), sent: 0, counts: Vec::new() };
    let mut worker = open(&brief.definition).or_else(|error| reports.send(None, Err(error)))?;
    for line in std::io::stdin().lines() {
        let line = line.map_err(|cause| Error::io("read", "stdin", cause))?;
        run.check()?;
        let outcome: Result<Option<Reading>> =
            match serde_json::from_str(&line).map_err(Error::invalid)? {
                Call::Read(place) => worker
                    .read(if place.is_empty() { &brief.start } else { &place }, &run)
                    .map(Some),
                Call::Fire(pane) => worker.fire(&pane, &run).map(|()| None),
            };
        let answer = serde_json::to_string(&reports.send(Some(&*worker), outcome)?)
            .map_err(Error::internal)?;
        writeln!(std::io::stdout(), "{answer}")
            .map_err(|cause| Error::io("write", "stdout", cause))?;
    }
    Ok(())
}

struct Reports<'a> {
    exchange: &'a Exchange,
    log: Arc<Log>,
    sender: uuid::Uuid,
    sent: u64,
    /// As they were last reported.
    counts: Vec<[u64; Counters::COUNT]>,
}

impl Reports<'_> {
    fn send<T>(&mut self, worker: Option<&dyn StreamWorker>, outcome: Result<T>) -> Result<T> {
        let owners = worker.map(StreamWorker::owners).unwrap_or_default();
        self.counts.resize(owners.len(), [0; Counters::COUNT]);
        let counts = Vec::from_iter(owners.iter().zip(&mut self.counts).map(|(owner, before)| {
            let now = owner.counters.all().map(|(_, counter)| counter.get());
            let before = std::mem::replace(before, now);
            std::array::from_fn(|at| now[at] - before[at])
        }));
        let error = outcome.as_ref().err().filter(|error| error.code != Code::Cancelled).cloned();
        let report = Report { counts, said: self.log.take(), error };
        if report.error.is_some()
            || !report.said.is_empty()
            || report.counts.as_flattened().iter().any(|own| *own > 0)
        {
            self.sent += 1;
            let name = format!("{REPORT}{}-{:020}", self.sender, self.sent);
            self.exchange.put_new(&name, &serde_json::to_vec(&report).map_err(Error::internal)?)?;
        }
        outcome
    }
}
