//! Gives columns of text their types.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray};
use arrow::datatypes::Date32Type;
use penstock_core::{Error, Result, quoted};
use penstock_files::text::Cells;
use penstock_masks::java::parse_double;
use penstock_spark_values::{Field, Type, parse};

use super::Csv;
use crate::malformed::Malformed;
use crate::numbers::{self, Read, integer, read_all};
use crate::{schema, times};

pub fn refuse_nested(fields: &[Field]) -> Result<()> {
    let is_unreadable = |own: &&Field| own.data_type.is_nested() || own.data_type == Type::Null;
    fields.iter().find(is_unreadable).map_or(Ok(()), |own| Err(schema::unreadable_type("CSV", own)))
}

pub fn boolean(text: &[u8]) -> Option<bool> {
    let is_true = text.eq_ignore_ascii_case(b"true");
    (is_true || text.eq_ignore_ascii_case(b"false")).then_some(is_true)
}

impl Csv {
    pub(super) fn convert(
        &self,
        cells: Cells,
        field: &Field,
        malformed: &mut Malformed,
    ) -> Result<ArrayRef> {
        let (array, missing) = match field.data_type {
            Type::String => return Ok(Arc::new(cells.into_array())),
            Type::Variant => return Err(Error::unsupported("a variant in CSV")),
            Type::Binary => return Ok(Arc::new(cells.into_array().to_binary_view())),
            Type::Decimal(precision, scale) => {
                read_decimals(&cells, field, (precision, scale), malformed)?
            }
            _ => self.read(&cells, &field.data_type)?,
        };
        for row in missing {
            if let Some(text) = cells.get(row) {
                malformed.note_value(row, &field.name, text, &field.data_type);
            }
        }
        doubt_far_dates(&array, &cells, field, malformed);
        Ok(array)
    }

    fn read(&self, cells: &Cells, of: &Type) -> Result<Read> {
        let rows = || 0..cells.bytes().len();
        let texts = || rows().map(|row| cells.get(row));
        match of {
            Type::Byte => read_all(cells.bytes(), of, integer::<i8>),
            Type::Short => read_all(cells.bytes(), of, integer::<i16>),
            Type::Int => read_all(cells.bytes(), of, integer::<i32>),
            Type::Long => read_all(cells.bytes(), of, integer::<i64>),
            Type::Double => read_all(texts(), of, |text| self.double(text?)),
            Type::Float => read_all(texts(), of, |text| {
                let double = self.double(text?)?;
                // Rounding twice could give another float.
                if double.is_finite() {
                    parse::float(text?.as_bytes())
                } else {
                    Some(double as f32)
                }
            }),
            Type::Date => read_all(cells.bytes(), of, |text| self.times.date(text)),
            Type::Timestamp => read_all(texts(), of, |text| self.times.timestamp(text?)),
            Type::TimestampNtz => read_all(texts(), of, |text| self.times.local(text?)),
            Type::Boolean => {
                let values = BooleanArray::from_iter(cells.bytes().map(boolean));
                let missing = rows().zip(&values).filter(|(_, value)| value.is_none());
                let missing = missing.map(|(row, _)| row).collect();
                Ok((Arc::new(values), missing))
            }
            _ => times::read_intervals(&mut texts().map(|text| text.map(str::to_owned)), of),
        }
    }

    pub(super) fn double(&self, text: &str) -> Option<f64> {
        let special = self.special_numbers.iter().find(|(spelling, _)| spelling == text);
        let hexadecimal = || parse::double(text.as_bytes()).filter(|value| value.is_finite());
        special.map(|(_, value)| *value).or_else(|| parse_double(text)).or_else(hexadecimal)
    }
}

/// Spark takes a spreadsheet's count of days, such as 45322, for a year.
fn doubt_far_dates(array: &ArrayRef, cells: &Cells, field: &Field, malformed: &mut Malformed) {
    const LAST_DAY_OF_9999: i32 = 2_932_896;
    let days = array.as_primitive_opt::<Date32Type>().map_or(&[][..], |own| own.values());
    for (row, _) in days.iter().enumerate().filter(|(_, day)| **day > LAST_DAY_OF_9999) {
        malformed.doubts.doubt(&format!("{} year", field.name), row, || {
            let (name, text) = (&field.name, quoted(cells.get(row).unwrap_or_default()));
            Error::warning(format!("column {name}: {text} is read as a year after 9999"))
                .hint("if it counts days, read it as an INT and add it to DATE '1899-12-30'")
        });
    }
}

fn read_decimals(
    cells: &Cells,
    field: &Field,
    (precision, scale): (u8, u8),
    malformed: &mut Malformed,
) -> Result<Read> {
    let read = |text| numbers::bare_decimal(text, precision, scale);
    let (array, missing) = read_all(cells.bytes(), &field.data_type, read)?;
    let with_commas = missing.iter().filter_map(|&row| Some((row, cells.get(row)?)));
    let mut with_commas = with_commas.filter(|(_, text)| text.contains(',')).peekable();
    if with_commas.peek().is_none() {
        return Ok((array, missing));
    }
    with_commas.for_each(|(row, text)| malformed.doubt_comma(row, &field.name, text));
    read_all(cells.bytes(), &field.data_type, |text| numbers::decimal(text, precision, scale))
}
