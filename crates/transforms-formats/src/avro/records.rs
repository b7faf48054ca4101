//! Avro file input, Avro decode and Avro encode

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use penstock_core::{Error, Result, Task, quoted};
use penstock_documents::avro::Records;
use penstock_documents::json::{Json, Style, parse};
use penstock_hop_pipeline::{PlanContext, Step, Transform};
use penstock_hop_values::{Converter, Field, Value, ValueType, non_empty};
use penstock_transforms_files::input_files;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::json::json_of;
use crate::reading::{Cell, Document, Format, Part, Reading, Rows};
use crate::writing::Written;

fn record_field(cx: &PlanContext, name: &str) -> Field {
    Field::new(non_empty(&cx.resolve(name)).unwrap_or("avro".into()), ValueType::Json)
        .with_origin(cx.name())
}

/// Repeats each row for each record of the Avro file that it names.
///
/// # Differences from Hop
///
/// - A record is a field of type JSON, which the JSON input can read too.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AvroFileInput {
    /// The incoming field with the file's name.
    #[schemars(extend("inject" = "data_filename_field"))]
    data_filename_field: String,
    /// The new field.
    #[schemars(extend("inject" = "output_field"))]
    output_field: String,
    /// The most rows to give; 0 for all.
    #[schemars(extend("inject" = "rows_limit"))]
    rows_limit: String,
}

impl Transform for AvroFileInput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (limit, parts) = (
            cx.resolve(&self.rows_limit).trim().parse().unwrap_or(0),
            vec![Part::cell(record_field(cx, &self.output_field))],
        );
        Reading {
            field: Some(&self.data_filename_field),
            field_names_file: true,
            limit,
            parts,
            ..Reading::default()
        }
        .step(cx, Container)
    }
}

struct Container;

impl Format for Container {
    fn read(&self, document: &Document, rows: &mut Rows) -> Result<()> {
        let Document::File(file, _) = document else { return Ok(()) };
        let mut records = Records::new(input_files::open(file)?)?;
        while !rows.is_full()
            && let Some(record) = records.next()
        {
            rows.push([Cell::Typed(Value::String(record?.spelled(Style::Compact)))])?;
        }
        Ok(())
    }
}

/// Adds fields from the members of an Avro record. A row without a record is dropped.
///
/// # Differences from Hop
///
/// - A record, an array or a map within it is given as JSON.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AvroDecode {
    /// The incoming field with the record.
    #[schemars(extend("inject" = "source_field"))]
    source_field: String,
    /// That field is not passed on.
    #[schemars(extend("inject" = "remove_source_field"))]
    remove_source_field: bool,
    /// A record may lack a member. On by default.
    #[schemars(extend("inject" = "ignore_missing"))]
    ignore_missing: Option<bool>,
    /// The fields to add.
    #[serde(rename = "fields/field")]
    fields: Vec<Decoded>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Decoded {
    /// The member.
    source_field: String,
    /// The new field.
    #[schemars(extend("inject" = "target_field_name"))]
    target_field_name: String,
    /// Its type.
    #[schemars(extend("inject" = "target_type"))]
    target_type: ValueType,
    /// Its mask.
    #[schemars(extend("inject" = "target_format"))]
    target_format: String,
    /// Its length.
    #[schemars(extend("inject" = "target_length"))]
    target_length: Option<i32>,
    /// Its precision.
    #[schemars(extend("inject" = "target_precision"))]
    target_precision: Option<i32>,
}

