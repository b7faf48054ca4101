//! The parts of a well-formed document, one after another.

use std::collections::{HashMap, VecDeque};
use std::fmt::Display;
use std::io::{BufRead, BufReader, Read};

use penstock_core::{Error, Result};
use quick_xml::encoding::DecodingReader;
use quick_xml::errors::{Error as Cause, IllFormedError, SyntaxError};
use quick_xml::escape::{EscapeError, resolve_xml_entity, unescape};
use quick_xml::events::{BytesStart, Event as Raw};
use quick_xml::{Reader, XmlVersion};

/// Entities may stand for this many bytes of a document.
const MOST_EXPANDED: usize = 50 << 20;

pub enum Event {
    Start(String, Vec<(String, String)>),
    End,
    Text(String),
    CData(String),
    Comment(String),
    Instruction(String),
}

pub struct Events<'a> {
    reader: Reader<DecodingReader<Box<dyn BufRead + 'a>>>,
    /// A text is decoded already, whatever it declares.
    is_decoded: bool,
    buffer: Vec<u8>,
    ready: VecDeque<Event>,
    entities: HashMap<String, String>,
    expanded: usize,
    depth: usize,
    has_root: bool,
    line: usize,
    column: usize,
}

impl<'a> Events<'a> {
    pub fn of_text(text: &'a str) -> Self {
        Self { is_decoded: true, ..Self::of_bytes(text.as_bytes()) }
    }

    /// The bytes are UTF-8, unless a byte order mark or the declaration says otherwise.
    pub fn of_bytes(bytes: impl Read + 'a) -> Self {
        let mut reader = Reader::from_reader(DecodingReader::new(
            Box::new(BufReader::new(bytes)) as Box<dyn BufRead>
        ));
        reader.config_mut().check_comments = true;
        let (buffer, ready, entities) = Default::default();
        Self {
            reader,
            is_decoded: false,
            buffer,
            ready,
            entities,
            expanded: 0,
            depth: 0,
            has_root: false,
            line: 1,
            column: 1,
        }
    }

    /// The line and the column up to which it has read.
    pub fn place(&self) -> (usize, usize) {
        (self.line, self.column)
    }

    pub fn read(&mut self) -> Result<Option<Event>> {
        let (mut buffer, mut text, mut has_ended) =
            (std::mem::take(&mut self.buffer), String::new(), false);
        while self.ready.is_empty() && !has_ended {
            buffer.clear();
            let raw =
                self.reader.read_event_into(&mut buffer).map_err(|cause| self.unreadable(cause))?;
            has_ended = matches!(raw, Raw::Eof);
            self.digest(raw, &mut text)?;
            let last = buffer.iter().rposition(|byte| *byte == b'\n');
            self.line += memchr::memchr_iter(b'\n', &buffer).count();
            self.column = last.map_or(self.column + buffer.len(), |at| buffer.len() - at);
        }
        self.buffer = buffer;
        Ok(if text.is_empty() { self.ready.pop_front() } else { Some(Event::Text(text)) })
    }

    fn digest(&mut self, raw: Raw, text: &mut String) -> Result<()> {
        match raw {
            Raw::Start(start) => self.open(&start)?,
            Raw::Empty(start) => self.open(&start).map(|()| self.close())?,
            Raw::End(_) => self.close(),
            Raw::Text(own) if self.depth > 0 => *text += &own.xml10_content(),
            Raw::Text(own) if own.trim().is_empty() => {}
            Raw::Text(_) | Raw::CData(_) | Raw::GeneralRef(_) if self.depth == 0 => {
                return Err(self.fault("text stands outside the root element"));
            }
            Raw::GeneralRef(own) => match own
                .resolve_char_ref()
                .map_err(|cause| self.unreadable(cause))?
            {
                Some(letter) => text.push(letter),
                None => {
                    let value = self.entity(&own).ok_or_else(|| {
                        self.fault(format!("the entity &{}; is unknown, nested or external", &*own))
                    })?;
                    *text += value;
                    self.expand(value.len().saturating_sub(own.len()))?;
                }
            },
            Raw::CData(own) => self.ready.push_back(Event::CData(own.xml10_content().into_owned())),
            Raw::Comment(own) => {
                self.ready.push_back(Event::Comment(own.into_inner().into_owned()))
            }
            Raw::PI(own) => self.ready.push_back(Event::Instruction(own.to_string())),
            Raw::DocType(own) => {
                self.entities.extend(own.split("<!ENTITY").skip(1).filter_map(declared_entity))
            }
            Raw::Decl(own)
                if !self.is_decoded && self.reader.buffer_position() == own.len() as u64 + 4 =>
            {
                // UTF-16 was recognised by its first bytes.
                let is_byte_wise = self.reader.get_ref().encoding().is_ascii_compatible();
                own.encoder()
                    .filter(|own| is_byte_wise && own.is_ascii_compatible())
                    .inspect(|own| self.reader.get_mut().set_encoding(own));
            }
            Raw::Eof if self.depth > 0 => {
                return Err(self.fault("it is cut off, as it ends within an element"));
            }
            Raw::Eof if !self.has_root => return Err(self.fault("it has no element")),
            _ => {}
        }
        Ok(())
    }

