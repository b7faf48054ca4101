//! Keeps the number of threads that compute at `--threads`, however many there are that wait.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

thread_local! {
    static HELD: RefCell<Option<Arc<Cores>>> = const { RefCell::new(None) };
    static WAITED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

const BELLS: usize = 256;

/// A semaphore that serves threads in the order in which they asked.
pub struct Cores {
    count: usize,
    tickets: Mutex<Tickets>,
    /// Each ticket waits on one of these, so that a free core does not wake every thread.
    freed: [Condvar; BELLS],
}

struct Tickets {
    issued: u64,
    admitted: u64,
}

impl Cores {
    pub fn new(count: usize) -> Self {
        let count = count.max(1);
        let tickets = Mutex::new(Tickets { issued: 0, admitted: count as u64 });
        Self { count, tickets, freed: [const { Condvar::new() }; BELLS] }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Runs `work` on a core, after waiting for one unless this thread has one.
    pub fn compute<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> T {
        if HELD.with_borrow(Option::is_some) {
            return work();
        }
        acquire(self.clone());
        let _release = OnDrop(Some(|| drop(release())));
        work()
    }

    /// Lets a thread that is waiting for a core go first.
    pub fn give_way(&self) {
        let tickets = self.tickets.lock();
        let contended = tickets.issued > tickets.admitted;
        drop(tickets);
        if contended {
            blocking(|| ());
        }
    }
}

/// Gives up this thread's core while `wait` waits for another thread, a process or the network.
/// A lock that is held across the call must itself be waited for in here, or the cores run out.
pub fn blocking<T>(wait: impl FnOnce() -> T) -> T {
    let Some(cores) = release() else { return wait() };
    let since = Instant::now();
    let _acquire = OnDrop(Some(move || {
        acquire(cores);
        WAITED.set(WAITED.get() + since.elapsed());
    }));
    wait()
}

/// Returns how long `work` took, less the time that it spent in [`blocking`].
pub fn time_busy<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let (since, waited) = (Instant::now(), WAITED.get());
    let result = work();
    (result, since.elapsed().saturating_sub(WAITED.get() - waited))
}

fn acquire(cores: Arc<Cores>) {
    let mut tickets = cores.tickets.lock();
    let ticket = tickets.issued;
    tickets.issued += 1;
    cores.freed[ticket as usize % BELLS]
        .wait_while(&mut tickets, |tickets| ticket >= tickets.admitted);
    drop(tickets);
    HELD.set(Some(cores));
}

fn release() -> Option<Arc<Cores>> {
    let cores = HELD.take()?;
    let mut tickets = cores.tickets.lock();
    let next = tickets.admitted;
    tickets.admitted += 1;
    drop(tickets);
    cores.freed[next as usize % BELLS].notify_all();
    Some(cores)
}

struct OnDrop<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        if let Some(action) = self.0.take() {
            action();
        }
    }
}
