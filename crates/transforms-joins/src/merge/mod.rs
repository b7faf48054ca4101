//! Walks several streams side by side.
//!
//! One thread compares keys, which are made for whole batches, and only notes which rows go out.
//! The rows themselves are copied on all cores.

mod cursor;
mod gather;
mod group;
mod keys;
mod presort;

use penstock_core::Error;
use penstock_hop_pipeline::PlanContext;

pub use cursor::{Cursor, Walk};
pub use gather::{Gatherer, Layout, Picks, side_by_side};
pub use group::{Group, combine};
pub use keys::{KeyField, KeyReader, key_fields};
pub use presort::presorted;

/// For a transform that reads only the streams that its settings name.
pub fn warn_of_unlisted_hops(cx: &PlanContext) {
    if cx.main().is_connected() {
        let message = "a hop comes from a transform that the settings do not name";
        cx.warn(Error::warning(message).hint("its rows are not used; name it, or remove the hop"));
    }
}