impl Transform for AvroDecode {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (mut parts, mut members) = (Vec::new(), Vec::new());
        for own in &self.fields {
            let name = cx.resolve(if own.target_field_name.is_empty() {
                &own.source_field
            } else {
                &own.target_field_name
            });
            let field = Field::new(name, own.target_type.or(ValueType::String))
                .with_mask(&cx.resolve(&own.target_format))
                .with_length(own.target_length.unwrap_or(-1), own.target_precision.unwrap_or(-1));
            let from = [ValueType::Integer, ValueType::Number, ValueType::Boolean].map(|kind| {
                Converter::new(
                    cx.rules(),
                    &Field::new("", kind).with_mask(&own.target_format),
                    &field,
                )
            });
            members.push((cx.resolve(&own.source_field), field.kind, from));
            parts.push(Part::cell(field));
        }
        Reading {
            field: Some(&self.source_field),
            drops_field: self.remove_source_field,
            parts,
            ..Reading::default()
        }
        .step(cx, Decoding { members, allows_missing: self.ignore_missing.unwrap_or(true) })
    }
}

struct Decoding {
    /// With the conversions from an Integer, a Number and a Boolean.
    members: Vec<(String, ValueType, [Result<Converter>; 3])>,
    allows_missing: bool,
}

impl Format for Decoding {
    fn read(&self, document: &Document, rows: &mut Rows) -> Result<()> {
        let Document::Text(text) = document else { return Ok(()) };
        let Some((record, _)) = (!text.is_empty()).then(|| parse(text)).transpose()? else {
            return Ok(());
        };
        rows.push(self.members.iter().map(|(name, kind, from)| {
            let convert = |at: usize, value: Value| {
                from[at]
                    .as_ref()
                    .map_err(Error::clone)
                    .and_then(|own| own.convert_value(&value))
                    .into()
            };
            match record.get(name) {
                None if !self.allows_missing => {
                    Cell::Bad(Error::bad_value(format!("the record lacks {}", quoted(name))))
                }
                None | Some(Json::Null) => Cell::Null,
                Some(json @ Json::Number(text)) => text.parse().map_or_else(
                    |_| convert(1, json.as_double().map_or(Value::Null, Value::Number)),
                    |whole| convert(0, Value::Integer(whole)),
                ),
                Some(Json::Boolean(own)) => convert(2, Value::Boolean(*own)),
                Some(Json::Text(text)) if *kind == ValueType::Binary => {
                    Cell::Typed(Value::Binary(text.chars().map(|own| own as u8).collect()))
                }
                Some(other) => Cell::text(other.plain(Style::Compact)),
            }
        }))
    }
}

/// Adds a field that holds other fields as an Avro record.
///
/// # Differences from Hop
///
/// - The record is a field of type JSON, and has no schema.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AvroEncode {
    /// The new field.
    #[schemars(extend("inject" = "output_field"))]
    output_field: String,
    /// The record's members.
    #[serde(rename = "fields/field")]
    fields: Vec<Encoded>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Encoded {
    /// The incoming field.
    #[schemars(extend("inject" = "source_field"))]
    source_field: String,
    /// Its name in the record.
    #[schemars(extend("inject" = "target_field_name"))]
    target_field_name: String,
}

impl Transform for AvroEncode {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let columns = self
            .fields
            .iter()
            .map(|own| Written::named(cx, &own.source_field))
            .collect::<Result<Vec<_>>>()?;
        let names = Vec::from_iter(self.fields.iter().map(|own| {
            non_empty(&own.target_field_name).unwrap_or_else(|| own.source_field.clone())
        }));
        let mut output = cx.input().clone();
        output.push(record_field(cx, &self.output_field));
        Ok(Step::new(
            output,
            Task::map(move |batch, out| {
                let columns = Written::read_all(&columns, &batch)?;
                let record = |row: usize| {
                    let members = names.iter().zip(&columns).map(|(name, own)| {
                        Ok((
                            name.into(),
                            match own.value(row)? {
                                Value::Date(millis) => Json::number(millis),
                                Value::Binary(bytes) => {
                                    Json::Text(bytes.into_iter().map(char::from).collect())
                                }
                                _ => json_of(own, row)?,
                            },
                        ))
                    });
                    Ok(Some(Json::object(members.collect::<Result<_>>()?).spelled(Style::Compact)))
                };
                out.emit(batch.append([Arc::new(
                    (0..batch.len()).map(record).collect::<Result<StringViewArray>>()?,
                ) as ArrayRef]))
            }),
        ))
    }
}
