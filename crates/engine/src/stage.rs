//! Runs a stage: each thread takes a split and carries its rows through all the kernels.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::Scope;

use parking_lot::Mutex;
use penstock_core::{
    Batch, Code, Error, Kernel, NodeContext, Result, Run, RunState, Split, Splits, Spread,
    Turnstile, blocking,
};

use crate::edge::Outlet;
use crate::embedded::thread;
use crate::station::{Ports, Station, guarded, join_by_port};

/// Reads ports in its own stage. Place 0 is the head, and place `n` the kernel `n - 1`.
pub struct Intake {
    /// Places and port indices.
    pub from: Vec<(usize, usize)>,
    pub unused: Vec<usize>,
}

pub struct Fused {
    pub station: Arc<Station>,
    pub kernel: Box<dyn Kernel>,
    pub intake: Intake,
}

pub struct Stage<'a> {
    run: &'a Arc<Run>,
    head: &'a Station,
    /// Whether the rows start here, so that a draining run takes no more of them.
    is_root: bool,
    kernels: &'a [Fused],
    outlets: &'a [(Intake, Outlet)],
    /// For each kernel, the places that nothing after it reads.
    spent: Vec<Vec<usize>>,
    supply: Mutex<Supply>,
    threads: AtomicUsize,
    /// Passed when a split is done, so that the failure of the earliest row is the one reported.
    done: Turnstile,
}

struct Supply {
    splits: Option<Splits>,
    taken: u64,
}

/// An error, and the node that it arose in.
type Fault<'a> = (&'a NodeContext, Error);

impl<'a> Stage<'a> {
    pub fn new(
        head: &'a Station,
        is_root: bool,
        splits: Splits,
        kernels: &'a [Fused],
        outlets: &'a [(Intake, Outlet)],
    ) -> Self {
        let mut last_reader: Vec<usize> = (0..=kernels.len()).collect();
        let intakes = kernels.iter().map(|k| &k.intake).chain(outlets.iter().map(|(i, _)| i));
        for (reader, intake) in intakes.enumerate() {
            intake.from.iter().for_each(|&(place, _)| last_reader[place] = reader);
        }
        let mut spent = vec![Vec::new(); kernels.len()];
        for (place, &reader) in last_reader.iter().enumerate() {
            spent.get_mut(reader).into_iter().for_each(|spent| spent.push(place));
        }
        Self {
            run: head.cx.run(),
            head,
            is_root,
            kernels,
            outlets,
            spent,
            supply: Mutex::new(Supply { splits: Some(splits), taken: 0 }),
            threads: AtomicUsize::new(1),
            done: Turnstile::default(),
        }
    }

