//! Avro file output

use std::sync::Arc;

use apache_avro::types::Value as Datum;
use apache_avro::writer::datum::GenericDatumWriter;
use apache_avro::{Codec, Schema, Writer};
use arrow::array::{ArrayRef, BinaryViewArray};
use indexmap::IndexMap;
use penstock_core::{Batch, Batches, Emitter, Error, Operator, Result, Task, inputs, quoted};
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Field, Value, ValueType, non_empty};
use penstock_transforms_files::NameSuffix;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::writing::Files;

const TYPES: [(&str, ValueType); 7] = [
    ("boolean", ValueType::Boolean),
    ("double", ValueType::Number),
    ("float", ValueType::Number),
    ("int", ValueType::Integer),
    ("long", ValueType::Integer),
    ("string", ValueType::String),
    ("enum", ValueType::String),
];

/// Writes rows as Avro records, to a file or into a binary field, and passes them on.
///
/// # Limits
///
/// - Avro's JSON encoding and bzip2 are not implemented.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AvroOutput {
    /// `BinaryFile` or `BinaryField`.
    #[schemars(extend("inject" = "output_type"))]
    output_type: String,
    /// That field.
    #[schemars(extend("inject" = "output_field_name"))]
    output_field_name: String,
    /// The file.
    #[schemars(extend("inject" = "filename"))]
    filename: String,
    /// `none`, `deflate` or `snappy`.
    #[schemars(extend("inject" = "compressiontype"))]
    compressiontype: String,
    /// The file with the schema.
    #[schemars(extend("inject" = "schemafilename"))]
    schemafilename: String,
    /// Makes the schema from the fields.
    #[serde(rename = "create_schema_file")]
    #[schemars(extend("inject" = "create_schema_file"))]
    makes_schema: bool,
    /// Writes it to that file.
    #[serde(rename = "write_schema_file")]
    #[schemars(extend("inject" = "write_schema_file"))]
    writes_schema: bool,
    /// Its namespace.
    #[schemars(extend("inject" = "namespace"))]
    namespace: String,
    /// Its name.
    #[schemars(extend("inject" = "recordname"))]
    recordname: String,
    /// Its description.
    #[schemars(extend("inject" = "doc"))]
    doc: String,
    /// The fields to write.
    #[serde(rename = "fields/field")]
    fields: Vec<Member>,
    /// Creates the file's folder.
    #[serde(rename = "create_parent_folder")]
    #[schemars(extend("inject" = "create_parent_folder"))]
    creates_folders: bool,
    /// Adds the copy's number to its name.
    #[serde(rename = "split")]
    #[schemars(extend("inject" = "split"))]
    add_copy: bool,
    /// Adds the partition.
    #[serde(rename = "haspartno")]
    #[schemars(extend("inject" = "haspartno"))]
    add_partition: bool,
    /// Adds the date.
    #[schemars(extend("inject" = "add_date"))]
    add_date: bool,
    /// Adds the time.
    #[schemars(extend("inject" = "add_time"))]
    add_time: bool,
    /// Adds the start of the run in the mask below instead.
    #[serde(rename = "SpecifyFormat")]
    #[schemars(extend("inject" = "SpecifyFormat"))]
    has_date_mask: bool,
    /// That mask.
    #[serde(rename = "date_time_format")]
    #[schemars(extend("inject" = "date_time_format"))]
    date_mask: String,
    /// Adds it to the result files.
    #[serde(rename = "add_to_result_filenames")]
    #[schemars(extend("inject" = "add_to_result_filenames"))]
    adds_results: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "AvroMember")]
struct Member {
    /// The incoming field.
    #[schemars(extend("inject" = "name"))]
    name: String,
    /// Its path in the record, with dots between nested names.
    #[schemars(extend("inject" = "avroname"))]
    avroname: String,
    /// 1 to 7: boolean, double, float, int, long, string or enum.
    #[schemars(extend("inject" = "avrotype"))]
    avrotype: usize,
    /// It may be null.
    #[schemars(extend("inject" = "nullable"))]
    nullable: bool,
}

enum Shape {
    /// The index of a field.
    Leaf(usize),
    Record(IndexMap<String, Shape>),
}

impl Shape {
    fn insert(&mut self, path: &str, leaf: usize) {
        let Self::Record(members) = self else { return };
        match path.split_once('.') {
            Some((name, rest)) => members
                .entry(name.to_owned())
                .or_insert(Self::Record(IndexMap::new()))
                .insert(rest, leaf),
            None => _ = members.insert(path.to_owned(), Self::Leaf(leaf)),
        }
    }

    fn schema(&self, path: &str, fields: &[Member]) -> serde_json::Value {
        match self {
            Self::Leaf(at) if fields[*at].nullable => {
                json!(["null", TYPES[fields[*at].avrotype - 1].0])
            }
            Self::Leaf(at) => json!(TYPES[fields[*at].avrotype - 1].0),
            Self::Record(members) => {
                let members = members.iter().map(|(name, own)| json!({"name": name, "type": own.schema(format!("{path}_{name}").trim_start_matches('_'), fields)}));
                json!({"type": "record", "name": path, "fields": Vec::from_iter(members)})
            }
        }
    }

