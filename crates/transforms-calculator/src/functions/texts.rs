//! Functions of texts.

use std::sync::Arc;

use arrow::array::{Array, Int64Array, StringViewArray, StringViewBuilder};
use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use penstock_core::Result;
use penstock_hop_model::Variables;
use penstock_hop_values::text::utf16_len;
use penstock_hop_values::{Converter, Value, ValueType, binaries, empty_to_null, strings};

use super::files::holds_xml;
use crate::program::{Call, Program, Read, TEXT};
use crate::rows::Outcome;
use crate::text::{self, Edit, Phonetic, edit_column, lower_utf16, utf16};

const MAX_REPEATED_BYTES: usize = 16 << 20;
const TWO_TEXTS: [Read; 2] = [Read::JavaText; 2];

pub fn column(
    change: impl Fn(&StringViewArray) -> Result<StringViewArray> + Send + Sync + 'static,
) -> Program {
    Program::new(&[Read::JavaText], ValueType::String, move |rows| {
        Ok(Arc::new(change(rows.texts(0)?)?))
    })
}

pub fn edit(edit: Edit) -> Program {
    column(move |texts| edit_column(texts, edit))
}

/// Gives null for an empty text.
pub fn edit_unless_empty(edit: Edit) -> Program {
    Program::new(&[Read::JavaText], ValueType::String, move |rows| {
        Ok(Arc::new(edit_column(strings(&empty_to_null(rows.operand(0)?)?)?, edit)?))
    })
}

pub fn resolve(variables: Variables) -> Program {
    column(move |texts| edit_column(texts, |text, out| out.push_str(&variables.resolve(text))))
}

pub fn phonetic(code: Phonetic) -> Program {
    column(move |texts| edit_column(texts, |text, out| out.push_str(&code.encode(text))))
}

pub fn length() -> Program {
    Program::new(&[Read::JavaText], ValueType::Integer, |rows| {
        let lengths = rows.texts(0)?.iter().map(|text| text.map_or(0, utf16_len) as i64);
        Ok(Arc::new(Int64Array::from_iter_values(lengths)))
    })
}

pub fn join(reads: &[Read]) -> Program {
    Program::new(reads, ValueType::String, |rows| {
        let parts = rows.operands.iter().map(|part| strings(part)).collect::<Result<Vec<_>>>()?;
        let mut column = StringViewBuilder::with_capacity(rows.len);
        let mut joined = String::new();
        for row in 0..rows.len {
            if parts.iter().any(|part| part.is_null(row)) {
                column.append_null();
            } else {
                joined.clear();
                joined.extend(parts.iter().map(|part| part.value(row)));
                column.try_append_value(&joined)?;
            }
        }
        Ok(Arc::new(column.finish()))
    })
}

/// A negative count gives one copy.
pub fn repeat(text: &str, count: i64) -> Outcome<Value> {
    let count = usize::try_from(count).unwrap_or(1);
    if text.len().saturating_mul(count) > MAX_REPEATED_BYTES {
        return Err(
            format!("a repeated text may take at most {} MiB", MAX_REPEATED_BYTES >> 20).into()
        );
    }
    Ok(Value::String(text.repeat(count)))
}

pub fn is_xml(call: &Call) -> Program {
    let is_binary = call.a.kind == ValueType::Binary;
    let read = if is_binary { Read::Unchanged } else { TEXT };
    Program::new(&[read], ValueType::Boolean, move |rows| {
        let values = rows.operand(0)?;
        rows.each(|row| {
            Ok(Value::Boolean(match is_binary {
                _ if values.is_null(row) => false,
                true => holds_xml(binaries(values)?.value(row))?,
                false => text::is_well_formed_xml(strings(values)?.value(row))?,
            }))
        })
    })
}

pub fn to_hex(encode: Edit) -> Program {
    Program { reads: vec![TEXT], ..edit(encode) }
}

pub fn from_hex(digits: usize) -> Program {
    Program::new(&[TEXT], ValueType::String, move |rows| {
        rows.map_values(|hex: &str, (), ()| match text::hex_to_text(hex, digits) {
            Some(text) if text.is_empty() => Ok(Value::Null),
            Some(text) => Ok(Value::String(text)),
            None => Err("it has a character that is no hexadecimal digit".into()),
        })
    })
    .fallible()
}

pub fn url_decode() -> Program {
    Program::new(&[Read::JavaText], ValueType::String, |rows| {
        rows.map_values(|url, (), ()| Ok(text::url_decode(url).map_or(Value::Null, Value::String)))
    })
}

/// Decodes as leniently as Java does.
fn base64(pads: bool) -> GeneralPurpose {
    let config = GeneralPurposeConfig::new()
        .with_encode_padding(pads)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(&base64::alphabet::STANDARD, config)
}

pub fn to_base64(call: &Call, pads: bool) -> Program {
    let engine = base64(pads);
    if call.a.kind == ValueType::Binary {
        return Program::new(&[Read::Unchanged], ValueType::String, move |rows| {
            rows.map_values(|bytes: &[u8], (), ()| Ok(Value::String(engine.encode(bytes))))
        });
    }
    let program =
        column(move |texts| edit_column(texts, |text, out| engine.encode_string(text, out)));
    Program { reads: vec![TEXT], ..program }
}

/// The decoded text is converted with the mask of A, not that of the calculation.
pub fn from_base64(call: &Call) -> Result<Program> {
    let engine = base64(false);
    let converter =
        Converter::new(call.cx.rules(), &call.a.retyped(ValueType::String), call.target)?;
    let kind = call.target.kind;
    let program = Program::new(&[TEXT], kind, move |rows| {
        let texts = rows.texts(0)?;
        let decoded_kind = if kind == ValueType::Binary { kind } else { ValueType::String };
        let decoded = rows.each_as(decoded_kind, |row| {
            if texts.is_null(row) {
                return Ok(Value::Null);
            }
            let bytes = engine.decode(texts.value(row)).map_err(|_| "it is not Base64")?;
            Ok(match kind {
                ValueType::Binary => Value::Binary(bytes),
                _ => Value::String(String::from_utf8_lossy(&bytes).into_owned()),
            })
        })?;
        if kind == ValueType::Binary {
            Ok(decoded)
        } else {
            converter.convert(&decoded, rows.failures)
        }
    });
    Ok(program.fallible())
}

pub fn levenshtein() -> Program {
    Program::new(&TWO_TEXTS, ValueType::Integer, |rows| {
        rows.map_values(|a, b, ()| {
            Ok(Value::Integer(text::levenshtein(&utf16(a), &utf16(b)) as i64))
        })
    })
}

pub fn damerau_levenshtein() -> Program {
    Program::new(&TWO_TEXTS, ValueType::Integer, |rows| {
        rows.map_values(|a, b, ()| {
            text::check_damerau_length(a).and(text::check_damerau_length(b))?;
            Ok(Value::Integer(text::damerau_levenshtein(&utf16(a), &utf16(b)) as i64))
        })
    })
}

/// With Hop's costs, the score is minus the Levenshtein distance, whatever the letter case.
pub fn needleman_wunsch() -> Program {
    Program::new(&TWO_TEXTS, ValueType::Integer, |rows| {
        rows.map(|a, b, ()| Ok(-(text::levenshtein(&lower_utf16(a), &lower_utf16(b)) as i64)))
    })
}

pub fn similarity(measure: fn(&[u16], &[u16]) -> f64) -> Program {
    Program::new(&TWO_TEXTS, ValueType::Number, move |rows| {
        rows.map(|a, b, ()| Ok(measure(&utf16(a), &utf16(b))))
    })
}
