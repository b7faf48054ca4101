//! Runs a stage: each thread takes a split and carries its rows through all the kernels.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::Scope;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use penstock_core::{
    Batch, Batches, Code, Error, Kernel, NodeContext, Result, Run, RunState, Split, Splits, Spread,
    Turnstile, blocking,
};

use crate::edge::Outlet;
use crate::station::{Portion, Ports, Station, guarded, join_by_port};
use crate::threads;

/// A core stands idle for a while each time that it changes hands.
const TIME_SLICE: Duration = Duration::from_millis(10);
/// Another thread's reading of a split is waited out without sleeping, for the same reason.
const USUAL_READ: Duration = Duration::from_micros(600);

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

/// A kernel that emits lazily has the rest of the stage run several times for one split.
#[derive(Clone, Copy, PartialEq)]
enum Leg {
    /// More rows of the split follow.
    Partial,
    EndOfSplit,
    /// After the last split, to let the kernels finish.
    EndOfStream,
}

/// One split on its way through the stage.
struct Trip {
    sequence: u64,
    /// For each kernel, the rows that it has been given.
    given: Vec<u64>,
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
            self.conclude(sequence, self.carry(sequence, Vec::new(), Leg::EndOfStream));
        }
    }

    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let cores = &self.run.resources().cores;
        cores.compute(|| {
            let mut since = Instant::now();
            while let Some((sequence, split, more_is_likely)) = self.take_split() {
                if more_is_likely && self.threads.fetch_add(1, Ordering::Relaxed) < cores.count() {
                    // Without another thread the stage is only slower.
                    threads::spawn(scope, || self.work(scope)).ok();
                }
                let rows = split.and_then(|split| self.read(sequence, split));
                let rows = rows.map_err(|error| (&self.head.cx, error));
                let carry = |rows| self.carry(sequence, rows, Leg::EndOfSplit);
                self.conclude(sequence, rows.and_then(carry));
                if since.elapsed() >= TIME_SLICE {
                    cores.give_way();
                    since = Instant::now();
                }
            }
        });
    }

    fn lock_supply(&self) -> MutexGuard<'_, Supply> {
        let since = Instant::now();
        loop {
            match self.supply.try_lock() {
                Some(supply) => return supply,
                // An operator's rows may be waiting for this very core.
                None if self.is_root && since.elapsed() < USUAL_READ => std::thread::yield_now(),
                None => return blocking(|| self.supply.lock()),
            }
        }
    }

    fn take_split(&self) -> Option<(u64, Result<Split>, bool)> {
        let mut supply = self.lock_supply();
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

    fn read(&self, sequence: u64, split: Split) -> Result<Ports> {
        match self.head.call(Portion::whole(sequence), None, false, split)? {
            (rows, None) => Ok(numbered(self.head, rows)),
            (_, Some(_)) => Err(Error::internal("only a kernel can emit lazily")),
        }
    }

    /// Takes the head's rows through the kernels and out.
    fn carry(&self, sequence: u64, head: Ports, leg: Leg) -> Result<(), Fault<'a>> {
        self.head.pass(sequence);
        let mut trip = Trip { sequence, given: vec![0; self.kernels.len()] };
        self.carry_on(&mut trip, Vec::with_capacity(self.kernels.len() + 1), head, leg)
    }

    /// Goes on from `rows`, which are those of the next place after `places`.
    fn carry_on(
        &self,
        trip: &mut Trip,
        mut places: Vec<Ports>,
        rows: Ports,
        leg: Leg,
    ) -> Result<(), Fault<'a>> {
        let (sequence, first) = (trip.sequence, places.len());
        places.push(rows);
        for (fused, spent) in self.kernels.iter().zip(&self.spent).skip(first) {
            let input = gather(&places, &fused.intake).map_err(|e| (&fused.station.cx, e))?;
            spent.iter().for_each(|&place| places[place].clear());
            let rows = self.call(fused, trip, &mut places, input, leg)?;
            places.push(numbered(&fused.station, rows));
            if leg != Leg::Partial {
                fused.station.pass(sequence);
            }
        }
        for (intake, outlet) in self.outlets {
            gather(&places, intake)
                .and_then(|batch| batch.map_or(Ok(()), |batch| outlet.send(sequence, batch)))
                .map_err(|error| (&self.head.cx, error))?;
            if leg != Leg::Partial {
                outlet.turnstile.pass(sequence);
            }
        }
        Ok(())
    }

    /// Returns the last rows of the kernel after `places`, and carries on those before them itself.
    fn call(
        &self,
        Fused { station, kernel, .. }: &'a Fused,
        trip: &mut Trip,
        places: &mut Vec<Ports>,
        mut input: Option<Batch>,
        leg: Leg,
    ) -> Result<Ports, Fault<'a>> {
        let fault = |error| (&station.cx, error);
        let (index, is_followed) = (places.len() - 1, leg == Leg::Partial);
        let (mut rows, mut must_finish) = (Vec::new(), leg == Leg::EndOfStream);
        while input.is_some() || must_finish {
            let is_ordered = kernel.spread() != Spread::Any;
            let portion =
                Portion { sequence: trip.sequence, rows_before: trip.given[index], is_followed };
            let yielded = match input.take() {
                Some(_) if self.run.state() == RunState::Failed => Err(Error::cancelled()),
                Some(batch) => {
                    trip.given[index] += batch.len() as u64;
                    let len = Some(batch.len());
                    station.call(portion, len, is_ordered, |out| kernel.apply(batch, out))
                }
                None => {
                    must_finish = false;
                    let rest = station.call(portion, Some(0), is_ordered, |out| kernel.finish(out));
                    // A stopped run still closes its files, but a half-filled group is no result.
                    rest.map(|rest| if self.run.is_over() { (Vec::new(), None) } else { rest })
                }
            };
            let (more, rest) = yielded.map_err(fault)?;
            rows.extend(more);
            let Some(mut rest) = rest else { continue };
            while let Some(batch) = self.pull(station, &mut rest).map_err(fault)? {
                let earlier = join_by_port(std::mem::take(&mut rows)).map_err(fault)?;
                let open = std::mem::replace(places, vec![Vec::new(); index + 1]);
                self.carry_on(trip, open, numbered(station, earlier), Leg::Partial)?;
                let emit = station.call(portion, Some(0), false, |out| out.emit(batch));
                rows = emit.map_err(fault)?.0;
            }
        }
        join_by_port(rows).map_err(fault)
    }

    fn pull(&self, station: &Station, rest: &mut Batches) -> Result<Option<Batch>> {
        self.run.check()?;
        guarded(&station.cx, || rest.next().transpose())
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

/// Outside a fork, the next one can start from the rows as they stand.
fn numbered(station: &Station, ports: Ports) -> Ports {
    match station.is_in_fork {
        true => ports,
        false => ports.into_iter().map(|(port, batch)| (port, batch.renumbered())).collect(),
    }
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
