//! Parquet File Output.

use std::sync::Arc;

use arrow::array::{ArrayRef, TimestampMillisecondArray};
use arrow::datatypes::{self, DataType, SchemaRef, TimeUnit};
use penstock_core::{
    Batch, Error, Kernel, NodeContext, Ordered, Output, Result, Spread, Task, quoted,
};
use penstock_files::file_set::prepare_folder;
use penstock_files::parquet::{Codec, ParquetWriter, WriteOptions};
use penstock_hop_model::data_path;
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Formatter, Rules, ValueType, dates, empty_to_null, timestamps};

pub use super::output_settings::ParquetFileOutput;
use crate::output_names::{Claims, start_time};

const UTC: &str = "+00:00";

impl Transform for ParquetFileOutput {
    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.partition_fields.iter().any(|name| !name.name.is_empty()) {
            return Err(Error::unsupported("partitioning Parquet files by fields"));
        }
        if let Some(field) = self.fields.iter().find(|field| !field.parquet_type.is_empty()) {
            let name = quoted(&field.source_field);
            return Err(Error::unsupported(format!("choosing the Parquet type of {name}")));
        }
        let size = |text: &str| cx.resolve(text).trim().parse::<usize>().ok().filter(|&n| n > 0);
        let options = WriteOptions {
            codec: Codec::named(&self.compression_codec)?,
            is_version_2: self.version.contains('2'),
            group_bytes: size(&self.row_group_size).unwrap_or(usize::MAX).clamp(4 << 20, 64 << 20),
            page_bytes: size(&self.data_page_size).unwrap_or(1 << 20),
            dictionary_bytes: size(&self.dictionary_page_size).unwrap_or(1 << 20),
        };
        let (stem, extension) = (self.stem(cx)?, self.extension(cx, options.codec));
        let (columns, schema) = self.columns(cx)?;
        let parts = Parts {
            stem,
            extension,
            is_numbered: self.filename_include_split,
            rows_each: size(&self.filename_split_size).filter(|_| self.filename_include_split),
            creates_folders: self.filename_create_parent_folders,
            claims: Claims::new(cx, false),
            schema,
            options,
            count: 0,
            current: None,
        };
        let kernel = ParquetSink { columns, parts: Ordered::new(parts) };
        Ok(Step::new(cx.input().clone(), Task::kernel(kernel)).with_effects())
    }
}

impl ParquetFileOutput {
    fn stem(&self, cx: &PlanContext) -> Result<String> {
        cx.data_path(&self.filename_base)?;
        let mut stem = cx.resolve(&self.filename_base);
        let masks = [
            (self.filename_include_date, "yyyyMMdd"),
            (self.filename_include_time, "HHmmss"),
            (self.filename_include_datetime, &self.filename_datetime_format),
        ];
        for (_, mask) in masks.into_iter().filter(|&(is_on, _)| is_on) {
            stem += &format!("-{}", start_time(cx, &cx.resolve(mask))?);
        }
        if self.filename_include_copy {
            stem += &format!("-{:02}", cx.lane().copy);
        }
        Ok(stem)
    }

    fn extension(&self, cx: &PlanContext, codec: Codec) -> String {
        let own = cx.resolve(&self.filename_ext);
        let own = if own.is_empty() { "parquet" } else { &own };
        match self.filename_compression_before_extension {
            true => format!("{}.{own}", codec.extension),
            false => format!(".{own}{}", codec.extension),
        }
    }

    fn columns(&self, cx: &PlanContext) -> Result<(Vec<StoredColumn>, SchemaRef)> {
        let mut named = Vec::new();
        for field in &self.fields {
            let name = if field.target_field.is_empty() {
                &field.source_field
            } else {
                &field.target_field
            };
            named.push((name.clone(), cx.main().column(&field.source_field)?));
        }
        if named.is_empty() {
            let all = cx.main().columns()?.into_iter();
            named.extend(all.map(|column| (column.field().name.clone(), column)));
        }
        let (mut columns, mut fields) = (Vec::new(), Vec::<datatypes::Field>::new());
        for (name, column) in named {
            if fields.iter().any(|field| *field.name() == name) {
                return Err(Error::on_first_row(format!(
                    "two columns are named {}",
                    quoted(&name)
                )));
            }
            let column = StoredColumn::new(cx.rules(), column)?;
            fields.push(datatypes::Field::new(name, column.data_type(), true));
            columns.push(column);
        }
        Ok((columns, Arc::new(datatypes::Schema::new(fields))))
    }
}

