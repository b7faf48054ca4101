//! What other threads may do to a job that one thread looks after.

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use penstock_control::protocol::{Assignment, Sample, ToJob};
use penstock_control::{Mode, Operation, OperationType};
use rustix::process::{Pid, Signal, kill_process_group};

use super::Process;

const KILL_AFTER: Duration = Duration::from_secs(30);

pub struct Handle {
    pub units: u32,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    process: Option<(Pid, Sender<ToJob>)>,
    /// For a stream, the catalogs that it reads.
    followed: Vec<String>,
    /// For a stream, when it last got on, unless that has been reported as a stall.
    progressed: Option<Instant>,
    was_told_to_stop: bool,
    kill_at: Option<Instant>,
    is_forced: bool,
    sample: Option<Sample>,
}

impl Handle {
    pub fn new(units: u32) -> Self {
        Self { units, state: Mutex::default() }
    }

    pub fn attach(&self, process: &Process, assignment: &Assignment) {
        let mut state = self.state.lock();
        state.process = Some((process.id(), process.sender()));
        if assignment.mode == Mode::Stream {
            state.followed =
                assignment.inputs.values().map(|own| own.catalog.name.clone()).collect();
            state.progressed = Some(Instant::now());
        }
    }

    /// The process's id is about to be free for another.
    pub fn detach(&self) {
        let mut state = self.state.lock();
        (state.process, state.progressed) = (None, None);
    }

    pub fn send(&self, message: ToJob) {
        if let Some((_, sender)) = &self.state.lock().process {
            sender.send(message).ok();
        }
    }

    pub fn follows(&self, catalog: &str) -> bool {
        self.state.lock().followed.iter().any(|own| own == catalog)
    }

    pub fn stop_for(&self, operation: &Operation) {
        if operation.kind == OperationType::Cancel {
            self.state.lock().is_forced = operation.arguments.force;
            self.cancel();
        } else if !std::mem::replace(&mut self.state.lock().was_told_to_stop, true) {
            self.send(ToJob::Stop);
        }
    }

    pub fn cancel(&self) {
        self.send(ToJob::Cancel);
        self.dismiss();
    }

    /// Kills the process if it is still there 30 seconds after the first call.
    pub fn dismiss(&self) {
        let mut state = self.state.lock();
        let is_due = *state.kill_at.get_or_insert(Instant::now() + KILL_AFTER) <= Instant::now();
        if let Some((id, _)) = state.process.as_ref().filter(|_| is_due || state.is_forced) {
            kill_process_group(*id, Signal::KILL).ok();
        }
    }

    pub fn is_forced(&self) -> bool {
        self.state.lock().is_forced
    }

    pub fn note(&self, sample: Sample) {
        let mut state = self.state.lock();
        let quiet =
            |own: &Sample| Duration::try_from_secs_f64(own.stream.as_ref()?.quiet_seconds).ok();
        let was_quiet = state.sample.as_ref().and_then(|last| Some(last.at - quiet(last)?));
        if let Some(quiet) = quiet(&sample) {
            // Clocks differ by a little, which is no progress.
            let has_progressed = was_quiet
                .is_none_or(|since| sample.at - quiet > since + Duration::from_millis(100));
            state.progressed =
                if has_progressed { Instant::now().checked_sub(quiet) } else { state.progressed };
        }
        state.sample = Some(sample);
    }

    pub fn sample(&self) -> Option<Sample> {
        self.state.lock().sample.clone()
    }

    /// How long the stream has been stuck, once for each stall.
    pub fn new_stall(&self, after: Duration) -> Option<Duration> {
        self.state
            .lock()
            .progressed
            .take_if(|since| since.elapsed() > after)
            .map(|since| since.elapsed())
    }
}
