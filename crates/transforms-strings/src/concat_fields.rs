use std::sync::Arc;

use arrow::array::{Array, StringViewArray, StringViewBuilder};
use penstock_core::{Batch, Error, Failures, Kernel, Output, Result, Task};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, Formatter, Schema, Trim, ValueType, empty_to_null};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::input::listed_or_all;

/// Joins fields into one text. Each value is written with the mask of its incoming field.
///
/// # Differences from Hop
///
/// - A target length of 0 means none. Hop later cuts the text to nothing.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConcatFields {
    /// The fields to join. If none is listed, all.
    #[serde(rename = "fields/field")]
    fields: Vec<Listed>,
    /// What stands between the values.
    #[schemars(extend("inject" = "SEPARATOR"))]
    separator: String,
    /// What stands around each value, if that is forced. It takes no variables.
    #[schemars(extend("inject" = "ENCLOSURE"))]
    enclosure: String,
    /// Whether to enclose the values.
    #[schemars(extend("inject" = "FORCE_ENCLOSURE"))]
    force_enclosure: bool,
    /// Whether to leave out empty values, with their separators.
    skip_value_empty: bool,
    /// The new field.
    #[serde(rename = "ConcatFields/targetFieldName")]
    #[schemars(extend("inject" = "TARGET_FIELD_NAME"))]
    target: String,
    /// The new field's length.
    #[serde(rename = "ConcatFields/targetFieldLength")]
    #[schemars(extend("inject" = "TARGET_FIELD_LENGTH"))]
    target_length: i32,
    /// Whether to remove the fields that are joined.
    #[serde(rename = "ConcatFields/removeSelectedFields")]
    #[schemars(extend("inject" = "REMOVE_SELECTED_FIELDS"))]
    removes_joined: bool,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("inject_unused" = {
    "OUTPUT_TYPE": "type",
    "OUTPUT_FORMAT": "format",
    "OUTPUT_LENGTH": "length",
    "OUTPUT_PRECISION": "precision",
    "OUTPUT_CURRENCY": "currency",
    "OUTPUT_DECIMAL": "decimal",
    "OUTPUT_GROUP": "group"
}))]
struct Listed {
    /// The field.
    #[schemars(extend("inject" = "OUTPUT_FIELDNAME"))]
    name: String,
    /// The text for a null.
    #[schemars(extend("inject" = "OUTPUT_NULL"))]
    nullif: String,
    /// The ends from which to remove white space.
    #[schemars(extend("inject" = "OUTPUT_TRIM"))]
    trim_type: Trim,
}

impl Transform for ConcatFields {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.target.is_empty() {
            return Err(Error::on_first_row("the target field has no name"));
        }
        let columns = listed_or_all(cx, self.fields.iter().map(|field| field.name.as_str()))?;
        let is_kept = |index: &usize| {
            !self.removes_joined || columns.iter().all(|column| column.index() != *index)
        };
        let kept: Vec<usize> = (0..cx.input().len()).filter(is_kept).collect();
        let mut output = Schema::verbatim(
            kept.iter().filter_map(|index| cx.input().get(*index).cloned()).collect(),
        );
        let length = if self.target_length > 0 { self.target_length } else { -1 };
        output.push(
            Field::new(&self.target, ValueType::String)
                .with_length(length, 0)
                .with_origin(cx.name()),
        );

        let part = |(index, column): (usize, Column)| {
            Ok(Part {
                formatter: Formatter::new(
                    cx.rules(),
                    &column.field().clone().with_trim(Trim::None),
                )?,
                empty_is_null: column.field().kind == ValueType::String
                    && !cx.rules().empty_differs_from_null,
                settings: self.fields.get(index).cloned().unwrap_or_default(),
                column,
            })
        };
        let joiner = Joiner {
            parts: columns.into_iter().enumerate().map(part).collect::<Result<_>>()?,
            separator: cx.resolve(&self.separator),
            enclosure: if self.force_enclosure { self.enclosure.clone() } else { String::new() },
            skips_empty: self.skip_value_empty,
            kept,
        };
        Ok(Step::new(output, Task::kernel(joiner)))
    }
}

struct Part {
    column: Column,
    formatter: Formatter,
    empty_is_null: bool,
    settings: Listed,
}

impl Part {
    fn texts(&self, batch: &Batch, failures: &mut Failures) -> Result<StringViewArray> {
        let values = self.column.try_values(batch, failures)?;
        let values = if self.empty_is_null { empty_to_null(&values)? } else { values };
        self.formatter.try_format(&values, failures)
    }
}

struct Joiner {
    parts: Vec<Part>,
    separator: String,
    enclosure: String,
    skips_empty: bool,
    kept: Vec<usize>,
}

impl Kernel for Joiner {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let mut failures = Failures::new();
        let texts = self
            .parts
            .iter()
            .map(|part| part.texts(&batch, &mut failures))
            .collect::<Result<Vec<_>>>()?;
        let mut column = StringViewBuilder::with_capacity(batch.len());
        let mut joined = String::new();
        for row in 0..batch.len() {
            joined.clear();
            let values = self.parts.iter().zip(&texts).map(|(Part { settings, .. }, texts)| {
                match texts.is_valid(row) {
                    true => settings.trim_type.apply(texts.value(row)),
                    false => &settings.nullif,
                }
            });
            for (place, value) in
                values.filter(|value| !(self.skips_empty && value.is_empty())).enumerate()
            {
                let separator = if place == 0 { "" } else { &self.separator };
                joined.extend([separator, &self.enclosure, value, &self.enclosure]);
            }
            column.try_append_value(&joined)?;
        }
        let result = batch.project(&self.kept).append([Arc::new(column.finish()) as _]);
        out.emit_checked(&batch, result, failures)
    }
}
