//! Proves that a script carries nothing from one row to the next, so that it can run on all cores.
//!
//! That holds if each variable is assigned before it is read, whichever way the script goes, and
//! if it calls only what has no effects. Any construct that is not understood here fails the proof.

use std::collections::HashSet;

use super::Script;
use super::tokens::{Kind, Tokens};
use crate::js::is_pure_function;

const HARMLESS_WORDS: &str = "\
    null undefined true false NaN Infinity new typeof instanceof in throw break continue \
    SKIP_PIPELINE CONTINUE_PIPELINE ERROR_PIPELINE";
const PURE_GLOBALS: &str = "String Number Boolean Date Array RegExp Error Math JSON parseInt \
    parseFloat isNaN isFinite encodeURI encodeURIComponent decodeURI decodeURIComponent decode";
const DEEPEST_NESTING: usize = 200;

type Assigned<'a> = HashSet<&'a str>;

/// `fields` are set anew for each row, and `results` are read after the script has run.
pub fn rows_are_independent(script: &Script, fields: &[&str], results: &[&str]) -> bool {
    let tokens = Tokens::of(&script.text);
    let mut scan = Scan { tokens: &tokens, at: 0, depth: 0, globals: HashSet::new() };
    let mut assigned: Assigned = fields.iter().copied().collect();
    while scan.at < tokens.0.len() {
        if scan.statement(&mut assigned).is_none() {
            return false;
        }
    }
    let overwrites_global = tokens
        .names()
        .any(|(index, token)| scan.globals.contains(token.text) && tokens.text(index + 1) == "=");
    !overwrites_global
        && results.iter().all(|name| assigned.contains(name) || !script.mentions(name))
}

struct Scan<'t, 'a> {
    tokens: &'t Tokens<'a>,
    at: usize,
    depth: usize,
    /// The built-in functions that were called.
    globals: HashSet<&'a str>,
}

impl<'a> Scan<'_, 'a> {
    fn skip(&mut self, text: &str) -> bool {
        let is_next = self.tokens.text(self.at) == text;
        self.at += usize::from(is_next);
        is_next
    }

    fn statement(&mut self, assigned: &mut Assigned<'a>) -> Option<()> {
        let start = self.at;
        self.depth += 1;
        if self.depth > DEEPEST_NESTING {
            return None;
        } else if self.skip("{") {
            while !self.skip("}") {
                self.statement(assigned)?;
            }
        } else if self.skip("if") {
            self.read_through(self.tokens.closing(self.at)?, assigned)?;
            let mut then = assigned.clone();
            self.statement(&mut then)?;
            if self.skip("else") {
                self.statement(assigned)?;
                assigned.retain(|name| then.contains(name));
            }
        } else if self.skip("for") || self.skip("while") {
            let close = self.tokens.closing(self.at)?;
            if self.tokens.text(start) == "for" && self.skip("(") {
                self.assignments(assigned)?;
            }
            self.read_through(close, assigned)?;
            self.statement(&mut assigned.clone())?;
        } else {
            self.assignments(assigned)?;
            self.skip(";");
        }
        self.depth -= 1;
        (self.at > start).then_some(())
    }

    /// A declaration, or expressions between commas.
    fn assignments(&mut self, assigned: &mut Assigned<'a>) -> Option<()> {
        let declares = self.skip("var");
        loop {
            let name = self.tokens.text(self.at);
            if self.tokens.text(self.at + 1) == "=" {
                self.at += 2;
                self.expression(assigned)?;
                assigned.insert(name);
            } else if declares {
                self.tokens.0.get(self.at).filter(|token| token.kind == Kind::Word)?;
                self.at += 1;
            } else {
                self.expression(assigned)?;
            }
            if !self.skip(",") {
                return Some(());
            }
        }
    }

    fn expression(&mut self, assigned: &Assigned<'a>) -> Option<()> {
        let (start, tokens) = (self.at, self.tokens);
        while let Some(token) = tokens.0.get(self.at) {
            let previous = tokens.0[start..self.at].last();
            let may_end = previous.is_some_and(|last| last.ends_value() && last.line < token.line);
            match token.text {
                "," | ";" | ")" | "]" | "}" => break,
                "in" | "instanceof" => self.at += 1,
                "++" | "--" | "!" | "~" | "{" if may_end => break,
                _ if may_end && token.kind != Kind::Sign => break,
                _ => self.read_through(tokens.closing(self.at)?, assigned)?,
            }
        }
        Some(())
    }

    fn read_through(&mut self, last: usize, assigned: &Assigned<'a>) -> Option<()> {
        let is_safe = (self.at..=last).all(|index| self.is_safe_to_read(index, assigned));
        self.at = self.at.max(last + 1);
        is_safe.then_some(())
    }

    fn is_safe_to_read(&mut self, index: usize, assigned: &Assigned<'a>) -> bool {
        let (tokens, token) = (self.tokens, self.tokens.0[index]);
        let listed = |words: &str| words.split_ascii_whitespace().any(|word| word == token.text);
        match (token.kind, tokens.before(index), tokens.text(index + 1)) {
            (Kind::Template, ..) => false,
            (Kind::Literal | Kind::Sign, ..) => token.text != "=>",
            (_, ".", _) => !matches!(token.text, "prototype" | "constructor" | "__proto__"),
            (_, "{" | ",", ":") => true,
            _ if assigned.contains(token.text) || listed(HARMLESS_WORDS) => true,
            (_, _, after) => {
                let is_call = after == "(" || after == "." && tokens.text(index + 3) == "(";
                self.globals.insert(token.text);
                is_call && (listed(PURE_GLOBALS) || is_pure_function(token.text))
            }
        }
    }
}
