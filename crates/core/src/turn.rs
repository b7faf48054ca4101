//! Lets splits that run in parallel pass one point in row order.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::blocking;

/// Every split must pass, whether or not it waited, or those after it wait for ever.
#[derive(Default)]
pub struct Turnstile {
    state: Mutex<Passed>,
    moved: Condvar,
}

#[derive(Default)]
struct Passed {
    next: u64,
    ahead: BTreeSet<u64>,
}

impl Turnstile {
    /// Waits until all splits before `sequence` have passed.
    pub fn wait(&self, sequence: u64) {
        if self.state.lock().next < sequence {
            blocking(|| self.moved.wait_while(&mut self.state.lock(), |s| s.next < sequence));
        }
    }

    /// Never waits, and may be repeated.
    pub fn pass(&self, sequence: u64) {
        let state = &mut *self.state.lock();
        if sequence > state.next {
            state.ahead.insert(sequence);
        } else if sequence == state.next {
            state.next += 1;
            while state.ahead.remove(&state.next) {
                state.next += 1;
            }
            self.moved.notify_all();
        }
    }
}

/// A kernel's state, which batches reach in row order through [`crate::Output::turn`].
#[derive(Default)]
pub struct Ordered<T>(Mutex<T>);

impl<T> Ordered<T> {
    pub fn new(state: T) -> Self {
        Self(Mutex::new(state))
    }

    pub(crate) fn enter(
        &self,
        turnstile: Arc<Turnstile>,
        sequence: u64,
        passes: bool,
    ) -> Turn<'_, T> {
        turnstile.wait(sequence);
        Turn { state: self.0.lock(), turnstile, sequence, passes }
    }
}

/// Dropping it lets the next batch in.
pub struct Turn<'a, T> {
    state: MutexGuard<'a, T>,
    turnstile: Arc<Turnstile>,
    sequence: u64,
    /// False while more batches of the same split may come.
    passes: bool,
}

impl<T> Deref for Turn<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.state
    }
}

impl<T> DerefMut for Turn<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.state
    }
}

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        if self.passes {
            self.turnstile.pass(self.sequence);
        }
    }
}
