//! `LIMIT` and `OFFSET`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use penstock_core::{Batch, Output, Result, Stateful};

pub struct Limit {
    pub to_skip: u64,
    pub to_pass: u64,
    pub is_met: Arc<AtomicBool>,
}

impl Stateful for Limit {
    fn push(&mut self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let skipped = self.to_skip.min(batch.len() as u64);
        let passed = self.to_pass.min(batch.len() as u64 - skipped);
        self.to_skip -= skipped;
        self.to_pass -= passed;
        self.is_met.store(self.to_pass == 0, Ordering::Relaxed);
        out.emit(batch.slice(skipped as usize, passed as usize))
    }
}
