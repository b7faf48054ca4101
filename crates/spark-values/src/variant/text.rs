//! Writes a variant as JSON.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use penstock_masks::java;

use super::Variant;
use crate::json_string::{Escaped, write_string};
use crate::{Type, Value, Zone, format};

pub fn to_json(bytes: &[u8], zone: Zone) -> String {
    java::text_of(|out| write_json(bytes, zone, out))
}

pub fn write_json(bytes: &[u8], zone: Zone, out: &mut Vec<u8>) {
    match Variant::decode(bytes) {
        Variant::Null => out.extend_from_slice(b"null"),
        Variant::Scalar(value, of) => write_scalar(&value, &of, zone, out),
        Variant::Array(items) => {
            out.push(b'[');
            for (index, item) in items.into_iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                write_json(item, zone, out);
            }
            out.push(b']');
        }
        Variant::Object(entries) => {
            out.push(b'{');
            for (index, (key, value)) in entries.into_iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                write_string(key, Escaped::Least, out);
                out.push(b':');
                write_json(value, zone, out);
            }
            out.push(b'}');
        }
    }
}

fn write_scalar(value: &Value, of: &Type, zone: Zone, out: &mut Vec<u8>) {
    let is_bare = *of == Type::Boolean || of.is_numeric();
    let quote = (!is_bare || value.as_double().is_some_and(|own| !own.is_finite())).then_some(b'"');
    if let Value::String(text) = value {
        return write_string(text, Escaped::Least, out);
    }
    out.extend(quote);
    match value {
        Value::Binary(bytes) => out.extend(BASE64_STANDARD.encode(bytes).bytes()),
        _ => format::value(value, of, zone, out),
    }
    if let (&Value::Integer(instant), Type::Timestamp) = (value, of) {
        let offset = zone.offset_at(instant);
        let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / 60);
        out.extend(format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60).bytes());
    }
    out.extend(quote);
}
