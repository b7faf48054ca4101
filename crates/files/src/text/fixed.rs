//! Fields that have a fixed place in their line.

use std::ops::Range;

use penstock_core::Failures;

use super::cells::{Cells, Span};
use super::table::Table;
use crate::charset::Charset;

/// What the positions of fields count.
#[derive(Clone, Debug)]
pub enum Unit {
    /// UTF-16 units, as in Java.
    Characters,
    Bytes(Charset),
}

/// The part of each line at `place`, which `name` stands for in doubts. Of a short line that is
/// less, or nothing. A character that is cut becomes U+FFFD.
pub fn fixed_cells(
    table: &Table,
    place: &Range<usize>,
    unit: &Unit,
    name: &str,
    doubts: &mut Failures,
) -> Cells {
    let within = |length: usize| place.start.min(length)..place.end.min(length);
    let spans = table.rows.iter().map(|row| {
        let part = within((row.end - row.start) as usize);
        Span { start: row.start + part.start as u32, end: row.start + part.end as u32 }
    });
    let mut cells = Cells::new(&table.text, spans.collect());
    let ascii_is_direct = !matches!(unit, Unit::Bytes(charset) if !charset.extends_ascii());
    let text = table.text.as_str();
    if ascii_is_direct && table.is_ascii() {
        return cells;
    }
    let (mut units, mut bytes) = (Vec::new(), Vec::new());
    for (index, row) in table.rows.iter().enumerate() {
        let line = &text[row.start as usize..row.end as usize];
        if ascii_is_direct && line.as_bytes()[..within(line.len()).end].is_ascii() {
            continue;
        }
        match unit {
            Unit::Characters => {
                units.clear();
                units.extend(line.encode_utf16().take(place.end).skip(place.start));
                let letters = char::decode_utf16(units.iter().copied());
                let letters = letters.map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER));
                cells.write(index, |out| out.extend(letters));
            }
            Unit::Bytes(charset) => {
                bytes.clear();
                charset.encode(line, &mut bytes);
                cells.set(index, &charset.decode(&bytes[within(bytes.len())]));
            }
        }
    }
    table.doubt_repairs(&cells, name, doubts);
    cells
}
