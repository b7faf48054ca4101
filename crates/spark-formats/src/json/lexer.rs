//! Reads JSON text onto a tape, with the liberties that Spark's options allow.

use penstock_core::Result;
use penstock_files::text::line_length;

use super::tape::{ABSENT, Kind, Slot, Tape, Token};
use crate::Options;

const MOST_DEPTH: usize = 1000;
const LONGEST_NUMBER: usize = 1000;

/// The names of the numbers that JSON lacks.
pub const SPECIAL_NUMBERS: [&str; 6] =
    ["NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"];

#[derive(Clone, Copy, Default)]
pub struct Grammar {
    comments: bool,
    bare_keys: bool,
    single_quotes: bool,
    leading_zeros: bool,
    pub special_numbers: bool,
    any_escape: bool,
    control_characters: bool,
}

/// Why a text is no JSON.
#[derive(Clone, Copy)]
pub struct Flaw {
    pub problem: &'static str,
    pub offset: usize,
}

type Step<T = ()> = Result<T, &'static str>;

impl Grammar {
    pub fn new(options: &Options) -> Result<Self> {
        Ok(Self {
            comments: options.flag("allowComments", false)?,
            bare_keys: options.flag("allowUnquotedFieldNames", false)?,
            single_quotes: options.flag("allowSingleQuotes", true)?,
            leading_zeros: options.flag("allowNumericLeadingZeros", false)?,
            special_numbers: options.flag("allowNonNumericNumbers", true)?,
            any_escape: options.flag("allowBackslashEscapingAnyCharacter", false)?,
            control_characters: options.flag("allowUnquotedControlChars", false)?,
        })
    }

    /// That of the functions that take no options.
    pub fn for_queries() -> Self {
        Self { single_quotes: true, control_characters: true, ..Self::default() }
    }

    /// Appends the first value of `text`, which is [`ABSENT`] if that is blank. Also gives the
    /// text after it, which Spark ignores.
    pub fn parse<'a>(self, text: &'a str, tape: &mut Tape<'a>) -> Result<(Slot, &'a str), Flaw> {
        let start = tape.0.len();
        let mut lexer = Lexer { grammar: self, text, at: 0, tokens: &mut tape.0 };
        let outcome = lexer.next_byte().and_then(|first| match first {
            Some(first) => {
                lexer.value(0)?;
                let is_number = first == b'-' || first.is_ascii_digit();
                let runs_on = is_number && lexer.rest().first().is_some_and(|&next| next > b' ');
                if runs_on { Err(BAD_NUMBER) } else { Ok(start as Slot) }
            }
            None => Ok(ABSENT),
        });
        let offset = lexer.at;
        outcome.map(|slot| (slot, text.get(offset..).unwrap_or_default())).map_err(|problem| {
            tape.0.truncate(start);
            Flaw { problem, offset }
        })
    }
}

struct Lexer<'a, 't> {
    grammar: Grammar,
    text: &'a str,
    at: usize,
    tokens: &'t mut Vec<Token<'a>>,
}

const BAD_NUMBER: &str = "a number is malformed";
const CUT_SHORT: &str = "it ends too early";

