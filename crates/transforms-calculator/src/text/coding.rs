//! Hexadecimal and URL encodings of text.

use percent_encoding::percent_decode;

/// Two digits for the low byte of each UTF-16 unit.
pub fn bytes_to_hex(text: &str, out: &mut String) {
    text.encode_utf16().for_each(|unit| push_hex(unit.into(), 2, out));
}

/// Four digits for each UTF-16 unit.
pub fn chars_to_hex(text: &str, out: &mut String) {
    text.encode_utf16().for_each(|unit| push_hex(unit.into(), 4, out));
}

fn push_hex(value: u32, digits: u32, out: &mut String) {
    let digit = |place: u32| char::from_digit(value >> (4 * place) & 0xF, 16);
    out.extend((0..digits).rev().filter_map(digit).map(|c| c.to_ascii_uppercase()));
}

/// Makes a UTF-16 unit of each `digits` digits. The first group may be short.
pub fn hex_to_text(hex: &str, digits: usize) -> Option<String> {
    let unit = |group: &[u8]| {
        group.iter().try_fold(0, |unit: u16, digit| {
            Some(unit << 4 | char::from(*digit).to_digit(16)? as u16)
        })
    };
    let units: Vec<u16> = hex.as_bytes().rchunks(digits).rev().map(unit).collect::<Option<_>>()?;
    Some(char::decode_utf16(units).map(|c| c.unwrap_or('?')).collect())
}

/// As a web form does it, with `+` for a space.
pub fn url_encode(text: &str, out: &mut String) {
    out.extend(url::form_urlencoded::byte_serialize(text.as_bytes()));
}

/// `None` for a malformed escape. As in Hop, a raw character beyond ASCII becomes `?`.
pub fn url_decode(text: &str) -> Option<String> {
    let is_escape = |rest: &str| {
        rest.get(..2).is_some_and(|code| code.bytes().all(|digit| digit.is_ascii_hexdigit()))
    };
    if !text.split('%').skip(1).all(is_escape) {
        return None;
    }
    let byte = |c: char| match c {
        '+' => b' ',
        '\0'..='\x7F' => c as u8,
        _ => b'?',
    };
    let bytes: Vec<u8> = text.chars().map(byte).collect();
    Some(percent_decode(&bytes).decode_utf8_lossy().into_owned())
}