    fn datum(&self, value: &impl Fn(usize) -> Result<Value>) -> Result<Datum> {
        Ok(match self {
            Self::Record(members) => Datum::Record(
                members
                    .iter()
                    .map(|(name, own)| Ok((name.clone(), own.datum(value)?)))
                    .collect::<Result<_>>()?,
            ),
            Self::Leaf(at) => match value(*at)? {
                Value::Boolean(own) => Datum::Boolean(own),
                Value::Integer(own) => Datum::Long(own),
                Value::Number(own) => Datum::Double(own),
                Value::String(own) => Datum::String(own),
                _ => Datum::Null,
            },
        })
    }
}

impl Transform for AvroOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let (mut shape, mut columns, mut output) =
            (Shape::Record(IndexMap::new()), Vec::new(), cx.input().clone());
        for own in &self.fields {
            let (_, kind) = TYPES
                .get(own.avrotype.wrapping_sub(1))
                .ok_or_else(|| Error::invalid(format!("{} has no Avro type", quoted(&own.name))))?;
            shape.insert(
                non_empty(&own.avroname).as_ref().unwrap_or(&own.name).trim_start_matches("$."),
                columns.len(),
            );
            columns.push(cx.main().column(&own.name)?.as_type(cx.rules(), *kind)?);
        }
        let text = if self.makes_schema {
            let mut schema = shape.schema("", &self.fields);
            [("name", &self.recordname), ("namespace", &self.namespace), ("doc", &self.doc)]
                .into_iter()
                .filter(|own| !own.1.is_empty())
                .for_each(|(key, own)| schema[key] = cx.resolve(own).into());
            format!("{schema:#}")
        } else {
            let path = cx.path(&self.schemafilename)?;
            penstock_files::saved::read_text(&path)?
        };
        let files = match &*self.output_type {
            "" | "BinaryFile" => Some(self.files(cx, &self.filename)?),
            "BinaryField" => None,
            other => return Err(Error::unsupported(format!("the Avro output type {other}"))),
        };
        if files.is_none() {
            output.push(
                Field::new(cx.resolve(&self.output_field_name), ValueType::Binary)
                    .with_origin(cx.name()),
            );
        }
        let codec = match &*self.compressiontype.to_lowercase() {
            "" | "none" => Codec::Null,
            "deflate" => Codec::Deflate(Default::default()),
            "snappy" => Codec::Snappy,
            other => return Err(Error::unsupported(format!("Avro files compressed with {other}"))),
        };
        let schema = Schema::parse_str(&text)
            .map_err(|cause| Error::invalid(format!("the Avro schema is wrong: {cause}")))?;
        let schema_file = (self.makes_schema && self.writes_schema)
            .then(|| self.files(cx, &self.schemafilename).map(|own| (own, text)))
            .transpose()?;
        Ok(Step::new(
            output,
            Task::operator(Encoding { shape, columns, schema, codec, files, schema_file }),
        )
        .with_effects())
    }
}

impl AvroOutput {
    fn files(&self, cx: &PlanContext, name: &str) -> Result<Files> {
        let name = cx.resolve(name);
        let (stem, extension) =
            name.rsplit_once('.').filter(|(_, own)| !own.contains('/')).unwrap_or((&name, ""));
        let suffix = NameSuffix {
            date_mask: if self.has_date_mask { &self.date_mask } else { "" },
            date: self.add_date,
            time: self.add_time,
            copy: self.add_copy,
            partition: self.add_partition,
        };
        let mut files = Files::new(cx, stem, &suffix, extension, self.adds_results)?;
        files.creates_folders = self.creates_folders;
        Ok(files)
    }
}

struct Encoding {
    shape: Shape,
    columns: Vec<Column>,
    schema: Schema,
    codec: Codec,
    files: Option<Files>,
    schema_file: Option<(Files, String)>,
}

impl Operator for Encoding {
    fn run(self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let ([main], Self { shape, columns, schema, codec, files, schema_file }) =
            (inputs(all)?, *self);
        if let Some((mut files, text)) = schema_file {
            files.write_whole(&files.path("")?, text.as_bytes(), out.cx())?;
        }
        let records = |batch: &Batch| {
            let arrays = columns.iter().map(|own| own.values(batch)).collect::<Result<Vec<_>>>()?;
            let record = |row: usize| {
                let datum =
                    shape.datum(&|at| Value::at(&arrays[at], columns[at].field().kind, row))?;
                datum.resolve(&schema).map_err(|cause| {
                    Error::bad_value(format!("a row does not fit the Avro schema: {cause}"))
                        .in_data(batch.position(row))
                })
            };
            (0..batch.len()).map(record).collect::<Result<Vec<_>>>()
        };
        let Some(mut files) = files else {
            let writer = GenericDatumWriter::builder(&schema).build().map_err(Error::failed)?;
            return main.into_iter().try_for_each(|batch| {
                let batch = batch?;
                let bytes = records(&batch)?
                    .into_iter()
                    .map(|own| writer.write_value_to_vec(own).map(Some).map_err(Error::failed));
                out.emit(
                    batch.append([
                        Arc::new(bytes.collect::<Result<BinaryViewArray>>()?) as ArrayRef
                    ]),
                )
            });
        };
        files.open(&files.path("")?, out.cx())?;
        let mut writer = Writer::with_codec(&schema, Vec::new(), codec).map_err(Error::failed)?;
        for batch in main {
            let batch = batch?;
            writer.extend_from_slice(&records(&batch)?).map_err(Error::failed)?;
            files.write(&std::mem::take(writer.get_mut()))?;
            out.cx().counters().output.add(batch.len());
            out.emit(batch)?;
        }
        files.write(&writer.into_inner().map_err(Error::failed)?)?;
        files.close()
    }
}
