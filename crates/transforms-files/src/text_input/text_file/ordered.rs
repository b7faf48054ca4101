//! What a text file input carries from each chunk to the next.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::compute::{concat, take};
use parking_lot::{Mutex, MutexGuard};
use penstock_core::{Batch, Result, Turnstile};

#[derive(Default)]
pub struct Carried {
    /// How many rows were skipped for their errors.
    pub skipped: u64,
    /// By column, its last value.
    last_values: Vec<Option<ArrayRef>>,
}

impl Carried {
    /// Replaces each null in column `index` with the last value before it.
    pub fn repeat(&mut self, index: usize, column: &ArrayRef) -> Result<ArrayRef> {
        if column.is_empty() || column.data_type().is_null() {
            return Ok(column.clone());
        }
        self.last_values.resize(self.last_values.len().max(index + 1), None);
        let last = &mut self.last_values[index];
        let all = concat(&[last.as_ref().unwrap_or(&column.slice(0, 1)), column])?;
        let mut source = 0;
        let sources = (1..all.len()).map(|row| {
            source = if all.is_valid(row) { row } else { source };
            source as u32
        });
        let filled = take(&all, &UInt32Array::from_iter_values(sources), None)?;
        // A copy, so that it does not keep the chunk alive.
        let last_row = Batch::new(vec![filled.slice(filled.len() - 1, 1)], 1).compact();
        *last = Some(last_row.column(0).clone());
        Ok(filled)
    }
}

/// Hands out tickets in the order of the chunks.
#[derive(Default)]
pub struct Queue {
    shared: Arc<Shared>,
    issued: u64,
}

#[derive(Default)]
struct Shared {
    turnstile: Turnstile,
    carried: Mutex<Carried>,
}

/// Dropping it lets the next chunk have its turn.
pub struct Ticket {
    shared: Arc<Shared>,
    number: u64,
}

impl Queue {
    pub fn ticket(&mut self) -> Ticket {
        self.issued += 1;
        Ticket { shared: self.shared.clone(), number: self.issued - 1 }
    }
}

impl Ticket {
    pub fn wait(&self) -> MutexGuard<'_, Carried> {
        self.shared.turnstile.wait(self.number);
        self.shared.carried.lock()
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.shared.turnstile.pass(self.number);
    }
}
