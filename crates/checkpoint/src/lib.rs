//! A stream's offsets and state, stored so that they advance with its sink.
//!
//! A batch writes its state files and then its checkpoint, and never changes them. Then the sink
//! commits the batch's rows together with a [`Marker`]. So the sink says which checkpoint counts,
//! and one that was written without that commit is an orphan, which the next batch replaces.

mod folders;
mod state;
mod store;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::state::{StateFile, StateWriter, read_state};
pub use self::store::Store;

/// Names a checkpoint. A stream that starts again from nothing takes a new generation.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
pub struct Marker {
    pub generation: i64,
    pub batch: i64,
}

impl Marker {
    pub fn next(self) -> Self {
        Self { batch: self.batch.saturating_add(1), ..self }
    }
}

/// `D` is what the front end must know again of the definition, and `O` is a place in a source.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Checkpoint<D, O> {
    pub definition: D,
    /// How far each source has been read.
    pub offsets: BTreeMap<String, O>,
    /// In microseconds since 1970.
    pub watermark: Option<i64>,
    /// For each operator that has state, its rows, in order.
    pub state: BTreeMap<String, Vec<StateFile>>,
}
