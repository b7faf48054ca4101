//! Many texts to one column.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, BooleanBufferBuilder, PrimitiveArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{
    ArrowPrimitiveType, Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType,
};
use penstock_core::{Error, Failure, Failures, Result, quoted};
use penstock_masks::{Decimal, DecimalError, Spelling, Zone, java};

use super::reader::Reader;
use super::wording;
use crate::{ColumnBuilder, DecimalBuilder, Field, Rules, Trim, Value, ValueType, timestamp_array};

/// Parses UTF-8 texts straight into a column. An empty text is null.
///
/// Each loop tries its mask's shortcuts first, and leaves all else to one slow path.
#[derive(Clone, Debug)]
pub struct TextParser {
    name: String,
    kind: ValueType,
    trim: Trim,
    reader: Reader,
    /// The mask, for messages.
    pattern: Option<String>,
    doubt_key: String,
    zone: Zone,
    keeps_empty: bool,
    /// Whether the mask and Hop's standard form for timestamps cannot read one text differently.
    mask_goes_first: bool,
    /// How Hop names the field, if error rows are to have its wording.
    pub(super) hop_subject: Option<String>,
}

impl TextParser {
    /// Reads text as `to.convertData(from, text)` does, with the mask and the trim of `from`. A file
    /// reader may pass the typed field as both.
    pub fn new(rules: &Rules, from: &Field, to: &Field) -> Result<Self> {
        let from = &Field { kind: ValueType::String, ..from.eager() };
        let pattern = match to.kind {
            ValueType::Date => Some(rules.date_pattern(from, to.kind)),
            ValueType::Timestamp => Some(rules.date_pattern(to, to.kind)),
            kind => rules.own_mask(from).filter(|_| kind.is_numeric()),
        };
        let trim = match to.kind {
            ValueType::Timestamp | ValueType::Inet => from.trim.and(to.trim),
            ValueType::Binary => Trim::None,
            _ => from.trim,
        };
        let is_standard =
            ["yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd HH:mm:ss.SSS"].map(Some).contains(&pattern);
        Ok(Self {
            name: from.name.clone(),
            kind: to.kind,
            trim,
            reader: Reader::new(rules, from, to)?,
            doubt_key: format!("read {}", from.name),
            zone: rules.zone,
            keeps_empty: to.kind.is_string() && rules.empty_differs_from_null,
            mask_goes_first: !pattern.is_some_and(|pattern| pattern.contains('-'))
                || (is_standard && to.time_zone.is_none_or(|zone| zone == rules.zone)),
            hop_subject: None,
            pattern: pattern.map(str::to_owned),
        })
    }

