//! Makes a chunk of lines a batch.

use arrow::array::ArrayRef;
use penstock_core::{Batch, Error, Failures, Output, Result, unused_column};
use penstock_files::text::{Chunk, Dialect, Record, Table};
use penstock_hop_pipeline::PlanContext;
use penstock_hop_values::ValueType;
use penstock_transforms_files::text::{Conversion, Widths};

use super::separator::Separator;

pub struct Rows {
    pub separator: Separator,
    pub dialect: Dialect,
    pub conversions: Vec<Conversion>,
    /// Whether an empty String differs from null.
    keeps_empty: bool,
}

impl Rows {
    pub fn new(cx: &PlanContext, separator: Separator, conversions: Vec<Conversion>) -> Self {
        let dialect = Dialect { separator: separator.text().to_owned(), ..Dialect::default() };
        Self { separator, dialect, conversions, keeps_empty: cx.rules().empty_differs_from_null }
    }

    pub fn emit(&self, mut chunk: Chunk, widths: Widths, out: &mut Output<'_>) -> Result<()> {
        let mut failures = Failures::new();
        let is_blank = |(_, record): &(usize, &Record)| record.is_empty();
        if self.conversions.len() > 1 {
            for (row, _) in chunk.records.iter().enumerate().filter(is_blank) {
                failures.doubt("blank lines", row, || {
                    Error::warning("a blank line gives a row of nulls").hint("filter such rows out")
                });
            }
        }
        self.separator.mark(&mut chunk)?;
        let table = widths.table(chunk, &self.dialect, &mut failures);
        let columns = (0..self.conversions.len()).map(|at| self.column(&table, at, &mut failures));
        let batch = Batch::new(columns.collect::<Result<_>>()?, table.len());
        let batch = batch.located(table.locator());
        out.cx().counters().input.add(table.len());
        out.emit_checked(&batch, batch.clone(), failures)
    }

    fn column(&self, table: &Table, index: usize, failures: &mut Failures) -> Result<ArrayRef> {
        let conversion = &self.conversions[index];
        if !conversion.is_needed() {
            return Ok(unused_column(table.len()));
        }
        let mut cells = table.cells(index, &conversion.field.name, failures);
        if conversion.field.kind == ValueType::String && !self.keeps_empty {
            cells.make_empty_null();
        }
        conversion.convert(cells, failures)
    }
}
