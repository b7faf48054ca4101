//! Text File Output. Batches become lines in parallel, and only the write waits for its turn.

mod cells;
mod destination;
pub mod lines;
mod quoting;
mod settings;

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use penstock_core::{Batch, Error, Failures, Kernel, Ordered, Output, Result, Spread, Task};
use penstock_files::charset::Charset;
use penstock_hop_model::Element;
use penstock_hop_pipeline::{Column, PlanContext, Step, Transform};
use penstock_hop_values::{Schema, ValueType, strings};

use self::cells::CellWriter;
use self::destination::{Destination, Layout};
use self::quoting::Quoting;
use self::settings::OutputField;
pub use self::settings::TextFileOutput;
use crate::output_names::line_end;
use crate::schema_definition::SchemaDefinition;

impl Transform for TextFileOutput {
    fn upgrade(element: &mut Element) {
        if element.text("compression").is_none() && element.flag("file/zipped") == Some(true) {
            element.set("compression", "Zip");
        }
    }

    fn plan(&self, cx: &PlanContext) -> Result<Step> {
        if self.file.is_command || self.file.servlet_output {
            return Err(Error::unsupported("writing text to a command or a servlet"));
        }
        if !self.name_in_field && !self.file.name.is_empty() {
            cx.data_path(&self.file.name)?;
        }
        let charset = Charset::named(&cx.resolve(&self.encoding))?;
        let mark = |text: &Option<String>| cx.resolve(text.as_deref().unwrap_or_default());
        let (separator, enclosure) = (mark(&self.separator), mark(&self.enclosure));
        let when_needed = !self.enclosure_fix_disabled;
        let is_forced = self.enclosure_forced && !self.file.pad;
        let quoting = Quoting::new(&separator, &enclosure, is_forced, when_needed);

        let (output, written) = self.written_fields(cx)?;
        let (mut cells, mut names) = (Vec::new(), Vec::new());
        for WrittenField { index, name, null_text } in written {
            let (column, field) = (cx.main().column_at(index)?, &output[index]);
            let is_forced = self.enclosure_forced && field.kind == ValueType::String;
            names.push(match is_forced || quoting.is_needed(name.as_bytes()) {
                true => format!("{enclosure}{name}{enclosure}"),
                false => name,
            });
            let writer = CellWriter::new(cx.rules(), column, field, self.file.fast_dump)?;
            cells.push(writer.with_text_options(null_text, &quoting, &charset));
        }

        let line_end = line_end(&self.format);
        let layout = Layout {
            bom: charset.bom(),
            names: charset.encoded(&(names.join(&separator) + line_end)),
            ending: self.ending(cx).map(|text| charset.encoded(&text)),
        };
        let name_column = self
            .name_in_field
            .then(|| cx.main().column(&self.name_field)?.as_type(cx.rules(), ValueType::String));
        let formatter = LineFormatter {
            cells,
            separator: charset.encoded(&separator),
            line_end: charset.encoded(line_end),
            name_column: name_column.transpose()?,
        };
        let destination = Ordered::new(Destination::new(self, layout, cx)?);
        let writer = LineWriter { width: output.len(), destination };
        let step = Step::new(output, Task::kernel(writer));
        Ok(step.digested_by(Task::kernel(formatter)).with_effects())
    }
}

struct WrittenField {
    index: usize,
    name: String,
    null_text: String,
}

impl TextFileOutput {
    /// The output's fields, and those that go to the file.
    fn written_fields(&self, cx: &PlanContext) -> Result<(Schema, Vec<WrittenField>)> {
        let listed: Cow<[OutputField]> = if self.ignore_fields && !self.schema_definition.is_empty()
        {
            let definition = SchemaDefinition::load(cx, &self.schema_definition)?;
            definition.field_definitions.into_iter().map(OutputField::from).collect()
        } else {
            self.fields.as_slice().into()
        };
        let mut output = cx.input().clone();
        let mut written = Vec::new();
        for listed in listed.iter().filter(|listed| !listed.name.is_empty()) {
            let index = cx.main().index_of(&listed.name)?;
            output.update(index, |field| *field = listed.applied_to(field));
            let (name, null_text) = (listed.name.clone(), listed.null_text.clone());
            written.push(WrittenField { index, name, null_text });
        }
        if written.is_empty() {
            written.extend(output.iter().enumerate().map(|(index, field)| WrittenField {
                index,
                name: field.name.clone(),
                null_text: String::new(),
            }));
        }
        Ok((output, written))
    }

    /// A blank ending line is not written, but it does have the file created.
    fn ending(&self, cx: &PlanContext) -> Option<String> {
        let text = Some(cx.resolve(&self.ending_line)).filter(|text| !text.is_empty())?;
        Some(if text.trim().is_empty() { String::new() } else { text })
    }
}

/// Adds a column with each row's line, and then one with its file name if a field holds that.
struct LineFormatter {
    cells: Vec<CellWriter>,
    separator: Vec<u8>,
    line_end: Vec<u8>,
    name_column: Option<Column>,
}

impl Kernel for LineFormatter {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let mut failures = Failures::new();
        let columns: Result<Vec<_>> =
            self.cells.iter().map(|cells| cells.write(&batch, &mut failures)).collect();
        let lines = lines::join(&columns?, batch.len(), &self.separator, &self.line_end);
        failures.check(&batch)?;
        out.reject(&batch, failures)?;
        let names =
            self.name_column.as_ref().map(|column| file_names(column, &batch)).transpose()?;
        out.emit(batch.append([Arc::new(lines) as ArrayRef].into_iter().chain(names)))
    }
}

fn file_names(column: &Column, batch: &Batch) -> Result<ArrayRef> {
    let names = column.values(batch)?;
    if let Some(row) = strings(&names)?.iter().position(|name| name.is_none_or(str::is_empty)) {
        let message = format!("the field {:?} holds no file name", column.field().name);
        return Err(Error::bad_value(message).in_data(batch.position(row)));
    }
    Ok(names)
}

/// Writes the columns that the [`LineFormatter`] added, and drops them.
struct LineWriter {
    width: usize,
    destination: Ordered<Destination>,
}

impl Kernel for LineWriter {
    fn apply(&self, batch: Batch, out: &mut Output<'_>) -> Result<()> {
        let lines = batch.column(self.width).as_binary();
        match batch.columns().get(self.width + 1) {
            None => out.turn(&self.destination)?.write(lines, out.cx())?,
            Some(names) => {
                out.turn(&self.destination)?.write_named(lines, strings(names)?, out.cx())?;
            }
        }
        out.emit(batch.with_columns(batch.columns()[..self.width].to_vec()))
    }

    fn finish(&self, out: &mut Output<'_>) -> Result<()> {
        out.turn(&self.destination)?.finish(out.cx())
    }

    fn spread(&self) -> Spread {
        Spread::Single
    }
}
