//! Splitting text. The first three bytes choose the dialect and the size of a chunk.

use arrow::array::Array;
use penstock_core::Failures;
use penstock_files::charset::Charset;
use penstock_files::text::{Chunks, Dialect, Table};

type Row = (Option<u64>, Vec<Option<String>>);

/// A shared chunk has lost its index, and so goes through the exact scanner.
fn read(
    text: &[u8],
    dialect: &Dialect,
    chunk_bytes: usize,
    scans: bool,
) -> Result<Vec<Row>, String> {
    let reader = Box::new(std::io::Cursor::new(text.to_vec()));
    let mut rows = Vec::new();
    for chunk in Chunks::new(reader, "in.csv".into(), Charset::default(), dialect.clone())
        .with_chunk_bytes(chunk_bytes)
    {
        let chunk = chunk.map_err(|error| error.to_string())?;
        let table = Table::new(if scans { chunk.share() } else { chunk }, dialect);
        table.doubt_widths(2, 3, &mut Failures::new());
        let columns = [0, 1, 2, 3]
            .map(|index| table.cells(index, "field", &mut Failures::new()).into_array());
        columns.iter().for_each(|column| column.to_data().validate_full().unwrap());
        rows.extend((0..table.len()).map(|row| {
            let values =
                columns.iter().map(|own| own.is_valid(row).then(|| own.value(row).to_owned()));
            (table.locator().locate(row).line, values.collect())
        }));
    }
    Ok(rows)
}

pub fn split(input: &[u8]) {
    let [marks, flags, size, text @ ..] = input else { return };
    let pick = |choices: [&str; 4], shift: u8| choices[usize::from(marks >> shift & 3)].to_owned();
    let dialect = Dialect {
        separator: pick([",", "\t", "||", "é"], 0),
        quote: pick(["\"", "\"", "", "''"], 2),
        escape: pick(["", "", "\\", "^^"], 4),
        quoted_breaks: flags & 1 == 0,
        min_fields: usize::from(flags >> 1 & 3),
    };
    assert_eq!(
        read(text, &dialect, 1 << 16, false),
        read(text, &dialect, usize::from(*size) + 1, true)
    );
}
