//! Stops a run at the row at which too many have taken an error hop.

use parking_lot::Mutex;
use penstock_core::{Error, ErrorLimit, Result, Turnstile};

pub struct ErrorBudget {
    limit: ErrorLimit,
    /// Rows read and rows rejected so far.
    seen: Mutex<(u64, u64)>,
    pub turnstile: Turnstile,
}

impl ErrorBudget {
    pub fn new(limit: ErrorLimit) -> Self {
        Self { limit, seen: Mutex::default(), turnstile: Turnstile::default() }
    }

    /// Adds a batch of `len` rows, of which those at `rejected` failed.
    pub fn spend(&self, sequence: u64, len: usize, rejected: &[usize]) -> Result<()> {
        self.turnstile.wait(sequence);
        let (read, failed) = &mut *self.seen.lock();
        let last = *read + len as u64;
        // The share only rises at a failed row, and it first counts at the minimum.
        let mut minimum = Some(self.limit.after_rows).filter(|&at| *read < at && at <= last);
        for row in rejected.iter().map(|&row| *read + row as u64 + 1) {
            if let Some(at) = minimum.take_if(|at| *at <= row) {
                self.check(at, *failed)?;
            }
            *failed += 1;
            self.check(row, *failed)?;
        }
        *read = last;
        minimum.map_or(Ok(()), |at| self.check(at, *failed))
    }

    fn check(&self, read: u64, failed: u64) -> Result<()> {
        let ErrorLimit { rows, percent, after_rows } = self.limit;
        let share = (100 * failed).div_ceil(read);
        let message = if rows > 0 && failed > rows {
            format!("{failed} rows took the error hop, and at most {rows} may")
        } else if percent > 0 && read >= after_rows && share > percent {
            format!("{failed} of {read} rows ({share}%) took the error hop; at most {percent}% may")
        } else {
            return Ok(());
        };
        Err(Error::failed(message))
    }
}
