//! The two ends of an edge between stages.

use parking_lot::Mutex;
use penstock_core::{Batch, BatchStore, Batches, NodeContext, Result, Stored, Turnstile};

use crate::queue::{Sender, queue};

enum Parcel {
    Passing(Batch),
    Kept(Stored),
}

pub struct Outlet {
    sender: Sender<Parcel>,
    /// Takes what the queue has no room for, on an edge that spills.
    overflow: Option<Mutex<BatchStore>>,
    pub turnstile: Turnstile,
}

pub fn edge(cx: &NodeContext, spills: bool) -> (Outlet, Batches) {
    let (sender, receiver) = queue(cx.run());
    let overflow = spills.then(|| Mutex::new(BatchStore::new(cx)));
    let batches = receiver.map(|parcel| match parcel? {
        Parcel::Passing(batch) => Ok(batch),
        Parcel::Kept(stored) => stored.load(),
    });
    (Outlet { sender, overflow, turnstile: Turnstile::default() }, Box::new(batches))
}

impl Outlet {
    /// Sends the rows of split `sequence` after those of the splits before it. If the receiver has
    /// gone they are dropped, and the sender carries on: its other effects are still wanted.
    pub fn send(&self, sequence: u64, batch: Batch) -> Result<()> {
        self.turnstile.wait(sequence);
        let parcel = match &self.overflow {
            Some(store) if self.sender.is_full() => Parcel::Kept(store.lock().keep(&batch)?),
            _ => {
                self.sender.wait_for_room();
                Parcel::Passing(batch)
            }
        };
        self.sender.push(parcel);
        Ok(())
    }
}
