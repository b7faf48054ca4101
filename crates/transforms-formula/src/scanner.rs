//! Reads the text of an expression from left to right.

use penstock_core::{Error, Result, quoted};

const MAX_LENGTH: usize = 65_536;
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy)]
pub struct Scanner<'t> {
    pub rest: &'t str,
    has_comments: bool,
    depth: usize,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str, has_comments: bool) -> Result<Self> {
        if text.len() > MAX_LENGTH {
            return Err(Error::limit(format!("it is longer than {MAX_LENGTH} bytes")));
        }
        Ok(Self { rest: text, has_comments, depth: 0 })
    }

    /// What follows, without leading spaces and comments.
    pub fn ahead(&mut self) -> &'t str {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.get(..2) {
                Some("//") if self.has_comments => "\n",
                Some("/*") if self.has_comments => "*/",
                _ => return self.rest,
            };
            self.rest = self.rest[2..].split_once(end).map_or("", |(_, after)| after);
        }
    }

    pub fn take(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    pub fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'t str {
        self.take(self.rest.find(|c| !accepts(c)).unwrap_or(self.rest.len()))
    }

    /// Digits with a fraction and an exponent, and any letters that follow them.
    pub fn number(&mut self) -> &'t str {
        let start = self.ahead();
        let is_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_');
        let digits = self.take_while(is_part);
        let has_exponent = digits.ends_with(['e', 'E']) && !digits.contains(['x', 'X']);
        if has_exponent && self.rest.starts_with(['+', '-']) {
            self.take(1);
            self.take_while(is_part);
        }
        &start[..start.len() - self.rest.len()]
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        self.ahead().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    pub fn require(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    pub fn finish(&mut self) -> Result<()> {
        if self.ahead().is_empty() { Ok(()) } else { Err(self.expected("an operator")) }
    }

    pub fn expected(&mut self, wanted: &str) -> Error {
        let place = match self.ahead() {
            "" => "the end".to_owned(),
            rest => quoted(rest),
        };
        let error = Error::on_first_row(format!("expected {wanted} at {place}"));
        match self.rest.chars().next() {
            Some('“' | '”') => error.hint("write straight quotes, as in \"text\""),
            Some(';') if !self.has_comments => error.hint("separate arguments with commas"),
            _ => error,
        }
    }

    /// Bounds the parser's recursion. Call [`leave`](Self::leave) afterwards.
    pub fn enter(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Error::limit(format!("it is nested more than {MAX_DEPTH} deep")));
        }
        Ok(())
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }
}
