//! "Get fields": the names, types and masks that the start of a sample file suggests.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use chrono::{NaiveDate, NaiveDateTime};
use indexmap::IndexMap;
use penstock_core::{Error, Result, quoted};
use penstock_documents::workbook::{Content, Workbook};
use penstock_files::compression::Compression;
use penstock_hop_model::{Variables, data_path};
use penstock_studio::answers::Guesses;
use penstock_studio::protocol::{SampleFile, SampleFormat};
use serde_json::Value;

const SAMPLED_ROWS: usize = 10_000;
const SAMPLED_TEXT_BYTES: u64 = 4 << 20;
/// A document can only be read whole.
const MOST_DOCUMENT_BYTES: u64 = 64 << 20;

/// Each as Java and as chrono write it.
const DATE_MASKS: [(&str, &str); 9] = [
    ("yyyy-MM-dd", "%Y-%m-%d"),
    ("yyyy-MM-dd HH:mm:ss", "%Y-%m-%d %H:%M:%S"),
    ("yyyy-MM-dd'T'HH:mm:ss", "%Y-%m-%dT%H:%M:%S"),
    ("yyyy-MM-dd HH:mm:ss.SSS", "%Y-%m-%d %H:%M:%S%.3f"),
    ("yyyy/MM/dd", "%Y/%m/%d"),
    ("yyyy/MM/dd HH:mm:ss.SSS", "%Y/%m/%d %H:%M:%S%.3f"),
    ("dd.MM.yyyy", "%d.%m.%Y"),
    ("MM/dd/yyyy", "%m/%d/%Y"),
    ("dd/MM/yyyy", "%d/%m/%Y"),
];

type Guess = BTreeMap<String, String>;

pub fn fields(sample: &SampleFile, variables: &Variables) -> Result<Guesses> {
    let setting = |own: &Option<String>| variables.resolve(own.as_deref().unwrap_or_default());
    let path = data_path(&variables.try_resolve(&sample.name)?)?;
    let read = |limit: u64| {
        let (compression, mut bytes) =
            (Compression::named(&setting(&sample.compression))?, Vec::new());
        let read = compression.open(&path)?.take(limit + 1).read_to_end(&mut bytes);
        read.map(|_| bytes).map_err(|cause| Error::io("read", &path, cause))
    };
    let whole = || {
        let too_large = || Error::limit("a sample document may have up to 64 MB");
        Some(read(MOST_DOCUMENT_BYTES)?)
            .filter(|own| own.len() as u64 <= MOST_DOCUMENT_BYTES)
            .ok_or_else(too_large)
    };
    let guesses = match sample.format {
        SampleFormat::Delimited => {
            let text = decode(read(SAMPLED_TEXT_BYTES)?, &setting(&sample.encoding))?;
            delimited(
                &text,
                &setting(&sample.separator),
                &setting(&sample.enclosure),
                sample.header,
            )?
        }
        SampleFormat::Json => json(&whole()?, &path)?,
        SampleFormat::Workbook => workbook(whole()?, &setting(&sample.sheet), sample.header)?,
    };
    let empty = || Error::invalid(format!("{} shows no fields", path.display()));
    Some(guesses).filter(|own| !own.is_empty()).ok_or_else(empty)
}

/// Drops the last line of a text that was cut.
fn decode(bytes: Vec<u8>, label: &str) -> Result<String> {
    let encoding =
        encoding_rs::Encoding::for_label(if label.is_empty() { "UTF-8" } else { label }.as_bytes());
    let unknown =
        || Error::unsupported(format!("getting fields in the encoding {}", quoted(label)));
    let (text, ..) = encoding.ok_or_else(unknown)?.decode(&bytes);
    let end = text.rfind('\n').filter(|_| bytes.len() as u64 > SAMPLED_TEXT_BYTES);
    Ok(text[..end.unwrap_or(text.len())].to_owned())
}

fn delimited(text: &str, separator: &str, enclosure: &str, has_header: bool) -> Result<Guesses> {
    let (&[separator], quote @ ([] | [_])) = (separator.as_bytes(), enclosure.as_bytes()) else {
        let error =
            Error::unsupported("getting fields needs a separator and an enclosure of one byte");
        return Err(error.hint("set the separator, or list the fields by hand"));
    };
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).delimiter(separator).quoting(!quote.is_empty());
    let reader = reader.quote(quote.first().copied().unwrap_or(b'"')).from_reader(text.as_bytes());
    let records = Vec::from_iter(reader.into_records().map_while(Result::ok).take(SAMPLED_ROWS));
    let names = records.first().into_iter().flatten().enumerate();
    let guesses = names.map(|(index, name)| {
        let values = records.iter().skip(has_header.into()).filter_map(|own| own.get(index));
        named(Some(name).filter(|_| has_header), index, of_texts(&Vec::from_iter(values)))
    });
    Ok(guesses.collect())
}

fn named(name: Option<&str>, index: usize, mut guess: Guess) -> Guess {
    let name = name.map(str::trim).filter(|own| !own.is_empty());
    guess.insert("name".into(), name.map_or(format!("field_{}", index + 1), str::to_owned));
    guess
}

fn guess<const N: usize>(settings: [(&str, &str); N]) -> Guess {
    settings.map(|(tag, value)| (tag.to_owned(), value.to_owned())).into()
}

