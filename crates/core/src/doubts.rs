//! Sums up a run's doubtful values, so that each kind is reported once.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::failure::Doubt;
use crate::{Batch, Error, Owner};

#[derive(Default)]
pub(crate) struct Doubts(Mutex<BTreeMap<(String, String), Tally>>);

/// One kind of doubt, as a worker hands it to the submitter.
#[derive(Deserialize, Serialize)]
pub struct DoubtSummary {
    key: String,
    count: u64,
    warning: Error,
}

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
        self.add(key, Tally { owner: owner.clone(), count, sequence, warning, row });
    }

    pub fn absorb(&self, owner: &Arc<Owner>, summary: DoubtSummary, sequence: u64) {
        let DoubtSummary { key, count, warning } = summary;
        let row = Batch::new(Vec::new(), 1);
        self.add(key, Tally { owner: owner.clone(), count, sequence, warning, row });
    }

    fn add(&self, key: String, mut tally: Tally) {
        let (key, sequence) = ((tally.owner.name.clone(), key), tally.sequence);
        let mut tallies = self.0.lock();
        if let Some(other) = tallies.remove(&key) {
            let count = tally.count + other.count;
            tally = Tally { count, ..if other.sequence <= sequence { other } else { tally } };
        }
        tallies.insert(key, tally);
    }

    pub fn take(&self) -> Vec<(Arc<Owner>, DoubtSummary)> {
        let summarise = |((_, key), Tally { owner, count, warning, row, .. })| {
            (owner, DoubtSummary { key, count, warning: Error::in_data(warning, row.position(0)) })
        };
        std::mem::take(&mut *self.0.lock()).into_iter().map(summarise).collect()
    }
}

impl DoubtSummary {
    pub(crate) fn into_warning(self) -> Error {
        match self.count {
            1 => self.warning,
            count => self.warning.context(format!("first of {count}")),
        }
    }
}
