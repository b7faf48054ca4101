//! The values of string literals.

/// `literal` is a whole token, with its quotes.
pub fn unescape(literal: &str) -> String {
    let inside = |skipped| literal.get(skipped..literal.len() - 1).unwrap_or_default();
    let quote = match literal.chars().next() {
        Some(quote @ ('\'' | '"')) => quote,
        _ => return inside(2).to_owned(),
    };
    let mut rest = inside(1);
    if !rest.contains([quote, '\\']) {
        return rest.to_owned();
    }
    // Two `\u` escapes may be the halves of one character.
    let mut units = Vec::with_capacity(rest.len());
    while let Some(first) = take(&mut rest) {
        let code = match first {
            '\\' if rest.starts_with(['%', '_']) => first.into(),
            '\\' => escaped(&mut rest),
            _ if first == quote => take(&mut rest).unwrap_or(quote).into(),
            _ => first.into(),
        };
        match char::from_u32(code) {
            Some(whole) => units.extend_from_slice(whole.encode_utf16(&mut [0; 2])),
            None => units.push(u16::try_from(code).unwrap_or(b'?'.into())),
        }
    }
    char::decode_utf16(units).map(|own| own.unwrap_or('?')).collect()
}

fn take(rest: &mut &str) -> Option<char> {
    let first = rest.chars().next()?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

/// Takes what follows a backslash.
fn escaped(rest: &mut &str) -> u32 {
    let (digits, radix) = match rest.chars().next() {
        Some('u') => (1..5, 16),
        Some('U') => (1..9, 16),
        Some('0' | '1') => (0..3, 8),
        _ => (0..0, 10),
    };
    let number = rest.get(digits.clone()).filter(|text| !text.starts_with('+'));
    if let Some(code) = number.and_then(|text| u32::from_str_radix(text, radix).ok()) {
        *rest = &rest[digits.end..];
        return code;
    }
    u32::from(match take(rest) {
        Some('0') => '\0',
        Some('b') => '\u{8}',
        Some('n') => '\n',
        Some('r') => '\r',
        Some('t') => '\t',
        Some('Z') => '\u{1a}',
        other => other.unwrap_or('\\'),
    })
}
