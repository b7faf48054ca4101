//! The exact syntax of delimited text, for any dialect and any input.

use memchr::{memchr2, memchr2_iter, memchr3};

use super::Dialect;
use super::chunk::{Found, Record};

/// How a record ended.
pub struct Scanned {
    /// The offset of its line end, or the text's length.
    pub end: usize,
    /// The offset of a quote that is still open there.
    pub open_quote: Option<usize>,
    /// Whether it ran over a line end to reach [`Dialect::min_fields`].
    pub is_joined: bool,
}

/// Finds the records that a line end completes.
pub fn find_records(text: &[u8], dialect: &Dialect) -> Found {
    let mut found = Found { records: Vec::new(), length: 0, lines: 0, bitmap: None };
    loop {
        let start = found.length;
        let end = record(text, start, dialect, |_| {}).end;
        if end == text.len() {
            return found;
        }
        found.records.push(Record { start: start as u32, end: end as u32, line: found.lines });
        found.length = end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 };
        found.lines += count_breaks(&text[start..found.length]);
    }
}

pub fn count_breaks(text: &[u8]) -> u32 {
    memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count() as u32
}

/// Scans the record at `start`, and reports the offset of each of its separators.
pub fn record(
    text: &[u8],
    start: usize,
    dialect: &Dialect,
    mut on_separator: impl FnMut(usize),
) -> Scanned {
    let Dialect { separator, quote, escape, .. } = dialect;
    let (separator_byte, escape_byte) = (first_byte(separator), first_byte(escape));
    let (mut at, mut fields, mut is_joined) = (start, 1, false);
    let is_blank = |end: usize, fields: usize| {
        fields == 1 && text[start..end].iter().all(|&byte| byte == b' ')
    };
    loop {
        if is_at(text, at, quote) {
            match closing_quote(text, at + quote.len(), dialect) {
                Ok(closing) => at = closing + quote.len(),
                Err(end) => return Scanned { end, open_quote: Some(at), is_joined },
            }
        }
        loop {
            let is_special = |&byte: &u8| {
                byte == separator_byte || byte == escape_byte || byte == b'\n' || byte == b'\r'
            };
            at += text[at..].iter().position(is_special).unwrap_or(text.len() - at);
            if is_at(text, at, separator) {
                break;
            }
            match text.get(at) {
                Some(b'\n' | b'\r') if fields < dialect.min_fields && !is_blank(at, fields) => {
                    is_joined = true
                }
                Some(b'\n' | b'\r') | None => {
                    return Scanned { end: at, open_quote: None, is_joined };
                }
                Some(_) => {}
            }
            at += escaped(text, at, escape, separator).map_or(1, |kept| escape.len() + kept.len());
        }
        on_separator(at);
        at += separator.len();
        fields += 1;
    }
}

/// The offset of the quote that ends quoted text or else, as the error, where the record ends.
fn closing_quote(text: &[u8], mut at: usize, dialect: &Dialect) -> Result<usize, usize> {
    let Dialect { quote, escape, .. } = dialect;
    let (quote_byte, escape_byte) = (first_byte(quote), first_byte(escape));
    loop {
        let rest = &text[at..];
        let next = memchr3(quote_byte, escape_byte, b'\n', rest).unwrap_or(rest.len());
        if !dialect.quoted_breaks
            && let Some(end) = memchr2(b'\n', b'\r', rest.get(..=next).unwrap_or(rest))
        {
            return Err(at + end);
        }
        at += next;
        if at == text.len() {
            return Err(at);
        } else if let Some(kept) = escaped(text, at, escape, quote) {
            at += escape.len() + kept.len();
        } else if !is_at(text, at, quote) {
            at += 1;
        } else if is_at(text, at + quote.len(), quote) {
            at += 2 * quote.len();
        } else {
            return Ok(at);
        }
    }
}

/// What is wrong with a field's quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Unclosed,
    TextAfterQuote,
}

/// Appends the value that `field` spells. With text after its closing quote, that is all of it.
pub fn unquote(field: &str, dialect: &Dialect, value: &mut String) -> Option<Flaw> {
    let Dialect { separator, quote, escape, .. } = dialect;
    let bytes = field.as_bytes();
    if !is_at(bytes, 0, quote) {
        unescape(field, escape, separator, value);
        return None;
    }
    let (inner, after, flaw) = match closing_quote(bytes, quote.len(), dialect) {
        Ok(closing) => (&field[quote.len()..closing], &field[closing + quote.len()..], None),
        Err(_) => (&field[quote.len()..], "", Some(Flaw::Unclosed)),
    };
    if !after.trim_ascii().is_empty() {
        value.push_str(field);
        return Some(Flaw::TextAfterQuote);
    }
    unescape(inner, if escape.is_empty() { quote } else { escape }, quote, value);
    value.push_str(after);
    flaw
}

fn unescape(text: &str, escape: &str, protected: &str, value: &mut String) {
    let (bytes, escape_byte) = (text.as_bytes(), first_byte(escape));
    let (mut copied, mut at) = (0, 0);
    while let Some(next) = memchr::memchr(escape_byte, &bytes[at..]) {
        at += next;
        match escaped(bytes, at, escape, protected) {
            Some(kept) => {
                value.push_str(&text[copied..at]);
                copied = at + escape.len();
                at = copied + kept.len();
            }
            None => at += 1,
        }
    }
    value.push_str(&text[copied..]);
}

/// What an escape at `at` protects: `protected` or another escape.
fn escaped<'a>(text: &[u8], at: usize, escape: &'a str, protected: &'a str) -> Option<&'a str> {
    if !is_at(text, at, escape) {
        return None;
    }
    [protected, escape].into_iter().find(|kept| is_at(text, at + escape.len(), kept))
}

/// An empty token is nowhere.
#[inline]
fn is_at(text: &[u8], at: usize, token: &str) -> bool {
    match token.as_bytes() {
        [] => false,
        [byte] => text.get(at) == Some(byte),
        token => text.get(at..).is_some_and(|rest| rest.starts_with(token)),
    }
}

/// For an empty token, a byte at which every search stops anyway.
fn first_byte(token: &str) -> u8 {
    token.bytes().next().unwrap_or(b'\n')
}
