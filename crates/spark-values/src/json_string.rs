//! Writes a string as JSON.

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
