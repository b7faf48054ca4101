//! JSON values, which a column holds as compact text, spelled as Jackson does.

use penstock_masks::{Decimal, java};
use serde_json::Value as Json;

use crate::text;

/// Checks a document, in which names may lack their quotes, and spells it compactly.
pub(crate) fn canonical(text: &str) -> Result<String, String> {
    let quoted = quote_names(text);
    // As in Jackson, whatever follows the first value is ignored.
    match serde_json::Deserializer::from_str(&quoted).into_iter().next() {
        Some(Ok(json)) => Ok(java::text_of(|out| write(&json, None, out))),
        Some(Err(error)) => Err(error.to_string()),
        None => Ok(String::new()),
    }
}

pub(crate) fn write_pretty(text: &str, out: &mut Vec<u8>) {
    match serde_json::from_str(text) {
        Ok(json) => write(&json, Some(0), out),
        Err(_) => out.extend_from_slice(text.as_bytes()),
    }
}

/// Appends bytes that compare as Hop compares JSON: by kind, then size, then content.
pub(crate) fn write_key(text: &str, out: &mut Vec<u8>) {
    write_key_of(&serde_json::from_str(text).unwrap_or(Json::Null), out);
}

fn quote_names(text: &str) -> String {
    let is_name = |c: char| c.is_alphanumeric() || "_$@#*+-".contains(c);
    let mut quoted = String::with_capacity(text.len());
    let (mut in_string, mut escaped) = (false, false);
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        let in_word = !in_string && is_name(c);
        let len =
            if in_word { rest.find(|c| !is_name(c)).unwrap_or(rest.len()) } else { c.len_utf8() };
        let (token, after) = rest.split_at(len);
        let quote = if in_word && after.trim_start().starts_with(':') { "\"" } else { "" };
        quoted.extend([quote, token, quote]);
        in_string ^= c == '"' && !escaped;
        escaped = in_string && c == '\\' && !escaped;
        rest = after;
    }
    quoted
}

/// `depth` is that of the enclosing objects, if the output is pretty.
fn write(json: &Json, depth: Option<usize>, out: &mut Vec<u8>) {
    let space: &[u8] = if depth.is_some() { b" " } else { b"" };
    let break_line = |depth: Option<usize>, out: &mut Vec<u8>| {
        if let Some(depth) = depth {
            out.push(b'\n');
            out.resize(out.len() + 2 * depth, b' ');
        }
    };
    match json {
        Json::Array(items) => {
            out.push(b'[');
            for (index, item) in items.iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                out.extend_from_slice(space);
                write(item, depth, out);
            }
            out.extend_from_slice(space);
            out.push(b']');
        }
        Json::Object(members) => {
            let inner = depth.map(|depth| depth + 1);
            out.push(b'{');
            for (index, (name, member)) in members.iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                break_line(inner, out);
                write(&Json::from(name.as_str()), None, out);
                out.extend([space, b":", space].concat());
                write(member, inner, out);
            }
            if members.is_empty() {
                out.extend_from_slice(space)
            } else {
                break_line(depth, out)
            }
            out.push(b'}');
        }
        Json::Number(number) if number.is_f64() => {
            java::write_double(number.as_f64().unwrap_or_default(), out);
        }
        scalar => out.extend_from_slice(scalar.to_string().as_bytes()),
    }
}

fn write_key_of(json: &Json, out: &mut Vec<u8>) {
    let write_text = |text: &str, out: &mut Vec<u8>| {
        out.extend(text.bytes().flat_map(|byte| [1, text::utf16_rank(byte)]));
        out.push(0);
    };
    match json {
        Json::Null => out.push(0),
        Json::String(text) => {
            out.push(1);
            write_text(text, out);
        }
        Json::Number(number) => {
            out.push(2);
            Decimal::parse(&number.to_string()).unwrap_or_default().write_key(out);
        }
        Json::Bool(value) => out.extend([3, u8::from(*value)]),
        Json::Array(items) => {
            out.push(4);
            out.extend(items.len().to_be_bytes());
            items.iter().for_each(|item| write_key_of(item, out));
        }
        Json::Object(members) => {
            out.push(5);
            out.extend(members.len().to_be_bytes());
            let mut members = Vec::from_iter(members);
            members.sort_by(|a, b| text::compare(a.0, b.0));
            for (name, member) in members {
                write_text(name, out);
                write_key_of(member, out);
            }
        }
    }
}