/// The narrowest type that loses nothing of any value. Leading zeros make a code, and no number.
fn of_texts(texts: &[&str]) -> Guess {
    let values = Vec::from_iter(texts.iter().map(|own| own.trim()).filter(|own| !own.is_empty()));
    let all =
        |test: &dyn Fn(&str) -> bool| !values.is_empty() && values.iter().all(|own| test(own));
    let are_digits = |text: &str| !text.is_empty() && text.bytes().all(|own| own.is_ascii_digit());
    let is_decimal = |text: &str, point: char| {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (whole, fraction) = unsigned.split_once(point).unwrap_or((unsigned, "0"));
        are_digits(whole) && are_digits(fraction) && (whole == "0" || !whole.starts_with('0'))
    };
    // chrono would take 26 for a year.
    let is_date = |text: &str, mask: &str| {
        let has_year = text.split(|own: char| !own.is_ascii_digit()).any(|own| own.len() == 4);
        has_year
            && (NaiveDateTime::parse_from_str(text, mask).is_ok()
                || (!mask.contains("%H") && NaiveDate::parse_from_str(text, mask).is_ok()))
    };
    let mut found = if all(&|own| is_decimal(own, '.') && own.parse::<i64>().is_ok()) {
        guess([("type", "Integer"), ("format", "#")])
    } else if let Some(point) = ['.', ','].into_iter().find(|&at| all(&|own| is_decimal(own, at))) {
        let decimals = values.iter().filter_map(|own| Some(own.split_once(point)?.1.len())).max();
        let mask = decimals.map_or("0".to_owned(), |count| format!("0.{}", "0".repeat(count)));
        let kind = if all(&|own| own.len() <= 16) { "Number" } else { "BigNumber" };
        let [decimal, group] = if point == '.' { [".", ","] } else { [",", "."] };
        guess([("type", kind), ("format", &mask), ("decimal", decimal), ("group", group)])
    } else if let Some((mask, _)) = DATE_MASKS.iter().find(|mask| all(&|own| is_date(own, mask.1)))
    {
        guess([("type", "Date"), ("format", mask)])
    } else if all(&|own| own.eq_ignore_ascii_case("true") || own.eq_ignore_ascii_case("false")) {
        guess([("type", "Boolean")])
    } else {
        return guess([("type", "String")]);
    };
    if texts.iter().any(|own| own.trim() != *own) {
        found.insert("trim_type".into(), "both".into());
    }
    found
}

/// The records are the document, its elements, or those of its first member that lists objects.
fn json(bytes: &[u8], path: &Path) -> Result<Guesses> {
    let document: Value =
        serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes))
            .map_err(|cause| Error::bad_value(format!("{} is no JSON: {cause}", path.display())))?;
    let mut members = document.as_object().into_iter().flatten();
    let (start, records) = match (&document, members.find(|(_, own)| own[0].is_object())) {
        (Value::Array(records), _) => ("$[*]".to_owned(), &records[..]),
        (_, Some((name, Value::Array(records)))) => (format!("${}[*]", step(name)), &records[..]),
        _ => ("$".to_owned(), std::slice::from_ref(&document)),
    };
    let mut leaves = IndexMap::new();
    records.iter().take(SAMPLED_ROWS).for_each(|own| gather(own, "", &start, &mut leaves));
    let guesses = leaves.into_iter().enumerate().map(|(index, (path, (name, values)))| {
        let all =
            |test: fn(&Value) -> bool| !values.is_empty() && values.iter().all(|own| test(own));
        let tests = [
            ("Integer", all(Value::is_i64)),
            ("Number", all(Value::is_number)),
            ("Boolean", all(Value::is_boolean)),
        ];
        let kind = tests.iter().find(|own| own.1).map_or("String", |own| own.0);
        named(Some(&name), index, guess([("type", kind), ("path", &path)]))
    });
    Ok(guesses.collect())
}

/// By JSONPath, a field's name and those of its values that are not null.
type Leaves<'a> = IndexMap<String, (String, Vec<&'a Value>)>;

fn gather<'a>(value: &'a Value, name: &str, path: &str, leaves: &mut Leaves<'a>) {
    let Value::Object(members) = value else {
        let leaf = leaves.entry(path.to_owned()).or_insert((name.to_owned(), Vec::new()));
        return leaf.1.extend(Some(value).filter(|own| !own.is_null()));
    };
    for (key, member) in members {
        let name = if name.is_empty() { key.clone() } else { format!("{name}_{key}") };
        gather(member, &name, &format!("{path}{}", step(key)), leaves);
    }
}

fn step(key: &str) -> String {
    match !key.is_empty() && key.chars().all(|own| own.is_ascii_alphanumeric() || own == '_') {
        true => format!(".{key}"),
        false => format!("['{}']", key.replace('\\', "\\\\").replace('\'', "\\'")),
    }
}

fn workbook(bytes: Vec<u8>, sheet: &str, has_header: bool) -> Result<Guesses> {
    let mut book = Workbook::open(bytes, "")?;
    let first = book.sheet_names().into_iter().next().unwrap_or_default();
    let sheet = book.sheet(if sheet.is_empty() { &first } else { sheet })?;
    let guesses = (0..sheet.columns().end).map(|column| {
        let rows = (u32::from(has_header)..sheet.height()).take(SAMPLED_ROWS);
        let kinds = rows.filter_map(|row| match sheet.content(row, column) {
            Content::Empty => None,
            Content::Text(_) => Some("String"),
            Content::Number(_) => Some("Number"),
            Content::Boolean(_) => Some("Boolean"),
            Content::Time(_) | Content::Clock { .. } => Some("Date"),
        });
        let kind = kinds.reduce(|a, b| if a == b { a } else { "String" }).unwrap_or("String");
        let name = match sheet.content(0, column) {
            Content::Text(name) if has_header => Some(name),
            _ => None,
        };
        named(name, column as usize, guess([("type", kind)]))
    });
    Ok(guesses.collect())
}
