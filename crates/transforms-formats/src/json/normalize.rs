//! JSON normalize input

use std::collections::HashMap;

use penstock_core::{Error, Result, quoted};
use penstock_documents::json::{Json, Path, Style};
use penstock_hop_model::Element;
use penstock_hop_pipeline::file_list;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::ValueType;
use schemars::JsonSchema;
use serde::Deserialize;

use super::source::JsonSource;
use super::values::{cell, with_json};
use crate::reading::{Cell, Document, Format, Outline, Rows};

/// Gives a row for each record of a JSON document. A field's path is the names that lead to it within the record.
///
/// # Limits
///
/// - A file may take up to 1 GB, and nest 200 levels deep.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct JsonNormalizeInput {
    #[serde(rename = ".")]
    source: JsonSource,
    /// The JSONPath of the records, or of their array.
    #[serde(rename = "recordPath")]
    #[schemars(extend("inject" = "recordPath"))]
    record_path: Option<String>,
    /// What stands between the names of a path; a dot by default.
    #[serde(rename = "fieldSeparator")]
    #[schemars(extend("inject" = "fieldSeparator"))]
    separator: Option<String>,
    /// Objects from this depth on are not taken apart; -1 for none.
    #[serde(rename = "maxFlattenDepth")]
    #[schemars(extend("inject" = "maxFlattenDepth"))]
    deepest: Option<i64>,
    /// What becomes of an array: `STRINGIFY`, `SINGLE_ELEMENT` or `ERROR`.
    #[serde(rename = "arrayHandling")]
    #[schemars(extend("inject" = "arrayHandling"))]
    arrays: Treatment,
    /// What becomes of those objects: `STRINGIFY`, `OMIT` or `ERROR`.
    #[serde(rename = "beyondDepthBehavior")]
    #[schemars(extend("inject" = "beyondDepthBehavior"))]
    deep_objects: Treatment,
    /// A record may lack a field. On by default.
    #[serde(rename = "ignoreMissingField")]
    #[schemars(extend("inject" = "ignoreMissingField"))]
    allows_missing: Option<bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Treatment {
    #[default]
    Stringify,
    SingleElement,
    Omit,
    Error,
}

impl Transform for JsonNormalizeInput {
    fn upgrade(element: &mut Element) {
        file_list::upgrade(element, Some("files"));
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        // Keeps `$[` from being read as a character code.
        let records = self
            .record_path
            .as_deref()
            .filter(|own| !own.is_empty())
            .unwrap_or("$")
            .replace("$[", "$.[");
        let flattening = Flattening {
            records: Path::new(&cx.resolve(&records))?,
            records_text: records.to_string(),
            fields: self.source.paths().map(|(path, kind)| (cx.resolve(path), kind)).collect(),
            separator: cx
                .resolve(self.separator.as_deref().filter(|own| !own.is_empty()).unwrap_or(".")),
            deepest: self.deepest.and_then(|own| usize::try_from(own).ok()).unwrap_or(usize::MAX),
            arrays: self.arrays,
            deep_objects: self.deep_objects,
            allows_missing: self.allows_missing.unwrap_or(true),
        };
        self.source.reading(cx, "JsonNormalizeInput001").step(cx, flattening)
    }
}

struct Flattening {
    records: Path,
    records_text: String,
    fields: Vec<(String, ValueType)>,
    separator: String,
    deepest: usize,
    arrays: Treatment,
    deep_objects: Treatment,
    allows_missing: bool,
}

impl Format for Flattening {
    fn read(&self, document: &Document, rows: &mut Rows) -> Result<()> {
        with_json(document, rows, |json, rows| {
            let mut found = Vec::new();
            self.records.select(json, false, &mut found);
            if found.is_empty() && rows.is_sample() {
                let (path, text) = (&self.records, &self.records_text);
                rows.warn("path", || Outline::of_json(json).near_json(text, path, true));
            }
            match &found[..] {
                [only] if matches!(**only, Json::Array(_)) => {
                    only.children().try_for_each(|record| self.push(record, rows))
                }
                all => all.iter().try_for_each(|record| self.push(record, rows)),
            }
        })
    }
}

impl Flattening {
    fn push(&self, record: &Json, rows: &mut Rows) -> Result<()> {
        let mut flat = HashMap::new();
        match record {
            Json::Object(members) => members.iter().try_for_each(|(name, value)| {
                self.flatten(name.to_string(), value, 0, &mut flat)
            })?,
            Json::Null => {}
            other => self.flatten("_".to_owned(), other, 0, &mut flat)?,
        }
        rows.push(self.fields.iter().map(|(key, kind)| match flat.get(key) {
            Some(value @ (Json::Array(_) | Json::Object(_))) => {
                Cell::text(value.spelled(Style::Compact))
            }
            Some(value) => cell(value, *kind),
            None if self.allows_missing => Cell::Null,
            None => Cell::Bad(Error::bad_value(format!("a record lacks {}", quoted(key)))),
        }))
    }

    fn flatten<'v>(
        &self,
        key: String,
        value: &'v Json<'v>,
        depth: usize,
        flat: &mut HashMap<String, &'v Json<'v>>,
    ) -> Result<()> {
        match (value, self.deep_objects) {
            (Json::Object(members), _) if depth < self.deepest => {
                members.iter().try_for_each(|(name, value)| {
                    self.flatten(format!("{key}{}{name}", self.separator), value, depth + 1, flat)
                })?;
            }
            (Json::Object(_), Treatment::Omit) => {}
            (Json::Object(_), Treatment::Error) => {
                return Err(Error::bad_value(format!(
                    "{} is an object beyond the depth to flatten",
                    quoted(&key)
                )));
            }
            (Json::Array(items), _) if self.arrays != Treatment::Stringify => match &items[..] {
                [] => _ = flat.insert(key, &Json::Null),
                [only] if self.arrays == Treatment::SingleElement => {
                    self.flatten(key, only, depth, flat)?
                }
                _ => {
                    return Err(Error::bad_value(format!(
                        "{} is an array of {} items",
                        quoted(&key),
                        items.len()
                    )));
                }
            },
            _ => _ = flat.insert(key, value),
        }
        Ok(())
    }
}
