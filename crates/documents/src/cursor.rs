//! Reads a path from left to right.

use penstock_core::{Error, Result, quoted};

const LONGEST: usize = 4000;

pub struct Cursor<'a> {
    language: &'static str,
    whole: &'a str,
    pub rest: &'a str,
    depth: usize,
}

impl<'a> Cursor<'a> {
    /// Reads all of `text` with `read`.
    pub fn parse<T>(
        language: &'static str,
        text: &'a str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if text.len() > LONGEST {
            return Err(Error::limit(format!("the {language} is longer than {LONGEST} bytes")));
        }
        let mut cursor = Self { language, whole: text, rest: text, depth: 0 };
        let found = read(&mut cursor)?;
        if cursor.rest.trim().is_empty() { Ok(found) } else { Err(cursor.expected("the end")) }
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth = crate::deeper(self.depth)?;
        read(self).inspect(|_| self.depth -= 1)
    }

    pub fn sees(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.starts_with(token)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_there = self.sees(token);
        self.rest = self.rest.strip_prefix(token).unwrap_or(self.rest);
        is_there
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(token)) }
    }

    pub fn take(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|own| !belongs(own)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    /// The text up to `end`, which a backslash before it escapes if `escapes` is set.
    pub fn until(&mut self, end: char, escapes: bool) -> Result<&'a str> {
        let mut is_escaped = false;
        let found = self.rest.find(|own| {
            let ends = own == end && !is_escaped;
            is_escaped = escapes && own == '\\' && !is_escaped;
            ends
        });
        let (text, rest) =
            self.rest.split_at(found.ok_or_else(|| self.expected(&end.to_string()))?);
        self.rest = &rest[end.len_utf8()..];
        Ok(text)
    }

    pub fn literal(&mut self, escapes: bool) -> Result<Option<&'a str>> {
        let quote = if self.eat("'") { Some('\'') } else { self.eat("\"").then_some('"') };
        quote.map(|quote| self.until(quote, escapes)).transpose()
    }

    pub fn expected(&self, what: &str) -> Error {
        let at = self.whole[..self.whole.len() - self.rest.len()].chars().count() + 1;
        Error::invalid(format!(
            "the {} {} lacks {what} at character {at}",
            self.language,
            quoted(self.whole)
        ))
    }
}
