//! Java's literals.

use penstock_core::{Error, Result};

use super::Typed;
use super::types::Type;
use crate::code::Code;
use crate::scanner::Scanner;
use crate::value::Value;

/// `is_negated` admits the one number that is only in range after a minus sign.
pub fn number(text: &mut Scanner, is_negated: bool) -> Result<Typed> {
    let written = text.number();
    let digits = written.replace('_', "").to_ascii_lowercase();
    let is_fraction = !digits.starts_with("0x") && digits.contains(['.', 'e', 'f', 'd']);
    let value = match digits.strip_suffix('f') {
        _ if !is_fraction => whole_number(&digits, is_negated),
        Some(digits) => digits.parse().ok().map(Value::Float),
        None => digits.trim_end_matches('d').parse().ok().map(Value::Double),
    };
    let value = value.ok_or_else(|| {
        Error::on_first_row(format!("{written} is not a Java number"))
            .hint("a whole number beyond 2147483647 ends in L")
    })?;
    let kind = Type::of(value).primitive().map_or(Type::Null, Type::Plain);
    Ok(Typed::constant(kind, value))
}

fn whole_number(digits: &str, is_negated: bool) -> Option<Value<'static>> {
    let (digits, bits) = digits.strip_suffix('l').map_or((digits, 32), |digits| (digits, 64));
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let end = if radix == 10 { (1 << (bits - 1)) + u128::from(is_negated) } else { 1 << bits };
    let number = u128::from_str_radix(digits, radix).ok().filter(|number| *number < end)?;
    Some(if bits == 32 { Value::Int(number as i32) } else { Value::Long(number as i64) })
}

pub fn string(text: &mut Scanner) -> Result<Typed> {
    let units = quoted_units(text, "\"")?;
    Ok(Typed { code: Code::text(String::from_utf16_lossy(&units)), kind: Type::String })
}

pub fn character(text: &mut Scanner) -> Result<Typed> {
    match quoted_units(text, "'")?.as_slice() {
        [unit] => Ok(Typed::constant(Type::CHAR, Value::Char(*unit))),
        _ => Err(Error::on_first_row("single quotes must hold exactly one character")
            .hint("write a text in double quotes")),
    }
}

fn quoted_units(text: &mut Scanner, quote: &str) -> Result<Vec<u16>> {
    text.require(quote)?;
    let mut units = Vec::new();
    loop {
        units.extend(text.take_while(|c| c != '\\' && !quote.contains(c)).encode_utf16());
        if !text.rest.starts_with('\\') {
            return text.require(quote).map(|()| units);
        }
        let invalid =
            || Error::on_first_row("a backslash starts no escape").hint(r"write it as \\");
        text.take(1);
        units.push(escape(text).ok_or_else(invalid)?);
    }
}

fn escape(text: &mut Scanner) -> Option<u16> {
    let most = if text.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
    let octal =
        text.rest.bytes().take(most).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
    if octal > 0 {
        return u16::from_str_radix(text.take(octal), 8).ok();
    }
    match text.take(1) {
        "u" => u16::from_str_radix(text.take(4), 16).ok(),
        letter if letter.len() == 1 => {
            Some(b"\n\t\r\x08\x0c\"'\\"["ntrbf\"'\\".find(letter)?].into())
        }
        _ => None,
    }
}
