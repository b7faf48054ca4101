//! Values to text.

use std::io::Write;

use arrow::array::{Array, ArrayRef, StringViewArray};
use penstock_core::{Failure, Failures, Result, quoted};
use penstock_masks::{DateMask, DecimalError, NumberMask, TimestampMask, Zone, java};

use crate::convert::{Encoding, first_error};
use crate::rules::deferred;
use crate::{
    Converter, Field, Rules, Texts, Trim, Value, ValueType, binaries, booleans, dates, decimals,
    integers, json, numbers, strings, text, timestamps,
};

/// Hop's `getString` for a field of any type, lazy or not.
#[derive(Clone, Debug)]
pub struct Formatter {
    name: String,
    kind: ValueType,
    parser: Option<Box<Converter>>,
    style: Style,
    padded_length: Option<usize>,
    zone: Zone,
}

#[derive(Clone, Debug)]
enum Style {
    Text(Trim),
    Number(Box<NumberMask>),
    Date(DateMask),
    Timestamp(TimestampMask),
    Boolean {
        yes: &'static str,
        no: &'static str,
    },
    Bytes {
        encoding: Encoding,
        empty_is_null: bool,
    },
    PrettyJson,
    /// Java's `toString`.
    Java,
    /// Why no value can be written.
    Broken(String),
}

impl Formatter {
    pub fn new(rules: &Rules, field: &Field) -> Result<Self> {
        let style = match field.kind {
            ValueType::None | ValueType::String => Ok(Style::Text(field.trim)),
            ValueType::Inet | ValueType::Uuid => Ok(Style::Text(Trim::None)),
            ValueType::Json => Ok(Style::PrettyJson),
            ValueType::Integer | ValueType::Number | ValueType::BigNumber => {
                deferred(rules.number_mask(field))?.map(|mask| Style::Number(Box::new(mask)))
            }
            ValueType::Date => deferred(rules.date_mask(field))?.map(Style::Date),
            ValueType::Timestamp => deferred(rules.timestamp_mask(field))?.map(Style::Timestamp),
            ValueType::Boolean if field.length >= 3 => {
                Ok(Style::Boolean { yes: "true", no: "false" })
            }
            ValueType::Boolean => Ok(Style::Boolean { yes: "Y", no: "N" }),
            ValueType::Binary => Ok(Style::Bytes {
                encoding: Encoding::of(field)?,
                empty_is_null: !rules.empty_differs_from_null,
            }),
        };
        let never_padded =
            [ValueType::Timestamp, ValueType::Inet, ValueType::Json, ValueType::Uuid];
        Ok(Self {
            padded_length: field.padded_length().filter(|_| !never_padded.contains(&field.kind)),
            ..Self::with_style(rules, field, style.unwrap_or_else(Style::Broken))?
        })
    }

    /// Java's own text of each value, whatever its mask, trim and length.
    pub fn java(rules: &Rules, field: &Field) -> Result<Self> {
        Self::with_style(rules, field, Style::Java)
    }

    /// Hop's `getCompatibleString`: Integers and Numbers ignore their mask.
    pub fn compatible(rules: &Rules, field: &Field) -> Result<Self> {
        match field.kind {
            ValueType::Integer | ValueType::Number => Self::java(rules, field),
            ValueType::Date => Ok(Self { padded_length: None, ..Self::new(rules, field)? }),
            _ => Self::new(rules, field),
        }
    }

    fn with_style(rules: &Rules, field: &Field, style: Style) -> Result<Self> {
        let parser = field.lazy.as_ref().map(|_| Converter::parsing(rules, field).map(Box::new));
        Ok(Self {
            name: field.name.clone(),
            kind: field.kind,
            parser: parser.transpose()?,
            style,
            padded_length: None,
            zone: rules.zone,
        })
    }

    /// Whether the column is its own text.
    pub fn is_identity(&self) -> bool {
        self.parser.is_none() && self.keeps_parsed_text()
    }

    fn keeps_parsed_text(&self) -> bool {
        self.padded_length.is_none() && matches!(self.style, Style::Text(Trim::None))
    }

    /// A value that cannot be written is an error.
    pub fn format(&self, array: &ArrayRef) -> Result<StringViewArray> {
        first_error(|failures| self.try_format(array, failures))
    }

    /// A value that cannot be written is null, and is added to `failures`.
    pub fn try_format(&self, array: &ArrayRef, failures: &mut Failures) -> Result<StringViewArray> {
        let values = self.parsed(array, failures)?;
        if self.keeps_parsed_text() {
            return strings(&values).cloned();
        }
        let mut texts = Texts::new();
        self.write_parsed(&values, &mut texts, failures)?;
        texts.to_array()
    }

    pub fn format_value(&self, value: &Value) -> Result<Option<String>> {
        let stored = if self.parser.is_some() { ValueType::String } else { self.kind };
        let texts = self.format(&value.repeat(stored, 1)?)?;
        Ok(texts.iter().flatten().next().map(str::to_owned))
    }

    /// Like [`Formatter::try_format`], but appends to a buffer.
    pub fn write(&self, array: &ArrayRef, out: &mut Texts, failures: &mut Failures) -> Result<()> {
        let values = self.parsed(array, failures)?;
        self.write_parsed(&values, out, failures)
    }

