//! JSON as Hop spells it in a list of differences. It escapes more than `serde_json` does.

use penstock_hop_values::{Value, Zone};

pub fn write_value(value: &Value, zone: Zone, out: &mut String) {
    match value {
        Value::Number(number) if !number.is_finite() => out.push_str("null"),
        Value::String(text) => write_text(text, out),
        Value::Date(_) | Value::Timestamp(_) | Value::Binary(_) => {
            write_text(&value.to_java_string(zone), out);
        }
        _ => out.push_str(&value.to_java_string(zone)),
    }
}

pub fn write_text(text: &str, out: &mut String) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '/' => out.extend(['\\', c]),
            '\u{8}' => out.push_str("\\b"),
            '\u{c}' => out.push_str("\\f"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' | '\u{2000}'..='\u{20ff}' => {
                out.push_str(&format!("\\u{:04X}", u32::from(c)));
            }
            _ => out.push(c),
        }
    }
    out.push('"');
}
