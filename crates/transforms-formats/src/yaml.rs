//! YAML input

use std::borrow::Cow;
use std::collections::HashMap;

use penstock_core::{Error, Result, quoted};
use penstock_documents::json::{Json, Path, Style};
use penstock_documents::yaml;
use penstock_files::charset::Charset;
use penstock_hop_model::Element;
use penstock_hop_pipeline::file_list::{self, FileEntry};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Decimal, Value, ValueType, Zone};
use penstock_transforms_files::input_files::Fact;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::reading::settings::value_field;
use crate::reading::{Cell, Document, Format, Outline, Part, Reading, Rows};

/// Gives rows for each YAML document, with the matches of each field's JSONPath. A single match is repeated.
///
/// # Differences from Hop
///
/// - Every item of a top-level list is read, not only the first.
/// - A key that a document or an item lacks gives a null in its place.
///
/// # Limits
///
/// - A file may take up to 1 GB, and its aliases may stand for a million values or 256 MiB.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct YamlInput {
    /// The files, and the folders to look in.
    #[serde(rename = "files/file")]
    entries: Vec<FileEntry>,
    /// Takes a text from each incoming row, and passes the row's fields on.
    #[serde(rename = "IsInFields")]
    is_in_field: bool,
    /// The incoming field.
    #[serde(rename = "YamlField")]
    source: String,
    /// That field names a file.
    #[serde(rename = "IsAFile")]
    names_file: bool,
    /// The files' character set.
    encoding: String,
    /// Skips files of no bytes.
    #[serde(rename = "IsIgnoreEmptyFile")]
    skips_empty: bool,
    /// Finding no file is no error.
    #[serde(rename = "doNotFailIfNoFile")]
    allows_no_files: bool,
    /// Adds each file to the result files.
    addresultfile: bool,
    /// The most rows to give; 0 for all.
    limit: i64,
    /// The fields to fill.
    #[serde(rename = "fields/field")]
    fields: Vec<YamlField>,
    /// Adds the file's full name.
    include: bool,
    /// The name of the field with it.
    include_field: String,
    /// Adds the row's number.
    rownum: bool,
    /// The name of the field with it.
    rownum_field: String,
}

value_field! {
    YamlField ["name" "type" "format" "length" "precision" "currency" "decimal" "group" "trim_type" "repeat"] {
    /// Where its values are.
    #[schemars(extend("inject" = "path"))]
    path: String,
    }
}

impl Transform for YamlInput {
    fn upgrade(element: &mut Element) {
        file_list::upgrade(element, Some("files"));
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let field = |own: &YamlField| {
            let path = cx.resolve(&if own.path.is_empty() {
                "$".to_owned()
            } else {
                own.path.replace("$[", "$.[")
            });
            Ok(([Path::new(&path)?, Path::new(&path.replace("$.[*]", "$"))?], own.kind))
        };
        let mut parts = Vec::from_iter(self.fields.iter().map(|own| own.part(cx)));
        parts.extend(self.include.then(|| Part::fact(Fact::Name, cx.resolve(&self.include_field))));
        parts.extend(self.rownum.then(|| Part::row_number(cx.resolve(&self.rownum_field))));
        let reading = Reading {
            entries: &self.entries,
            field: self.is_in_field.then_some(&self.source),
            field_names_file: self.names_file,
            skips_empty_files: self.skips_empty,
            allows_no_files: self.allows_no_files,
            adds_results: self.addresultfile,
            limit: self.limit,
            parts,
            code: "YamlInput001",
            ..Reading::default()
        };
        let fields = self.fields.iter().map(field).collect::<Result<_>>()?;
        reading.step(
            cx,
            Selecting {
                fields,
                written: self.fields.iter().map(|own| own.path.clone()).collect(),
                charset: Charset::named(&cx.resolve(&self.encoding))?,
                zone: cx.rules().zone,
            },
        )
    }
}

struct Selecting {
    /// The paths within a document, and within an item of a top-level list.
    fields: Vec<([Path; 2], ValueType)>,
    written: Vec<String>,
    charset: Charset,
    zone: Zone,
}

/// How scalars were written that YAML reads as something else, by what it reads.
#[derive(Default)]
struct Spellings(HashMap<String, String>);

impl Spellings {
    fn key<'a>(read: &'a Json) -> Option<Cow<'a, str>> {
        match read {
            Json::Number(text) => Some(Cow::Borrowed(text)),
            Json::Boolean(own) => Some(if *own { "true" } else { "false" }.into()),
            Json::Time(millis) => Some(format!("{millis} ms").into()),
            _ => None,
        }
    }

    fn note(&mut self, written: &str, read: &Json) {
        if let Some(key) = Self::key(read).filter(|key| !key.eq_ignore_ascii_case(written)) {
            self.0.entry(key.into_owned()).or_insert_with(|| written.to_owned());
        }
    }

    /// For a field of `kind`. A number only minds another base.
    fn changed(&self, read: &Json, kind: ValueType) -> Option<&str> {
        let written = self.0.get(&*Self::key(read)?)?;
        let is_octal = || matches!(written.as_bytes(), [b'0', b'0'..=b'9', _, ..]);
        let differs = || written.parse().ok() != read.as_double();
        (kind.or(ValueType::String) == ValueType::String
            || (kind.is_numeric() && is_octal() && differs()))
        .then_some(written)
    }
}

