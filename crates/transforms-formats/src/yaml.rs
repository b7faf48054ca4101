//! YAML input

use std::borrow::Cow;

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
use crate::reading::{Cell, Document, Format, Part, Reading, Rows};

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
    #[serde(rename = "encoding")]
    encoding: String,
    /// Skips files of no bytes.
    #[serde(rename = "IsIgnoreEmptyFile")]
    skips_empty: bool,
    /// Finding no file is no error.
    #[serde(rename = "doNotFailIfNoFile")]
    allows_no_files: bool,
    /// Adds each file to the result files.
    #[serde(rename = "addresultfile")]
    addresultfile: bool,
    /// The most rows to give; 0 for all.
    #[serde(rename = "limit")]
    limit: i64,
    /// The fields to fill.
    #[serde(rename = "fields/field")]
    fields: Vec<YamlField>,
    /// Adds the file's full name.
    #[serde(rename = "include")]
    include: bool,
    /// The name of the field with it.
    #[serde(rename = "include_field")]
    include_field: String,
    /// Adds the row's number.
    #[serde(rename = "rownum")]
    rownum: bool,
    /// The name of the field with it.
    #[serde(rename = "rownum_field")]
    rownum_field: String,
}

value_field! {
    YamlField ["name" "type" "format" "length" "precision" "currency" "decimal" "group" "trim_type" "repeat"] {
    /// Where its values are.
    #[serde(rename = "path")]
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
                charset: Charset::named(&cx.resolve(&self.encoding))?,
                zone: cx.rules().zone,
            },
        )
    }
}

struct Selecting {
    /// The paths within a document, and within an item of a top-level list.
    fields: Vec<([Path; 2], ValueType)>,
    charset: Charset,
    zone: Zone,
}

impl Format for Selecting {
    fn read(&self, document: &Document, rows: &mut Rows) -> Result<()> {
        document.with_text(&self.charset, yaml::parse)?.iter().try_for_each(|own| match own {
            Json::Null => Ok(()),
            Json::Array(items) => items.iter().try_for_each(|item| self.push(item, 1, rows)),
            _ => self.push(own, 0, rows),
        })
    }
}

impl Selecting {
    fn push(&self, json: &Json, path: usize, rows: &mut Rows) -> Result<()> {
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
        (0..lists.iter().map(Vec::len).max().unwrap_or(0).max(1)).try_for_each(|row| {
            rows.push(lists.iter().zip(&self.fields).map(|(list, (_, kind))| {
                list.get(if list.len() == 1 { 0 } else { row })
                    .map_or(Cell::Null, |own| self.cell(own, *kind))
            }))
        })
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
