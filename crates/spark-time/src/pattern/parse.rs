//! Reads text by a pattern, strictly.

use super::resolve::{Fields, Parsed};
use super::{Item, Number, Pattern, Style, zone};

impl Pattern {
    /// `None` unless all of `text` fits the pattern, and is a time that exists.
    pub fn parse(&self, text: &str) -> Option<Parsed> {
        let mut fields = Fields::default();
        read(&self.items, text, &mut fields)?.is_empty().then(|| fields.resolve())?
    }
}

/// Gives the text that is left.
fn read<'a>(items: &[Item], mut text: &'a str, fields: &mut Fields) -> Option<&'a str> {
    for item in items {
        text = match item {
            Item::Literal(literal) => strip_any_case(text, literal)?,
            Item::Number(number) => {
                let (value, rest) = read_number(number, text)?;
                fields.set(number.unit, value)?;
                rest
            }
            Item::Name(unit, is_long) => {
                let (names, first) = unit.names(*is_long);
                let mut names = names.iter().zip(first..);
                let (rest, value) =
                    names.find_map(|(name, value)| Some((strip_any_case(text, name)?, value)))?;
                fields.set(*unit, value)?;
                rest
            }
            Item::Offset(style) => {
                let (offset, rest) = style.read(text)?;
                fields.offset = Some(offset);
                rest
            }
            Item::ZoneId | Item::ZoneName { .. } => {
                let long_name =
                    if let Item::ZoneName { is_long } = item { Some(*is_long) } else { None };
                let (zone, rest) = zone::read_zone(text, long_name)?;
                fields.zone = Some(zone);
                rest
            }
            Item::Optional(inner) => {
                let before = *fields;
                read(inner, text, fields).unwrap_or_else(|| {
                    *fields = before;
                    text
                })
            }
        };
    }
    Some(text)
}

pub fn strip_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

fn read_number<'a>(number: &Number, text: &'a str) -> Option<(i64, &'a str)> {
    let Number { least, most, style, reserved, .. } = *number;
    let sign = text.bytes().next().filter(|first| match first {
        b'-' => matches!(style, Style::Signed | Style::PlusIfWide),
        b'+' => style == Style::PlusIfWide,
        _ => false,
    });
    let text = &text[usize::from(sign.is_some())..];
    let found = text.bytes().take(most + reserved).take_while(u8::is_ascii_digit).count();
    let length = (found >= least).then(|| found.saturating_sub(reserved).max(least))?;
    let (digits, rest) = text.split_at(length);
    let size: i64 = digits.parse().ok()?;
    let value = match (style, sign) {
        (_, Some(b'-')) if size == 0 => return None,
        (_, Some(b'-')) => -size,
        (Style::PlusIfWide, plus) if plus.is_some() != (length > least) => return None,
        (Style::Century, _) => 2000 + size,
        (Style::Fraction, _) => size * 10_i64.pow(9 - length as u32),
        _ => size,
    };
    Some((value, rest))
}
