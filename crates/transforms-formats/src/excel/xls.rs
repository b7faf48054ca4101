//! Writes a sheet's values and number formats as an Excel 97 workbook, in BIFF8 records.

use std::io::{Cursor, Write};

use indexmap::IndexSet;
use penstock_core::{Error, Result, quoted};
use umya_spreadsheet::{CellRawValue, Worksheet};

use super::workbook::format_of;

const BEGIN: u16 = 0x809;
const END: u16 = 0x0a;
const FONT: u16 = 0x31;
const BOOK_WINDOW: u16 = 0x3d;
const CONTINUATION: u16 = 0x3c;
const SHEET: u16 = 0x85;
const STYLE: u16 = 0xe0;
const STRINGS: u16 = 0xfc;
const STRING_CELL: u16 = 0xfd;
const NUMBER_CELL: u16 = 0x203;
const BOOLEAN_CELL: u16 = 0x205;
const SHEET_WINDOW: u16 = 0x23e;
const FORMAT: u16 = 0x41e;

const LONGEST_RECORD: usize = 8224;
/// So that a text need not be cut across records.
const LONGEST_TEXT: usize = 4000;
/// The styles before this one are Excel's own, as are the formats before that one.
const FIRST_STYLE: u16 = 16;
const FIRST_FORMAT: u16 = 164;

fn words(all: &[u16]) -> Vec<u8> {
    all.iter().flat_map(|own| own.to_le_bytes()).collect()
}

fn record(kind: u16, body: &[u8]) -> Vec<u8> {
    [&words(&[kind, body.len() as u16]), body].concat()
}

/// Its length takes `width` bytes.
fn text(own: &str, width: usize) -> Result<Vec<u8>> {
    let units = Vec::from_iter(own.encode_utf16());
    if units.len() > LONGEST_TEXT {
        return Err(Error::limit(format!(
            "{} is longer than the {LONGEST_TEXT} characters of a cell in an .xls file",
            quoted(own)
        ))
        .hint("choose xlsx"));
    }
    Ok([&units.len().to_le_bytes()[..width], &[1], &words(&units)].concat())
}

fn begin(kind: u16) -> Vec<u8> {
    record(BEGIN, &words(&[0x600, kind, 0xdbb, 1996, 0, 0, 6, 0]))
}

pub fn bytes_of(sheet: &Worksheet) -> Result<Vec<u8>> {
    let (mut strings, mut formats, mut cells) = (IndexSet::new(), IndexSet::new(), begin(0x10));
    for cell in sheet.cells_sorted() {
        let (Ok(row), Ok(column)) = (
            u16::try_from(cell.coordinate().row_num() - 1),
            u8::try_from(cell.coordinate().col_num() - 1),
        ) else {
            return Err(
                Error::limit("an .xls sheet holds 65,536 rows of 256 columns").hint("choose xlsx")
            );
        };
        let place = words(&[
            row,
            column.into(),
            FIRST_STYLE + formats.insert_full(format_of(cell)).0 as u16,
        ]);
        let (kind, value) = match cell.raw_value() {
            CellRawValue::Empty => continue,
            CellRawValue::Numeric(own) => (NUMBER_CELL, own.to_le_bytes().to_vec()),
            CellRawValue::Bool(own) => (BOOLEAN_CELL, vec![u8::from(*own), 0]),
            _ => (STRING_CELL, (strings.insert_full(cell.value()).0 as u32).to_le_bytes().to_vec()),
        };
        cells.extend(record(kind, &[place, value].concat()));
    }
    cells.extend(
        [record(SHEET_WINDOW, &words(&[0x6b6, 0, 0, 64, 0, 0, 0, 0, 0])), record(END, &[])]
            .concat(),
    );
    let mut book =
        [begin(5), record(BOOK_WINDOW, &words(&[0, 0, 15000, 10000, 0x38, 0, 0, 1, 600]))].concat();
    book.extend(
        record(FONT, &[words(&[200, 0, 0x7fff, 400, 0, 0, 0]), text("Arial", 1)?].concat())
            .repeat(5),
    );
    for (format, number) in formats.iter().zip(FIRST_FORMAT..) {
        book.extend(record(FORMAT, &[words(&[number]), text(format, 2)?].concat()));
    }
    let style = |format: u16, kind: u16| {
        record(STYLE, &words(&[0, format, kind, 0x20, 0x400, 0, 0, 0, 0, 0x20c0]))
    };
    book.extend([style(0, 0xfff5).repeat(usize::from(FIRST_STYLE) - 1), style(0, 1)].concat());
    book.extend((FIRST_FORMAT..).take(formats.len()).flat_map(|own| style(own, 1)));
    let (name, table) =
        (text(sheet.name(), 1)?, [string_table(&strings)?, record(END, &[])].concat());
    let start = (book.len() + 10 + name.len() + table.len()) as u32;
    book.extend(
        [record(SHEET, &[&start.to_le_bytes()[..], &[0, 0], &name].concat()), table, cells]
            .concat(),
    );
    book.resize(book.len().max(4096), 0);
    let write = || {
        let mut file =
            cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new()))?;
        let mut stream = file.create_stream("Workbook")?;
        stream.write_all(&book).and_then(|()| stream.flush())?;
        drop(stream);
        file.flush().map(|()| file.into_inner().into_inner())
    };
    write().map_err(Error::failed)
}

fn string_table(strings: &IndexSet<std::borrow::Cow<str>>) -> Result<Vec<u8>> {
    let (mut done, mut kind, mut body) =
        (Vec::new(), STRINGS, (strings.len() as u32).to_le_bytes().repeat(2));
    for own in strings {
        let bytes = text(own, 2)?;
        if body.len() + bytes.len() > LONGEST_RECORD {
            done.extend(record(
                std::mem::replace(&mut kind, CONTINUATION),
                &std::mem::take(&mut body),
            ));
        }
        body.extend(bytes);
    }
    Ok([done, record(kind, &body)].concat())
}
