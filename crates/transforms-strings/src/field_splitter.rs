use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewBuilder};
use penstock_core::{Batch, Failures, Kernel, Output, Result, Task};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Converter, strings};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::input::{as_text, string_column};
use crate::typed_part::TypedPart;

/// Splits a text into fields. Missing parts are null, and further ones are dropped.
///
/// Enclosures stay in the parts unless the variable `HOP_SPLIT_FIELDS_REMOVE_ENCLOSURE` is true.
///
/// # Differences from Hop
///
/// - The text after an enclosure that is never closed is the last part. Hop drops it.
/// - A null that is split by ids gives null parts. Hop crashes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FieldSplitter {
    /// The String field to split.
    #[schemars(extend("inject" = "FIELD_TO_SPLIT"))]
    splitfield: String,
    /// What stands between the parts.
    #[schemars(extend("inject" = "DELIMITER"))]
    delimiter: String,
    /// Between two of these, a delimiter is data.
    #[schemars(extend("inject" = "ENCLOSURE"))]
    enclosure: String,
    /// After this, a delimiter is data.
    #[schemars(extend("inject" = "ESCAPE_STRING"))]
    escape_string: String,
    /// Whether to keep the field and add the parts at the end. Otherwise they take its place.
    #[schemars(extend("inject" = "KEEP_SPLIT_FIELD"))]
    keep_split_field: bool,
    /// The parts.
    #[serde(rename = "fields/field")]
    parts: Vec<Part>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Part {
    #[serde(rename = ".")]
    field: TypedPart,
    /// If the first field has an id, each takes the first part that starts with its own.
    #[schemars(extend("inject" = "ID"))]
    id: String,
    /// Whether to remove the id from the part.
    #[schemars(extend("inject" = "REMOVE_ID"))]
    idrem: bool,
}

impl Transform for FieldSplitter {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let source = as_text(cx, string_column(cx, &self.splitfield)?)?;
        let mut output = cx.input().clone();
        let replaces = !self.keep_split_field && !self.parts.is_empty();
        let start = if replaces { source.index() } else { output.len() };
        if replaces {
            output.remove(start);
        }
        let by_id = self.parts.first().is_some_and(|part| !part.id.is_empty());
        let mut parts = Vec::new();
        for (place, part) in self.parts.iter().enumerate() {
            let field = part.field.field(None, cx.name());
            let pick = if by_id {
                Pick::Id { id: part.id.clone(), removes: part.idrem }
            } else {
                Pick::Place(place)
            };
            parts.push((pick, part.field.converter(cx.rules(), &field)?));
            output.insert(start + place, field);
        }
        let syntax = Syntax {
            delimiter: cx.resolve(&self.delimiter),
            enclosure: cx.resolve(&self.enclosure),
            escape: cx.resolve(&self.escape_string),
            removes_enclosure: cx.variables().is_true("HOP_SPLIT_FIELDS_REMOVE_ENCLOSURE"),
        };
        let replaced = start..start + usize::from(replaces);
        let empty_is_null = !cx.rules().empty_differs_from_null;
        Ok(Step::new(
            output,
            Task::kernel(Splitter { source, syntax, parts, replaced, empty_is_null }),
        ))
    }
}

enum Pick {
    Place(usize),
    Id { id: String, removes: bool },
}

impl Pick {
    fn among<'a>(&self, parts: &'a [Cow<str>]) -> Option<&'a str> {
        match self {
            Self::Place(place) => parts.get(*place).map(AsRef::as_ref),
            Self::Id { id, removes } => parts.iter().find_map(|part| {
                part.strip_prefix(id.as_str())
                    .map(|rest| if *removes { rest } else { part.as_ref() })
            }),
        }
    }
}

struct Splitter {
    source: Column,
    syntax: Syntax,
    parts: Vec<(Pick, Converter)>,
    /// The columns whose place the parts take.
    replaced: std::ops::Range<usize>,
    empty_is_null: bool,
}

impl Kernel for Splitter {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let mut failures = Failures::new();
        let texts = self.source.try_values(&batch, &mut failures)?;
        let mut builders = Vec::from_iter(
            self.parts.iter().map(|_| StringViewBuilder::with_capacity(batch.len())),
        );
        let mut parts = Vec::new();
        for text in strings(&texts)? {
            parts.clear();
            text.into_iter().for_each(|text| self.syntax.split(text, &mut parts));
            for ((pick, _), builder) in self.parts.iter().zip(&mut builders) {
                builder.append_option(
                    pick.among(&parts).filter(|part| !(self.empty_is_null && part.is_empty())),
                );
            }
        }
        let converted = self.parts.iter().zip(builders).map(|((_, converter), mut builder)| {
            converter.convert(&(Arc::new(builder.finish()) as ArrayRef), &mut failures)
        });
        let mut columns = batch.columns().to_vec();
        columns.splice(self.replaced.clone(), converted.collect::<Result<Vec<_>>>()?);
        out.emit_checked(&batch, batch.with_columns(columns), failures)
    }
}

struct Syntax {
    delimiter: String,
    enclosure: String,
    escape: String,
    removes_enclosure: bool,
}

impl Syntax {
    fn split<'a>(&self, text: &'a str, parts: &mut Vec<Cow<'a, str>>) {
        if self.delimiter.is_empty() {
            return parts.push(text.into());
        }
        let (mut is_open, mut is_escaped) = (false, false);
        for piece in text.split(self.delimiter.as_str()) {
            let enclosures =
                if self.enclosure.is_empty() { 0 } else { piece.matches(&self.enclosure).count() };
            // Once there is an enclosure, Hop looks for the escape only in pieces that have one.
            let can_escape =
                !self.escape.is_empty() && (self.enclosure.is_empty() || enclosures > 0);
            let escaped = can_escape.then(|| piece.strip_suffix(&self.escape)).flatten();
            let piece =
                escaped.map_or(piece.into(), |stem| Cow::Owned([stem, &self.delimiter].concat()));
            match parts.last_mut() {
                Some(last) if is_escaped => last.to_mut().push_str(&piece),
                Some(last) if is_open => last.to_mut().extend([self.delimiter.as_str(), &piece]),
                _ => parts.push(piece),
            }
            is_escaped = escaped.is_some();
            is_open ^= enclosures % 2 == 1;
        }
        // As in Java, empty parts at the end are missing ones.
        while !text.is_empty() && parts.pop_if(|part| part.is_empty()).is_some() {}
        if self.removes_enclosure && !self.enclosure.is_empty() {
            parts.iter_mut().for_each(|part| self.remove_enclosure(part));
        }
    }

    fn remove_enclosure(&self, part: &mut Cow<str>) {
        if let Some((before, rest)) = part.split_once(&self.enclosure)
            && let Some((inside, after)) = rest.rsplit_once(&self.enclosure)
        {
            *part = [before, inside, after].concat().into();
        }
    }
}
