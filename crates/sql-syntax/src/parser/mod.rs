//! A recursive-descent parser. This file moves over the tokens; the others each hold some rules.
//!
//! As in Spark, no keyword is reserved. The parser never goes back: where a word may be a keyword
//! or a name, the tokens after it decide.

mod call;
mod cdc;
mod create;
mod definition;
mod expression;
mod inspect;
mod interval;
mod literal;
mod name;
mod pipe;
mod primary;
mod query;
mod relation;
mod reshape;
mod select;
mod statement;
mod types;

use std::str::FromStr;
use std::sync::Arc;

use penstock_core::{Error, Position, Result, quoted};

use crate::lexer::{Token, TokenKind, tokens};
use crate::source::Source;
use crate::strings::unescape;

/// Bounds the height of a tree, which every later pass walks by recursion. An operator in a chain
/// such as `a + b + c` counts 1.
const MOST_HEIGHT: usize = 600;
/// What a level of parentheses, calls or subqueries counts.
const LEVEL: usize = 3;

pub struct Parser<'a> {
    text: &'a str,
    /// Errors have a position only if there is one.
    file: Option<Arc<str>>,
    tokens: Vec<Token<'a>>,
    next: usize,
    /// How far below the root the rule at hand is.
    depth: usize,
    /// How far below the root the deepest leaf of the rule at hand is.
    deepest: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source, file: Option<&str>) -> Self {
        let (text, file) = (&*source.text, file.map(Arc::from));
        Self { text, file, tokens: tokens(source), next: 0, depth: 0, deepest: 0 }
    }

    /// Applies `rule` to all of the text.
    pub fn whole<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let found = rule(self)?;
        while self.eat(";") {}
        match self.peek(0).kind {
            TokenKind::End => Ok(found),
            _ => Err(self.expected("the end of the text")),
        }
    }

    fn peek(&self, ahead: usize) -> &Token<'a> {
        &self.tokens[(self.next + ahead).min(self.tokens.len() - 1)]
    }

    /// The token after the `)` that closes the `(` which is `ahead`.
    fn after_parentheses(&self, ahead: usize) -> &Token<'a> {
        self.peek(ahead + self.peek(ahead).span + 1)
    }

    fn advance(&mut self) -> Token<'a> {
        let token = *self.peek(0);
        self.next += usize::from(token.kind != TokenKind::End);
        token
    }

    /// Whether these keywords and symbols, with a space between each two, come next.
    fn at(&self, words: &str) -> bool {
        let first = self.peek(0);
        words.get(..first.text.len()).is_some_and(|start| first.is(start))
            && words.split(' ').enumerate().all(|(ahead, word)| self.peek(ahead).is(word))
    }

    fn eat(&mut self, words: &str) -> bool {
        let is_next = self.at(words);
        if is_next {
            self.next += words.split(' ').count();
        }
        is_next
    }

    fn eat_any(&mut self, choices: &[&str]) -> bool {
        choices.iter().any(|words| self.eat(words))
    }

    /// Takes the first of `choices` that comes next.
    fn choose<T: Clone>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|choice| self.eat(choice.0)).map(|choice| choice.1.clone())
    }

    fn expect(&mut self, words: &str) -> Result<()> {
        match words.split(' ').find(|word| !self.eat(word)) {
            None => Ok(()),
            Some(word) if word.starts_with(char::is_alphabetic) => Err(self.expected(word)),
            Some(symbol) => Err(self.expected(&quoted(symbol))),
        }
    }

    /// Applies `rule` if `words` come next.
    fn after<T>(
        &mut self,
        words: &str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.eat(words) { rule(self).map(Some) } else { Ok(None) }
    }

    /// One or more, with commas between.
    fn list<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![rule(self)?];
        while self.eat(",") {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    /// A list if `words` come next, or else nothing.
    fn list_after<T>(&mut self, words: &str, rule: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat(words) { self.list(rule) } else { Ok(Vec::new()) }
    }

    fn enclosed<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let found = rule(self)?;
        self.expect(")")?;
        Ok(found)
    }

    fn enclosed_list<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let items = self.list(rule)?;
        if self.eat(")") { Ok(items) } else { Err(self.expected("\",\" or \")\"")) }
    }

    /// A list in parentheses, or one item without.
    fn one_or_enclosed<T>(&mut self, rule: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.at("(") { self.enclosed_list(rule) } else { Ok(vec![rule(self)?]) }
    }

    /// Applies a rule whose tree hangs `cost` below the one at hand.
    fn nested<T>(&mut self, cost: usize, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (depth, deepest) = (self.depth, self.deepest);
        self.deepest = depth;
        self.deepen(cost)?;
        self.depth += cost;
        let found = rule(self);
        (self.depth, self.deepest) = (depth, deepest.max(self.deepest));
        found
    }

    /// Notes that what the rule at hand has read so far moves down, below a new node.
    fn deepen(&mut self, cost: usize) -> Result<()> {
        self.deepest += cost;
        if self.deepest <= MOST_HEIGHT {
            return Ok(());
        }
        let hint =
            "split it into views or columns; about 140 levels, or a chain of 590 operators, fit";
        Err(self.here(Error::limit("the SQL is nested too deeply").hint(hint)))
    }

    /// Neighbouring literals are one string.
    fn string(&mut self) -> Result<String> {
        if !self.is_at_string() {
            return Err(self.expected("a string in quotes"));
        }
        let mut value = String::new();
        while self.is_at_string() {
            value.push_str(&unescape(self.advance().text));
        }
        Ok(value)
    }

    fn is_at_string(&self) -> bool {
        self.peek(0).kind == TokenKind::String
    }

    /// A number without a sign or a suffix.
    fn plain_number<T: FromStr>(&mut self) -> Result<T> {
        let token = self.peek(0);
        let number = token.text.parse().ok().filter(|_| token.kind == TokenKind::Number);
        let number = number.ok_or_else(|| self.expected("a number"))?;
        self.advance();
        Ok(number)
    }

    /// The text from the token at index `first` to the last one that was taken.
    fn text_from(&self, first: usize) -> &'a str {
        match self.tokens.get(first..self.next) {
            Some(taken @ [first, ..]) => &self.text[first.start..taken[taken.len() - 1].end()],
            _ => "",
        }
    }

    fn position(&self) -> Position {
        let token = self.peek(0);
        Position::new(self.file.clone().unwrap_or_default(), token.line).with_column(token.column)
    }

    fn locate(&self, error: Error, position: &Position) -> Error {
        if self.file.is_some() { error.at(position.clone()) } else { error }
    }

    fn here(&self, error: Error) -> Error {
        self.locate(error, &self.position())
    }

    fn invalid(&self, condition: &str, message: impl std::fmt::Display) -> Error {
        self.here(Error::invalid(message).condition(condition))
    }

    fn unsupported(&self, what: &str) -> Error {
        self.here(Error::unsupported(format!("{what} is not supported")))
    }

    fn expected(&self, wanted: &str) -> Error {
        let token = self.peek(0);
        let found = match token.kind {
            TokenKind::End => "the end of the text".to_owned(),
            // It may be a secret.
            TokenKind::String => "a string".to_owned(),
            TokenKind::Unclosed if token.text.starts_with('/') => {
                return self.invalid("UNCLOSED_BRACKETED_COMMENT", "this comment is never closed");
            }
            TokenKind::Unclosed => "a quote that is never closed".to_owned(),
            _ => quoted(token.text),
        };
        let error = self.invalid("PARSE_SYNTAX_ERROR", format!("expected {wanted}, found {found}"));
        match token.text {
            "$" => error.hint("a key of the configuration is written ${key}"),
            "‘" | "’" | "“" | "”" => error.hint("write strings in straight quotes: 'text'"),
            _ => error,
        }
    }
}
