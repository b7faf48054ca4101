//! Counts what a transform cannot spill.

use penstock_core::{Error, MemoryReservation, Result};

/// Sets `reservation` to `bytes`, or says that `what` is too large.
pub fn hold(reservation: &MemoryReservation, bytes: usize, what: &str) -> Result<()> {
    // What a few batches need is granted under any limit, and whatever a sort holds meanwhile.
    if bytes <= 4 << 20 {
        reservation.resize(bytes);
        return Ok(());
    }
    reservation.try_resize(bytes).map_err(|_| {
        Error::limit(format!("there is not enough memory for {what}")).hint("raise --memory")
    })
}