    /// A text that does not convert is null, and is added to `failures`.
    pub fn parse<'a>(
        &self,
        texts: impl Iterator<Item: Into<Spelling<'a>>>,
        failures: &mut Failures,
    ) -> Result<ArrayRef> {
        let spellings = texts.map(Into::into);
        Ok(match (&self.reader, self.kind) {
            (Reader::Number { mask, .. }, ValueType::Integer) => {
                Arc::new(self.primitive::<Int64Type>(
                    spellings,
                    failures,
                    |text| mask.parse_short_i64(text),
                    |text| mask.parse_plain_i64(text),
                ))
            }
            (Reader::Number { mask, .. }, ValueType::Number) => {
                Arc::new(self.primitive::<Float64Type>(
                    spellings,
                    failures,
                    |text| mask.parse_short_f64(text),
                    |text| mask.parse_plain_f64(text),
                ))
            }
            (Reader::Date(mask), _) => Arc::new(self.primitive::<TimestampMillisecondType>(
                spellings,
                failures,
                |text| mask.parse_short(text),
                |text| mask.parse_plain(text),
            )),
            (Reader::Timestamp { .. }, _) => timestamp_array(self.primitive::<Decimal128Type>(
                spellings,
                failures,
                |_| None,
                |text| self.plain_timestamp(text),
            )),
            _ => self.parse_other(spellings.map(Spelling::bytes), failures)?,
        })
    }

    fn parse_other<'a>(
        &self,
        texts: impl Iterator<Item = &'a [u8]>,
        failures: &mut Failures,
    ) -> Result<ArrayRef> {
        Ok(match (&self.reader, self.kind) {
            (Reader::Number { mask, .. }, _) => {
                let mut column = DecimalBuilder::with_capacity(texts.size_hint().0);
                for (row, text) in texts.enumerate() {
                    let value = mask.parse_plain_decimal(text);
                    column.push(value.or_else(|| self.read_as(text, row, failures)).as_ref());
                }
                column.finish()
            }
            (Reader::Boolean, _) => {
                let read =
                    |(row, text)| plain_boolean(text).or_else(|| self.read_as(text, row, failures));
                Arc::new(BooleanArray::from(Vec::from_iter(texts.enumerate().map(read))))
            }
            _ => {
                let mut column = ColumnBuilder::with_capacity(self.kind, texts.size_hint().0);
                for (row, text) in texts.enumerate() {
                    column.push(&self.read(text, row, failures))?;
                }
                column.finish()
            }
        })
    }

    /// Finds the same failures and doubts as [`TextParser::parse`], but builds nothing.
    pub fn validate<'a>(
        &self,
        texts: impl Iterator<Item: Into<Spelling<'a>>>,
        failures: &mut Failures,
    ) {
        let texts = texts.map(Into::into);
        match (&self.reader, self.kind) {
            (Reader::Text | Reader::Bytes(_), _) => {}
            (Reader::Number { mask, .. }, ValueType::Integer) => self.check(
                texts,
                failures,
                |text| mask.parse_short_i64(text).is_some(),
                |text| mask.parse_plain_i64(text),
            ),
            (Reader::Number { mask, .. }, _) => self.check(
                texts,
                failures,
                |text| mask.parse_short_f64(text).is_some(),
                |text| mask.parse_plain_f64(text),
            ),
            (Reader::Date(mask), _) => self.check(
                texts,
                failures,
                |text| mask.is_short(text),
                |text| mask.parse_plain(text),
            ),
            (Reader::Timestamp { .. }, _) => {
                self.check(texts, failures, |_| false, |text| self.plain_timestamp(text))
            }
            (Reader::Boolean, _) => self.check(texts, failures, |_| false, plain_boolean),
            _ => self.check(texts, failures, |_| false, |_| None::<()>),
        }
    }

    // Each loop is a function of its own, and so has the registers to itself.
    #[inline(never)]
    fn check<'a, T>(
        &self,
        texts: impl Iterator<Item = Spelling<'a>>,
        failures: &mut Failures,
        is_short: impl Fn(Spelling) -> bool,
        plain: impl Fn(&[u8]) -> Option<T>,
    ) {
        for (row, text) in texts.enumerate() {
            if !is_short(text)
                && !text.bytes().is_empty()
                && apart(|| plain(text.bytes())).is_none()
            {
                self.read(text.bytes(), row, failures);
            }
        }
    }

    #[inline(never)]
    fn primitive<'a, T: ArrowPrimitiveType<Native: FromValue>>(
        &self,
        texts: impl Iterator<Item = Spelling<'a>>,
        failures: &mut Failures,
        short: impl Fn(Spelling) -> Option<T::Native>,
        plain: impl Fn(&[u8]) -> Option<T::Native>,
    ) -> PrimitiveArray<T> {
        let mut null_rows = Vec::new();
        let mut other = |text: &[u8], row| {
            plain(text).or_else(|| self.read_as(text, row, failures)).unwrap_or_else(|| {
                null_rows.push(row);
                T::Native::default()
            })
        };
        let values =
            Vec::from_iter(texts.enumerate().map(|(row, text)| {
                short(text).unwrap_or_else(|| apart(|| other(text.bytes(), row)))
            }));
        let nulls = (!null_rows.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(values.len());
            valid.append_n(values.len(), true);
            null_rows.iter().for_each(|&row| valid.set_bit(row, false));
            NullBuffer::new(valid.finish())
        });
        PrimitiveArray::new(values.into(), nulls)
    }

    #[inline]
    fn plain_timestamp(&self, text: &[u8]) -> Option<i128> {
        match &self.reader {
            Reader::Timestamp { mask: Ok(mask), .. } if self.mask_goes_first => {
                mask.parse_plain(text)
            }
            _ => java::parse_timestamp(str::from_utf8(text).ok()?, self.zone),
        }
    }

    #[cold]
    fn read_as<T: FromValue>(&self, text: &[u8], row: usize, failures: &mut Failures) -> Option<T> {
        if text.is_empty() { None } else { T::from_value(self.read(text, row, failures)) }
    }

    #[inline(never)]
    fn read(&self, bytes: &[u8], row: usize, failures: &mut Failures) -> Value {
        let whole = String::from_utf8_lossy(bytes);
        let text = self.trim.apply(&whole);
        if text.is_empty() {
            let is_kept = self.keeps_empty || (self.kind.is_string() && !bytes.is_empty());
            return if is_kept { text.into() } else { Value::Null };
        }
        match self.reader.read(text) {
            Ok((value, None)) => value,
            Ok((value, Some(doubt))) => {
                failures.doubt(&self.doubt_key, row, || {
                    let (name, text, value) =
                        (&self.name, quoted(text), value.to_java_string(self.zone));
                    Error::warning(format!("field {name:?}: {text} is read as {value}"))
                        .hint(doubt.hint())
                });
                value
            }
            Err(cause) => {
                let mut failure = Failure::new(row, self.describe(text, cause)).field(&self.name);
                if let Some(subject) = &self.hop_subject
                    && let Some(description) = wording::description(&self.reader, subject, text)
                {
                    failure.message =
                        Some(std::mem::replace(&mut failure.description, description));
                }
                // Only a batch's first failure is likely to be shown, and guessing takes time.
                let is_first = failures.iter_mut().all(|other| other.row >= row);
                failure.hint = is_first.then(|| self.reader.hint(text)).flatten();
                failures.push(failure);
                Value::Null
            }
        }
    }

    fn describe(&self, text: &str, cause: Option<String>) -> String {
        let start =
            format!("field {:?}: cannot convert {} to {}", self.name, quoted(text), self.kind);
        let is_too_large = self.kind == ValueType::BigNumber
            && matches!(Decimal::parse(text), Err(DecimalError::TooLarge));
        let cause = cause.or_else(|| is_too_large.then(|| DecimalError::TooLarge.to_string()));
        match (cause, &self.pattern) {
            (Some(cause), _) => format!("{start}: {cause}"),
            (None, Some(pattern)) => format!("{start} with the mask `{pattern}`"),
            (None, None) => start,
        }
    }
}

/// Keeps `work` out of its caller's loop.
#[inline(never)]
fn apart<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[inline]
fn plain_boolean(text: &[u8]) -> Option<bool> {
    match text {
        b"Y" | b"true" | b"1" => Some(true),
        b"N" | b"false" | b"0" => Some(false),
        _ => None,
    }
}

trait FromValue: Sized {
    fn from_value(value: Value) -> Option<Self>;
}

macro_rules! from_value {
    ($native:ty: $($variant:ident)|+) => {
        impl FromValue for $native {
            fn from_value(value: Value) -> Option<Self> {
                match value {
                    $(Value::$variant(value))|+ => Some(value),
                    _ => None,
                }
            }
        }
    };
}

from_value!(i64: Integer | Date);
from_value!(f64: Number);
from_value!(i128: Timestamp);
from_value!(bool: Boolean);
from_value!(Decimal: BigNumber);
