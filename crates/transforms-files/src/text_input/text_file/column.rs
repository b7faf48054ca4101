//! Reads one field of a text file, with its null text and its default.

use std::ops::Range;

use penstock_core::{Error, Failures, Result};
use penstock_files::text::{Cells, Table, Unit, fixed_cells};
use penstock_hop_values::text::is_space;
use penstock_hop_values::{NullTexts, Trim};

use crate::text_input::columns::{Conversion, margins};
use crate::text_input::field::TextField;

pub enum Place {
    Column(usize),
    Fixed(Range<usize>, Unit),
}

impl Place {
    pub fn fixed(field: &TextField, unit: &Unit) -> Result<Self> {
        match (usize::try_from(field.position), usize::try_from(field.length)) {
            (Ok(start), Ok(length)) => Ok(Self::Fixed(start..start + length, unit.clone())),
            _ => {
                Err(Error::invalid(format!("field {:?} has no position or no length", field.name))
                    .hint("each field of a fixed-width file needs both"))
            }
        }
    }
}

/// What an empty value becomes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Empty {
    Null,
    Text,
    TextIfQuoted,
}

pub struct TextColumn {
    pub conversion: Conversion,
    pub place: Place,
    pub null_texts: NullTexts,
    pub empty: Empty,
    /// Whether carriage returns within quotes are left out.
    pub drops_returns: bool,
    pub repeats: bool,
}

impl TextColumn {
    /// The texts to convert.
    pub fn cells(&self, table: &Table, doubts: &mut Failures) -> Cells {
        let name = &self.conversion.field.name;
        let mut cells = match &self.place {
            Place::Column(index) => table.cells(*index, name, doubts),
            Place::Fixed(place, unit) => fixed_cells(table, place, unit, name, doubts),
        };
        let rows = 0..table.len();
        if self.drops_returns {
            for row in rows.clone() {
                if let Some(text) = cells.get(row).filter(|text| text.contains('\r')) {
                    cells.set(row, &text.replace('\r', ""));
                }
            }
        }
        match (self.empty, &self.place) {
            (Empty::Text, _) => {
                for row in rows.clone() {
                    if cells.get(row).is_none() {
                        cells.set(row, "");
                    }
                }
            }
            (Empty::TextIfQuoted, Place::Column(index)) => {
                let spelled = table.raw_cells(*index);
                rows.clone()
                    .filter(|&row| spelled.get(row) == Some(""))
                    .for_each(|row| cells.set_null(row));
            }
            _ => cells.make_empty_null(),
        }
        let NullTexts { null_if, if_null, .. } = &self.null_texts;
        if !(null_if.is_empty() && if_null.is_empty()) {
            let mut scratch = String::new();
            rows.for_each(|row| self.replace_null_text(&mut cells, row, &mut scratch));
        }
        let (trim, blank_is_empty) = (self.conversion.trim(), null_if.is_empty());
        cells.narrow(|text| match trim {
            _ if blank_is_empty && text.chars().all(is_space) => (0, text.len()),
            Trim::None => (0, 0),
            _ => margins(trim, text),
        });
        cells
    }

    fn replace_null_text(&self, cells: &mut Cells, row: usize, scratch: &mut String) {
        let NullTexts { null_if, if_null, .. } = &self.null_texts;
        let text = cells.get(row).filter(|text| text != null_if);
        if text.is_none() && if_null.is_empty() && self.empty != Empty::Text {
            return cells.set_null(row);
        }
        let replacement = self.null_texts.apply(text.unwrap_or_default()).unwrap_or_default();
        if text != Some(replacement) {
            replacement.clone_into(scratch);
            cells.set(row, scratch);
        }
    }
}
