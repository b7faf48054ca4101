//! The parts of a pattern that match one character: literals, escapes and classes.

use super::property;
use super::translate::{Parsed, Parser};

const NOTHING: &str = r"[^\x{0}-\x{10ffff}]";

pub(super) enum Member {
    /// A code point, which may be half of a surrogate pair.
    Char(u32),
    /// A class in Rust's syntax.
    Set(String),
}

impl Parser {
    /// Translates a member that stands outside a class.
    pub fn single(&self, member: &Member) -> String {
        match member {
            Member::Set(set) => set.clone(),
            Member::Char(c) if self.flags.case_insensitive || char::from_u32(*c).is_none() => {
                self.folded(format!("[{}]", self.range(*c, *c)))
            }
            Member::Char(c) => format!(r"\x{{{c:x}}}"),
        }
    }

    pub fn folded(&self, class: String) -> String {
        if self.flags.case_insensitive && self.flags.unicode_case {
            format!("(?i:{class})")
        } else {
            class
        }
    }

    /// Translates a class whose `[` has been read.
    pub fn class(&mut self) -> Parsed<String> {
        let negation = if self.peek_raw() == Some('^') && self.eat('^') { "^" } else { "" };
        let mut operands = Vec::new();
        let mut union = String::new();
        loop {
            match self.next().ok_or("a [ is not closed")? {
                ']' if !(union.is_empty() && operands.is_empty()) => break,
                '[' => union.push_str(&self.nested(Self::class)?),
                '&' if self.eat('&') => operands.push(std::mem::take(&mut union)),
                c => union.push_str(&self.member_or_range(c)?),
            }
        }
        operands.push(union);
        operands.retain(|operand| !operand.is_empty());
        if operands.is_empty() {
            return Err("a class is empty".into());
        }
        Ok(format!("[{negation}{}]", operands.join("&&")))
    }

    fn member_or_range(&mut self, c: char) -> Parsed<String> {
        let first = match self.member(c)? {
            Member::Set(set) => return Ok(set),
            Member::Char(first) => first,
        };
        let before_dash = self.at;
        if self.eat('-')
            && let Some(c) = self.next().filter(|c| !matches!(c, '[' | ']'))
        {
            return match self.member(c)? {
                Member::Char(last) if first <= last => Ok(self.range(first, last)),
                _ => Err("a range of characters must run from the lower to the higher".into()),
            };
        }
        self.at = before_dash;
        Ok(self.range(first, first))
    }

    fn member(&mut self, c: char) -> Parsed<Member> {
        if c != '\\' {
            return Ok(Member::Char(c.into()));
        }
        let escaped = self.next_raw().ok_or("it ends in a backslash")?;
        self.escaped_member(escaped)
    }

    /// The inside of a class, with the other case of ASCII letters if case is ignored.
    fn range(&self, first: u32, last: u32) -> String {
        let mut spans = vec![(first, last.min(0xD7FF)), (first.max(0xE000), last)];
        if self.flags.case_insensitive {
            for (a, z) in [(b'A', b'Z'), (b'a', b'z')] {
                let (low, high) = (first.max(a.into()), last.min(z.into()));
                spans.extend((low <= high).then_some((low ^ 0x20, high ^ 0x20)));
            }
        }
        spans.retain(|(low, high)| low <= high);
        if spans.is_empty() {
            return NOTHING.into();
        }
        spans.iter().map(|(low, high)| format!(r"\x{{{low:x}}}-\x{{{high:x}}}")).collect()
    }

    /// Translates the escape `\c`, whose `c` has been read.
    pub fn escaped_member(&mut self, c: char) -> Parsed<Member> {
        let code = match c {
            'a' => Some(0x07),
            'e' => Some(0x1B),
            'f' => Some(0x0C),
            'n' => Some(0x0A),
            'r' => Some(0x0D),
            't' => Some(0x09),
            'c' => self.next_raw().map(|c| u32::from(c) ^ 0x40),
            '0' => self.octal(),
            'x' if self.eat('{') => u32::from_str_radix(&self.until('}')?, 16)
                .ok()
                .filter(|code| *code <= char::MAX.into()),
            'x' => self.hex(2),
            'u' => self.utf16(),
            _ if c.is_ascii_alphanumeric() => return self.escaped_set(c).map(Member::Set),
            _ => Some(c.into()),
        };
        code.map(Member::Char).ok_or_else(|| format!(r"the code after \{c} is not valid"))
    }

    fn escaped_set(&mut self, c: char) -> Parsed<String> {
        let set = if c.eq_ignore_ascii_case(&'p') {
            let name =
                if self.eat('{') { self.until('}')? } else { self.next().into_iter().collect() };
            property::named(&name, self.flags)
                .ok_or_else(|| format!("the character property {name} is not known"))?
        } else {
            let set = property::shorthand(c.to_ascii_lowercase(), self.flags);
            set.ok_or_else(|| format!(r"\{c} is not a known escape"))?.to_owned()
        };
        Ok(if c.is_ascii_uppercase() { format!("[^{set}]") } else { set })
    }

    fn octal(&mut self) -> Option<u32> {
        let mut code = self.next_raw()?.to_digit(8)?;
        for _ in 0..2 {
            let Some(digit) = self.peek_raw().and_then(|c| c.to_digit(8)).filter(|_| code < 0o40)
            else {
                break;
            };
            code = code * 8 + digit;
            self.at += 1;
        }
        Some(code)
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        (0..digits).try_fold(0, |code, _| Some(code * 16 + self.next_raw()?.to_digit(16)?))
    }

    fn utf16(&mut self) -> Option<u32> {
        let high = self.hex(4)?;
        let after_high = self.at;
        if (0xD800..0xDC00).contains(&high)
            && self.eat('\\')
            && self.eat('u')
            && let Some(low @ 0xDC00..0xE000) = self.hex(4)
        {
            return Some(0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00));
        }
        self.at = after_high;
        Some(high)
    }
}
