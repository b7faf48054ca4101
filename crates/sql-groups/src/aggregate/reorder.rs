//! Puts groups in the order of their first rows.

use penstock_core::{Batches, Emitter, Operator, Result, inputs};
use penstock_sorting::{SortKeys, Sorter};

pub struct Reorder {
    /// The column that holds the number of each group's first row.
    pub by: usize,
    pub output: Vec<usize>,
}

impl Operator for Reorder {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [mut input] = inputs(all)?;
        let mut sorter = Sorter::new(out.cx(), SortKeys::integers([self.by])?);
        input.try_for_each(|groups| sorter.push(groups?.compact()))?;
        sorter.finish(|piece| {
            let output = self.output.clone();
            out.defer(move |out| out.emit(piece()?.project(&output)))
        })
    }
}
