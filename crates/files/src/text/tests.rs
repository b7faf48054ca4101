//! Holds the bitmap equal to the scanner, and any chunk size equal to any other.

use std::io::{self, Cursor};

use arrow::array::Array;
use penstock_core::{Failures, ShardSize};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::charset::Charset;

/// Each record's line and its first six fields.
type Rows = Vec<(u64, Vec<Option<String>>)>;

fn csv() -> Dialect {
    Dialect { separator: ",".into(), quote: "\"".into(), quoted_breaks: true, ..Dialect::default() }
}

fn chunks(bytes: &[u8], dialect: &Dialect, chunk_bytes: usize) -> Chunks {
    let reader = Box::new(Cursor::new(bytes.to_vec()));
    Chunks::new(reader, "in.csv".into(), Charset::default(), dialect.clone())
        .with_chunk_bytes(chunk_bytes)
}

fn read(chunks: Chunks, dialect: &Dialect, use_bitmap: bool) -> Result<Rows, String> {
    let mut rows = Rows::new();
    for chunk in chunks {
        let mut chunk = chunk.map_err(|error| error.to_string())?;
        chunk.bitmap.take_if(|_| !use_bitmap);
        let table = Table::new(chunk, dialect);
        let column = |index| table.cells(index, "field", &mut Failures::new()).into_array();
        let columns: Vec<_> = (0..6).map(column).collect();
        columns.iter().for_each(|column| column.to_data().validate_full().unwrap());
        rows.extend((0..table.len()).map(|row| {
            let values = columns.iter().map(|c| c.is_valid(row).then(|| c.value(row).to_owned()));
            (table.locator().locate(row).line.unwrap(), values.collect())
        }));
    }
    Ok(rows)
}

fn pick<'a>(random: &mut StdRng, choices: &[&'a str]) -> &'a str {
    choices[random.random_range(0..choices.len())]
}

/// Well-formed text, and the rows that it holds.
fn tidy_file(random: &mut StdRng) -> (String, Rows) {
    const PIECES: [&str; 9] = ["a", "é", "some longer text", "12", " ", ",", "\"", "\n", "x\r\n"];
    let (mut text, mut rows) = (String::new(), Rows::new());
    let pieces = &PIECES[..random.random_range(5..=PIECES.len())];
    for _ in 0..random.random_range(0..20) {
        let line = 1 + u64::from(scan::count_breaks(text.as_bytes()));
        let mut values = vec![None; 6];
        for (index, slot) in values.iter_mut().enumerate().take(random.random_range(2..=6)) {
            let value: String =
                (0..random.random_range(0..4)).map(|_| pick(random, pieces)).collect();
            text += if index == 0 { "" } else { "," };
            match value.contains([',', '"', '\n']) || random.random_bool(0.2) {
                true => text += &format!("\"{}\"", value.replace('"', "\"\"")),
                false => text += &value,
            }
            *slot = Some(value);
        }
        text += pick(random, &["\n", "\r\n", "\r"]);
        rows.push((line, values));
    }
    if random.random_bool(0.3) {
        text.truncate(text.trim_end_matches(['\r', '\n']).len());
    }
    (text, rows)
}

#[test]
fn well_formed_text_reads_back_at_any_chunk_size() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..400 {
        let (text, rows) = tidy_file(&mut random);
        assert!(bitmap::find_records(text.as_bytes(), &csv()).is_some(), "{text:?}");
        let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16());
        let utf16: Vec<u8> = utf16.flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16] {
            let chunks = chunks(bytes, &csv(), random.random_range(1..400));
            assert_eq!(read(chunks, &csv(), true).as_ref(), Ok(&rows), "{text:?}");
        }
    }
}

#[test]
fn the_bitmap_agrees_with_the_scanner_on_any_text() {
    let mut random = StdRng::seed_from_u64(2);
    for _ in 0..2000 {
        let mut bytes = tidy_file(&mut random).0.into_bytes();
        for _ in 0..random.random_range(0..4) {
            let noise = b"\",\n\r\\ \xFF"[random.random_range(0..7)];
            bytes.insert(random.random_range(0..=bytes.len()), noise);
        }
        let dialect = Dialect {
            separator: pick(&mut random, &[",", ",", ",", ", ", "é", ""]).into(),
            quote: pick(&mut random, &["\"", "\"", "\"", "\"a", ""]).into(),
            escape: pick(&mut random, &["", "", "\\"]).into(),
            quoted_breaks: random.random_bool(0.7),
            min_fields: random.random_range(0..4),
        };
        if let Some(fast) = bitmap::find_records(&bytes, &dialect) {
            let exact = scan::find_records(&bytes, &dialect);
            assert_eq!(fast.records, exact.records, "{dialect:?} {}", bytes.escape_ascii());
            assert_eq!((fast.length, fast.lines), (exact.length, exact.lines));
        }
        let whole = read(chunks(&bytes, &dialect, 1 << 16), &dialect, false);
        let cut = read(chunks(&bytes, &dialect, random.random_range(1..300)), &dialect, true);
        assert_eq!(cut, whole, "{dialect:?} {}", bytes.escape_ascii());
    }
}

#[test]
fn a_quote_that_never_closes_is_refused_at_the_limit() {
    let endless = io::Read::chain(Cursor::new("a,,b\n1,,\"2\n"), io::repeat(b'x'));
    let dialect = Dialect { separator: ",".repeat(2), ..csv() };
    let chunks = Chunks::new(Box::new(endless), "in.csv".into(), Charset::default(), dialect);
    let error = chunks.with_chunk_bytes(MAX_RECORD_BYTES).find_map(Result::err).unwrap();
    assert!(error.to_string().contains("not closed within 64 MB"), "{error}");
    assert_eq!(error.data.as_ref().and_then(|position| position.line), Some(2));
}

#[test]
fn shards_hold_each_row_once_with_its_line() {
    let mut random = StdRng::seed_from_u64(3);
    let folder = tempfile::tempdir().unwrap();
    let paths = [folder.path().join("a.csv"), folder.path().join("b.csv")];
    let open = |path: &std::path::Path| chunks(&std::fs::read(path).unwrap(), &csv(), 150);
    let mut most_parts = 0;
    for _ in 0..200 {
        let mut whole = Rows::new();
        for path in &paths {
            let (text, rows) = tidy_file(&mut random);
            std::fs::write(path, format!("{}{text}", pick(&mut random, &["", "\u{feff}"])))
                .unwrap();
            whole.extend(rows);
        }
        let size = ShardSize { most_shards: random.random_range(1..60), least_bytes: 1 };
        let shards = cut_files(&paths, size, |path, cutter| {
            let mut chunks = open(path);
            while let Some(chunk) = chunks.next() {
                assert!(cutter.show(&chunks, &chunk?));
            }
            Ok(())
        });
        let parts = shards.filter(|shards| shards.len() <= size.most_shards + 1).unwrap().concat();
        let (mut rows, mut file_start) = (Rows::new(), 0);
        for part in &parts {
            let mut chunks = open(part.name.as_ref());
            match part.start {
                0 => file_start = rows.len(),
                _ => drop(chunks.next()),
            }
            assert_eq!(part.rows_before as usize, rows.len() - file_start);
            chunks.enter(part).unwrap();
            rows.extend(read(chunks, &csv(), true).unwrap());
        }
        assert_eq!(rows, whole);
        most_parts = most_parts.max(parts.len());
    }
    assert!(most_parts > 20);
}
