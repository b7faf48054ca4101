//! Text as Java and Hop see it: measured and ordered in UTF-16 units.

use std::borrow::Cow;
use std::cmp::Ordering;

pub use penstock_masks::java::{fold_char, lower_char, trim as java_trim, upper_char};

/// Hop's `Const.isSpace`, which is Java's `isWhitespace`: no-break spaces do not count.
#[inline]
pub fn is_space(c: char) -> bool {
    match c {
        ' ' | '\t'..='\r' | '\u{1c}'..='\u{1f}' => true,
        '\0'..='\u{a0}' | '\u{2007}' | '\u{202f}' => false,
        _ => c.is_whitespace(),
    }
}

/// Hop's `Const.trim`.
#[inline]
pub fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// Hop's `convertStringToBoolean`.
#[inline]
pub fn is_true(text: &str) -> bool {
    ["Y", "true", "yes", "1"].iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Java's `length`.
#[inline]
pub fn utf16_len(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(char::len_utf16).sum() }
}

/// Java's `substring`, with both ends held within the text. Half of a surrogate pair becomes `?`,
/// which is how Java writes it.
#[inline]
pub fn utf16_slice(text: &str, start: usize, end: usize) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.get(start..end.min(text.len())).unwrap_or_default().into();
    }
    let (mut from, mut to) = (text.len(), text.len());
    let (mut head, mut tail) = ("", "");
    let mut position = 0;
    for (offset, c) in text.char_indices() {
        let next = position + c.len_utf16();
        if position >= start {
            from = from.min(offset);
        } else if next > start && start < end {
            head = "?";
        }
        if next > end {
            tail = if (start..end).contains(&position) { "?" } else { "" };
            to = offset;
            break;
        }
        position = next;
    }
    match (head, text.get(from..to).unwrap_or_default(), tail) {
        ("", whole, "") => whole.into(),
        (head, whole, tail) => [head, whole, tail].concat().into(),
    }
}

/// Hop's `rightPad`: appends `text`, padded with spaces or cut to `length`.
#[inline]
pub fn push_padded(text: &str, length: usize, out: &mut Vec<u8>) {
    match length.checked_sub(utf16_len(text)) {
        Some(missing) => {
            out.extend_from_slice(text.as_bytes());
            out.resize(out.len() + missing, b' ');
        }
        None => out.extend_from_slice(utf16_slice(text, 0, length).as_bytes()),
    }
}

/// Java's `toUpperCase`, appended.
#[inline]
pub fn push_upper(text: &str, out: &mut String) {
    let start = out.len();
    if text.is_ascii() {
        out.push_str(text);
        out[start..].make_ascii_uppercase();
    } else {
        out.extend(text.chars().flat_map(char::to_uppercase));
    }
}

/// Java's `toLowerCase`, appended.
#[inline]
pub fn push_lower(text: &str, out: &mut String) {
    let start = out.len();
    if text.is_ascii() {
        out.push_str(text);
        out[start..].make_ascii_lowercase();
    } else {
        // A final sigma depends on its neighbours.
        out.push_str(&text.to_lowercase());
    }
}

/// Java's `equalsIgnoreCase`.
#[inline]
pub fn equals_ignore_case(a: &str, b: &str) -> bool {
    a.chars().map(fold_char).eq(b.chars().map(fold_char))
}

/// Java's `compareTo`.
pub fn compare(a: &str, b: &str) -> Ordering {
    a.bytes().map(utf16_rank).cmp(b.bytes().map(utf16_rank))
}

/// Maps UTF-8 to bytes that sort as UTF-16 does, where U+E000 to U+FFFF follow the surrogate pairs.
#[inline]
pub(crate) fn utf16_rank(byte: u8) -> u8 {
    match byte {
        0xEE | 0xEF => byte + 0x10,
        _ => byte,
    }
}

/// Puts entries in the order in which Java's `HashMap` gives them.
pub fn sort_as_hash_map<T>(entries: &mut [T], key: impl Fn(&T) -> &str) {
    let buckets = (entries.len() * 4).div_ceil(3).next_power_of_two().max(16);
    entries.sort_by_key(|own| {
        (hash_code(key(own)) as u32 ^ (hash_code(key(own)) as u32 >> 16)) as usize % buckets
    });
}

/// Java's `hashCode`.
pub fn hash_code(text: &str) -> i32 {
    text.encode_utf16().fold(0, |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
}
