//! The filled cells of a sheet. The empty ones between them take no memory.

use std::io::{Read, Seek};

use calamine::{Cell, Data, DataRef, MAX_CELLS, Range, Reader, Sheets, XlsxError};
use penstock_core::{Error, Result};

use super::MOST_ROWS;
use super::budget::Budget;

/// A row and a column, from 0.
type Place = (u32, u32);

#[derive(Default)]
pub struct Cells {
    /// Each cell with its column, in their order.
    rows: Vec<Vec<(u32, Data)>>,
    corners: Option<(Place, Place)>,
}

impl Cells {
    pub fn read(book: &mut Sheets<impl Read + Seek>, name: &str, budget: Budget) -> Result<Self> {
        match book {
            Sheets::Xlsx(book) => match book.worksheet_cells_reader(name) {
                Ok(mut cells) => {
                    Self::gather(|| cells.next_cell().map_err(Error::bad_value), budget)
                }
                Err(XlsxError::NotAWorksheet(_)) => Ok(Self::default()),
                Err(cause) => Err(Error::bad_value(cause)),
            },
            Sheets::Xlsb(book) => {
                let mut cells = book.worksheet_cells_reader(name).map_err(Error::bad_value)?;
                Self::gather(|| cells.next_cell().map_err(Error::bad_value), budget)
            }
            whole => whole.worksheet_range(name).map(Self::of_range).map_err(Error::bad_value),
        }
    }

    /// A shared text is copied into its cells only once they are all known to fit.
    fn gather<'a>(
        mut next: impl FnMut() -> Result<Option<Cell<DataRef<'a>>>>,
        mut budget: Budget,
    ) -> Result<Self> {
        let (mut rows, mut corners) = (Vec::<Vec<_>>::new(), None);
        while let Some(cell) = next()? {
            match cell.get_value() {
                DataRef::Empty => continue,
                DataRef::String(text) => budget.spend_on_cell(text)?,
                DataRef::SharedString(text) => budget.spend_on_cell(text)?,
                _ => budget.spend_on_cell("")?,
            }
            let (row, column) = cell.get_position();
            corners = Some(stretched(corners, (row, column))?);
            rows.resize_with(rows.len().max(row as usize + 1), Vec::new);
            rows[row as usize].push((column, cell.get_value().clone()));
        }
        let owned = |mut row: Vec<(u32, DataRef)>| {
            row.sort_by_key(|(column, _)| *column);
            row.into_iter().map(|(column, value)| (column, value.into())).collect()
        };
        Ok(Self { rows: rows.into_iter().map(owned).collect(), corners })
    }

    fn of_range(mut range: Range<Data>) -> Self {
        let corners = range.start().zip(range.end());
        let (top, left) = range.start().unwrap_or_default();
        let mut rows = vec![Vec::new(); top as usize];
        for row in 0..range.height() {
            let cells = (left..).zip(range[row].iter_mut().map(std::mem::take));
            rows.push(cells.filter(|(_, value)| *value != Data::Empty).collect());
        }
        Self { rows, corners }
    }

    pub fn start(&self) -> Option<Place> {
        self.corners.map(|(start, _)| start)
    }

    pub fn end(&self) -> Option<Place> {
        self.corners.map(|(_, end)| end)
    }

    /// Of two cells in one place, the later counts.
    pub fn get_value(&self, (row, column): Place) -> Option<&Data> {
        let cells = self.rows.get(row as usize)?;
        let (found, value) = cells[..cells.partition_point(|own| own.0 <= column)].last()?;
        (*found == column).then_some(value)
    }
}

/// Readers walk the whole rectangle, so its area has a limit.
fn stretched(corners: Option<(Place, Place)>, (row, column): Place) -> Result<(Place, Place)> {
    let (start, end) = corners.unwrap_or(((row, column), (row, column)));
    let (start, end) =
        ((start.0.min(row), start.1.min(column)), (end.0.max(row), end.1.max(column)));
    let (height, width) = (u64::from(end.0 - start.0) + 1, u64::from(end.1 - start.1) + 1);
    if row < MOST_ROWS && height * width <= MAX_CELLS as u64 {
        return Ok((start, end));
    }
    Err(Error::limit(format!(
        "its cells span {height} rows and {width} columns, and a sheet may span 100 million cells"
    ))
    .hint(format!("look for a stray cell in row {}", u64::from(row) + 1)))
}
