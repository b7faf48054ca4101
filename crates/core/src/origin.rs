//! Which row of a split each row of a batch stems from.

use std::sync::Arc;

use arrow::buffer::ScalarBuffer;

use crate::Position;

/// Finds the file and line of a split's rows. It is asked only for a message, so it may be slow.
pub trait Locator: Send + Sync {
    fn locate(&self, row: usize) -> Position;
}

#[derive(Clone, Default)]
pub(crate) struct Origin {
    locator: Option<Arc<dyn Locator>>,
    /// `None` while the batch still holds the split's rows, one each.
    rows: Option<ScalarBuffer<u32>>,
}

impl Origin {
    pub fn located(locator: Arc<dyn Locator>) -> Self {
        Self { locator: Some(locator), rows: None }
    }

    pub fn position(&self, row: usize) -> Option<Position> {
        self.locator.as_ref().map(|locator| locator.locate(self.split_row(row) as usize))
    }

    pub fn pick(&self, rows: impl Iterator<Item = usize>) -> Self {
        let rows: Vec<u32> = rows.map(|row| self.split_row(row)).collect();
        Self { locator: self.locator.clone(), rows: Some(rows.into()) }
    }

    /// Counts the rows afresh, as those of a split of their own, and still locates them.
    pub fn renumbered(self) -> Self {
        match self {
            Self { locator: Some(locator), rows: Some(rows) } => {
                Self::located(Arc::new(Renumbered { locator, rows }))
            }
            Self { locator, .. } => Self { locator, rows: None },
        }
    }

    /// Orders the rows of several branches, each with its length, as the split had them. Rows that
    /// stem from the same row follow in the order of their branches.
    pub fn merge(branches: Vec<(&Origin, usize)>) -> (Vec<(usize, usize)>, Origin) {
        let mut keyed = Vec::with_capacity(branches.iter().map(|(_, len)| len).sum());
        for (branch, (origin, len)) in branches.iter().enumerate() {
            // A running maximum, so that no branch's own order can change.
            let mut reached = 0;
            for row in 0..*len {
                reached = origin.split_row(row).max(reached);
                keyed.push((reached, branch as u32, row as u32));
            }
        }
        keyed.sort_by_key(|&(reached, ..)| reached);
        let rows: Vec<_> = keyed.iter().map(|&(_, b, row)| (b as usize, row as usize)).collect();
        let split_rows = rows.iter().map(|&(b, row)| branches[b].0.split_row(row)).collect();
        let all_located = branches.iter().all(|(origin, _)| origin.locator.is_some());
        let locator = branches.first().and_then(|(origin, _)| origin.locator.clone());
        (rows, Origin { locator: locator.filter(|_| all_located), rows: Some(split_rows) })
    }

    /// That of several parts of one split, each with its length, one after another.
    pub fn chain(parts: Vec<(&Origin, usize)>) -> Origin {
        let rows = parts.iter().flat_map(|(own, len)| (0..*len).map(|row| own.split_row(row)));
        let is_shared = |locator: &Arc<dyn Locator>| {
            let is_same = |own: &Arc<dyn Locator>| Arc::ptr_eq(own, locator);
            parts.iter().all(|(own, _)| own.locator.as_ref().is_some_and(is_same))
        };
        let locator = parts.first().and_then(|(own, _)| own.locator.clone()).filter(is_shared);
        Origin { locator, rows: Some(rows.collect()) }
    }

    fn split_row(&self, row: usize) -> u32 {
        match &self.rows {
            Some(rows) => rows.get(row).copied().unwrap_or_default(),
            None => row as u32,
        }
    }
}

struct Renumbered {
    locator: Arc<dyn Locator>,
    rows: ScalarBuffer<u32>,
}

impl Locator for Renumbered {
    fn locate(&self, row: usize) -> Position {
        self.locator.locate(self.rows.get(row).copied().unwrap_or_default() as usize)
    }
}