    pub fn run(&self) {
        blocking(|| std::thread::scope(|scope| self.work(scope)));
        if self.run.state() != RunState::Failed {
            let sequence = self.supply.lock().taken;
            self.conclude(sequence, self.carry(sequence, Vec::new(), true));
        }
    }

    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let cores = &self.run.resources().cores;
        // One more than the cores, to fill in while another waits for its turn.
        let most_threads = cores.count() + usize::from(cores.count() > 1);
        cores.compute(|| {
            while let Some((sequence, split, more_is_likely)) = self.take_split() {
                if more_is_likely && self.threads.fetch_add(1, Ordering::Relaxed) < most_threads {
                    // Without another thread the stage is only slower.
                    thread().spawn_scoped(scope, || self.work(scope)).ok();
                }
                let rows = split.and_then(|split| self.head.call(sequence, None, false, split));
                let rows = rows.map_err(|error| (&self.head.cx, error));
                self.conclude(sequence, rows.and_then(|rows| self.carry(sequence, rows, false)));
                cores.give_way();
            }
        });
    }

    fn take_split(&self) -> Option<(u64, Result<Split>, bool)> {
        let mut supply = self.supply.try_lock().unwrap_or_else(|| blocking(|| self.supply.lock()));
        let last_state = if self.is_root { RunState::Running } else { RunState::Draining };
        let mut splits = supply.splits.take().filter(|_| self.run.state() <= last_state)?;
        let split = guarded(&self.head.cx, || splits.next().transpose()).transpose()?;
        let sequence = supply.taken;
        supply.taken += 1;
        // Starting a thread is most of the cost of a small child run.
        let more_is_likely = splits.size_hint().1 != Some(0) && (sequence > 0 || self.is_root);
        supply.splits = split.is_ok().then_some(splits);
        Some((sequence, split, more_is_likely))
    }

    /// Takes the head's rows through the kernels and out. After the last split it runs once more,
    /// to let the kernels finish.
    fn carry(&self, sequence: u64, head: Ports, is_last: bool) -> Result<(), Fault<'a>> {
        self.head.pass(sequence);
        let mut places = Vec::with_capacity(self.kernels.len() + 1);
        let mut held = 0;
        hold(&mut places, &mut held, head);
        for (fused, spent) in self.kernels.iter().zip(&self.spent) {
            let input = gather(&places, &fused.intake);
            held -= spent.iter().map(|&p| std::mem::take(&mut places[p]).len()).sum::<usize>();
            let rows = input.and_then(|input| self.call(fused, sequence, input, is_last));
            hold(&mut places, &mut held, rows.map_err(|error| (&fused.station.cx, error))?);
            fused.station.pass(sequence);
        }
        for (intake, outlet) in self.outlets {
            gather(&places, intake)
                .and_then(|batch| batch.map_or(Ok(()), |batch| outlet.send(sequence, batch)))
                .map_err(|error| (&self.head.cx, error))?;
            outlet.turnstile.pass(sequence);
        }
        Ok(())
    }

    fn call(
        &self,
        fused: &Fused,
        sequence: u64,
        input: Option<Batch>,
        is_last: bool,
    ) -> Result<Ports> {
        let Fused { station, kernel, .. } = fused;
        let is_ordered = || kernel.spread() != Spread::Any;
        let mut rows = match input {
            Some(_) if self.run.state() == RunState::Failed => return Err(Error::cancelled()),
            Some(batch) => station
                .call(sequence, Some(batch.len()), is_ordered(), |out| kernel.apply(batch, out))?,
            None => Vec::new(),
        };
        if is_last {
            let rest = station.call(sequence, Some(0), is_ordered(), |out| kernel.finish(out))?;
            // A stopped run still closes its files, but a half-filled group is no result.
            rows.extend(rest.into_iter().filter(|_| !self.run.is_over()));
        }
        join_by_port(rows)
    }

    fn conclude(&self, sequence: u64, outcome: Result<(), Fault<'_>>) {
        if let Err((cx, error)) = outcome {
            let was_over = self.run.is_over();
            self.done.wait(sequence);
            // If an earlier row has stopped the run meanwhile, this one would never have been read.
            if was_over || !self.run.is_over() {
                report(cx, error);
            }
            self.head.pass(sequence);
            self.kernels.iter().for_each(|fused| fused.station.pass(sequence));
            self.outlets.iter().for_each(|(_, outlet)| outlet.turnstile.pass(sequence));
        }
        self.done.pass(sequence);
    }
}

/// Fails the run, unless `error` only follows from its being over.
pub fn report(cx: &NodeContext, error: Error) {
    let run = cx.run();
    if !(error.code == Code::Cancelled && run.is_over()) && run.fail(cx.owner().blame(error)) {
        cx.counters().errors.add(1);
    }
}

/// Adds a place. `held` counts the batches in all places.
fn hold(places: &mut Vec<Ports>, held: &mut usize, mut ports: Ports) {
    *held += ports.len();
    if *held == 1 {
        // No other branch is open, so the next fork can start from these rows as they stand.
        ports = ports.into_iter().map(|(port, batch)| (port, batch.renumbered())).collect();
    }
    places.push(ports);
}

fn gather(places: &[Ports], intake: &Intake) -> Result<Option<Batch>> {
    let batch_at = |&(place, port): &(usize, usize)| {
        let mut batch = places[place].iter().find(|(index, _)| *index == port)?.1.clone();
        batch.discard(&intake.unused);
        Some(batch)
    };
    let mut branches: Vec<Batch> = intake.from.iter().filter_map(batch_at).collect();
    match branches.len() {
        0 | 1 => Ok(branches.pop()),
        _ => Batch::rejoin(&branches).map(Some),
    }
}
