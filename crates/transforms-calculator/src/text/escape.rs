//! Escaping for XML, HTML and SQL, as Apache Commons Text does it.

use penstock_core::Code;
use penstock_hop_model::Element;

use super::entities;

const XML_ENTITIES: [(char, &str); 5] =
    [('"', "quot"), ('&', "amp"), ('<', "lt"), ('>', "gt"), ('\'', "apos")];

/// Drops the characters that XML 1.0 forbids, and numbers those that it discourages.
pub fn escape_xml(text: &str, out: &mut String) {
    for c in text.chars() {
        match c {
            '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}' => {}
            '\x7F'..='\u{84}' | '\u{86}'..='\u{9F}' => {
                out.push_str(&format!("&#{};", u32::from(c)))
            }
            _ => push_entity(
                c,
                XML_ENTITIES.iter().find(|(known, _)| *known == c).map(|(_, name)| *name),
                out,
            ),
        }
    }
}

pub fn escape_html(text: &str, out: &mut String) {
    text.chars().for_each(|c| push_entity(c, entities::name_of(c), out));
}

fn push_entity(c: char, name: Option<&str>, out: &mut String) {
    match name {
        Some(name) => out.extend(["&", name, ";"]),
        None => out.push(c),
    }
}

pub fn unescape_xml(text: &str, out: &mut String) {
    unescape(text, out, |name| {
        XML_ENTITIES.iter().find(|(_, known)| *known == name).map(|(c, _)| *c)
    });
}

pub fn unescape_html(text: &str, out: &mut String) {
    unescape(text, out, entities::char_named);
}

fn unescape(text: &str, out: &mut String, named: fn(&str) -> Option<char>) {
    let mut pieces = text.split('&');
    out.extend(pieces.next());
    // A character beyond 16 bits may be written as two references, one for each surrogate.
    let mut high_surrogate: Option<u32> = None;
    for piece in pieces {
        let decoded = piece.split_once(';').and_then(|(name, rest)| {
            Some((numbered(name).or_else(|| named(name).map(u32::from))?, rest))
        });
        let Some((code, rest)) = decoded else {
            out.extend(["&", piece]);
            high_surrogate = None;
            continue;
        };
        let code = match (high_surrogate.take(), code) {
            (Some(high), 0xDC00..0xE000) => {
                out.pop();
                0x10000 + ((high - 0xD800) << 10) + (code - 0xDC00)
            }
            _ => code,
        };
        high_surrogate =
            Some(code).filter(|code| (0xD800..0xDC00).contains(code) && rest.is_empty());
        out.push(char::from_u32(code).unwrap_or('?'));
        out.push_str(rest);
    }
}

/// Reads `#65` or `#x41`.
fn numbered(reference: &str) -> Option<u32> {
    let number = reference.strip_prefix('#')?;
    let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |hex| (hex, 16));
    u32::from_str_radix(digits, radix)
        .ok()
        .filter(|code| *code <= char::MAX.into() && !digits.starts_with('+'))
}

pub fn escape_sql(text: &str, out: &mut String) {
    text.split_inclusive('\'').for_each(|piece| {
        out.push_str(piece);
        out.extend(piece.ends_with('\'').then_some('\''));
    });
}

pub fn wrap_in_cdata(text: &str, out: &mut String) {
    out.extend(["<![CDATA[", text, "]]>"]);
}

/// Whether the text is one complete XML document. It fails on one that is nested too deep to parse.
pub fn is_well_formed_xml(text: &str) -> Result<bool, String> {
    match Element::parse(text, "") {
        Ok(_) => Ok(true),
        Err(error) if error.code == Code::Limit => Err(error.message.clone()),
        // Unlike Hop's own files, data may have a DOCTYPE.
        Err(_) => {
            let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
            Ok(roxmltree::Document::parse_with_options(text, options).is_ok())
        }
    }
}
