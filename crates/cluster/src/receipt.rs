//! All that a finished task hands on.

use std::collections::BTreeMap;

use penstock_core::{DoubtSummary, Error, LogLevel, NodeId, Result, Run, redact};
use serde::{Deserialize, Serialize};

use crate::TaskCounter;
use crate::exchange::{Exchange, Written};
use crate::manifest::other_version;

#[derive(Default, Deserialize, Serialize)]
pub struct Receipt {
    pub segment: usize,
    pub task: usize,
    /// Why the task failed, or one that it needed.
    pub error: Option<Error>,
    /// By channel.
    pub written: BTreeMap<usize, Written>,
    pub counters: Vec<OwnerCounters>,
    pub said: Vec<Said>,
    pub doubts: Vec<(NodeId, DoubtSummary)>,
    /// See [`Definition::additions`](penstock_core::Definition::additions).
    pub additions: Option<String>,
    /// The machine and the process that ran it.
    pub worker: String,
}

#[derive(Deserialize, Serialize)]
pub struct OwnerCounters {
    pub node: NodeId,
    pub name: String,
    pub values: BTreeMap<String, u64>,
}

#[derive(Deserialize, Serialize)]
pub enum Said {
    Line(LogLevel, String),
    Problem(Error),
}

impl Said {
    pub fn repeat(&self, run: &Run) {
        match self {
            // The worker does not know the passwords that earlier actions have used.
            Self::Line(level, line) => run.log_line(*level, &redact(line)),
            Self::Problem(problem) => run.report(problem),
        }
    }
}

impl Receipt {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes).map_err(|_| other_version())
    }

    pub fn find(exchange: &Exchange, segment: usize, task: usize) -> Result<Option<Self>> {
        exchange.get(&name(segment, task))?.as_deref().map(Self::decode).transpose()
    }

    /// Returns the receipt of the attempt that finished first. Only its rows are ever read.
    pub fn commit(self, exchange: &Exchange) -> Result<Self> {
        let bytes = serde_json::to_vec(&self).map_err(Error::internal)?;
        if exchange.put_new(&name(self.segment, self.task), &bytes)? {
            return Ok(self);
        }
        Self::find(exchange, self.segment, self.task)?.ok_or_else(Self::missing)
    }

    /// What later tasks need of it. Messages may quote a secret, so they stay in the exchange.
    pub fn for_the_runner(self) -> Self {
        let Self { segment, task, error, written, counters, .. } = self;
        let error = error.map(|_| Error::failed("an earlier task failed"));
        Self { segment, task, error, written, counters, ..Self::default() }
    }

    pub fn missing() -> Error {
        Error::failed("a finished task left no receipt in the exchange folder")
            .hint("give --exchange a folder or a bucket that this machine and the workers share")
    }

    /// A line for the log. `tasks` is how many the segment has.
    pub fn summary(&self, tasks: usize) -> String {
        let values = |name| self.counters.iter().filter_map(move |own| own.values.get(name));
        let rows = values("read").chain(values("input")).max().unwrap_or(&0);
        let millis = values("busy_micros").sum::<u64>() / 1000;
        let streams = self.written.values().flat_map(|written| &written.streams);
        let bytes: usize = streams.map(|stream| stream.bytes).sum();
        let (task, worker) = (self.task + 1, &self.worker);
        format!("task {task} of {tasks} on {worker}: {rows} rows, {millis} ms, {bytes} bytes sent")
    }

    pub fn task_counters(self) -> Vec<TaskCounter> {
        let of_owner = |OwnerCounters { name: transform, values, .. }| {
            let values = BTreeMap::into_iter(values);
            values.map(move |(name, value)| TaskCounter {
                transform: transform.clone(),
                name,
                value,
            })
        };
        self.counters.into_iter().flat_map(of_owner).collect()
    }
}

fn name(segment: usize, task: usize) -> String {
    format!("{segment}-{task}.receipt")
}

/// The receipts of some segments, each in the order of its tasks.
#[derive(Default)]
pub struct Receipts(BTreeMap<(usize, usize), Receipt>);

impl Receipts {
    pub fn insert(&mut self, receipt: Receipt) {
        self.0.insert((receipt.segment, receipt.task), receipt);
    }

    pub fn has(&self, segment: usize, task: usize) -> bool {
        self.0.contains_key(&(segment, task))
    }

    pub fn of(&self, segment: usize) -> impl Iterator<Item = &Receipt> {
        self.0.range((segment, 0)..(segment + 1, 0)).map(|(_, receipt)| receipt)
    }

    /// That of the earliest segment and task, and so of the earliest row.
    pub fn first_error(&self) -> Option<Error> {
        self.0.values().find_map(|receipt| receipt.error.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_message_goes_through_the_runner() {
        let problem = Error::failed("cannot open hunter2");
        let said =
            vec![Said::Problem(problem.clone()), Said::Line(LogLevel::Basic, "hunter2".into())];
        let additions = Some("hunter2.csv".into());
        let receipt = Receipt { error: Some(problem), said, additions, ..Receipt::default() };
        let sent = receipt.for_the_runner();
        assert!(sent.error.is_some());
        assert!(!serde_json::to_string(&sent).unwrap().contains("hunter2"));
    }
}
