//! Keys that Arrow orders, compares and hashes as Hop does the values.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BinaryViewBuilder, StringViewArray};
use arrow::compute::SortOptions;
use arrow::datatypes::{DataType, Int64Type};
use penstock_core::Result;

use super::collator;
use crate::convert::address_bits;
use crate::value::double_bits;
use crate::{
    Converter, Field, Rules, Trim, ValueType, binaries, decimals, empty_to_null, json, numbers,
    strings, text,
};

/// Maps a column to keys. A value that Hop counts as null has a null key.
///
/// The type of the keys depends on the field alone, so keys of different batches compare. They
/// always ascend: see [`KeyEncoder::sort_options`] for the field's direction.
#[derive(Clone, Debug)]
pub struct KeyEncoder {
    parser: Option<Converter>,
    form: Form,
    descending: bool,
}

#[derive(Clone, Debug)]
enum Form {
    Itself(DataType),
    Number,
    BigNumber,
    Binary,
    Inet,
    Json,
    Text(TextRules),
}

#[derive(Clone, Debug, PartialEq)]
struct TextRules {
    empty_is_null: bool,
    trim: Trim,
    padded_length: Option<usize>,
    ignore_whitespace: bool,
    case_insensitive: bool,
    collator: Option<u8>,
}

impl KeyEncoder {
    /// Keys with the order and equality of Hop's `compare`. A lazy column is parsed first.
    pub fn new(rules: &Rules, field: &Field) -> Result<Self> {
        if field.collator.is_some() && field.kind.is_string() {
            collator::check_locale(rules.locale)?;
        }
        let form = match field.kind {
            ValueType::Number => Form::Number,
            ValueType::BigNumber => Form::BigNumber,
            ValueType::Binary => Form::Binary,
            ValueType::Inet => Form::Inet,
            ValueType::Json => Form::Json,
            ValueType::None | ValueType::String => Form::Text(TextRules {
                empty_is_null: !rules.empty_differs_from_null,
                trim: field.trim,
                padded_length: field.padded_length(),
                ignore_whitespace: field.ignore_whitespace,
                case_insensitive: field.case_insensitive,
                collator: field.collator,
            }),
            kind => Form::Itself(kind.data_type()),
        };
        let parser = field.lazy.as_ref().map(|_| Converter::parsing(rules, field)).transpose()?;
        Ok(Self { parser, form, descending: field.descending })
    }

    /// Keys with the equality of Java's `equals` on the stored values, and no useful order: null is
    /// not the empty string, `1.0` is not `1.00`, and a lazy value is its source text.
    pub fn exact(field: &Field) -> Self {
        let form = match field.stored_kind() {
            ValueType::Number => Form::Number,
            ValueType::Json => Form::Json,
            kind => Form::Itself(kind.data_type()),
        };
        Self { parser: None, form, descending: false }
    }

    pub fn data_type(&self) -> DataType {
        match &self.form {
            Form::Itself(data_type) => data_type.clone(),
            Form::Number => DataType::Int64,
            _ => DataType::BinaryView,
        }
    }

    /// Whether a column is its own keys.
    pub fn is_identity(&self) -> bool {
        self.parser.is_none() && matches!(self.form, Form::Itself(_))
    }

    pub fn is_descending(&self) -> bool {
        self.descending
    }

    pub fn sort_options(&self) -> SortOptions {
        SortOptions { descending: self.descending, nulls_first: !self.descending }
    }

    /// A lazy value that does not parse is an error.
    pub fn encode(&self, array: &ArrayRef) -> Result<ArrayRef> {
        let parsed = self.parser.as_ref().map(|parser| parser.convert_all(array)).transpose()?;
        let array = parsed.as_ref().unwrap_or(array);
        Ok(match &self.form {
            Form::Itself(_) => array.clone(),
            Form::Number => Arc::new(numbers(array)?.unary::<_, Int64Type>(|value| {
                let bits = double_bits(value);
                bits ^ ((bits >> 63) & i64::MAX)
            })),
            Form::BigNumber => keys_of(decimals(array)?, |value, key| value.write_key(key)),
            // The shorter value is the lesser, and Java's bytes have a sign.
            Form::Binary => keys_of(binaries(array)?.iter(), |bytes, key| {
                key.extend((bytes.len() as u32).to_be_bytes());
                key.extend(bytes.iter().map(|byte| byte ^ 0x80));
            }),
            Form::Inet => keys_of(strings(array)?.iter(), |address, key| {
                key.extend(address_bits(address).to_be_bytes());
            }),
            Form::Json => keys_of(strings(array)?.iter(), json::write_key),
            Form::Text(rules) if rules.empty_is_null => {
                rules.encode(strings(&empty_to_null(array)?)?)
            }
            Form::Text(rules) => rules.encode(strings(array)?),
        })
    }
}

impl TextRules {
    fn encode(&self, texts: &StringViewArray) -> ArrayRef {
        let is_verbatim = self.trim == Trim::None
            && self.padded_length.is_none()
            && self.collator.is_none()
            && !(self.ignore_whitespace || self.case_insensitive);
        if is_verbatim && sorts_as_utf16(texts) {
            return Arc::new(texts.clone().to_binary_view());
        }
        keys_of(texts.iter(), |value, key| match (self.trim.apply(value), self.padded_length) {
            (value, None) => self.write_key(value, key),
            (value, Some(length)) => {
                let padded =
                    penstock_masks::java::text_of(|out| text::push_padded(value, length, out));
                self.write_key(&padded, key);
            }
        })
    }

    fn write_key(&self, value: &str, key: &mut Vec<u8>) {
        let value = if self.ignore_whitespace { text::java_trim(value) } else { value };
        match self.collator {
            Some(strength) => collator::write_key(value, strength, key),
            None if !self.case_insensitive => key.extend(value.bytes().map(text::utf16_rank)),
            None if value.is_ascii() => {
                key.extend(value.bytes().map(|byte| byte.to_ascii_lowercase()))
            }
            None => {
                for c in value.chars().map(text::fold_char) {
                    key.extend(c.encode_utf8(&mut [0; 4]).bytes().map(text::utf16_rank));
                }
            }
        }
    }
}

/// Whether no text has a character from U+E000 to U+FFFF.
fn sorts_as_utf16(texts: &StringViewArray) -> bool {
    const INLINE_LEN: u32 = 12;
    const INLINE_HIGH_BITS: u128 = 0x8080_8080_8080_8080_8080_8080_0000_0000;
    texts.views().iter().enumerate().all(|(row, &view)| {
        (view as u32 <= INLINE_LEN && view & INLINE_HIGH_BITS == 0) || texts.is_null(row) || {
            let bytes = texts.value(row).as_bytes();
            bytes.is_ascii() || memchr::memchr2(0xEE, 0xEF, bytes).is_none()
        }
    })
}

fn keys_of<T>(
    values: impl Iterator<Item = Option<T>>,
    write: impl Fn(T, &mut Vec<u8>),
) -> ArrayRef {
    let mut keys = BinaryViewBuilder::with_capacity(values.size_hint().0);
    let mut key = Vec::new();
    for value in values {
        let Some(value) = value else {
            keys.append_null();
            continue;
        };
        key.clear();
        write(value, &mut key);
        keys.append_value(&key);
    }
    Arc::new(keys.finish())
}
