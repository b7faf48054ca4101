//! Parquet File Input.

use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use penstock_core::{
    Batch, Batches, Error, Failures, NodeContext, Output, Result, Source, Split, Splits, Task,
    inputs, quoted, unused_column,
};
use penstock_files::parquet::{ParquetFile, Slice};
use penstock_hop_model::data_path;
use penstock_hop_pipeline::{Column, Demand, PlanContext, Step, Transform};
use penstock_hop_values::{Field, Rules, Schema, ValueType, nulls, strings};
use schemars::JsonSchema;
use serde::Deserialize;

use super::first_file::first_name;
use super::values::{always_converts, convert, natural_type};

/// Reads the Parquet file that each incoming row names, and repeats the row for each of its rows.
///
/// # Differences from Hop
///
/// - An integer column can be read as a Number, and a floating-point one as an Integer if it holds
///   whole numbers.
/// - An INT96 timestamp has its true fraction of a second, and its natural type is Timestamp.
/// - A decimal keeps its scale in any type, an unsigned integer is never negative, and a UUID read
///   as a String has its usual spelling.
/// - The row of nulls is also sent when no file name arrives.
///
/// # Limits
///
/// - Lists, maps, structures and intervals are refused. The other columns of such a file can be read.
/// - With neither fields nor a metadata file, the fields are the columns of the first file, which
///   must exist when the run starts. To learn its name, the transforms before this one run once
///   beforehand, without any that write.
/// - The wanted columns of an object pass through the temporary folder, a few row groups at a time.
/// - Of the object stores (`s3://`, `gs://`, `abfs://`), only S3 has been tested against a real server.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ParquetFileInput {
    /// The incoming field that holds the file name. A row without a name is skipped.
    filename_field: String,
    /// A file whose columns are the fields, if none are listed.
    metadata_filename: String,
    /// Sends one row of nulls if the files hold no rows.
    nulls_when_empty: bool,
    /// The columns to read.
    #[serde(rename = "fields/field")]
    fields: Vec<InputField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct InputField {
    /// The column's name in the file, in its exact letter case.
    source_field: String,
    /// The name of the new field.
    target_field: String,
    /// The type of the new field.
    target_type: ValueType,
    /// The mask with which later transforms write the value.
    target_format: String,
    /// The length of the new field.
    target_length: String,
    /// The precision of the new field.
    target_precision: String,
}

impl InputField {
    fn to_field(&self) -> Field {
        let number = |text: &str| text.trim().parse().unwrap_or(-1);
        let name =
            if self.target_field.is_empty() { &self.source_field } else { &self.target_field };
        Field::new(name, self.target_type.or(ValueType::String))
            .with_length(number(&self.target_length), number(&self.target_precision))
            .with_mask(&self.target_format)
    }
}

impl Transform for ParquetFileInput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        let mut output = cx.input().clone();
        let mut columns = Vec::new();
        for (source, field) in self.sources(cx)? {
            let field = field.with_origin(cx.name());
            output.push(field.clone());
            columns.push(ReadColumn { source, demand: cx.demand(&field), field });
        }
        let if_empty = self.nulls_when_empty.then(|| row_of_nulls(&output));
        if !cx.main().is_connected() && cx.input().is_empty() {
            cx.warn(Error::warning("no hop brings file names, so nothing is read"));
            return Ok(Step::new(output, Task::rows(Vec::from_iter(if_empty))));
        }
        let names = cx.main().column(&cx.resolve(&self.filename_field))?;
        let names = names.as_type(cx.rules(), ValueType::String)?;
        let reading = Arc::new(Reading { rules: cx.rules().clone(), columns });
        Ok(Step::new(output, Task::source(ParquetSource { names, reading, if_empty })))
    }
}

impl ParquetFileInput {
    /// Each column's name, and its field.
    fn sources(&self, cx: &PlanContext) -> Result<Vec<(String, Field)>> {
        if !self.fields.is_empty() {
            return Ok(self
                .fields
                .iter()
                .map(|f| (f.source_field.clone(), f.to_field()))
                .collect());
        }
        let path = match self.metadata_filename.as_str() {
            "" => first_name(cx, &self.filename_field)?.map(|name| data_path(&name)).transpose()?,
            name => Some(cx.data_path(name)?),
        };
        let Some(path) = path else { return Ok(Vec::new()) };
        let file = ParquetFile::open(&path)?;
        (file.columns().iter())
            .map(|column| {
                Ok((column.name.clone(), Field::new(&column.name, natural_type(column)?)))
            })
            .collect()
    }
}

