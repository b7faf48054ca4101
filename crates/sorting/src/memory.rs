//! How sorts, groups and joins share `--memory`.

use penstock_core::{Error, MemoryReservation, NodeContext, Result};

/// Resizes the reservation of something that can spill, unless it is time to.
///
/// A quarter of the memory is left to nodes that cannot spill. A sixteenth is always granted, or a
/// sort behind one that is still handing out its rows would spill every batch by itself.
pub fn try_hold(cx: &NodeContext, reservation: &MemoryReservation, size: usize) -> bool {
    let resources = cx.run().resources();
    let others = resources.pool.reserved().saturating_sub(reservation.size());
    let limit = resources.memory_limit;
    let fits = size <= limit / 16 || others + size <= limit / 4 * 3;
    if fits {
        reservation.resize(size);
    }
    fits
}

/// Resizes the reservation of something that cannot spill, and that `what` names.
pub fn must_hold(
    cx: &NodeContext,
    reservation: &MemoryReservation,
    size: usize,
    what: &str,
) -> Result<()> {
    /// What a few batches need is granted under any limit.
    const ALWAYS_GRANTED: usize = 16 << 20;
    if size > cx.run().resources().memory_limit.max(ALWAYS_GRANTED) {
        return Err(Error::limit(format!("{what} do not fit in memory")).hint("raise --memory"));
    }
    reservation.resize(size);
    Ok(())
}
