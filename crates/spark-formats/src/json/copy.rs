//! Writes parsed JSON again, without white space and with numbers as Java prints them.

use penstock_spark_values::format;
pub use penstock_spark_values::json_string::{Escaped, write_string};

use super::tape::{Kind, Slot, Tape};

pub fn copy(tape: &Tape<'_>, slot: Slot, escaped: Escaped, out: &mut Vec<u8>) {
    let token = tape.at(slot);
    match token.kind {
        Kind::String => write_string(&token.string(), escaped, out),
        Kind::Integer => {
            let digits = token.text.trim_start_matches(['-', '0']);
            out.extend((token.text.starts_with('-') && !digits.is_empty()).then_some(b'-'));
            out.extend_from_slice(if digits.is_empty() { b"0" } else { digits.as_bytes() });
        }
        Kind::Float => {
            let value = token.float().unwrap_or(f64::NAN);
            let quote = (!value.is_finite()).then_some(b'"');
            out.extend(quote);
            format::double(value, out);
            out.extend(quote);
        }
        Kind::Array | Kind::Object => {
            let (brackets, separators) =
                if token.kind == Kind::Array { (b"[]", b",,") } else { (b"{}", b",:") };
            out.push(brackets[0]);
            for (index, element) in tape.elements(slot).enumerate() {
                out.extend((index > 0).then_some(separators[index % 2]));
                copy(tape, element, escaped, out);
            }
            out.push(brackets[1]);
        }
        Kind::Null | Kind::True | Kind::False => out.extend_from_slice(token.text.as_bytes()),
    }
}

/// A string's own text, and any other value as JSON.
pub fn write_text(tape: &Tape<'_>, slot: Slot, out: &mut Vec<u8>) {
    match tape.at(slot) {
        token if token.kind == Kind::String => out.extend_from_slice(token.string().as_bytes()),
        _ => copy(tape, slot, Escaped::Pairs, out),
    }
}
