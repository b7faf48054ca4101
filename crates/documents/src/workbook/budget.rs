//! Keeps a small spreadsheet file from unfolding into more than memory holds.

use std::io::{BufRead, BufReader, Cursor};

use calamine::Data;
use penstock_core::{Error, Result};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::{MOST_COLUMNS, MOST_ROWS};

const BASE_BYTES: u64 = 1 << 30;
/// Ordinary files grow 10 to 20 times.
const MOST_GROWTH: u64 = 200;
const CELL_BYTES: u64 = size_of::<Data>() as u64;
/// The most spaces that calamine puts in a cell.
const MOST_SPACES: u64 = 32_767;

/// The bytes that are left.
#[derive(Clone, Copy)]
pub struct Budget(u64);

impl Budget {
    /// Checks what is read as soon as the file is opened. A damaged file is left to its reader.
    pub fn of_file(bytes: &[u8]) -> Result<Self> {
        let whole = Self(BASE_BYTES + MOST_GROWTH * bytes.len() as u64);
        let Ok(mut zip) = ZipArchive::new(Cursor::new(bytes)) else { return Ok(whole) };
        let (mut for_parts, mut for_cells) = (whole, whole);
        for index in 0..zip.len() {
            for_parts.spend(zip.by_index_raw(index).map_or(0, |part| part.size()))?;
        }
        if let Ok(content) = zip.by_name("content.xml") {
            for_cells.spend_on_ods(BufReader::new(content))?;
        }
        Ok(whole)
    }

    pub fn spend_on_cell(&mut self, text: &str) -> Result<()> {
        self.spend(CELL_BYTES + text.len() as u64)
    }

    fn spend(&mut self, bytes: u64) -> Result<()> {
        self.0 = self.0.checked_sub(bytes).ok_or_else(|| {
            Error::limit(format!(
                "the spreadsheet unfolds to more than 1 GiB and {MOST_GROWTH} times its own size"
            ))
            .hint("delete stray cells far from the others, or save the sheet as CSV")
        })?;
        Ok(())
    }

    /// In .ods, one element may stand for many rows or cells. Opening the file makes them all, and
    /// the empty ones between them.
    fn spend_on_ods(&mut self, content: impl BufRead) -> Result<()> {
        let (mut reader, mut buffer) = (Reader::from_reader(content), Vec::new());
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().check_end_names = false;
        let mut table = Table::default();
        loop {
            buffer.clear();
            let bytes = match reader.read_event_into(&mut buffer) {
                Ok(Event::Start(tag)) => table.enter(&tag),
                Ok(Event::Text(text)) => table.copies.saturating_mul(text.len() as u64),
                Ok(Event::GeneralRef(_)) => table.copies,
                Ok(Event::End(tag)) if is_cell(tag.name().as_ref()) => {
                    table.copies = 0;
                    0
                }
                Ok(Event::Eof) | Err(_) => return Ok(()),
                Ok(_) => 0,
            };
            self.spend(bytes)?;
        }
    }
}

/// An .ods table, up to the element at hand.
#[derive(Default)]
struct Table {
    rows: u64,
    row_repeats: u64,
    columns: u64,
    /// Of the cell at hand, or 0 if it is empty.
    copies: u64,
    first_filled_row: Option<u64>,
    /// These two are of the rectangle around the filled cells.
    width: u64,
    area: u64,
}

impl Table {
    /// Returns the bytes that the element adds.
    fn enter(&mut self, tag: &BytesStart) -> u64 {
        match tag.name().as_ref() {
            "table:table" => *self = Self::default(),
            "table:table-row" => {
                let room = u64::from(MOST_ROWS) - self.rows;
                self.row_repeats = count(tag, "table:number-rows-repeated").min(room);
                (self.rows, self.columns) = (self.rows + self.row_repeats, 0);
            }
            "text:s" => return self.copies * count(tag, "text:c").min(MOST_SPACES),
            name if is_cell(name) => return self.enter_cell(tag),
            _ => return self.copies,
        }
        0
    }

    fn enter_cell(&mut self, tag: &BytesStart) -> u64 {
        let room = u64::from(MOST_COLUMNS) - self.columns;
        let repeats = count(tag, "table:number-columns-repeated").min(room);
        self.columns += repeats;
        let values = tag.attributes().flatten().filter(|own| {
            let name = own.key.as_ref();
            name.starts_with("office:") || name == "table:formula"
        });
        let Some(length) = values.map(|own| own.value.len() as u64).reduce(|a, b| a + b) else {
            return 0;
        };
        self.copies = repeats * self.row_repeats;
        self.width = self.width.max(self.columns);
        let first_row = *self.first_filled_row.get_or_insert(self.rows - self.row_repeats);
        let area = self.width * (self.rows - first_row);
        let added = area - std::mem::replace(&mut self.area, area);
        self.copies.saturating_mul(length).saturating_add(added * CELL_BYTES)
    }
}

fn is_cell(name: &str) -> bool {
    matches!(name, "table:table-cell" | "table:covered-table-cell")
}

fn count(tag: &BytesStart, attribute: &str) -> u64 {
    let found = tag.try_get_attribute(attribute).ok().flatten();
    found.and_then(|own| own.value.parse().ok()).unwrap_or(1)
}
