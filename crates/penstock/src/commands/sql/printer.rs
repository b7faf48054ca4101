//! Prints a result as its rows arrive. A query that fails before its first row prints nothing.

use std::io::{ErrorKind, Write};
use std::mem::take;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions, StringViewArray};
use arrow::datatypes::{Schema, SchemaRef};
use arrow::ipc::writer::StreamWriter;
use clap::ValueEnum;
use parking_lot::Mutex;
use penstock_core::{Batch, Error, Result};
use penstock_spark_values::{CastMode, Column, Expr, Field, Settings, Type, cast};
use penstock_sql_plan::Plan;
use penstock_warehouse::Session;

use super::json;
use crate::terminal;

/// A table's columns are aligned for so many rows at a time.
const ALIGNED_ROWS: usize = 10_000;

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    /// With a header. A null is empty, and an empty string is ""
    Csv,
    /// One object a line
    Json,
    /// An Arrow IPC stream
    Arrow,
}

enum Encoder {
    /// The lines that wait to be aligned, and which columns are numbers.
    Table(Vec<Vec<String>>, Vec<bool>),
    /// What is not printed yet.
    Csv(Vec<u8>),
    Json,
    Arrow(Box<StreamWriter<Vec<u8>>>, SchemaRef),
}

struct Printer {
    encoder: Encoder,
    /// A reader such as `head` may leave early.
    is_unread: bool,
}

pub fn print(session: &Session, result: Option<Plan>, format: Format) -> Result<()> {
    let columns = result.as_ref().map(Plan::columns).unwrap_or_default();
    if result.is_none() && !matches!(format, Format::Arrow) {
        return Ok(());
    }
    let encoder = Encoder::new(format, &Vec::from_iter(columns.iter().map(Column::field)))?;
    let printer = Arc::new(Mutex::new(Printer { encoder, is_unread: false }));
    let read = |plan: Plan| {
        let (plan, printer) = (encodable(plan, format, session.settings())?, printer.clone());
        session.read(plan, move |batch| printer.lock().print(Some(batch)))
    };
    let outcome = result.map_or(Ok(()), read).and_then(|()| printer.lock().print(None));
    if printer.lock().is_unread { Ok(()) } else { outcome }
}

/// Leaves the making of text to the plan, which does it on all cores.
pub fn encodable(plan: Plan, format: Format, settings: &Settings) -> Result<Plan> {
    let columns = plan.columns();
    let text = |column: &Column| match column.data_type {
        Type::Binary => {
            Ok(Expr::call("bytes_as_hex", vec![column.expr()], Type::String, |all, _| {
                let texts = all[0].values().as_binary_view().iter().map(|own| own.map(hex::encode));
                Ok(Arc::new(StringViewArray::from_iter(texts)))
            }))
        }
        _ => cast(column.expr(), &Type::String, CastMode::Explicit, settings),
    };
    let texts = match format {
        Format::Arrow if columns.iter().any(|column| column.data_type.has_variant()) => {
            return Err(Error::unsupported("a variant in Arrow").hint("select to_json(...) of it"));
        }
        Format::Arrow => return Ok(plan),
        Format::Json => vec![json::objects(&columns, settings.zone)],
        Format::Table | Format::Csv => columns.iter().map(text).collect::<Result<_>>()?,
    };
    Ok(plan
        .project(texts.into_iter().map(|own| (Column::new("text", Type::String), own)).collect()))
}

impl Printer {
    /// `None` ends the result.
    fn print(&mut self, batch: Option<Batch>) -> Result<()> {
        let bytes = match batch {
            Some(batch) => self.encoder.rows(&batch)?,
            None => self.encoder.end()?,
        };
        let mut stdout = std::io::stdout().lock();
        stdout.write_all(&bytes).and_then(|()| stdout.flush()).map_err(|cause| {
            self.is_unread = cause.kind() == ErrorKind::BrokenPipe;
            Error::io("write", "stdout", cause)
        })
    }
}

impl Encoder {
    fn new(format: Format, fields: &[Field]) -> Result<Self> {
        let names = fields.iter().map(|field| Some(field.name.as_str()));
        Ok(match format {
            Format::Table => {
                let are_numbers = fields.iter().map(|field| field.data_type.is_numeric());
                Self::Table(vec![names.map(table_cell).collect()], are_numbers.collect())
            }
            Format::Csv => {
                let mut header = Vec::new();
                csv_line(names, &mut header);
                Self::Csv(header)
            }
            Format::Json => Self::Json,
            Format::Arrow => {
                let schema = Arc::new(Schema::new(Vec::from_iter(fields.iter().map(Field::arrow))));
                Self::Arrow(Box::new(StreamWriter::try_new(Vec::new(), &schema)?), schema)
            }
        })
    }

    fn rows(&mut self, batch: &Batch) -> Result<Vec<u8>> {
        let texts = Vec::from_iter(batch.columns().iter().filter_map(ArrayRef::as_string_view_opt));
        let mut texts = Vec::from_iter(texts.into_iter().map(StringViewArray::iter));
        match self {
            Self::Table(lines, _) => {
                for _ in 0..batch.len() {
                    lines.push(
                        texts.iter_mut().filter_map(Iterator::next).map(table_cell).collect(),
                    );
                }
                if lines.len() < ALIGNED_ROWS { Ok(Vec::new()) } else { self.end() }
            }
            Self::Csv(bytes) => {
                for _ in 0..batch.len() {
                    csv_line(texts.iter_mut().filter_map(Iterator::next), bytes);
                }
                Ok(take(bytes))
            }
            Self::Json => Ok(String::from_iter(texts.into_iter().flatten().flatten()).into_bytes()),
            Self::Arrow(writer, schema) => {
                let options = RecordBatchOptions::new().with_row_count(Some(batch.len()));
                let columns = batch.compact().columns().to_vec();
                writer.write(&RecordBatch::try_new_with_options(
                    schema.clone(),
                    columns,
                    &options,
                )?)?;
                Ok(take(writer.get_mut()))
            }
        }
    }

    fn end(&mut self) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Table(lines, _) if lines.is_empty() => Vec::new(),
            Self::Table(lines, are_numbers) => {
                (terminal::table(take(lines), |column| are_numbers[column]) + "\n").into_bytes()
            }
            Self::Csv(bytes) => take(bytes),
            Self::Json => Vec::new(),
            Self::Arrow(writer, _) => writer.finish().map(|()| take(writer.get_mut()))?,
        })
    }
}

fn table_cell(text: Option<&str>) -> String {
    let shown = |letter: char| match letter.is_control() {
        true => letter.escape_debug().to_string(),
        false => letter.to_string(),
    };
    text.map_or("NULL".to_owned(), |text| text.chars().map(shown).collect())
}

/// The `csv` crate cannot write a null and an empty string differently.
fn csv_line<'a>(cells: impl Iterator<Item = Option<&'a str>>, out: &mut Vec<u8>) {
    for (index, cell) in cells.enumerate() {
        out.extend((index > 0).then_some(b','));
        match cell {
            Some(text) if text.is_empty() || text.contains([',', '"', '\n', '\r']) => {
                out.extend(format!("\"{}\"", text.replace('"', "\"\"")).bytes());
            }
            text => out.extend(text.unwrap_or_default().bytes()),
        }
    }
    out.push(b'\n');
}
