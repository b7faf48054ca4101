//! Data stream input and output, on Arrow's two file formats.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field as ArrowField, Schema as ArrowSchema, TimeUnit};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::{FileWriter, StreamWriter};
use penstock_core::{Batch, Batches, Emitter, Error, Operator, Result, Task, inputs, quoted};
use penstock_hop_pipeline::file_list::ListedFile;
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Converter, Field, ValueType};
use penstock_transforms_files::input_files;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::writing::{Files, NO_SUFFIX};

const KIND: &str = "data-stream";
/// A random-access file is a stream between this mark and an index.
const MARK: &[u8] = b"ARROW1";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    data_stream: BTreeMap<String, Stream>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stream {
    filename: String,
}

/// The file, and whether it is for random access.
fn locate(cx: &PlanContext, name: &str) -> Result<(String, bool)> {
    let (project, name) = (&cx.host().project, cx.resolve(name));
    let metadata: Metadata =
        project.metadata(KIND, &name)?.ok_or_else(|| project.missing_metadata(KIND, &name))?;
    let (kind, stream) = metadata.data_stream.into_iter().next().unwrap_or_default();
    match &*kind {
        "ArrowRandomAccessFile" | "ArrowStreamFile" | "ArrowFileStream" => {
            Ok((cx.resolve(&stream.filename), kind == "ArrowRandomAccessFile"))
        }
        _ => Err(Error::unsupported(format!("data streams of the type {}", quoted(&kind)))),
    }
}

fn open(file: &ListedFile) -> Result<StreamReader<impl Read + use<>>> {
    let (mut bytes, mut start) = (BufReader::new(input_files::open(file)?), [0; 8]);
    let mut advance = |start: &mut [u8; 8]| {
        bytes.read_exact(start).map_err(|cause| Error::io("read", &file.path, cause))
    };
    advance(&mut start)?;
    while start.starts_with(MARK) || start == [0; 8] {
        advance(&mut start)?;
    }
    StreamReader::try_new(std::io::Cursor::new(start).chain(bytes), None)
        .map_err(|cause| Error::bad_value(format!("{file} is no Arrow file: {cause}")))
}

/// Reads the Arrow file of a data stream.
///
/// # Limits
///
/// - The file must exist when the pipeline starts. Arrow Flight is not implemented.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DataStreamInput {
    /// The data stream.
    #[serde(rename = "data-stream")]
    stream: String,
}

impl Transform for DataStreamInput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let file = input_files::named(&locate(cx, &self.stream)?.0)?;
        let (mut fields, mut conversions) = (Vec::new(), Vec::new());
        for own in open(&file)?.schema().fields() {
            let kind = match own.data_type() {
                DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => ValueType::String,
                DataType::Binary | DataType::LargeBinary | DataType::BinaryView => {
                    ValueType::Binary
                }
                DataType::Boolean => ValueType::Boolean,
                DataType::Timestamp(..) | DataType::Date32 | DataType::Date64 => ValueType::Date,
                other if other.is_integer() => ValueType::Integer,
                other if other.is_floating() => ValueType::Number,
                other if other.is_numeric() => ValueType::BigNumber,
                other => {
                    return Err(Error::unsupported(format!(
                        "the Arrow type {other} of {}",
                        quoted(own.name())
                    )));
                }
            };
            let field = Field::new(own.name(), kind).with_origin(cx.name());
            let stored = if kind == ValueType::BigNumber {
                Field::new("", ValueType::String).with_mask("#.#").with_symbols(".", ",", "")
            } else {
                field.clone()
            };
            conversions.push((stored.data_type(), Converter::new(cx.rules(), &stored, &field)?));
            fields.push(field);
        }
        Ok(Step::new(fields.into_iter().collect(), Task::operator(Reading { file, conversions })))
    }
}

struct Reading {
    file: ListedFile,
    conversions: Vec<(DataType, Converter)>,
}

impl Operator for Reading {
    fn run(self: Box<Self>, _: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        open(&self.file)?.try_for_each(|batch| {
            let batch = batch
                .map_err(|cause| Error::bad_value(format!("{} is damaged: {cause}", self.file)))?;
            let columns = batch
                .columns()
                .iter()
                .zip(&self.conversions)
                .map(|(own, (stored, converter))| converter.convert_all(&cast(own, stored)?));
            out.cx().counters().input.add(batch.num_rows());
            out.emit(Batch::new(columns.collect::<Result<_>>()?, batch.num_rows()))
        })
    }
}

/// Writes rows to the Arrow file of a data stream, and passes them on.
///
/// # Differences from Hop
///
/// - A type that Hop cannot write, such as a BigNumber or a Timestamp, is written as its text.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DataStreamOutput {
    /// The data stream.
    #[serde(rename = "data-stream")]
    stream: String,
}

impl Transform for DataStreamOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let ((name, is_indexed), mut fields, mut columns) =
            (locate(cx, &self.stream)?, Vec::new(), Vec::new());
        for column in cx.main().columns()? {
            let stored = match column.field().kind {
                ValueType::Date => {
                    DataType::Timestamp(TimeUnit::Millisecond, Some("+00:00".into()))
                }
                ValueType::Binary => DataType::Binary,
                kind @ (ValueType::Integer | ValueType::Number | ValueType::Boolean) => {
                    kind.data_type()
                }
                _ => DataType::Utf8,
            };
            fields.push(ArrowField::new(&column.field().name, stored.clone(), true));
            columns.push(if stored == DataType::Utf8 {
                column.as_type(cx.rules(), ValueType::String)?
            } else {
                column
            });
        }
        let writing = Writing {
            files: Files::new(cx, &name, &NO_SUFFIX, "", false)?,
            schema: Arc::new(ArrowSchema::new(fields)),
            columns,
            is_indexed,
        };
        Ok(Step::new(cx.input().clone(), Task::operator(writing)).with_effects())
    }
}

struct Writing {
    files: Files,
    schema: Arc<ArrowSchema>,
    columns: Vec<Column>,
    is_indexed: bool,
}

impl Operator for Writing {
    fn run(mut self: Box<Self>, all: Vec<Batches>, out: &mut Emitter) -> Result<()> {
        let [main] = inputs(all)?;
        let (mut indexed, mut plain) = (
            FileWriter::try_new(Vec::new(), &self.schema)?,
            StreamWriter::try_new(Vec::new(), &self.schema)?,
        );
        self.files.open(&self.files.path("")?, out.cx())?;
        for batch in main {
            let batch = batch?;
            let columns = self
                .columns
                .iter()
                .zip(self.schema.fields())
                .map(|(own, field)| Ok(cast(&own.values(&batch)?, field.data_type())?));
            let record = RecordBatch::try_new_with_options(
                self.schema.clone(),
                columns.collect::<Result<_>>()?,
                &RecordBatchOptions::new().with_row_count(Some(batch.len())),
            )?;
            let bytes = if self.is_indexed {
                indexed.write(&record).map(|()| indexed.get_mut())?
            } else {
                plain.write(&record).map(|()| plain.get_mut())?
            };
            self.files.write(&std::mem::take(bytes))?;
            out.cx().counters().output.add(batch.len());
            out.emit(batch)?;
        }
        self.files.write(&if self.is_indexed {
            indexed.into_inner()?
        } else {
            plain.into_inner()?
        })?;
        self.files.close()
    }
}
