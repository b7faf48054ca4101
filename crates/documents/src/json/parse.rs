//! Reads JSON as leniently as Hop does.

use std::borrow::Cow;

use penstock_core::{Error, Result};

use super::Json;

/// The first value of `text`, and what follows it. Names may lack quotes, quotes may be single,
/// and commas may be spare.
pub fn parse(text: &str) -> Result<(Json<'_>, &str)> {
    let mut parser = Parser { text, at: 0 };
    let value = parser.value(0)?;
    Ok((value, text[parser.at..].trim_start()))
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Parser<'a> {
    fn peek(&mut self, skips_commas: bool) -> Result<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                Some(b',') if skips_commas => self.at += 1,
                Some(&byte) => return Ok(byte),
                None => return Err(self.fault("it ends too early")),
            }
        }
    }

    fn value(&mut self, depth: usize) -> Result<Json<'a>> {
        Ok(match self.peek(false)? {
            b'{' => {
                let (mut members, depth) = (Vec::with_capacity(8), crate::deeper(depth)?);
                self.at += 1;
                loop {
                    let name = match self.peek(true)? {
                        b'}' => break,
                        quote @ (b'"' | b'\'') => self.string(quote)?,
                        _ => self.word(b":,{}[]")?.into(),
                    };
                    if self.peek(false)? != b':' {
                        return Err(self.fault("a colon is missing"));
                    }
                    self.at += 1;
                    members.push((name, self.value(depth)?));
                }
                self.at += 1;
                Json::object(members)
            }
            b'[' => {
                let (mut items, depth) = (Vec::new(), crate::deeper(depth)?);
                self.at += 1;
                while self.peek(true)? != b']' {
                    items.push(self.value(depth)?);
                }
                self.at += 1;
                Json::Array(items)
            }
            quote @ (b'"' | b'\'') => Json::Text(self.string(quote)?),
            _ => match self.word(b",}]\n")? {
                "null" => Json::Null,
                "true" => Json::Boolean(true),
                "false" => Json::Boolean(false),
                word if is_number(word) => Json::Number(word.into()),
                word if depth == 0 || word.contains('"') => {
                    return Err(self.fault("a value or a comma is missing"));
                }
                word => Json::Text(word.into()),
            },
        })
    }

    fn word(&mut self, ends: &[u8]) -> Result<&'a str> {
        let rest = &self.text[self.at..];
        let length = rest.bytes().position(|byte| ends.contains(&byte)).unwrap_or(rest.len());
        self.at += length;
        Some(rest[..length].trim_ascii_end())
            .filter(|word| !word.is_empty())
            .ok_or_else(|| self.fault("a value is missing"))
    }

    fn string(&mut self, quote: u8) -> Result<Cow<'a, str>> {
        let mut done = String::new();
        self.at += 1;
        loop {
            let rest = &self.text[self.at..];
            let length = memchr::memchr2(quote, b'\\', rest.as_bytes())
                .ok_or_else(|| self.fault("a text is not closed"))?;
            self.at += length + 1;
            if rest.as_bytes()[length] == quote {
                return Ok(if done.is_empty() {
                    rest[..length].into()
                } else {
                    (done + &rest[..length]).into()
                });
            }
            done += &rest[..length];
            self.escape(&mut done)?;
        }
    }

    fn escape(&mut self, done: &mut String) -> Result<()> {
        let mut units = Vec::new();
        // A pair of surrogates is two escapes.
        while let Some(rest) =
            self.text[self.at..].strip_prefix(if units.is_empty() { "u" } else { "\\u" })
        {
            let unit = rest.get(..4).and_then(|digits| u16::from_str_radix(digits, 16).ok());
            units.push(unit.ok_or_else(|| self.fault("\\u lacks its four digits"))?);
            self.at = self.text.len() - rest.len() + 4;
        }
        if !units.is_empty() {
            done.push_str(&String::from_utf16_lossy(&units));
        } else if let Some(letter) = self.text[self.at..].chars().next() {
            self.at += letter.len_utf8();
            done.push("bfnrt".find(letter).map_or(letter, |at| char::from(b"\x08\x0c\n\r\t"[at])));
        }
        Ok(())
    }

    fn fault(&self, what: &str) -> Error {
        let before = &self.text[..self.at];
        let (line, column) = (
            before.matches('\n').count() + 1,
            before.rsplit('\n').next().unwrap_or_default().chars().count() + 1,
        );
        Error::bad_value(format!("this is not JSON: {what} at line {line}, column {column}"))
    }
}

fn is_number(word: &str) -> bool {
    let digits = word.strip_prefix('-').unwrap_or(word);
    digits.starts_with(|own: char| own.is_ascii_digit())
        && (digits.bytes().filter(|byte| !byte.is_ascii_digit()).eq(*b".")
            || digits.bytes().all(|byte| byte.is_ascii_digit())
            || digits.parse::<f64>().is_ok())
}
