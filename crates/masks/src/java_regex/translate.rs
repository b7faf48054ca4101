//! Rewrites a Java pattern in the syntax of the Rust engines. Flags are resolved here, so the
//! result needs none.

use super::class::Member;
use super::{RegexError, RegexFlags, property};

const MAX_NESTING: usize = 60;
const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const LINE_END: &str = r"[\n\r\x{85}\x{2028}\x{2029}]";
const NOT_INSIDE_CRLF: &str = r"(?!(?<=\r)\n)";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dialect {
    /// For the `regex` crate. Its line anchors are right only for text of a single line.
    Linear,
    /// For `fancy-regex`. Right for any text.
    Backtracking,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Translation {
    pub source: String,
    pub groups: usize,
    pub names: Vec<(String, usize)>,
    backtracks: bool,
    /// Has a `$` or `\Z`, which also match before a last line end.
    end_anchor: bool,
    /// Has a `^` or `$` that matches at each line.
    line_anchor: bool,
}

impl Translation {
    pub fn dialect_for(&self, text: &str) -> Dialect {
        let needs_backtracking = self.backtracks
            || self.end_anchor && text.ends_with(LINE_ENDS)
            || self.line_anchor && (text.is_empty() || text.contains(LINE_ENDS));
        if needs_backtracking { Dialect::Backtracking } else { Dialect::Linear }
    }
}

pub(super) type Parsed<T> = Result<T, String>;

pub(super) fn translate(
    pattern: &str,
    mut flags: RegexFlags,
    dialect: Dialect,
) -> super::Result<Translation> {
    flags.unicode_case |= flags.unicode_classes;
    let mut parser = Parser {
        chars: unquote(pattern, flags.literal),
        at: 0,
        depth: 0,
        flags,
        dialect,
        found: Translation::default(),
    };
    let source = parser.alternatives().map_err(|why| RegexError::invalid(pattern, why))?;
    if parser.peek().is_some() {
        return Err(RegexError::invalid(pattern, "a ) closes no group"));
    }
    Ok(Translation { source, ..parser.found })
}

/// Replaces each `\Q...\E` by escaped characters.
fn unquote(pattern: &str, literal: bool) -> Vec<char> {
    let mut out = Vec::new();
    let mut chars = pattern.chars().peekable();
    let mut quoted = literal;
    while let Some(c) = chars.next() {
        if c == '\\' && !literal && chars.next_if_eq(if quoted { &'E' } else { &'Q' }).is_some() {
            quoted = !quoted;
        } else if quoted {
            out.extend(format!(r"\x{{{:x}}}", u32::from(c)).chars());
        } else {
            out.push(c);
            out.extend(chars.next_if(|_| c == '\\'));
        }
    }
    out
}

pub(super) struct Parser {
    chars: Vec<char>,
    pub at: usize,
    depth: usize,
    pub flags: RegexFlags,
    dialect: Dialect,
    found: Translation,
}

impl Parser {
    pub fn peek_raw(&self) -> Option<char> {
        self.chars.get(self.at).copied()
    }

    pub fn next_raw(&mut self) -> Option<char> {
        self.peek_raw().inspect(|_| self.at += 1)
    }

    /// The next character that is no comment.
    pub fn peek(&mut self) -> Option<char> {
        while self.flags.comments {
            match self.peek_raw()? {
                ' ' | '\t'..='\r' => self.at += 1,
                '#' => while !LINE_ENDS.contains(&self.next_raw()?) {},
                _ => break,
            }
        }
        self.peek_raw()
    }

    pub fn next(&mut self) -> Option<char> {
        self.peek().inspect(|_| self.at += 1)
    }

    pub fn eat(&mut self, expected: char) -> bool {
        self.peek() == Some(expected) && self.next().is_some()
    }

    /// The text up to `end`, which is consumed.
    pub fn until(&mut self, end: char) -> Parsed<String> {
        let mut text = String::new();
        loop {
            match self.next().ok_or_else(|| format!("a {end} is missing"))? {
                c if c == end => return Ok(text),
                c => text.push(c),
            }
        }
    }

    pub fn nested(&mut self, parse: fn(&mut Self) -> Parsed<String>) -> Parsed<String> {
        if self.depth == MAX_NESTING {
            return Err(format!("it nests more than {MAX_NESTING} levels deep"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn alternatives(&mut self) -> Parsed<String> {
        let mut out = String::new();
        while let Some(c) = self.peek().filter(|c| *c != ')') {
            if c == '|' {
                out.extend(self.next());
            } else if let Some(atom) = self.atom()? {
                out.push_str(&self.repeated(atom)?);
            }
        }
        Ok(out)
    }

    /// Gives nothing for a group that only sets flags.
    fn atom(&mut self) -> Parsed<Option<Atom>> {
        if self.peek() == Some('{') {
            return Ok(Some(Atom::Position(String::new())));
        }
        let Some(c) = self.next() else { return Ok(None) };
        Ok(Some(match c {
            '(' => return self.group(),
            '[' => {
                let class = self.class()?;
                Atom::Text(self.folded(class))
            }
            '\\' => self.escape()?,
            '.' => Atom::Text(self.dot().into()),
            '^' => Atom::Position(self.line_start()),
            '$' => Atom::Position(self.line_end(self.flags.multiline)),
            '*' | '+' | '?' => return Err(format!("the {c} has nothing to repeat")),
            _ => Atom::Text(self.single(&Member::Char(c.into()))),
        }))
    }

    fn repeated(&mut self, atom: Atom) -> Parsed<String> {
        let (least, most) = if self.eat('*') {
            (0, None)
        } else if self.eat('+') {
            (1, None)
        } else if self.eat('?') {
            (0, Some(1))
        } else if self.eat('{') {
            bounds(&self.until('}')?)
                .ok_or("a { must start a repetition such as {2,5}; write \\{ for the character")?
        } else {
            let (Atom::Text(source) | Atom::Position(source)) = atom;
            return Ok(source);
        };
        let lazy = self.eat('?');
        let possessive = !lazy && self.eat('+');
        let most = most.map(|most| most.to_string()).unwrap_or_default();
        Ok(match atom {
            Atom::Position(source) if least == 0 => format!("(?:{source}|)"),
            Atom::Position(source) => source,
            Atom::Text(source) if possessive => {
                self.backtracking(format!("(?>{source}{{{least},{most}}})"))
            }
            Atom::Text(source) => {
                format!("{source}{{{least},{most}}}{}", if lazy { "?" } else { "" })
            }
        })
    }

    fn group(&mut self) -> Parsed<Option<Atom>> {
        let outer = self.flags;
        let opening = if !self.eat('?') {
            self.found.groups += 1;
            ""
        } else if self.eat('=') {
            "?="
        } else if self.eat('!') {
            "?!"
        } else if self.eat('>') {
            "?>"
        } else if self.eat('<') {
            self.look_behind_or_name()?
        } else if self.inline_flags()? == ')' {
            return Ok(None);
        } else {
            "?:"
        };
        let body = self.nested(Self::alternatives)?;
        if !self.eat(')') {
            return Err("a ( is not closed".into());
        }
        self.flags = outer;
        let source = format!("({opening}{body})");
        Ok(Some(match opening {
            "?:" if body.is_empty() => Atom::Position(body),
            "" | "?:" => Atom::Text(source),
            "?>" => Atom::Text(self.backtracking(source)),
            _ => Atom::Position(self.backtracking(source)),
        }))
    }

    fn look_behind_or_name(&mut self) -> Parsed<&'static str> {
        if self.eat('=') {
            return Ok("?<=");
        }
        if self.eat('!') {
            return Ok("?<!");
        }
        let name = self.until('>')?;
        if !name.starts_with(|c: char| c.is_ascii_alphabetic())
            || !name.chars().all(|c| c.is_ascii_alphanumeric())
        {
            return Err(format!("the group name {name} must be a letter, then letters and digits"));
        }
        if self.found.names.iter().any(|(known, _)| *known == name) {
            return Err(format!("two groups are named {name}"));
        }
        self.found.groups += 1;
        self.found.names.push((name, self.found.groups));
        Ok("")
    }

    /// Applies the flags of `(?i-m)` or `(?i-m:`, and gives the character that ends them.
    fn inline_flags(&mut self) -> Parsed<char> {
        let mut on = true;
        loop {
            match self.next().ok_or("a ( is not closed")? {
                end @ (')' | ':') => return Ok(end),
                '-' if on => on = false,
                'i' => self.flags.case_insensitive = on,
                'u' => self.flags.unicode_case = on,
                'U' => (self.flags.unicode_classes, self.flags.unicode_case) = (on, on),
                'm' => self.flags.multiline = on,
                's' => self.flags.dot_all = on,
                'd' => self.flags.unix_lines = on,
                'x' => self.flags.comments = on,
                other => return Err(format!("{other} is not a flag")),
            }
        }
    }

    fn escape(&mut self) -> Parsed<Atom> {
        let c = self.next_raw().ok_or("it ends in a backslash")?;
        Ok(match c {
            'A' => Atom::Position(r"\A".into()),
            'z' => Atom::Position(r"\z".into()),
            'Z' => Atom::Position(self.line_end(false)),
            'G' => Atom::Position(self.backtracking(r"\G".into())),
            'b' | 'B' => Atom::Position(self.word_boundary(c)),
            'R' => Atom::Text(format!(r"(?:\r\n|{})", property::VERTICAL_SPACE)),
            'X' => Atom::Text(r"(?:\r\n|\P{M}\p{M}*|\p{M}+)".into()),
            '1'..='9' => {
                let group = self.group_number(c);
                self.back_reference(group)
            }
            'k' if self.eat('<') => {
                let name = self.until('>')?;
                let known = self.found.names.iter().find(|(known, _)| *known == name);
                let group = known.ok_or_else(|| format!("no group is named {name}"))?.1;
                self.back_reference(group)
            }
            _ => {
                let member = self.escaped_member(c)?;
                Atom::Text(self.single(&member))
            }
        })
    }

    /// Takes further digits for as long as they name a group that has been opened.
    fn group_number(&mut self, first: char) -> usize {
        let mut group = first as usize - '0' as usize;
        while let Some(digit) = self.peek().and_then(|c| c.to_digit(10))
            && group * 10 + digit as usize <= self.found.groups
        {
            group = group * 10 + digit as usize;
            self.at += 1;
        }
        group
    }

    fn back_reference(&mut self, group: usize) -> Atom {
        let fold = if self.flags.case_insensitive { "i" } else { "" };
        Atom::Text(self.backtracking(format!(r"(?{fold}:\k<{group}>)")))
    }

    fn backtracking(&mut self, source: String) -> String {
        self.found.backtracks = true;
        source
    }

    fn dot(&self) -> &'static str {
        match self.flags {
            RegexFlags { dot_all: true, .. } => "(?s:.)",
            RegexFlags { unix_lines: true, .. } => r"[^\n]",
            _ => r"[^\n\r\x{85}\x{2028}\x{2029}]",
        }
    }

    fn line_start(&mut self) -> String {
        self.found.line_anchor |= self.flags.multiline;
        if !self.flags.multiline || self.dialect == Dialect::Linear {
            r"\A".into()
        } else if self.flags.unix_lines {
            r"(?<![^\n])(?!\z)".into()
        } else {
            format!(r"(?:\A|(?<={LINE_END})){NOT_INSIDE_CRLF}(?!\z)")
        }
    }

    fn line_end(&mut self, each_line: bool) -> String {
        self.found.end_anchor = true;
        self.found.line_anchor |= each_line;
        match (self.dialect, self.flags.unix_lines, each_line) {
            (Dialect::Linear, ..) => r"\z".into(),
            (_, true, true) => r"(?=\n|\z)".into(),
            (_, true, false) => r"(?=\n?\z)".into(),
            (_, false, true) => format!(r"(?={LINE_END}|\z){NOT_INSIDE_CRLF}"),
            (_, false, false) => format!(r"(?=(?:\r\n|{LINE_END})?\z){NOT_INSIDE_CRLF}"),
        }
    }

    fn word_boundary(&self, letter: char) -> String {
        let word = property::ASCII_WORD;
        match (self.flags.unicode_classes, self.dialect, letter) {
            (true, ..) => format!(r"\{letter}"),
            (_, Dialect::Linear, _) => format!(r"(?-u:\{letter})"),
            (.., 'b') => format!("(?:(?<={word})(?!{word})|(?<!{word})(?={word}))"),
            _ => format!("(?:(?<={word})(?={word})|(?<!{word})(?!{word}))"),
        }
    }
}

enum Atom {
    /// Matches characters, and a quantifier can follow it.
    Text(String),
    /// Matches a position. The engines refuse to repeat those.
    Position(String),
}

/// Reads `2`, `2,` or `2,5`.
fn bounds(text: &str) -> Option<(u32, Option<u32>)> {
    let (least, most) = text.split_once(',').unwrap_or((text, text));
    let least = least.parse().ok()?;
    if most.is_empty() {
        return Some((least, None));
    }
    let most = most.parse().ok().filter(|most| *most >= least)?;
    Some((least, Some(most)))
}
