//! Notices when the start of a delimited file is not what its settings describe.

use penstock_core::{Error, Failures, quoted};

use super::rows::{self, LINES_SEARCHED, Line};
use super::{Chunk, Dialect, Record, scan};

const USUAL_SEPARATORS: [&str; 4] = [",", ";", "\t", "|"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// The file holds zero bytes, as UTF-16 and packed files do.
    NotText,
    /// The file is UTF-8, and is read as something else.
    Utf8,
    Separator {
        set: String,
        likely: &'static str,
    },
    /// The names of the fields are on this line, which is read as data.
    HeaderAsData {
        line: u64,
    },
    /// The first line is Excel's `sep=;`.
    SeparatorNote,
    /// The line that is taken for the header is a row.
    NoHeader,
    SecondHeader {
        line: u64,
    },
    /// The last row adds up the others.
    Total,
    /// The header has this field's name at another place. Both count from 1.
    Order {
        name: String,
        field: usize,
        column: usize,
    },
    FewColumns {
        columns: usize,
        fields: usize,
    },
}

/// Compares a file's last header line, if it has one, and the `data` after it with `names`.
pub fn misfit(
    header: Option<&[u8]>,
    data: &Chunk,
    names: &[String],
    dialect: &Dialect,
) -> Option<Misfit> {
    let lines = || header.into_iter().chain(first_records(data).map(|record| data.bytes(record)));
    let first = lines().next()?;
    if first.iter().filter(|&&byte| byte == 0).count() > 1 && dialect.separator != "\0" {
        return Some(Misfit::NotText);
    }
    if is_separator_note(first) {
        return Some(Misfit::SeparatorNote);
    }
    let titles = header.map(|line| cells(line, dialect));
    if titles.as_ref().is_some_and(|titles| rows::starts_with_names(titles, names)) {
        return None;
    }
    if names.len() > 1 && lines().all(|line| dialect.count_fields(line) < names.len()) {
        let splits_into = |separator: &&str| {
            let other = Dialect { separator: (*separator).to_owned(), ..dialect.clone() };
            lines().any(|line| other.count_fields(line) >= names.len())
        };
        if let Some(likely) = USUAL_SEPARATORS.into_iter().find(splits_into) {
            return Some(Misfit::Separator { set: dialect.separator.clone(), likely });
        }
    }
    rows::against_names(titles.as_deref(), &first_lines(data, dialect), names)
}

/// For a file whose `header` gives the columns their names.
pub fn header_misfit(header: &[u8], data: &Chunk, dialect: &Dialect) -> Option<Misfit> {
    let titles = cells(header, dialect);
    // These two have warnings of their own.
    let is_unsplit = matches!(&titles[..], [only] if only.contains([';', '\t', '|']));
    if is_unsplit || is_separator_note(header) {
        return None;
    }
    rows::odd_header(&titles, &first_lines(data, dialect))
}

/// Looks at the last record only, unless that is labelled as a total.
pub fn doubt_total(data: &Chunk, dialect: &Dialect, doubts: &mut Failures) {
    let cells = |record| cells(data.bytes(record), dialect);
    if let Some((last, above)) = data.records.split_last()
        && rows::is_total(&cells(last), above.iter().filter(|own| !own.is_empty()).map(cells))
    {
        doubts.doubt("total", above.len(), || Misfit::Total.to_warning());
    }
}

fn is_separator_note(line: &[u8]) -> bool {
    matches!(line, [b's', b'e', b'p', b'=', _] | [b'"', b's', b'e', b'p', b'=', _, b'"'])
}

fn first_records(data: &Chunk) -> impl Iterator<Item = &Record> {
    data.records.iter().filter(|record| !record.is_empty()).take(LINES_SEARCHED)
}

fn first_lines(data: &Chunk, dialect: &Dialect) -> Vec<Line> {
    let line = |record| Line {
        number: data.position(record).line.unwrap_or_default(),
        cells: cells(data.bytes(record), dialect),
    };
    first_records(data).map(line).collect()
}

/// Without the spaces and quotes around them.
fn cells(line: &[u8], dialect: &Dialect) -> Vec<String> {
    let is_margin = |letter: char| letter.is_whitespace() || dialect.quote.contains(letter);
    let cell = |bytes| String::from_utf8_lossy(bytes).trim_matches(is_margin).to_owned();
    let (mut cells, mut start) = (Vec::new(), 0);
    scan::record(line, 0, dialect, |at| {
        cells.push(cell(&line[start..at]));
        start = at + dialect.separator.len();
    });
    cells.push(cell(&line[start..]));
    cells
}

impl Misfit {
    pub fn to_warning(&self) -> Error {
        let (message, hint) = match self {
            Self::NotText => (
                "the file does not look like text in the encoding that is set".to_owned(),
                "set the encoding, such as UTF-16LE, or the compression".to_owned(),
            ),
            Self::Utf8 => (
                "the file seems to be UTF-8, but another encoding is set".to_owned(),
                "set the encoding to UTF-8".to_owned(),
            ),
            Self::Separator { set, likely } => (
                format!(
                    "the separator is set to {}, but the file seems to use {likely:?}",
                    quoted(set)
                ),
                format!("set the separator to {likely:?}"),
            ),
            Self::HeaderAsData { line } => (
                format!("the header seems to be on line {line}, which is read as data"),
                "remove any title above the header, and set how many header lines there are"
                    .to_owned(),
            ),
            Self::SeparatorNote => (
                "the first line is Excel's note of the separator, and is read as part of the table"
                    .to_owned(),
                "remove the line with sep=, or skip it".to_owned(),
            ),
            Self::NoHeader => (
                "the header looks like a row of data, and is not read as one".to_owned(),
                "if there is no header, turn that setting off".to_owned(),
            ),
            Self::SecondHeader { line } => (
                format!("line {line} looks like a second header, and is read as data"),
                "keep one line of names above the rows".to_owned(),
            ),
            Self::Total => (
                "this row looks like a total of the others, and is read as data".to_owned(),
                "remove it or filter it out, or sums will count everything twice".to_owned(),
            ),
            Self::Order { name, field, column } => (
                format!(
                    "field {name:?} is read from column {field}, but the header has it in column {column}"
                ),
                "columns are taken by position, so list the fields in the file's order".to_owned(),
            ),
            Self::FewColumns { columns, fields } => (
                format!("the header has only {columns} of {fields} fields"),
                "check the separator, and that no title stands above the header".to_owned(),
            ),
        };
        Error::warning(message).hint(hint)
    }
}
