//! Splits a record into values as Spark does, also where its quotes are out of place.

use memchr::memchr2;
use penstock_core::{Error, Result, quoted};
use penstock_files::text::line_length;

use crate::Options;

#[derive(Clone)]
pub struct Syntax {
    /// It is not empty.
    pub separator: String,
    pub quote: Option<u8>,
    /// It protects a quote and itself, within quotes only.
    pub escape: Option<u8>,
    pub trims_start: bool,
    pub trims_end: bool,
}

pub enum Token<'a> {
    Bare(&'a [u8]),
    Quoted(&'a [u8]),
    /// Its quote is not closed, or text follows a closing one.
    Misquoted(&'a [u8]),
}

/// What the byte before was, within quotes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum After {
    Text,
    Quote,
    Escape,
}

impl Syntax {
    /// `trims` says whether white space is dropped where the options do not.
    pub fn new(options: &Options, trims: bool) -> Result<Self> {
        Ok(Self {
            separator: separator(options.get("sep").or(options.get("delimiter")).unwrap_or(","))?,
            quote: options.character("quote", Some(b'"'))?,
            escape: options.character("escape", Some(b'\\'))?,
            trims_start: options.flag("ignoreLeadingWhiteSpace", trims)?,
            trims_end: options.flag("ignoreTrailingWhiteSpace", trims)?,
        })
    }

    /// Gives `take` each value of `record`. `value` is room for those that have to be rewritten.
    pub fn split(&self, record: &[u8], value: &mut Vec<u8>, take: &mut dyn FnMut(Token<'_>)) {
        Scanner { syntax: self, text: record, at: 0, has_lines: false }.record(value, take);
    }

    /// Up to the first line end outside quotes.
    pub fn record_length(&self, text: &[u8], comment: Option<u8>) -> usize {
        let line = line_length(text);
        let has_quote = self.quote.is_some_and(|quote| text[..line].contains(&quote));
        if !has_quote || text.first() == comment.as_ref() {
            return line;
        }
        let mut scanner = Scanner { syntax: self, text, at: 0, has_lines: true };
        scanner.record(&mut Vec::new(), &mut |_| {});
        scanner.at
    }
}

fn separator(text: &str) -> Result<String> {
    let invalid = || {
        Error::invalid(format!("{} is no separator", quoted(text)))
            .condition("INVALID_DELIMITER_VALUE")
            .hint(r#"a backslash must be followed by t, r, b, f, ", ' or \"#)
    };
    let (mut separator, mut letters) = (String::new(), text.chars());
    while let Some(letter) = letters.next() {
        separator.push(match (letter == '\\').then(|| letters.next()) {
            None => letter,
            Some(Some('t')) => '\t',
            Some(Some('r')) => '\r',
            Some(Some('b')) => '\x08',
            Some(Some('f')) => '\x0c',
            Some(Some(kept @ ('"' | '\'' | '\\'))) => kept,
            Some(_) => return Err(invalid()),
        });
    }
    if separator.is_empty() { Err(invalid()) } else { Ok(separator) }
}

struct Scanner<'a> {
    syntax: &'a Syntax,
    text: &'a [u8],
    at: usize,
    /// Whether a line end outside quotes ends the record.
    has_lines: bool,
}

impl<'a> Scanner<'a> {
    fn record(&mut self, value: &mut Vec<u8>, take: &mut dyn FnMut(Token<'_>)) {
        loop {
            if self.syntax.trims_start {
                self.skip_blanks();
            }
            match self.syntax.quote.filter(|quote| self.text.get(self.at) == Some(quote)) {
                None => take(Token::Bare(self.rest_of_value())),
                Some(quote) => {
                    value.clear();
                    let is_regular = self.quoted(quote, value);
                    take(if is_regular { Token::Quoted(value) } else { Token::Misquoted(value) });
                }
            }
            if !self.is_at_separator() {
                return;
            }
            self.at += self.syntax.separator.len();
        }
    }

    #[inline]
    fn is_at_separator(&self) -> bool {
        match self.syntax.separator.as_bytes() {
            [only] => self.text.get(self.at) == Some(only),
            several => self.text[self.at..].starts_with(several),
        }
    }

    #[inline]
    fn is_at_end_of_value(&self) -> bool {
        let is_line_end = |byte: &u8| self.has_lines && matches!(byte, b'\n' | b'\r');
        self.text.get(self.at).is_none_or(is_line_end) || self.is_at_separator()
    }

    fn skip_blanks(&mut self) {
        while !self.is_at_end_of_value() && self.text[self.at] <= b' ' {
            self.at += 1;
        }
    }

    fn rest_of_value(&mut self) -> &'a [u8] {
        let start = self.at;
        while !self.is_at_end_of_value() {
            self.at += 1;
        }
        let value = &self.text[start..self.at];
        let blanks = value.iter().rev().take_while(|&&byte| self.syntax.trims_end && byte <= b' ');
        &value[..value.len() - blanks.count()]
    }

    /// Reads from an opening quote to the value's end. Returns whether it was quoted regularly.
    fn quoted(&mut self, quote: u8, value: &mut Vec<u8>) -> bool {
        let escape = self.syntax.escape.unwrap_or(quote);
        let is_doubling = self.syntax.escape == Some(quote);
        self.at += 1;
        if self.at == self.text.len() {
            value.push(quote);
        }
        // Without an escape, quotes right after the opening one are text, unless the value is
        // empty.
        let rest = &self.text[self.at..];
        let is_empty =
            rest.get(1..).is_some_and(|own| own.starts_with(self.syntax.separator.as_bytes()));
        while self.syntax.escape.is_none() && !is_empty && self.text.get(self.at) == Some(&quote) {
            value.push(quote);
            self.at += 1;
        }
        let mut after = After::Text;
        while let Some(&byte) = self.text.get(self.at) {
            if after == After::Quote && byte != quote {
                return self.after_quote(quote, value);
            }
            after = match after {
                After::Escape if byte == quote || byte == escape => {
                    value.push(byte);
                    After::Text
                }
                After::Escape => {
                    value.extend([escape, byte]);
                    After::Text
                }
                After::Quote if byte == quote => {
                    value.push(quote);
                    if is_doubling { After::Text } else { After::Quote }
                }
                _ if byte == quote => After::Quote,
                _ if byte == escape => After::Escape,
                _ => {
                    let rest = &self.text[self.at..];
                    let run = memchr2(quote, escape, rest).unwrap_or(rest.len());
                    value.extend_from_slice(&rest[..run]);
                    self.at += run - 1;
                    After::Text
                }
            };
            self.at += 1;
        }
        after == After::Quote
    }

    /// Text after the closing quote makes the quotes part of the value.
    fn after_quote(&mut self, quote: u8, value: &mut Vec<u8>) -> bool {
        let start = self.at;
        self.skip_blanks();
        if self.is_at_end_of_value() {
            return true;
        }
        let text_start = std::mem::replace(&mut self.at, start);
        value.insert(0, quote);
        value.push(quote);
        value.extend_from_slice(self.rest_of_value());
        // After blanks and more text, Spark repeats a quote that ends the line.
        let repeats = text_start > start && self.at > text_start + 1;
        value.extend((repeats && self.text[self.at - 1..] == [quote]).then_some(quote));
        false
    }
}
