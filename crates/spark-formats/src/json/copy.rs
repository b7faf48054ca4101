//! Writes parsed JSON again, without white space and with numbers as Java prints them.

use penstock_spark_values::format;

use super::tape::{Kind, Slot, Tape};

/// Which characters are written as `\uXXXX`, besides the control characters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escaped {
    Least,
    /// Those that take two units in UTF-16.
    Pairs,
    BeyondAscii,
}

pub fn write_string(text: &str, escaped: Escaped, out: &mut Vec<u8>) {
    let is_special = |letter: char| match escaped {
        _ if letter.is_ascii() => matches!(letter, '"' | '\\' | '\0'..' '),
        Escaped::Least => false,
        Escaped::Pairs => letter.len_utf16() == 2,
        Escaped::BeyondAscii => true,
    };
    out.push(b'"');
    let mut copied = 0;
    for (at, special) in text.match_indices(is_special) {
        out.extend_from_slice(&text.as_bytes()[copied..at]);
        copied = at + special.len();
        match "\"\\\x08\x0c\n\r\t".find(special) {
            Some(index) => out.extend([b'\\', b"\"\\bfnrt"[index]]),
            None => {
                special.encode_utf16().for_each(|unit| out.extend(format!("\\u{unit:04X}").bytes()))
            }
        }
    }
    out.extend_from_slice(&text.as_bytes()[copied..]);
    out.push(b'"');
}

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