struct StoredColumn {
    column: Column,
    /// For the types that are stored as text.
    formatter: Option<Formatter>,
    empty_is_null: bool,
}

impl StoredColumn {
    fn new(rules: &Rules, column: Column) -> Result<Self> {
        use ValueType::*;
        let formatter = match column.field().kind {
            Integer | Number | Boolean | Binary | Date | Timestamp => Option::None,
            _ => Some(Formatter::new(rules, column.field())?),
        };
        let empty_is_null = column.field().kind == String && !rules.empty_differs_from_null;
        Ok(Self { column, formatter, empty_is_null })
    }

    fn data_type(&self) -> DataType {
        match self.column.field().kind {
            _ if self.formatter.is_some() => DataType::Utf8View,
            kind if kind.is_date() => DataType::Timestamp(TimeUnit::Millisecond, Some(UTC.into())),
            kind => kind.data_type(),
        }
    }

    fn values(&self, batch: &Batch) -> Result<ArrayRef> {
        let values = self.column.values(batch)?;
        let values = if self.empty_is_null { empty_to_null(&values)? } else { values };
        let millis: TimestampMillisecondArray = match (&self.formatter, self.column.field().kind) {
            (Some(formatter), _) => return Ok(Arc::new(formatter.format(&values)?)),
            (_, ValueType::Date) => dates(&values)?.clone(),
            (_, ValueType::Timestamp) => {
                timestamps(&values)?.unary(|nanos| nanos.div_euclid(1_000_000) as i64)
            }
            _ => return Ok(values),
        };
        Ok(Arc::new(millis.with_timezone(UTC)))
    }
}

struct ParquetSink {
    columns: Vec<StoredColumn>,
    parts: Ordered<Parts>,
}

impl Kernel for ParquetSink {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        if self.columns.is_empty() {
            return Err(Error::failed("the rows have no fields to write"));
        }
        let stored: Result<_> = self.columns.iter().map(|column| column.values(&batch)).collect();
        let stored = batch.with_columns(stored?).compact();
        out.turn(&self.parts)?.write(&stored, out.cx())?;
        out.cx().counters().output.add(batch.len());
        out.emit(batch)
    }

    fn finish(&self, out: &mut Output<'_>) -> Result<()> {
        out.turn(&self.parts)?.current.take().map_or(Ok(()), |(file, _)| file.close())
    }

    fn spread(&self) -> Spread {
        Spread::Single
    }
}

/// The files that the rows are dealt to, one after the other.
struct Parts {
    stem: String,
    extension: String,
    is_numbered: bool,
    rows_each: Option<usize>,
    creates_folders: bool,
    claims: Claims,
    schema: SchemaRef,
    options: WriteOptions,
    count: usize,
    /// With the number of rows that it still takes.
    current: Option<(ParquetWriter, usize)>,
}

impl Parts {
    fn write(&mut self, batch: &Batch, cx: &NodeContext) -> Result<()> {
        let mut done = 0;
        while done < batch.len() {
            let (mut file, room) = match self.current.take() {
                Some(current) => current,
                None => (self.open(cx)?, self.rows_each.unwrap_or(usize::MAX)),
            };
            let rows = room.min(batch.len() - done);
            file.write(batch.slice(done, rows))?;
            done += rows;
            match room - rows {
                0 => file.close()?,
                room => self.current = Some((file, room)),
            }
        }
        Ok(())
    }

    fn open(&mut self, cx: &NodeContext) -> Result<ParquetWriter> {
        self.count += 1;
        let number = if self.is_numbered { format!("-{:04}", self.count) } else { String::new() };
        let path = data_path(&format!("{}{number}{}", self.stem, self.extension))?;
        self.claims.claim(&path)?;
        prepare_folder(&path, self.creates_folders, cx.run())?;
        ParquetWriter::create(&path, self.schema.clone(), &self.options, cx)
    }
}
