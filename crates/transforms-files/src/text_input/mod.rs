//! The transforms that read delimited and fixed-width text.

pub mod columns;
mod csv;
mod field;
pub mod fit;
mod text_file;

use penstock_hop_pipeline::Plugin;

pub const TRANSFORMS: &[Plugin] = &[
    Plugin::new::<csv::CsvInput>(&["CSVInput"]),
    Plugin::new::<text_file::TextFileInput>(&["TextFileInput2", "TextFileInput"]),
];

/// A file with many fields is read in larger chunks, so that a batch still has many rows.
pub fn chunk_bytes(fields: usize) -> usize {
    (fields * (8 << 10)).clamp(512 << 10, 4 << 20)
}
