//! What each transform has done so far.

use std::sync::atomic::{AtomicU64, Ordering};

use serde::Serialize;

#[derive(Debug, Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, count: usize) {
        self.0.fetch_add(count as u64, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

impl Serialize for Counter {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.get())
    }
}

/// The engine keeps `read`, `written`, `rejected`, `errors`, `init` and `busy_micros`; the node
/// keeps the rest.
#[derive(Debug, Default, Serialize)]
pub struct Counters {
    /// Rows from other transforms.
    pub read: Counter,
    /// Rows to other transforms.
    pub written: Counter,
    /// Rows or lines from a file, a database or the like.
    pub input: Counter,
    /// Rows or lines to a file, a database or the like.
    pub output: Counter,
    pub updated: Counter,
    /// Rows that took the error hop.
    pub rejected: Counter,
    pub errors: Counter,
    /// Buffers handed to the outside.
    pub flushes: Counter,
    /// How often the transform was started.
    pub init: Counter,
    /// Time spent on a core, summed over all cores.
    pub busy_micros: Counter,
}

impl Counters {
    pub const COUNT: usize = 10;

    /// Each with its name.
    pub fn all(&self) -> [(&'static str, &Counter); Self::COUNT] {
        [
            ("read", &self.read),
            ("written", &self.written),
            ("input", &self.input),
            ("output", &self.output),
            ("updated", &self.updated),
            ("rejected", &self.rejected),
            ("errors", &self.errors),
            ("flushes", &self.flushes),
            ("init", &self.init),
            ("busy_micros", &self.busy_micros),
        ]
    }
}
