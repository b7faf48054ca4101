//! Reading a date pattern.

use crate::MaskError;

#[derive(Clone, Debug)]
pub(super) enum Token {
    Literal(String),
    /// A letter, and how often it is repeated.
    Field(Letter, usize),
}

impl Token {
    fn letter_mut(&mut self) -> Option<&mut Letter> {
        match self {
            Self::Field(letter, _) => Some(letter),
            Self::Literal(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Letter {
    Era,
    Year,
    WeekYear,
    Month,
    StandaloneMonth,
    WeekOfYear,
    WeekOfMonth,
    DayOfYear,
    Day,
    WeekdayInMonth,
    WeekdayName,
    WeekdayNumber,
    AmPm,
    Hour0To23,
    Hour1To24,
    Hour0To11,
    Hour1To12,
    Minute,
    Second,
    Millisecond,
    /// Decimals of a second, in a timestamp mask.
    Fraction,
    ZoneName,
    ZoneOffset,
    IsoOffset,
}

impl Letter {
    fn of(c: char) -> Option<Self> {
        Some(match c {
            'G' => Self::Era,
            'y' => Self::Year,
            'Y' => Self::WeekYear,
            'M' => Self::Month,
            'L' => Self::StandaloneMonth,
            'w' => Self::WeekOfYear,
            'W' => Self::WeekOfMonth,
            'D' => Self::DayOfYear,
            'd' => Self::Day,
            'F' => Self::WeekdayInMonth,
            'E' => Self::WeekdayName,
            'u' => Self::WeekdayNumber,
            'a' => Self::AmPm,
            'H' => Self::Hour0To23,
            'k' => Self::Hour1To24,
            'K' => Self::Hour0To11,
            'h' => Self::Hour1To12,
            'm' => Self::Minute,
            's' => Self::Second,
            'S' => Self::Millisecond,
            'z' => Self::ZoneName,
            'Z' => Self::ZoneOffset,
            'X' => Self::IsoOffset,
            _ => return None,
        })
    }

    pub fn is_numeric(self, count: usize) -> bool {
        match self {
            Self::Month | Self::StandaloneMonth => count <= 2,
            Self::Era
            | Self::WeekdayName
            | Self::AmPm
            | Self::ZoneName
            | Self::ZoneOffset
            | Self::IsoOffset => false,
            _ => true,
        }
    }
}

pub(super) fn tokenize(pattern: &str) -> Result<Vec<Token>, MaskError> {
    let mut tokens = Vec::new();
    let mut input = pattern.chars().peekable();
    let mut quoted = false;
    while let Some(c) = input.next() {
        if c == '\'' && input.next_if_eq(&'\'').is_none() {
            quoted = !quoted;
        } else if c.is_ascii_alphabetic() && !quoted {
            let unknown = || {
                MaskError::pattern(
                    pattern,
                    format!("`{c}` is not a date letter; put text between single quotes"),
                )
            };
            let letter = Letter::of(c).ok_or_else(unknown)?;
            let count = 1 + std::iter::from_fn(|| input.next_if_eq(&c)).count();
            if letter == Letter::IsoOffset && count > 3 {
                return Err(MaskError::pattern(pattern, "an offset is `X`, `XX` or `XXX`"));
            }
            tokens.push(Token::Field(letter, count));
        } else if let Some(Token::Literal(text)) = tokens.last_mut() {
            text.push(c);
        } else {
            tokens.push(Token::Literal(c.into()));
        }
    }
    // A month with no other field beside it takes the standalone form.
    let mut letters = tokens.iter_mut().filter_map(Token::letter_mut);
    if let (Some(letter @ Letter::Month), None) = (letters.next(), letters.next()) {
        *letter = Letter::StandaloneMonth;
    }
    if quoted { Err(MaskError::pattern(pattern, "a quote is not closed")) } else { Ok(tokens) }
}
