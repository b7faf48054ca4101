//! JSON input

use penstock_core::{Error, Result, quoted};
use penstock_documents::json::{Json, Path};
use penstock_hop_model::Element;
use penstock_hop_pipeline::file_list;
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::ValueType;

use super::source::JsonSource;
use super::values::{cell, with_json};
use crate::reading::{Cell, Document, Format, Outline, Rows};

/// Fills each field with the matches of its JSONPath. The first matches make the first row, and so on.
///
/// # Differences from Hop
///
/// - A number that is too large for an Integer field fails its row.
///
/// # Limits
///
/// - A file may take up to 1 GB, and nest 200 levels deep.
/// - Of JSONPath's functions, there are `length`, `size`, `min`, `max`, `sum`, `avg` and `keys`.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct JsonInput {
    #[serde(rename = ".")]
    source: JsonSource,
    /// A path that finds no value is no error.
    #[serde(rename = "ignoreMissingPath")]
    #[schemars(extend("inject" = "IGNORE_MISSING_PATH"))]
    allows_missing: bool,
    /// An object that lacks a path's last name gives a null. On by default.
    #[serde(rename = "defaultPathLeafToNull")]
    #[schemars(extend("inject" = "defaultPathLeafToNull"))]
    null_leaves: Option<bool>,
}

impl Transform for JsonInput {
    fn upgrade(element: &mut Element) {
        file_list::upgrade(element, Some("files"));
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let selector = |(path, kind): (&str, ValueType)| {
            let text = cx.resolve(path);
            if path.starts_with("$[") && !text.starts_with("$[") {
                cx.warn(
                    Error::warning(format!(
                        "as in Hop, {} is read as a character code, and matches nothing",
                        quoted(path)
                    ))
                    .hint("write $.[ for $["),
                );
            }
            Ok((Path::new(&text)?, kind, path.to_owned()))
        };
        let fields = self.source.paths().map(selector).collect::<Result<_>>()?;
        self.source.reading(cx, "JsonInput001").step(
            cx,
            Selecting {
                fields,
                allows_missing: self.allows_missing,
                null_leaves: self.null_leaves.unwrap_or(true),
            },
        )
    }
}

struct Selecting {
    fields: Vec<(Path, ValueType, String)>,
    allows_missing: bool,
    null_leaves: bool,
}

impl Format for Selecting {
    fn read(&self, document: &Document, rows: &mut Rows) -> Result<()> {
        with_json(document, rows, |json, rows| {
            let count = self.fields.len();
            let (mut found, mut ranges, mut longest) =
                (Vec::with_capacity(count), Vec::with_capacity(count), (0, ""));
            for (path, _, text) in &self.fields {
                let start = found.len();
                path.select(json, self.null_leaves, &mut found);
                let matches = &found[start..];
                if !self.allows_missing && matches.iter().all(|own| **own == Json::Null) {
                    let error =
                        Error::bad_value(format!("the path {} finds no value", quoted(text)));
                    let near = rows.is_sample().then(|| Outline::of_json(json));
                    return Err(match near.and_then(|own| own.near_json(text, path, true)) {
                        Some(near) => error.hint(&near.message),
                        None => error,
                    });
                }
                if !matches.is_empty() && longest.0 > 0 && matches.len() != longest.0 {
                    let message = format!(
                        "the path {} finds {} values, but {} finds {}",
                        quoted(text),
                        matches.len(),
                        quoted(longest.1),
                        longest.0
                    );
                    return Err(Error::bad_value(message).hint(
                        "read the outer objects first, and their parts in a second JSON input",
                    ));
                }
                longest = longest.max((matches.len(), text));
                ranges.push(start..found.len());
            }
            if rows.is_sample() {
                let paths = self
                    .fields
                    .iter()
                    .zip(&ranges)
                    .map(|((path, _, text), range)| (&**text, path, &found[range.clone()]));
                rows.warn("path", || Outline::doubt_json(json, paths));
            }
            (0..longest.0.max(1)).try_for_each(|row| {
                rows.push(ranges.iter().zip(&self.fields).map(|(range, (_, kind, _))| {
                    range.clone().nth(row).map_or(Cell::Null, |at| cell(&found[at], *kind))
                }))
            })
        })
    }
}
