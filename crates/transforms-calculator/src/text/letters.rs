//! Initial capitals, digits, and removing kinds of characters.

use std::sync::LazyLock;

use penstock_hop_values::text::upper_char;
use regex::Regex;

/// Lower case, but for the first letter and those after a space or one of `_,:;-`.
pub fn init_cap(text: &str, out: &mut String) {
    let mut starts_word = true;
    for c in text.to_lowercase().chars() {
        out.push(if starts_word { title_case(c) } else { c });
        starts_word = matches!(c, ' ' | '_' | ',' | ':' | ';' | '-');
    }
}

/// `Character.toTitleCase` of a small letter, which never gives more than one character.
fn title_case(c: char) -> char {
    match c {
        'ǆ' => 'ǅ',
        'ǉ' => 'ǈ',
        'ǌ' => 'ǋ',
        'ǳ' => 'ǲ',
        'ა'..='ჿ' => c,
        _ => upper_char(c),
    }
}

/// `Character.isDigit` of a UTF-16 unit: a decimal digit of any script.
pub fn is_digit(c: char) -> bool {
    static DECIMAL: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\p{Nd}").ok());
    c.is_ascii_digit()
        || c.len_utf16() == 1
            && c.is_numeric()
            && DECIMAL.iter().any(|digit| digit.is_match(c.encode_utf8(&mut [0; 4])))
}

pub fn keep_digits(text: &str, out: &mut String) {
    out.extend(text.chars().filter(|c| is_digit(*c)));
}

pub fn remove_digits(text: &str, out: &mut String) {
    out.extend(text.split(is_digit));
}

/// Whether it is all digits, and ends in their Luhn check digit. The empty text passes.
pub fn passes_luhn(text: &str) -> bool {
    let weighted = text.bytes().rev().enumerate().map(|(place, byte)| {
        let digit = u64::from(char::from(byte).to_digit(10)?) << (place % 2);
        Some(digit / 10 + digit % 10)
    });
    weighted.sum::<Option<u64>>().is_some_and(|sum| sum.is_multiple_of(10))
}

/// Drops every `C`.
pub fn remove<const C: char>(text: &str, out: &mut String) {
    out.extend(text.split(C));
}

pub fn remove_line_ends(text: &str, out: &mut String) {
    out.extend(text.split(['\r', '\n']));
}
