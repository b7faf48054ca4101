//! Counts what a transform cannot spill.

use penstock_core::{Error, MemoryReservation, Result};

/// Sets `reservation` to `bytes`, or says that `what` is too large.
pub fn hold(reservation: &MemoryReservation, bytes: usize, what: &str) -> Result<()> {
    reservation.try_resize(bytes).map_err(|_| {
        Error::limit(format!("there is not enough memory for {what}")).hint("raise --memory")
    })
}