fn row_of_nulls(schema: &Schema) -> Batch {
    Batch::new(schema.iter().map(|field| nulls(field, 1)).collect(), 1)
}

struct ParquetSource {
    names: Column,
    reading: Arc<Reading>,
    if_empty: Option<Batch>,
}

struct Reading {
    rules: Rules,
    columns: Vec<ReadColumn>,
}

struct ReadColumn {
    source: String,
    field: Field,
    demand: Demand,
}

/// One file, with the row that named it.
struct OpenFile {
    reading: Arc<Reading>,
    path: PathBuf,
    file: ParquetFile,
    row: Batch,
    /// For each field that must be read, its index and that of its column in the file.
    wanted: Vec<(usize, usize)>,
}

impl Source for ParquetSource {
    fn splits(self: Box<Self>, all: Vec<Batches>, cx: &NodeContext) -> Result<Splits> {
        let ([main], cx) = (inputs(all)?, cx.clone());
        let Self { names, reading, if_empty } = *self;
        let rows = main.flat_map(|batch| match batch {
            Ok(batch) => (0..batch.len()).map(|row| Ok(batch.slice(row, 1))).collect(),
            Err(error) => vec![Err(error)],
        });
        let splits = rows.flat_map(move |row| {
            match row.and_then(|row| splits_of_file(row, &names, &reading, &cx)) {
                Ok(splits) => splits.into_iter().map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        });
        let (mut splits, mut if_empty) = (splits.fuse(), if_empty);
        Ok(Box::new(iter::from_fn(move || {
            let nulls = if_empty.take();
            let emit = |row| Ok(Box::new(move |out: &mut Output<'_>| out.emit(row)) as Split);
            splits.next().or_else(|| nulls.map(emit))
        })))
    }
}

fn splits_of_file(
    row: Batch,
    names: &Column,
    reading: &Arc<Reading>,
    cx: &NodeContext,
) -> Result<Vec<Split>> {
    let name = names.values(&row)?;
    let Some(name) = strings(&name)?.iter().flatten().find(|name| !name.is_empty()) else {
        return Ok(Vec::new());
    };
    let path = data_path(name)?;
    cx.run().files().settle(&path)?;
    let file = ParquetFile::open(&path)?;
    let mut wanted = Vec::new();
    for (index, column) in reading.columns.iter().enumerate() {
        let at = find_column(&file, &path, &column.source)?;
        if !always_converts(&file.columns()[at], &column.field)? || column.demand.is_wanted() {
            wanted.push((index, at));
        }
    }
    let open = Arc::new(OpenFile { reading: reading.clone(), path, file, row, wanted });
    let split = |slice| {
        let open = open.clone();
        Box::new(move |out: &mut Output<'_>| open.read(slice, out)) as Split
    };
    Ok(open.file.slices().into_iter().map(split).collect())
}

fn find_column(file: &ParquetFile, path: &Path, name: &str) -> Result<usize> {
    let names = || file.columns().iter().map(|column| column.name.as_str());
    names().position(|other| other == name).ok_or_else(|| {
        Error::failed(format!("{} has no column {}", path.display(), quoted(name)))
            .suggest(name, names())
    })
}

impl OpenFile {
    fn read(&self, slice: Slice, out: &mut Output<'_>) -> Result<()> {
        let Reading { rules, columns } = self.reading.as_ref();
        let stored: Vec<usize> = self.wanted.iter().map(|&(_, at)| at).collect();
        self.file.read(slice, &stored, |rows, stored| {
            out.cx().run().check()?;
            let mut failures = Failures::new();
            let mut added: Vec<ArrayRef> = vec![unused_column(rows); columns.len()];
            for (&(index, at), values) in self.wanted.iter().zip(&stored) {
                let (column, field) = (&self.file.columns()[at], &columns[index].field);
                added[index] =
                    convert(rules, column, values, field, &mut failures).map_err(|error| {
                        error.context(format!(
                            "{}, column {}",
                            self.path.display(),
                            quoted(&column.name)
                        ))
                    })?;
            }
            let batch =
                self.row.take(&UInt32Array::from_value(0, rows))?.append(added).renumbered();
            failures.check(&batch).map_err(|error| error.context(self.path.display()))?;
            out.reject(&batch, failures)?;
            out.cx().counters().input.add(rows);
            out.emit(batch)
        })
    }
}
