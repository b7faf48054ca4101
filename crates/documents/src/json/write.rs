//! Spells JSON as the libraries that Hop uses do.

use super::Json;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Compact,
    /// Jackson's indentation.
    Pretty,
    /// Compact, and also escapes slashes and the punctuation from U+2000 to U+20FF.
    Escaping,
}

impl Json<'_> {
    pub fn spelled(&self, style: Style) -> String {
        let mut text = String::new();
        self.write(style, 0, &mut text);
        text
    }

    fn write(&self, style: Style, depth: usize, out: &mut String) {
        let space = if style == Style::Pretty { " " } else { "" };
        let line = |depth: usize| {
            if style == Style::Pretty { format!("\n{}", "  ".repeat(depth)) } else { String::new() }
        };
        match self {
            Self::Null => out.push_str("null"),
            Self::Boolean(own) => out.push_str(if *own { "true" } else { "false" }),
            Self::Time(millis) => out.push_str(&millis.to_string()),
            Self::Number(own) if !own.ends_with(['N', 'y']) => out.push_str(own),
            // JSON has no number for NaN and Infinity.
            Self::Number(own) | Self::Text(own) => write_text(own, style, out),
            Self::Array(items) => {
                out.push('[');
                for (at, item) in items.iter().enumerate() {
                    out.extend([if at > 0 { "," } else { "" }, space]);
                    item.write(style, depth, out);
                }
                out.extend([space, "]"]);
            }
            Self::Object(members) => {
                out.push('{');
                for (at, (name, value)) in members.iter().enumerate() {
                    out.extend([if at > 0 { "," } else { "" }, &line(depth + 1)]);
                    write_text(name, style, out);
                    out.extend([space, ":", space]);
                    value.write(style, depth + 1, out);
                }
                out.extend([&if members.is_empty() { space.to_owned() } else { line(depth) }, "}"]);
            }
        }
    }
}

fn write_text(text: &str, style: Style, out: &mut String) {
    let escapes = style == Style::Escaping;
    out.push('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => out.extend(['\\', letter]),
            '/' if escapes => out.push_str("\\/"),
            '\u{8}'..='\n' | '\u{c}' | '\r' => {
                out.extend(['\\', char::from(b"btn fr"[letter as usize - 8])])
            }
            '\u{7f}'..='\u{9f}' | '\u{2000}'..='\u{20ff}' if !escapes => out.push(letter),
            ..' ' | '\u{7f}'..='\u{9f}' | '\u{2000}'..='\u{20ff}' => {
                out.push_str(&format!("\\u{:04X}", letter as u32))
            }
            _ => out.push(letter),
        }
    }
    out.push('"');
}
