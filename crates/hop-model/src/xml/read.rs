//! From bytes to an [`Element`].

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use penstock_core::{Error, Position, Result};

use super::{Element, Node, Origin};

const MAX_BYTES: u64 = 64 << 20;
const MAX_DEPTH: usize = 100;

/// Reads a definition or a configuration file, in the encoding that its byte order mark or its
/// XML declaration names, and otherwise as UTF-8. The mark is kept.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::io("read", path, cause))?;
    let position = || Position::file(path.display().to_string());
    if bytes.len() as u64 > MAX_BYTES {
        let message = format!("the file is larger than {} MiB", MAX_BYTES >> 20);
        return Err(Error::limit(message).at(position()));
    }
    let marked = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
    let encoding = marked.or_else(|| declared_encoding(&bytes)).unwrap_or(UTF_8);
    match encoding.decode_without_bom_handling_and_without_replacement(&bytes) {
        Some(text) => Ok(text.into_owned()),
        None => Err(Error::invalid(format!("the file is not {} text", encoding.name()))
            .hint("save it as UTF-8")
            .at(position())),
    }
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let declaration = bytes.strip_prefix(b"<?xml")?.split(|byte| *byte == b'>').next()?;
    let (_, rest) = str::from_utf8(declaration).ok()?.split_once("encoding")?;
    let label = rest.split(['"', '\'']).nth(1)?;
    // A declaration that reads as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
}

impl Element {
    /// Parses a document and returns its root. `file` names it in errors and positions.
    pub fn parse(text: &str, file: impl Into<Arc<str>>) -> Result<Element> {
        let file = file.into();
        if let Some(offset) = too_deep(text) {
            let message = format!("tags are nested more than {MAX_DEPTH} deep");
            let line = 1 + count_lines(text, 0, offset);
            return Err(Error::limit(message).at(Position::new(file, line)));
        }
        let document = roxmltree::Document::parse(text).map_err(|cause| {
            let (message, line) = match cause {
                roxmltree::Error::DtdDetected => ("a DOCTYPE is not allowed".to_owned(), 1),
                roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
                    ("the file ends before its last tag is closed".to_owned(), text.lines().count())
                }
                _ => (cause.to_string(), cause.pos().row as usize),
            };
            Error::invalid(format!("not well-formed XML: {message}"))
                .at(Position::new(file.clone(), line.max(1) as u64))
        })?;
        let mut builder = Builder { source: text.into(), file, offset: 0, line: 1 };
        Ok(builder.element(document.root_element(), 0))
    }
}

fn count_lines(text: &str, from: usize, to: usize) -> u64 {
    let bytes = text.as_bytes().get(from..to).unwrap_or_default();
    bytes.iter().filter(|byte| **byte == b'\n').count() as u64
}

/// The offset of the first tag past the depth limit. The parser recurses, so this comes first.
fn too_deep(text: &str) -> Option<usize> {
    let (mut depth, mut rest) = (0_usize, text);
    loop {
        rest = &rest[rest.find('<')?..];
        let skipped = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
        let end = match skipped.iter().find(|(open, _)| rest.starts_with(open)) {
            Some((open, close)) => open.len() + rest[open.len()..].find(close)?,
            None => {
                let end = tag_length(rest)?;
                if rest.starts_with("</") {
                    depth = depth.saturating_sub(1);
                } else if !rest[..end].ends_with("/>") {
                    depth += 1;
                }
                end
            }
        };
        if depth > MAX_DEPTH {
            return Some(text.len() - rest.len());
        }
        rest = &rest[end..];
    }
}

/// The length of the tag with which `text` starts. An attribute's value may hold a `>`.
pub(super) fn tag_length(text: &str) -> Option<usize> {
    let mut quote = None;
    let end = text.bytes().position(|byte| {
        match (quote, byte) {
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
        quote.is_none() && byte == b'>'
    })?;
    Some(end + 1)
}

struct Builder {
    source: Arc<str>,
    file: Arc<str>,
    /// Lines have been counted up to here.
    offset: usize,
    line: u64,
}

impl Builder {
    fn element(&mut self, node: roxmltree::Node, lead: usize) -> Element {
        let range = node.range();
        self.line += count_lines(&self.source, self.offset, range.start);
        self.offset = range.start;
        let position = Position::new(self.file.clone(), self.line);

        let content = range.start + tag_length(&self.source[range.clone()]).unwrap_or(0);
        let mut children = Vec::new();
        let mut children_end = None;
        for child in node.children().filter(roxmltree::Node::is_element) {
            children.push(self.element(child, children_end.unwrap_or(content)));
            children_end = Some(child.range().end);
        }
        let texts = node.children().filter(|child| children.is_empty() && child.is_text());
        Element(Arc::new(Node {
            name: node.tag_name().name().to_owned(),
            text: texts.filter_map(|child| child.text()).collect(),
            children,
            position,
            origin: Some(Origin { source: self.source.clone(), lead, range, children_end }),
            edited: false,
        }))
    }
}
