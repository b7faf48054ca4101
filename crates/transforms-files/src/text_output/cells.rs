//! Turns one column into the bytes that stand for its values in the file.

use arrow::array::ArrayRef;
use penstock_core::{Batch, Failures, Result};
use penstock_files::charset::Charset;
use penstock_hop_pipeline::Column;
use penstock_hop_values::{
    Field, Formatter, Rules, Texts, Trim, ValueType, binaries, is_null, strings, text,
};

use super::quoting::Quoting;

pub struct CellWriter {
    rules: Rules,
    column: Column,
    style: Style,
    null_text: String,
    quoting: Option<Quoting>,
    /// `None` if the bytes are already those of the file.
    charset: Option<Charset>,
}

enum Style {
    /// A lazy value as its source spelled it.
    Source,
    Text {
        trim: Trim,
        length: Option<usize>,
        pads_null: bool,
    },
    Formatted(Box<Formatter>),
    Bytes,
}

impl CellWriter {
    /// `field` is the column's own, with the settings of the field list.
    pub fn new(rules: &Rules, column: Column, field: &Field, fast_dump: bool) -> Result<Self> {
        let style = match field.kind {
            _ if field.lazy.is_some() && fast_dump => Style::Source,
            ValueType::Binary if field.lazy.is_none() => Style::Bytes,
            _ if fast_dump => Style::Formatted(Box::new(Formatter::java(rules, field)?)),
            ValueType::String => Style::Text {
                trim: field.trim,
                length: usize::try_from(field.length).ok(),
                pads_null: field.output_padding,
            },
            _ if field.lazy.is_some() && rules.keeps_source_text(field) => Style::Source,
            ValueType::Binary => Style::Bytes,
            _ => {
                let unpadded = Field { output_padding: false, ..field.eager() };
                Style::Formatted(Box::new(Formatter::new(rules, &unpadded)?))
            }
        };
        let (rules, null_text) = (rules.clone(), String::new());
        Ok(Self { rules, column, style, null_text, quoting: None, charset: None })
    }

    pub fn with_text_options(
        self,
        null_text: String,
        quoting: &Quoting,
        charset: &Charset,
    ) -> Self {
        let is_string = self.column.field().kind == ValueType::String;
        let is_encoded = !charset.is_utf8() && !matches!(self.style, Style::Bytes);
        let (quoting, charset) =
            (is_string.then(|| quoting.clone()), is_encoded.then(|| charset.clone()));
        Self { null_text, quoting, charset, ..self }
    }

    pub fn write(&self, batch: &Batch, failures: &mut Failures) -> Result<Texts> {
        let (values, field) = match self.style {
            Style::Source => (self.column.stored(batch).clone(), self.column.stored_field()),
            _ => (self.column.try_values(batch, failures)?, self.column.field()),
        };
        let mut cells = self.format(&values, failures)?;
        if !self.null_text.is_empty() {
            let nulls = is_null(&self.rules, field, &values)?;
            cells = rewrite(&cells, |row, cell, out| {
                out.extend_from_slice(if nulls.value(row) {
                    self.null_text.as_bytes()
                } else {
                    cell
                });
            });
        }
        if let Some(quoting) =
            self.quoting.as_ref().filter(|quoting| quoting.may_apply(cells.bytes()))
        {
            cells = rewrite(&cells, |_, cell, out| quoting.write(cell, out));
        }
        match &self.charset {
            Some(charset) if !(charset.extends_ascii() && cells.bytes().is_ascii()) => {
                Ok(rewrite(&cells, |_, cell, out| {
                    charset.encode(&String::from_utf8_lossy(cell), out)
                }))
            }
            _ => Ok(cells),
        }
    }

    fn format(&self, values: &ArrayRef, failures: &mut Failures) -> Result<Texts> {
        let mut cells = Texts::new();
        let mut push = |bytes: &[u8]| cells.push_with(|out| out.extend_from_slice(bytes));
        match &self.style {
            Style::Formatted(formatter) => formatter.write(values, &mut cells, failures)?,
            Style::Bytes => {
                binaries(values)?.iter().for_each(|cell| push(cell.unwrap_or_default()))
            }
            Style::Source | Style::Text { trim: Trim::None, length: None, .. } => {
                cells = Texts::of(strings(values)?)
            }
            &Style::Text { trim, length, pads_null } => {
                for value in strings(values)? {
                    let cell = trim.apply(value.unwrap_or_default());
                    cells.push_with(|out| match length.filter(|_| pads_null || value.is_some()) {
                        Some(length) => text::push_padded(cell, length, out),
                        None => out.extend_from_slice(cell.as_bytes()),
                    });
                }
            }
        }
        Ok(cells)
    }
}

fn rewrite(cells: &Texts, write: impl Fn(usize, &[u8], &mut Vec<u8>)) -> Texts {
    let mut result = Texts::new();
    for row in 0..cells.len() {
        result.push_with(|out| write(row, cells.get(row), out));
    }
    result
}
