//! Notices when the start of a delimited file is not what its settings describe.

use std::collections::HashMap;

use penstock_core::{Error, quoted};

use super::{Chunk, Dialect, Record, scan};

const USUAL_SEPARATORS: [&str; 4] = [",", ";", "\t", "|"];

/// How far down a header is looked for.
const LINES_SEARCHED: usize = 12;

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
    let records = || data.records.iter().filter(|record| !record.is_empty()).take(LINES_SEARCHED);
    let lines = || header.into_iter().chain(records().map(|record| data.bytes(record)));
    let first = lines().next()?;
    if first.iter().filter(|&&byte| byte == 0).count() > 1 && dialect.separator != "\0" {
        return Some(Misfit::NotText);
    }
    let wanted: Vec<String> = names.iter().map(|name| comparable(name)).collect();
    let titles = header.map(|line| titles(line, dialect));
    if titles.as_ref().is_some_and(|titles| titles.starts_with(&wanted)) {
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
    let holds_names = |record: &&Record| {
        let titles = self::titles(data.bytes(record), dialect);
        let same = titles.iter().zip(&wanted).filter(|(a, b)| a == b && !a.is_empty()).count();
        same * 2 > wanted.len()
    };
    if let Some(line) = records().find(holds_names).and_then(|record| data.position(record).line) {
        return Some(Misfit::HeaderAsData { line });
    }
    let titles = titles?;
    let columns: HashMap<&String, usize> = titles.iter().zip(1..).collect();
    let moved = wanted.iter().enumerate().find_map(|(index, name)| {
        let column = *columns.get(name).filter(|_| titles.get(index) != Some(name))?;
        Some(Misfit::Order { name: names[index].clone(), field: index + 1, column })
    });
    let (columns, fields) = (titles.len(), names.len());
    moved.or((columns < fields).then_some(Misfit::FewColumns { columns, fields }))
}

fn titles(line: &[u8], dialect: &Dialect) -> Vec<String> {
    let title = |bytes| comparable(&String::from_utf8_lossy(bytes));
    let (mut titles, mut start) = (Vec::new(), 0);
    scan::record(line, 0, dialect, |at| {
        titles.push(title(&line[start..at]));
        start = at + dialect.separator.len();
    });
    titles.push(title(&line[start..]));
    titles
}

/// A name without its case, quotes, spaces and punctuation.
fn comparable(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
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
