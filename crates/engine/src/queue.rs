//! A queue between two threads that gives up its core while it waits, and ends with the run.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::{Condvar, Mutex};
use penstock_core::{POLL_INTERVAL, Result, Run, blocking};

/// With thousands of stages, their looking for the end of the run would take all the time.
static WAITING: AtomicU32 = AtomicU32::new(0);
const WAITERS_PER_INTERVAL: u32 = 32;

struct Shared<T> {
    run: Arc<Run>,
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    items: VecDeque<T>,
    /// Either end is gone.
    closed: bool,
}

pub struct Sender<T>(Arc<Shared<T>>);
pub struct Receiver<T>(Arc<Shared<T>>);

pub fn queue<T>(run: &Arc<Run>) -> (Sender<T>, Receiver<T>) {
    let state = Mutex::new(State { items: VecDeque::new(), closed: false });
    let shared = Arc::new(Shared { run: run.clone(), state, changed: Condvar::new() });
    (Sender(shared.clone()), Receiver(shared))
}

impl<T> Shared<T> {
    /// Enough to keep every core busy, and little enough to stay in the caches.
    fn capacity(&self) -> usize {
        2 * self.run.resources().cores.count() + 8
    }

    fn wait_while(&self, must_wait: impl Fn(&VecDeque<T>) -> bool) {
        let must_wait = |s: &State<T>| !s.closed && must_wait(&s.items) && !self.run.is_over();
        if must_wait(&self.state.lock()) {
            blocking(|| {
                let others = WAITING.fetch_add(1, Ordering::Relaxed);
                let interval = POLL_INTERVAL * (1 + others / WAITERS_PER_INTERVAL);
                let mut state = self.state.lock();
                while must_wait(&state) {
                    self.changed.wait_for(&mut state, interval);
                }
                WAITING.fetch_sub(1, Ordering::Relaxed);
            });
        }
    }

    fn close(&self) {
        self.state.lock().closed = true;
        self.changed.notify_all();
    }
}

impl<T> Sender<T> {
    pub fn is_full(&self) -> bool {
        self.0.state.lock().items.len() >= self.0.capacity()
    }

    pub fn wait_for_room(&self) {
        self.0.wait_while(|items| items.len() >= self.0.capacity());
    }

    /// Never waits. Returns false, and drops `item`, if nothing will read it.
    pub fn push(&self, item: T) -> bool {
        let mut state = self.0.state.lock();
        let is_read = !state.closed && !self.0.run.is_over();
        if is_read {
            state.items.push_back(item);
            self.0.changed.notify_all();
        }
        is_read
    }
}

impl<T> Iterator for Receiver<T> {
    type Item = Result<T>;

    /// Fails once the run is over, so that a part of the input is never taken for the whole.
    fn next(&mut self) -> Option<Result<T>> {
        self.0.wait_while(VecDeque::is_empty);
        let item = self.0.state.lock().items.pop_front();
        self.0.changed.notify_all();
        self.0.run.check().map(|()| item).transpose()
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        self.0.close();
        self.0.state.lock().items.clear();
    }
}
