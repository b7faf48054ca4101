//! Makes a chunk of a CSV file a batch.

use arrow::array::ArrayRef;
use penstock_core::{Batch, Failure, Failures, Output, Result, unused_column};
use penstock_files::text::{Chunk, Dialect, Table};
use penstock_hop_values::{Field, Trim, Value, ValueType};

use crate::text_input::columns::{Added, BadValues, Conversion, margins, row_numbers, source_of};
use crate::text_input::fit::Widths;

pub struct Rows {
    pub dialect: Dialect,
    pub conversions: Vec<Conversion>,
    /// Whether an empty String differs from null.
    pub keeps_empty: bool,
    pub file_name: Option<Added>,
    pub has_row_number: bool,
}

/// A chunk with what is known of its file.
pub struct Piece {
    pub chunk: Chunk,
    pub file_name: Value,
    pub first_row: u64,
    pub widths: Widths,
}

impl Rows {
    pub fn emit(&self, piece: Piece, out: &mut Output<'_>) -> Result<()> {
        let (mut failures, mut bad_values) = (Failures::new(), BadValues::default());
        let table = piece.widths.table(piece.chunk, &self.dialect, &mut failures);
        let mut columns = Vec::with_capacity(self.conversions.len() + 2);
        for index in 0..self.conversions.len() {
            columns.push(self.column(&table, index, &mut failures)?);
            bad_values.take(index, &mut failures);
        }
        if let Some(added) = &self.file_name {
            columns.push(added.constant(&piece.file_name, table.len())?);
        }
        columns.extend(self.has_row_number.then(|| row_numbers(piece.first_row, table.len())));
        bad_values.by_row().for_each(|values| failures.push(self.failure(values)));

        out.cx().counters().input.add(table.len());
        let batch = Batch::new(columns, table.len()).located(table.locator());
        out.emit_checked(&batch, batch.clone(), failures)
    }

    fn column(&self, table: &Table, index: usize, failures: &mut Failures) -> Result<ArrayRef> {
        let conversion = &self.conversions[index];
        if !conversion.is_needed() {
            return Ok(unused_column(table.len()));
        }
        let field = &conversion.field;
        let mut cells = table.cells(index, &field.name, failures);
        let is_text = field.stored_kind() == ValueType::String;
        if is_text && !(self.keeps_empty && field.kind == ValueType::String) {
            cells.make_empty_null();
        }
        let trim = conversion.trim();
        if trim != Trim::None {
            cells.narrow(|text| margins(trim, text));
        }
        conversion.convert(cells, failures)
    }

    /// One failure for all the bad values of a row. Hop lists their types in place of their names.
    fn failure(&self, values: &[(usize, Failure)]) -> Failure {
        let describe_type = |(index, _): &(usize, Failure)| {
            let field = &self.conversions[*index].field;
            Field { lazy: Some(Box::new(source_of(field))), ..field.clone() }.type_description()
        };
        let descriptions: Vec<_> = values.iter().map(|(_, bad)| bad.description.as_str()).collect();
        let first = &values[0].1;
        Failure {
            row: first.row,
            count: values.len() as i64,
            description: descriptions.join(", "),
            field: Some(Vec::from_iter(values.iter().map(describe_type)).join(", ")),
            code: Some("CSVINPUT001".to_owned()),
            message: Some(first.description.clone()),
            hint: first.hint.clone(),
        }
    }
}