    fn entity(&self, name: &str) -> Option<&str> {
        resolve_xml_entity(name).or_else(|| self.entities.get(name).map(String::as_str))
    }

    fn expand(&mut self, bytes: usize) -> Result<()> {
        self.expanded += bytes;
        if self.expanded > MOST_EXPANDED {
            Err(Error::limit("the entities stand for more than 50 MB"))
        } else {
            Ok(())
        }
    }

    fn open(&mut self, start: &BytesStart) -> Result<()> {
        if self.depth == 0 && self.has_root {
            return Err(self.fault("it has a second root element"));
        }
        (self.depth, self.has_root) = (crate::deeper(self.depth)?, true);
        let (name, mut attributes) = (start.name().0, Vec::new());
        super::check_name(name).map_err(|error| self.fault(&error.message))?;
        for attribute in start.attributes() {
            let attribute = attribute.map_err(|cause| self.unreadable(cause))?;
            let names = attribute
                .value
                .split('&')
                .skip(1)
                .filter_map(|rest| self.entities.get(rest.split(';').next()?));
            self.expand(names.map(String::len).sum())?;
            let value = attribute
                .normalized_value_with(XmlVersion::Implicit1_0, 2, |name| self.entity(name));
            attributes.push((
                attribute.key.0.to_owned(),
                value.map_err(|cause| self.unreadable(cause))?.into_owned(),
            ));
        }
        self.ready.push_back(Event::Start(name.to_owned(), attributes));
        Ok(())
    }

    fn close(&mut self) {
        self.depth = self.depth.saturating_sub(1);
        self.ready.push_back(Event::End);
    }

    fn unreadable(&self, cause: impl Into<Cause>) -> Error {
        match cause.into() {
            Cause::IllFormed(IllFormedError::UnclosedReference)
            | Cause::Escape(EscapeError::UnterminatedEntity(_)) => {
                self.fault("a & starts no entity").hint("write &amp; for it")
            }
            Cause::Encoding(_) => {
                let encoding = self.reader.get_ref().encoding().name();
                self.fault(format!("it has bytes that are not {encoding}")).hint(
                    r#"save it as UTF-8, or start it with <?xml version="1.0" encoding="windows-1252"?>"#,
                )
            }
            Cause::Syntax(cause) if cause != SyntaxError::InvalidBangMarkup => {
                self.fault(format!("it is cut off or lacks a closing sign ({cause})"))
            }
            other => match std::error::Error::source(&other) {
                Some(cause) => self.fault(cause),
                None => self.fault(&other),
            },
        }
    }

    fn fault(&self, cause: impl Display) -> Error {
        Error::bad_value(format!("this is not well-formed XML: {cause}, at line {}", self.line))
    }
}

fn declared_entity(declaration: &str) -> Option<(String, String)> {
    let (name, rest) = declaration.trim_start().split_once(char::is_whitespace)?;
    let quote = rest.trim_start().chars().next().filter(|own| "\"'".contains(*own))?;
    let value = rest.split(quote).nth(1).filter(|own| !own.contains('<'))?;
    Some((name.to_owned(), unescape(value).ok()?.into_owned()))
}