impl Format for Selecting {
    fn read(&self, document: &Document, rows: &mut Rows) -> Result<()> {
        let mut spellings = Spellings::default();
        let documents = document.with_text(&self.charset, |text| {
            yaml::parse(text, |written, read| spellings.note(written, read))
        })?;
        let mut is_sample = rows.is_sample();
        let mut push =
            |json, path| self.push(json, path, std::mem::take(&mut is_sample), &spellings, rows);
        documents.iter().try_for_each(|own| match own {
            Json::Null => Ok(()),
            Json::Array(items) => items.iter().try_for_each(|item| push(item, 1)),
            _ => push(own, 0),
        })
    }
}

impl Selecting {
    fn push(
        &self,
        json: &Json,
        path: usize,
        is_sample: bool,
        spellings: &Spellings,
        rows: &mut Rows,
    ) -> Result<()> {
        if !matches!(json, Json::Object(_)) {
            return rows.push(self.fields.first().map(|(_, kind)| self.cell(json, *kind)));
        }
        let matches = |(paths, _): &([Path; 2], _)| {
            let mut found = Vec::new();
            // An item that lacks the key keeps its place, so that the fields stay aligned.
            paths[path].select(json, !paths[path].descends(), &mut found);
            match found[..] {
                [Cow::Borrowed(Json::Array(items))] if paths[path].is_definite() => {
                    items.iter().map(Cow::Borrowed).collect()
                }
                _ => found,
            }
        };
        let lists = Vec::from_iter(self.fields.iter().map(matches));
        if is_sample {
            let paths = self.written.iter().zip(&self.fields).zip(&lists);
            let paths = paths.map(|((text, (own, _)), list)| (&**text, &own[path], &list[..]));
            rows.warn("path", || Outline::doubt_json(json, paths));
        }
        if !spellings.0.is_empty() {
            rows.warn("spelling", || self.doubt_spelling(&lists, spellings));
        }
        (0..lists.iter().map(Vec::len).max().unwrap_or(0).max(1)).try_for_each(|row| {
            rows.push(lists.iter().zip(&self.fields).map(|(list, (_, kind))| {
                list.get(if list.len() == 1 { 0 } else { row })
                    .map_or(Cell::Null, |own| self.cell(own, *kind))
            }))
        })
    }

    fn doubt_spelling(&self, lists: &[Vec<Cow<Json>>], spellings: &Spellings) -> Option<Error> {
        let (written, read) = lists.iter().zip(&self.fields).find_map(|(list, (_, kind))| {
            list.iter().find_map(|read| Some((spellings.changed(read, *kind)?, read)))
        })?;
        let (written, read) = (quoted(written), quoted(&self.text(read, [""; 4])));
        let warning = Error::warning(format!("as in Hop, YAML's {written} is read as {read}"));
        Some(warning.hint("put quotes around it in the file to keep it as it is written"))
    }

    fn cell(&self, json: &Json, kind: ValueType) -> Cell<'static> {
        let text = self.text(json, ["{", ":  ", ",", "}"]);
        let whole = || {
            text.parse().ok().or(json
                .as_double()
                .filter(|own| own.abs() < i64::MAX as f64)
                .map(|own| own as i64))
        };
        let value = match (json, kind) {
            (Json::Null, _) => return Cell::Null,
            (Json::Boolean(own), ValueType::Boolean) => Some(Value::Boolean(*own)),
            (Json::Time(millis), ValueType::Date) => Some(Value::Date(*millis)),
            (Json::Time(millis), ValueType::Timestamp) => {
                Some(Value::Timestamp(i128::from(*millis) * 1_000_000))
            }
            (_, ValueType::Integer) => whole().map(Value::Integer),
            (_, ValueType::Number) => text.trim().parse().ok().map(Value::Number),
            (_, ValueType::BigNumber) => Decimal::parse(&text).ok().map(Value::BigNumber),
            (_, ValueType::Json) => Some(Value::String(json.spelled(Style::Compact))),
            _ => return Cell::text(text),
        };
        value.ok_or_else(|| Error::bad_value(format!("{} is no {kind}", quoted(&text)))).into()
    }

    /// An object is spelled with `signs`, and as Java does once it is within a list.
    fn text(&self, json: &Json, signs: [&str; 4]) -> String {
        match json {
            Json::Time(millis) => Value::Date(*millis).to_java_string(self.zone),
            Json::Number(text) => text.to_string(),
            Json::Array(items) => format!(
                "[{}]",
                Vec::from_iter(items.iter().map(|own| self.text(own, ["{", "=", ", ", "}"])))
                    .join(", ")
            ),
            Json::Object(members) => {
                let members = Vec::from_iter(
                    members
                        .iter()
                        .map(|(name, own)| format!("{name}{}{}", signs[1], self.text(own, signs))),
                );
                [signs[0], &members.join(signs[2]), signs[3]].concat()
            }
            _ => json.plain(Style::Compact).into_owned(),
        }
    }
}
