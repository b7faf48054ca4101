//! File metadata

mod layout;
mod types;

use std::io::Read;

use penstock_core::{Error, Result};
use penstock_files::charset::Charset;
use penstock_hop_pipeline::file_list::FileEntry;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Field, Rules, Value, ValueType, non_empty};
use penstock_transforms_files::input_files;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::reading::{Cell, Document, Format, Part, Reading, Rows};

const MOST_READ: u64 = 64 << 20;
const FIELDS: [(&[&str], ValueType); 6] = [
    (&["charset", "delimiter", "enclosure"], ValueType::String),
    (&["field_count", "skip_header_lines", "skip_footer_lines"], ValueType::Integer),
    (&["header_line_present"], ValueType::Boolean),
    (&["name", "type"], ValueType::String),
    (&["length", "precision"], ValueType::Integer),
    (&["mask", "decimal_symbol", "grouping_symbol"], ValueType::String),
];

/// Guesses the layout of a delimited text file, and gives a row for each of its columns.
///
/// # Differences from Hop
///
/// - The character set is ASCII, UTF-8, UTF-16 if the file is marked so, or else the default one.
/// - A missing file is an error.
///
/// # Limits
///
/// - It reads the first 64 MB at most.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileMetadata {
    /// The file.
    #[serde(rename = "fileName")]
    #[schemars(extend("inject" = "fileName"))]
    name: String,
    /// Takes a file from each incoming row, and passes the row's fields on.
    #[serde(rename = "filenameInField")]
    #[schemars(extend("inject" = "filenameInField"))]
    is_named_by_field: bool,
    /// The incoming field with its name.
    #[serde(rename = "fileNameField")]
    #[schemars(extend("inject" = "fileNameField"))]
    name_field: String,
    /// How many lines to look at; 0 for all.
    #[serde(rename = "limitRows")]
    #[schemars(extend("inject" = "limitRows"))]
    limit: String,
    /// The default character set.
    #[serde(rename = "defaultCharset")]
    #[schemars(extend("inject" = "defaultCharset"))]
    charset: String,
    /// The delimiters to try.
    #[serde(rename = "delimiterCandidate")]
    delimiters: Vec<Candidate>,
    /// The enclosures to try.
    #[serde(rename = "enclosureCandidate")]
    enclosures: Vec<Candidate>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Candidate {
    /// One character.
    candidate: String,
}

impl Transform for FileMetadata {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let letters = |all: &[Candidate]| {
            all.iter().filter_map(|own| cx.resolve(&own.candidate).parse().ok()).collect()
        };
        let guessing = Guessing {
            delimiters: letters(&self.delimiters),
            enclosures: letters(&self.enclosures),
            lines: cx
                .resolve(&self.limit)
                .trim()
                .parse()
                .ok()
                .filter(|own| *own > 0)
                .map_or(usize::MAX, |own: usize| own.saturating_add(1)),
            charset: non_empty(&cx.resolve(&self.charset)).unwrap_or("ISO-8859-1".into()),
            rules: cx.rules().clone(),
        };
        let reading = Reading {
            entries: &[FileEntry {
                name: self.name.clone(),
                required: true,
                ..FileEntry::default()
            }],
            field: self.is_named_by_field.then_some(&self.name_field),
            field_names_file: true,
            parts: FIELDS
                .iter()
                .flat_map(|(names, kind)| {
                    names.iter().map(|name| Part::cell(Field::new(*name, *kind)))
                })
                .collect(),
            ..Reading::default()
        };
        reading.step(cx, guessing)
    }
}

struct Guessing {
    delimiters: Vec<char>,
    enclosures: Vec<char>,
    lines: usize,
    charset: String,
    rules: Rules,
}

impl Format for Guessing {
    fn read(&self, document: &Document, rows: &mut Rows) -> Result<()> {
        let (Document::File(file, _), mut bytes) = (document, Vec::new()) else { return Ok(()) };
        input_files::open(file)?
            .take(MOST_READ)
            .read_to_end(&mut bytes)
            .map_err(|cause| Error::io("read", &file.path, cause))?;
        let charset = match &bytes[..] {
            [0xff, 0xfe, ..] => "UTF-16LE",
            [0xfe, 0xff, ..] => "UTF-16BE",
            all if all.is_ascii() => "US-ASCII",
            all if str::from_utf8(all).err().is_none_or(|own| own.error_len().is_none()) => "UTF-8",
            _ => &self.charset,
        };
        let text = Charset::named(charset)?.decode_file(&bytes);
        let lines = Vec::from_iter(text.lines().take(self.lines));
        let layout = layout::guess(&lines, &self.delimiters, &self.enclosures)
            .ok_or_else(|| Error::bad_value("none of the delimiters splits the lines evenly"))?;
        let table = Vec::from_iter(
            lines[layout.data.clone()]
                .iter()
                .filter_map(|line| layout::split(line, layout.delimiter, layout.enclosure)),
        );
        let typed = |from: usize| {
            Vec::from_iter((0..table[0].len()).map(|at| {
                types::guess(
                    &Vec::from_iter(table[from..].iter().map(|own| &*own[at])),
                    &self.rules,
                )
            }))
        };
        let (below, all) = (typed(1), typed(0));
        let has_header = below.iter().zip(&all).any(|(one, other)| one.kind != other.kind)
            || all.iter().all(|own| own.kind == ValueType::String);
        let size = |own: i32| usize::try_from(own).map_or(Cell::Null, Cell::integer);
        let optional = |own: Option<String>| own.map_or(Cell::Null, Cell::text);
        (if has_header { below } else { all }).into_iter().enumerate().try_for_each(
            |(at, field)| {
                rows.push([
                    Cell::text(charset),
                    Cell::text(layout.delimiter.to_string()),
                    Cell::text(String::from_iter(layout.enclosure)),
                    Cell::integer(table[0].len()),
                    Cell::integer(layout.data.start),
                    Cell::integer(lines.len() - layout.data.end),
                    Cell::Typed(Value::Boolean(has_header)),
                    Cell::text(if has_header {
                        table[0][at].trim().to_owned()
                    } else {
                        format!("field_{}", at + 1)
                    }),
                    Cell::text(field.kind.name()),
                    size(field.length),
                    size(field.precision),
                    optional(field.mask),
                    optional(field.decimal),
                    optional(field.group),
                ])
            },
        )
    }
}
