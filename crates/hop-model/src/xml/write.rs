//! From an [`Element`] back to text. What was not edited is copied from the source.

use super::read::tag_length;
use super::{Element, Origin};

const INDENT: &str = "  ";

impl Origin {
    fn text(&self) -> &str {
        &self.source[self.range.clone()]
    }

    fn lead(&self) -> &str {
        &self.source[self.lead..self.range.start]
    }

    /// The white space and comments between the last child and the end tag.
    fn trail(&self) -> Option<&str> {
        let rest = &self.source[self.children_end?..self.range.end];
        rest.rfind("</").map(|end| &rest[..end])
    }

    /// The name as written, with any prefix, and the attributes that follow it.
    fn start_tag(&self) -> (&str, &str) {
        let text = self.text();
        let tag = text[1..tag_length(text).unwrap_or(1)].trim_end_matches(['>', '/']);
        tag.split_at(tag.find(char::is_whitespace).unwrap_or(tag.len()))
    }
}

impl Element {
    /// The element as XML.
    pub fn to_xml(&self) -> String {
        let source = self.0.origin.as_ref().map_or("", |origin| &origin.source);
        let crlf = source.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let mut writer = Writer { out: String::new(), newline: if crlf { "\r\n" } else { "\n" } };
        writer.element(self, "");
        writer.out
    }

    /// A root element as XML, with the declaration and comments that stood around it.
    pub(crate) fn to_document(&self) -> String {
        let Some(origin) = &self.0.origin else { return self.to_xml() };
        let before = declare_utf8(&origin.source[..origin.range.start]);
        format!("{before}{}{}", self.to_xml(), &origin.source[origin.range.end..])
    }
}

/// The text that we return is UTF-8, whatever it was read from.
fn declare_utf8(prolog: &str) -> String {
    let declared = || {
        let (declaration, _) = prolog.split_once("?>")?;
        declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)
    };
    match declared() {
        Some(label) if !label.eq_ignore_ascii_case("UTF-8") => prolog.replacen(label, "UTF-8", 1),
        _ => prolog.to_owned(),
    }
}

/// The indentation with which `lead` ends, if it holds a line end.
fn indentation(lead: &str) -> Option<&str> {
    lead.rsplit_once('\n').map(|(_, indent)| indent).filter(|indent| indent.trim().is_empty())
}

struct Writer {
    out: String,
    newline: &'static str,
}

impl Writer {
    fn element(&mut self, element: &Element, indent: &str) {
        let origin = element.0.origin.as_ref();
        if let Some(origin) = origin.filter(|_| !element.0.edited) {
            return self.out.push_str(origin.text());
        }
        let (written, attributes) = origin.map_or(("", ""), Origin::start_tag);
        let renamed = written.rsplit(':').next() != Some(element.name());
        let name = if renamed { element.name() } else { written };
        self.out.extend(["<", name, attributes]);
        if element.is_empty() {
            return self.out.push_str("/>");
        }
        self.out.push('>');
        if element.elements().is_empty() {
            self.text(element.value());
        } else {
            self.children(element, indent);
        }
        self.out.extend(["</", name, ">"]);
    }

    fn children(&mut self, parent: &Element, indent: &str) {
        let deeper = format!("{indent}{INDENT}");
        let mut inner = deeper.as_str();
        for child in parent.elements() {
            match child.0.origin.as_ref().filter(|origin| origin.lead > 0) {
                Some(origin) => {
                    inner = indentation(origin.lead()).unwrap_or(inner);
                    self.out.push_str(origin.lead());
                }
                None => self.out.extend([self.newline, inner]),
            }
            self.element(child, inner);
        }
        match parent.0.origin.as_ref().and_then(Origin::trail) {
            Some(trail) => self.out.push_str(trail),
            None => self.out.extend([self.newline, indent]),
        }
    }

    fn text(&mut self, text: &str) {
        for character in text.chars() {
            match character {
                '&' => self.out.push_str("&amp;"),
                '<' => self.out.push_str("&lt;"),
                '>' => self.out.push_str("&gt;"),
                '\r' => self.out.push_str("&#xd;"),
                '\n' => self.out.push_str(self.newline),
                // XML cannot hold these; Hop's own notation for a byte can.
                '\0'..' ' if character != '\t' => {
                    self.out.push_str(&format!("$[{:02X}]", u32::from(character)));
                }
                _ => self.out.push(character),
            }
        }
    }
}
