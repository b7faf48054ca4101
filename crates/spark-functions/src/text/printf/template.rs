//! Reads a format, in which a value is `%[index$][flags][width][.precision]conversion`.

use penstock_core::{Error, Result, quoted};

/// Of a width or a precision.
const MOST_CHARACTERS: usize = 10_000;

pub enum Piece {
    Text(String),
    /// With the number of its value, from 1.
    Value(usize, Specifier),
}

pub struct Specifier {
    flags: String,
    pub width: usize,
    pub precision: Option<usize>,
    /// In lower case.
    pub conversion: char,
    pub is_upper: bool,
}

pub fn parse(format: &str) -> Result<Vec<Piece>> {
    let invalid = |why: &str| {
        Error::invalid(format!("the format {} {why}", quoted(format)))
            .hint("a % itself is written %%")
    };
    let (mut pieces, mut rest) = (Vec::new(), format);
    let (mut next, mut last) = (1.., None);
    while let Some((text, after)) = rest.split_once('%') {
        pieces.push(Piece::Text(text.to_owned()));
        rest = after;
        let index = index(&mut rest);
        let specifier =
            Specifier::read(&mut rest).ok_or_else(|| invalid("has a % that is not valid"))?;
        if specifier.width.max(specifier.precision.unwrap_or(0)) > MOST_CHARACTERS {
            let message = format!("a width or a precision is at most {MOST_CHARACTERS}");
            return Err(Error::limit(message));
        }
        pieces.push(match specifier.conversion {
            '%' => Piece::Text(specifier.justified("%".to_owned())),
            'n' => Piece::Text("\n".to_owned()),
            other @ ('a' | 'h' | 't') => {
                return Err(Error::unsupported(format!("%{other} in a format is not supported")));
            }
            _ if index == Some(0) => {
                let error = invalid("asks for value 0, but the first is 1");
                return Err(error.condition("INVALID_PARAMETER_VALUE.ZERO_INDEX"));
            }
            _ => {
                last = if specifier.has('<') { last } else { index.or_else(|| next.next()) };
                Piece::Value(last.ok_or_else(|| invalid("has %< before any value"))?, specifier)
            }
        });
    }
    pieces.push(Piece::Text(rest.to_owned()));
    Ok(pieces)
}

fn take<'a>(rest: &mut &'a str, characters: &str) -> &'a str {
    let taken;
    (taken, *rest) =
        rest.split_at(rest.find(|own| !characters.contains(own)).unwrap_or(rest.len()));
    taken
}

fn number(rest: &mut &str) -> Option<usize> {
    let digits = take(rest, "0123456789");
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

fn index(rest: &mut &str) -> Option<usize> {
    let mut after = *rest;
    let index = number(&mut after)?;
    *rest = after.strip_prefix('$')?;
    Some(index)
}

impl Specifier {
    fn read(rest: &mut &str) -> Option<Self> {
        let (flags, width) = (take(rest, "-#+ 0,(<").to_owned(), number(rest).unwrap_or(0));
        let precision = match take(rest, ".") {
            "" => None,
            "." => Some(number(rest)?),
            _ => return None,
        };
        let letter = rest.chars().next().filter(|own| "bBhHsScCdoxXeEfgGaAtT%n".contains(*own))?;
        *rest = &rest[1..];
        let (conversion, is_upper) = (letter.to_ascii_lowercase(), letter.is_ascii_uppercase());
        Some(Self { flags, width, precision, conversion, is_upper }).filter(Self::is_valid)
    }

    pub fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn is_valid(&self) -> bool {
        let (allowed, takes_precision) = match self.conversion {
            'b' | 'h' | 's' => ("-<", true),
            'd' => ("-<+ 0,(", false),
            'o' | 'x' => ("-<#0", false),
            'e' => ("-<#+ 0(", true),
            'f' | 'a' => ("-<#+ 0,(", true),
            'g' => ("-<+ 0,(", true),
            _ => ("-<", false),
        };
        let is_allowed = |own| allowed.contains(own) && self.flags.matches(own).count() == 1;
        let clashes = self.has('-') && self.has('0') || self.has('+') && self.has(' ');
        self.flags.chars().all(is_allowed)
            && !clashes
            && (takes_precision || self.precision.is_none())
            && (self.width > 0 || !self.flags.contains(['-', '0']))
    }
}