impl<'a> Lexer<'a, '_> {
    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Skips white space and comments.
    #[inline(always)]
    fn next_byte(&mut self) -> Step<Option<u8>> {
        match self.text.as_bytes().get(self.at) {
            Some(&byte) if byte > b' ' && byte != b'/' => Ok(Some(byte)),
            _ => self.skip_blanks(),
        }
    }

    fn skip_blanks(&mut self) -> Step<Option<u8>> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\t' | b'\n' | b'\r') => self.at += 1,
                Some(b'/') if self.grammar.comments => self.comment()?,
                other => return Ok(other.copied()),
            }
        }
    }

    fn comment(&mut self) -> Step {
        self.at += match self.rest() {
            line @ [_, b'/', ..] => line_length(line),
            [_, b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").ok_or(CUT_SHORT)? + 4,
            _ => return Err("a / starts no comment"),
        };
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, start: usize, has_escapes: bool) {
        let (end, text) = (self.tokens.len() as u32 + 1, &self.text[start..self.at]);
        self.tokens.push(Token { kind, has_escapes, end, text });
    }

    #[inline(always)]
    fn value(&mut self, depth: usize) -> Step {
        match self.next_byte()?.ok_or(CUT_SHORT)? {
            b'"' => self.string(b'"'),
            b'\'' if self.grammar.single_quotes => self.string(b'\''),
            b'{' | b'[' if depth == MOST_DEPTH => Err("it nests more than 1000 deep"),
            b'{' => self.container(Kind::Object, b'}', depth),
            b'[' => self.container(Kind::Array, b']', depth),
            b'0'..=b'9' => self.number(),
            b'-' if self.rest().get(1).is_some_and(u8::is_ascii_digit) => self.number(),
            _ => self.word(),
        }
    }

    fn container(&mut self, kind: Kind, closing: u8, depth: usize) -> Step {
        let (start, index) = (self.at, self.tokens.len());
        self.push(kind, start, false);
        self.at += 1;
        let mut is_open = self.next_byte()? != Some(closing);
        while is_open {
            if kind == Kind::Object {
                self.key()?;
            }
            self.value(depth + 1)?;
            match self.next_byte()?.ok_or(CUT_SHORT)? {
                b',' => self.at += 1,
                next if next == closing => is_open = false,
                _ => return Err("a comma or a closing bracket is missing"),
            }
        }
        self.at += 1;
        let (end, text) = (self.tokens.len() as u32, &self.text[start..self.at]);
        self.tokens[index] = Token { kind, has_escapes: false, end, text };
        Ok(())
    }

    #[inline(always)]
    fn key(&mut self) -> Step {
        let is_bare =
            |byte: u8| byte.is_ascii_alphanumeric() || byte > 127 || b"_$@#*+-".contains(&byte);
        match self.next_byte()?.ok_or(CUT_SHORT)? {
            b'"' => self.string(b'"')?,
            b'\'' if self.grammar.single_quotes => self.string(b'\'')?,
            first if self.grammar.bare_keys && is_bare(first) => {
                let start = self.at;
                self.at += self.rest().iter().take_while(|&&byte| is_bare(byte)).count();
                self.push(Kind::String, start, false);
            }
            _ => return Err("a name in quotes is missing"),
        }
        if self.next_byte()? != Some(b':') {
            return Err("a colon is missing");
        }
        self.at += 1;
        Ok(())
    }

    fn string(&mut self, quote: u8) -> Step {
        self.at += 1;
        let (start, mut has_escapes) = (self.at, false);
        loop {
            let is_special = |&byte: &u8| byte == quote || byte == b'\\' || byte < b' ';
            self.at += self.rest().iter().position(is_special).ok_or(CUT_SHORT)?;
            self.at += match self.rest() {
                [b'\\', b'u', digits @ ..] => match digits.first_chunk::<4>() {
                    Some(digits) if digits.iter().all(u8::is_ascii_hexdigit) => 6,
                    _ => return Err("a \\u lacks its four digits"),
                },
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'\'', ..] if self.grammar.single_quotes => 2,
                [b'\\', _, ..] if self.grammar.any_escape => 2,
                [b'\\', ..] => return Err("a backslash starts no escape"),
                [first, ..] if *first == quote => break,
                _ if self.grammar.control_characters => {
                    self.at += 1;
                    continue;
                }
                _ => return Err("a string holds a line break or another control character"),
            };
            has_escapes = true;
        }
        self.push(Kind::String, start, has_escapes);
        self.at += 1;
        Ok(())
    }

    #[inline]
    fn take(&mut self, any_of: [u8; 2]) -> bool {
        let is_there = self.rest().first().is_some_and(|first| any_of.contains(first));
        self.at += usize::from(is_there);
        is_there
    }

    #[inline]
    fn digits(&mut self) -> Step {
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if (1..=LONGEST_NUMBER).contains(&count) { Ok(()) } else { Err(BAD_NUMBER) }
    }

    fn number(&mut self) -> Step {
        let (start, mut kind) = (self.at, Kind::Integer);
        self.take([b'-'; 2]);
        if matches!(self.rest(), [b'0', b'0'..=b'9', ..]) && !self.grammar.leading_zeros {
            return Err("a number starts with a zero");
        }
        self.digits()?;
        if let [b',' | b'}' | b']', ..] = self.rest() {
            self.push(kind, start, false);
            return Ok(());
        }
        if self.take([b'.'; 2]) {
            kind = Kind::Float;
            self.digits()?;
        }
        if self.take(*b"eE") {
            kind = Kind::Float;
            self.take(*b"+-");
            self.digits()?;
        }
        self.push(kind, start, false);
        Ok(())
    }

    fn word(&mut self) -> Step {
        let start = self.at;
        self.take(*b"+-");
        self.at += self.rest().iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let kind = match &self.text[start..self.at] {
            "null" => Kind::Null,
            "true" => Kind::True,
            "false" => Kind::False,
            word if self.grammar.special_numbers && SPECIAL_NUMBERS.contains(&word) => Kind::Float,
            _ => {
                self.at = start;
                return Err("a value is missing");
            }
        };
        self.push(kind, start, false);
        Ok(())
    }
}
