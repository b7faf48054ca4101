//! Sums up a run's doubtful values, so that each kind is reported once.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::failure::Doubt;
use crate::{Batch, Error, Owner};

#[derive(Default)]
pub(crate) struct Doubts(Mutex<BTreeMap<(String, String), Tally>>);

struct Tally {
    owner: Arc<Owner>,
    count: u64,
    sequence: u64,
    warning: Error,
    /// The first doubtful row without its values. Finding its line is left until it is reported.
    row: Batch,
}

impl Doubts {
    pub fn record(&self, owner: &Arc<Owner>, doubt: Doubt, sequence: u64, batch: &Batch) {
        let Doubt { key, first_row, count, warning } = doubt;
        let row = batch.project(&[]).slice(first_row, 1);
        let mut tally = Tally { owner: owner.clone(), count, sequence, warning, row };
        let key = (owner.name.clone(), key);
        let mut tallies = self.0.lock();
        if let Some(other) = tallies.remove(&key) {
            let count = tally.count + other.count;
            tally = Tally { count, ..if other.sequence <= sequence { other } else { tally } };
        }
        tallies.insert(key, tally);
    }

    pub fn take(&self) -> Vec<Error> {
        let to_warning = |Tally { owner, count, warning, row, .. }| {
            let warning = match count {
                1 => warning,
                _ => Error::context(warning, format!("first of {count}")),
            };
            owner.blame(warning.in_data(row.position(0)))
        };
        std::mem::take(&mut *self.0.lock()).into_values().map(to_warning).collect()
    }
}
