//! A set of files as a table.

use std::sync::Arc;

use penstock_core::{Result, Source, is_url};
use penstock_spark_values::{Field, Settings, Type, Value};
use penstock_sql_plan::{ScanRequest, Table};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::listing::{partition_value, passed_over};
use crate::scan::{Decoder, ParquetSource, Scan, TextSource};
use crate::{FileSet, Format, ListedFile, ParquetPart, schema, times};

const METADATA: &str = "_metadata";

const ESCAPED_IN_URLS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

struct FileTable {
    set: FileSet,
    fields: Vec<Field>,
    decoder: Option<Arc<dyn Decoder>>,
    settings: Settings,
}

impl FileSet {
    /// Has `fields`, and then the hidden `_metadata`. It touches no file until it is scanned.
    pub fn table(self, settings: &Settings) -> Result<Arc<dyn Table>> {
        let mut fields = self.fields.clone();
        let mut name = METADATA.to_owned();
        while schema::find(&fields, &name).is_some() {
            name.insert(0, '_');
        }
        fields.push(Field::new(name, metadata_type(self.format)));
        let decoder = self.decoder(settings)?.map(Arc::from);
        let mut settings = settings.clone();
        settings.zone = times::zone(&self.options, &settings)?;
        Ok(Arc::new(FileTable { set: self, fields, decoder, settings }))
    }
}

impl Table for FileTable {
    fn name(&self) -> String {
        format!("{}.`{}`", self.set.format.name(), self.set.location)
    }

    fn fields(&self) -> &[Field] {
        &self.fields
    }

    fn hidden_fields(&self) -> usize {
        1
    }

    fn estimated_rows(&self) -> u64 {
        let cell_bytes = match self.set.format {
            Format::Parquet | Format::Avro | Format::Excel => 3,
            Format::Csv => 8,
            Format::Json | Format::Xml => 20,
            Format::Text => 80,
        };
        let bytes: u64 = self.set.files.iter().map(|file| file.size).sum();
        bytes.div_ceil(cell_bytes * self.set.data_fields().len().max(1) as u64)
    }

    fn scan(&self, request: &ScanRequest) -> Result<Box<dyn Source>> {
        let metadata = self.set.fields.len();
        let wants_metadata = request.columns.iter().any(|(index, _)| *index == metadata);
        let part = |file: &ListedFile| {
            let mut constants = Vec::new();
            for (name, text) in &file.partition {
                let Some(index) = schema::find(&self.set.fields, name) else { continue };
                let value = partition_value(text.as_deref(), &self.fields[index], &self.settings);
                constants.push((index, value.map_err(|error| error.context(&file.path))?));
            }
            constants.extend(wants_metadata.then(|| (metadata, metadata_value(file))));
            Ok(ParquetPart { path: file.path.clone(), size: file.size, constants })
        };
        let files = self.set.files.iter().map(part).collect::<Result<_>>()?;
        let is_parquet = self.decoder.is_none();
        let mut scan = Scan::new(files, &self.fields, request, is_parquet.then_some(metadata));
        scan.ignores_missing = self.set.options.flag("ignoreMissingFiles", false)?;
        scan.warnings = self.set.unknown_options();
        scan.warnings.extend(self.set.passed_over.as_deref().map(passed_over));
        let read = request.columns.iter().filter_map(|(index, _)| self.fields.get(*index));
        scan.warnings.extend(self.set.doubts.warnings(read));
        Ok(match &self.decoder {
            Some(decoder) => Box::new(TextSource::new(scan, decoder.clone())),
            None => Box::new(ParquetSource(scan)),
        })
    }
}

fn metadata_type(format: Format) -> Type {
    let fields = [
        Field::new("file_path", Type::String),
        Field::new("file_name", Type::String),
        Field::new("file_size", Type::Long),
        Field::new("file_block_start", Type::Long),
        Field::new("file_block_length", Type::Long),
        Field::new("file_modification_time", Type::Timestamp),
    ];
    let row_index = (format == Format::Parquet).then(|| Field::new("row_index", Type::Long));
    Type::structure(fields.into_iter().chain(row_index))
}

fn metadata_value(file: &ListedFile) -> Value {
    // Java's URIs leave letters beyond ASCII as they are.
    let escape = |piece: &str| match piece.is_ascii() {
        true => utf8_percent_encode(piece, ESCAPED_IN_URLS).to_string(),
        false => piece.to_owned(),
    };
    let path: String = file.path.matches(|_: char| true).map(escape).collect();
    let name = path.rsplit('/').next().unwrap_or_default().to_owned();
    let scheme = if is_url(file.path.as_ref()) { "" } else { "file:" };
    let size = Value::Integer(file.size as i64);
    Value::List(vec![
        Value::String(format!("{scheme}{path}")),
        Value::String(name),
        size.clone(),
        Value::Integer(0),
        size,
        Value::Integer(file.modified - file.modified.rem_euclid(1000)),
    ])
}
