//! A data set: a CSV file, and the metadata that types its columns.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray};
use penstock_core::{Batch, Code, Error, Failures, Position, Result, quoted};
use penstock_files::saved::read_text;
use penstock_hop_model::{Project, Variables, local_path};
use penstock_hop_values::{Converter, Field, Rules, Schema, ValueType};
use serde::Deserialize;

const KIND: &str = "dataset";

pub struct DataSet {
    pub name: String,
    pub path: PathBuf,
    pub schema: Schema,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    folder_name: String,
    base_filename: String,
    dataset_fields: Vec<StoredField>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredField {
    field_name: String,
    field_type: String,
    field_length: Option<i32>,
    field_precision: Option<i32>,
    field_format: String,
}

impl DataSet {
    pub fn load(project: &Project, name: &str, variables: &Variables) -> Result<Self> {
        let stored: Stored = project.required_metadata(KIND, name)?;
        let folder = match stored.folder_name.as_str() {
            "" => variables.get("HOP_DATASETS_FOLDER").unwrap_or("."),
            folder => folder,
        };
        let path = local_path(&variables.resolve(&format!("{folder}/{}", stored.base_filename)))?;
        let schema = stored.dataset_fields.iter().map(StoredField::field).collect::<Result<_>>();
        let schema = schema.map_err(|error| error.context(format!("data set {}", quoted(name))))?;
        Ok(Self { name: name.to_owned(), path, schema })
    }

    pub fn index_of(&self, field: &str) -> Result<usize> {
        self.schema.index_of(field).ok_or_else(|| {
            Error::invalid(format!("the data set {} has no field {field:?}", quoted(&self.name)))
        })
    }

    /// The fields at `indices`, from every row. As in Hop, a set without a file has no rows.
    pub fn read(&self, rules: &Rules, indices: &[usize]) -> Result<Batch> {
        let records = self.records()?;
        let parse = |&index: &usize| {
            let field = &self.schema[index];
            let cells = records.iter().map(|record| {
                record.get(index).filter(|cell| !cell.is_empty()).map(String::from_utf8_lossy)
            });
            let texts: ArrayRef = Arc::new(cells.collect::<StringViewArray>());
            let mut failures = Failures::new();
            let values =
                Converter::new(rules, &as_text(field), field)?.convert(&texts, &mut failures)?;
            match failures.into_rows().into_iter().next() {
                None => Ok(values),
                Some(failure) => {
                    let line = records[failure.row].position().map(csv::Position::line);
                    let position = Position { line, ..Position::file(self.path.to_string_lossy()) };
                    Err(Error::bad_value(failure.message.unwrap_or(failure.description))
                        .in_data(Some(position)))
                }
            }
        };
        Ok(Batch::new(indices.iter().map(parse).collect::<Result<_>>()?, records.len()))
    }

    fn records(&self) -> Result<Vec<csv::ByteRecord>> {
        let text = match read_text(&self.path) {
            Err(error) if error.code == Code::MissingFile => String::new(),
            read => read?,
        };
        let unreadable = |cause: csv::Error| Error::io("read", &self.path, cause.into());
        let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(text.as_bytes());
        let header = reader.byte_headers().map_err(unreadable)?.clone();
        let mut records: Vec<_> =
            reader.into_byte_records().collect::<csv::Result<_>>().map_err(unreadable)?;
        if self.schema.len() > 1 {
            records.retain(|record| record.len() > 1 || !record.as_slice().trim_ascii().is_empty());
            self.check_header(&header, &records)?;
        }
        Ok(records)
    }

    /// Hop skips the header unread, so only one that cannot belong to these rows is refused.
    fn check_header(&self, header: &csv::ByteRecord, records: &[csv::ByteRecord]) -> Result<()> {
        let separator = header.as_slice().iter().find(|byte| b";\t|".contains(byte));
        let is_header = |record: &&csv::ByteRecord| {
            record.iter().eq(self.schema.iter().map(|field| field.name.as_bytes()))
        };
        let problem = match (separator, records.iter().find(is_header)) {
            _ if header.len() == self.schema.len() => return Ok(()),
            (_, Some(record)) => {
                let line = record.position().map_or(0, csv::Position::line);
                format!("the header is on line {line}, but must be the first line")
            }
            (Some(&separator), None) if header.len() == 1 => {
                format!("the fields are separated by {:?}", char::from(separator))
            }
            _ => return Ok(()),
        };
        let position = Position::file(self.path.to_string_lossy());
        let hint = "a data set has one header line, and commas between its fields";
        Err(Error::bad_value(problem).hint(hint).in_data(Some(position)))
    }
}

impl StoredField {
    fn field(&self) -> Result<Field> {
        let kind = ValueType::parse(&self.field_type).ok_or_else(|| {
            let Self { field_name, field_type, .. } = self;
            Error::unsupported(format!("the type {field_type} of the field {field_name:?}"))
        })?;
        Ok(Field::new(&self.field_name, kind.or(ValueType::String))
            .with_length(self.field_length.unwrap_or(-1), self.field_precision.unwrap_or(-1))
            .with_mask(&self.field_format))
    }
}

/// How the file spells the values of `field`.
fn as_text(field: &Field) -> Field {
    let fallback = match field.kind {
        ValueType::Integer => "0",
        ValueType::Number => "0.#",
        ValueType::Date => "yyyyMMdd-HHmmss.SSS",
        _ => "",
    };
    Field::new(&field.name, ValueType::String)
        .with_mask(field.mask.as_deref().unwrap_or(fallback))
        .with_symbols(".", ",", "")
}
