//! Which columns are read, and up to where, so that the others are neither built nor carried.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use penstock_core::optimises;
use penstock_hop_values::{Field, FieldId};

/// Whether anything reads a field. That is known once the whole pipeline is planned, so ask while
/// running. For a field that is not wanted, a node may give `penstock_core::unused_column`; it must
/// still fail on the rows on which computing the field would.
#[derive(Clone, Debug, Default)]
pub struct Demand(Arc<AtomicBool>);

impl Demand {
    pub fn is_wanted(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A rank is a transform's place in the order in which they are planned.
#[derive(Default)]
pub(crate) struct Usage(RefCell<Reads>);

#[derive(Default)]
struct Reads {
    last_rank: HashMap<FieldId, usize>,
    /// Where streams meet: the field that names a column, and another that flows into it.
    meetings: Vec<(FieldId, FieldId)>,
    demands: Vec<(FieldId, Demand)>,
}

impl Reads {
    fn read(&mut self, field: FieldId, rank: usize) {
        let last = self.last_rank.entry(field).or_default();
        *last = rank.max(*last);
    }
}

impl Usage {
    pub fn read(&self, field: &Field, rank: usize) {
        self.0.borrow_mut().read(field.id, rank);
    }

    pub fn meet(&self, named: &Field, other: &Field) {
        self.0.borrow_mut().meetings.push((named.id, other.id));
    }

    pub fn demand(&self, field: &Field) -> Demand {
        let demand = Demand::default();
        self.0.borrow_mut().demands.push((field.id, demand.clone()));
        demand
    }

    /// Call it when every transform is planned.
    pub fn settle(&self) {
        let reads = &mut *self.0.borrow_mut();
        while let Some((named, other)) = reads.meetings.pop() {
            if let Some(&rank) = reads.last_rank.get(&named) {
                reads.read(other, rank);
            }
        }
        for (field, demand) in &reads.demands {
            demand.0.store(!optimises() || reads.last_rank.contains_key(field), Ordering::Relaxed);
        }
    }

    /// The indices of those `fields` that nothing reads at or after `rank`.
    pub fn unused(&self, fields: &[FieldId], rank: usize) -> Vec<usize> {
        let reads = self.0.borrow();
        let is_unused = |field| reads.last_rank.get(field).is_none_or(|&last| last < rank);
        (0..fields.len()).filter(|&index| optimises() && is_unused(&fields[index])).collect()
    }
}