    fn parsed(&self, array: &ArrayRef, failures: &mut Failures) -> Result<ArrayRef> {
        self.parser.as_ref().map_or(Ok(array.clone()), |parser| parser.convert(array, failures))
    }

    fn write_parsed(
        &self,
        array: &dyn Array,
        out: &mut Texts,
        failures: &mut Failures,
    ) -> Result<()> {
        out.reserve(array.len());
        let Some(length) = self.padded_length else {
            return self.write_unpadded(array, out, failures);
        };
        let mut texts = Texts::new();
        self.write_unpadded(array, &mut texts, failures)?;
        for row in 0..texts.len() {
            let text = String::from_utf8_lossy(texts.get(row));
            out.push_with(|out| text::push_padded(&text, length, out));
        }
        Ok(())
    }

    fn write_unpadded(
        &self,
        array: &dyn Array,
        out: &mut Texts,
        failures: &mut Failures,
    ) -> Result<()> {
        let mut fail = |row: usize, cause: &dyn std::fmt::Display| {
            let value = Value::at(array, self.kind, row)?.to_java_string(self.zone);
            let (name, value) = (&self.name, quoted(&value));
            let description = format!("field {name:?}: cannot write {value} as text: {cause}");
            failures.push(Failure::new(row, description).field(name));
            Ok(())
        };
        let mut inexact = |row, cause: DecimalError| fail(row, &cause);
        match (&self.style, self.kind) {
            (Style::Text(trim), _) => each(strings(array)?, out, |text, out| {
                out.extend_from_slice(trim.apply(text).as_bytes());
            }),
            (Style::Number(mask), ValueType::Integer) => {
                try_each(integers(array)?, out, |v, out| mask.format_i64(v, out), &mut inexact)?;
            }
            (Style::Number(mask), ValueType::Number) => {
                try_each(numbers(array)?, out, |v, out| mask.format_f64(v, out), &mut inexact)?;
            }
            (Style::Number(mask), _) => {
                try_each(
                    decimals(array)?,
                    out,
                    |v, out| mask.format_decimal(&v, out),
                    &mut inexact,
                )?;
            }
            (Style::Date(mask), _) => each(dates(array)?, out, |v, out| mask.format(v, out)),
            (Style::Timestamp(mask), _) => {
                each(timestamps(array)?, out, |v, out| mask.format(v, out))
            }
            (Style::Boolean { yes, no }, _) => each(booleans(array)?, out, |value, out| {
                out.extend_from_slice(if value { yes } else { no }.as_bytes());
            }),
            (Style::Bytes { encoding, empty_is_null }, _) => {
                let is_value = |bytes: &&[u8]| !(*empty_is_null && bytes.is_empty());
                let values = binaries(array)?.iter().map(|bytes| bytes.filter(is_value));
                each(values, out, |v, out| out.extend_from_slice(encoding.decode(v).as_bytes()));
            }
            (Style::PrettyJson, _) => each(strings(array)?, out, json::write_pretty),
            (Style::Java, _) => self.write_java(array, out)?,
            (Style::Broken(cause), _) => {
                for row in 0..array.len() {
                    out.push_null();
                    if array.is_valid(row) {
                        fail(row, cause)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn write_java(&self, array: &dyn Array, out: &mut Texts) -> Result<()> {
        fn display(value: impl std::fmt::Display, out: &mut Vec<u8>) {
            // Writing to memory does not fail.
            write!(out, "{value}").ok();
        }
        let zone = self.zone;
        match self.kind {
            ValueType::Integer => each(integers(array)?, out, display),
            ValueType::Boolean => each(booleans(array)?, out, display),
            ValueType::Number => each(numbers(array)?, out, java::write_double),
            ValueType::BigNumber => each(decimals(array)?, out, |value, out| value.write(out)),
            ValueType::Date => each(dates(array)?, out, |v, out| java::write_date(v, zone, out)),
            ValueType::Timestamp => {
                each(timestamps(array)?, out, |v, out| java::write_timestamp(v, zone, out));
            }
            ValueType::Binary => {
                each(binaries(array)?, out, |v, out| display(String::from_utf8_lossy(v), out));
            }
            ValueType::Inet => {
                each(strings(array)?, out, |v, out| display(format_args!("/{v}"), out))
            }
            _ => each(strings(array)?, out, |v, out| out.extend_from_slice(v.as_bytes())),
        }
        Ok(())
    }
}

#[inline]
fn each<T>(
    values: impl IntoIterator<Item = Option<T>>,
    out: &mut Texts,
    write: impl Fn(T, &mut Vec<u8>),
) {
    for value in values {
        match value {
            Some(value) => out.push_with(|out| write(value, out)),
            None => out.push_null(),
        }
    }
}

/// `write` appends nothing when it fails.
#[inline]
fn try_each<T>(
    values: impl IntoIterator<Item = Option<T>>,
    out: &mut Texts,
    write: impl Fn(T, &mut Vec<u8>) -> Result<(), DecimalError>,
    fail: &mut dyn FnMut(usize, DecimalError) -> Result<()>,
) -> Result<()> {
    for (row, value) in values.into_iter().enumerate() {
        let Some(value) = value else {
            out.push_null();
            continue;
        };
        if let Err(cause) = out.push_with(|out| write(value, out)) {
            out.nullify_last();
            fail(row, cause)?;
        }
    }
    Ok(())
}
