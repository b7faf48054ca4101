//! Puts groups in the order of their first rows.

use std::sync::Arc;

use penstock_core::{Batches, Emitter, Operator, Result, RowOrder, inputs};
use penstock_sorting::{SortKeys, Sorter};

pub struct Reorder {
    /// The number of each group's first row.
    pub by: SortKeys,
    pub output: Vec<usize>,
}

impl Operator for Reorder {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [mut input] = inputs(all)?;
        let mut sorter = Sorter::new(out.cx(), self.by.clone());
        input.try_for_each(|groups| sorter.push(groups?.compact()))?;
        sorter.finish(|piece| {
            let output = self.output.clone();
            out.defer(move |out| out.emit(piece()?.project(&output)))
        })
    }

    fn order(&self) -> Option<Arc<dyn RowOrder>> {
        Some(Arc::new(self.by.clone()))
    }
}
