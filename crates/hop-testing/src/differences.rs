//! The rows of a test that differ from the golden ones, for the console to show.

use penstock_core::Result;

use crate::golden::Expectation;
use crate::location::Table;

const SHOWN_ROWS: usize = 200;

/// Each value as text, unless it is null.
type Row = Vec<Option<String>>;

pub struct Differences {
    pub transform: String,
    pub data_set: String,
    pub fields: Vec<String>,
    pub expected_rows: usize,
    pub actual_rows: usize,
    /// The first that differ.
    pub rows: Vec<UnequalRow>,
}

pub struct UnequalRow {
    pub index: usize,
    pub expected: Option<Row>,
    pub actual: Option<Row>,
    /// The columns that differ, if both rows exist.
    pub unequal: Vec<usize>,
}

impl Expectation {
    /// Rows are paired by their place, as the test pairs them.
    pub(crate) fn side_by_side(&self) -> Result<Differences> {
        let (actual, actual_rows) = self.actual()?;
        let (expected, width) = (&self.table, actual.fields.len());
        let mut unequal = vec![Vec::new(); expected.rows.len().max(actual.rows.len())];
        self.unequal_cells(&actual)?
            .into_iter()
            .for_each(|(row, column)| unequal[row].push(column));
        let paired = expected.rows.len().min(actual.rows.len());
        let texts = |table: &Table, row: usize| {
            let cells = || (0..width).map(|column| self.text(table, row, column)).collect();
            (row < table.rows.len()).then(cells).transpose()
        };
        let rows =
            unequal.into_iter().enumerate().filter(|(at, own)| *at >= paired || !own.is_empty());
        let rows = rows.take(SHOWN_ROWS).map(|(index, unequal)| {
            let (expected, actual) = (texts(expected, index)?, texts(&actual, index)?);
            Ok(UnequalRow { index, expected, actual, unequal })
        });
        Ok(Differences {
            transform: self.golden.location.transform_name.clone(),
            data_set: self.golden.location.data_set_name.clone(),
            fields: actual.fields.iter().map(|own| own.name.clone()).collect(),
            expected_rows: expected.rows.len(),
            actual_rows,
            rows: rows.collect::<Result<_>>()?,
        })
    }
}
