//! Turns a pattern's text into items.

use penstock_core::{Error, Result, quoted};

use super::{Item, Number, OffsetStyle, Style, Unit};

const MOST_DIGITS: usize = 19;
const MOST_NESTING: usize = 64;

/// The letters that Spark's patterns had before version 3.
const LEGACY_LETTERS: &str = "GyMdkHmsSEDFwWahKzZYuXL";

enum Piece {
    Letters(char, usize),
    Literal(String),
    Mark(char),
}

pub fn compile(text: &str, is_parsing: bool) -> Result<Vec<Item>> {
    let pieces = split(text).ok_or_else(|| invalid(text, "a quote is not closed", false))?;
    let is_legacy = pieces.iter().all(|piece| match piece {
        Piece::Letters('X', count) => *count <= 3,
        Piece::Letters(letter, _) => LEGACY_LETTERS.contains(*letter),
        _ => true,
    });
    let fail = |problem: &str| invalid(text, problem, is_legacy);
    let has_era = pieces.iter().any(|piece| matches!(piece, Piece::Letters('G', _)));
    let (mut items, mut outer) = (Vec::new(), Vec::new());
    for piece in pieces {
        match piece {
            Piece::Literal(text) => items.push(Item::Literal(text)),
            Piece::Mark('[') if outer.len() == MOST_NESTING => {
                return Err(Error::limit(format!("a pattern nests deeper than {MOST_NESTING}")));
            }
            Piece::Mark('[') => outer.push(std::mem::take(&mut items)),
            Piece::Mark(']') => {
                items = close(outer.pop().ok_or_else(|| fail("a ] has no ["))?, items);
            }
            Piece::Mark(mark) => return Err(fail(&format!("{mark} must be in single quotes"))),
            Piece::Letters('Y' | 'W' | 'w' | 'u' | 'e' | 'c', _) => {
                return Err(fail("years and days that count by weeks are not allowed")
                    .hint("write yyyy for the year, and use extract for a week"));
            }
            Piece::Letters(letter @ ('E' | 'F' | 'q' | 'Q'), _) if is_parsing => {
                return Err(fail(&format!("{letter} can only be written, not read")));
            }
            Piece::Letters('v', _) => {
                return Err(Error::unsupported("the letter v in a pattern").hint("write z or VV"));
            }
            Piece::Letters(letter, count) => {
                let run = || letter.to_string().repeat(count.min(MOST_DIGITS));
                let item = item(letter, count, has_era, is_parsing);
                items.push(item.ok_or_else(|| fail(&format!("{} means nothing", run())))?);
            }
        }
    }
    let mut items = outer.into_iter().rev().fold(items, |inner, outer| close(outer, inner));
    reserve_digits(&mut items);
    Ok(items)
}

fn close(mut outer: Vec<Item>, mut optional: Vec<Item>) -> Vec<Item> {
    reserve_digits(&mut optional);
    outer.push(Item::Optional(optional));
    outer
}

fn invalid(text: &str, problem: &str, is_legacy: bool) -> Error {
    let condition = match is_legacy {
        true => "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION",
        false => "INVALID_DATETIME_PATTERN",
    };
    Error::invalid(format!("in the pattern {}, {problem}", quoted(text)))
        .condition(condition)
        .hint("a pattern looks like yyyy-MM-dd'T'HH:mm:ss.SSSXXX")
}

fn split(text: &str) -> Option<Vec<Piece>> {
    let (mut pieces, mut letters) = (Vec::new(), text.chars().peekable());
    while let Some(letter) = letters.next() {
        pieces.push(match letter {
            '[' | ']' | '{' | '}' | '#' => Piece::Mark(letter),
            '\'' => {
                let mut literal = String::new();
                loop {
                    match letters.next()? {
                        '\'' if letters.next_if_eq(&'\'').is_none() => break,
                        other => literal.push(other),
                    }
                }
                Piece::Literal(if literal.is_empty() { "'".to_owned() } else { literal })
            }
            'a'..='z' | 'A'..='Z' => {
                let more = std::iter::from_fn(|| letters.next_if_eq(&letter)).count();
                Piece::Letters(letter, more + 1)
            }
            _ => Piece::Literal(letter.to_string()),
        });
    }
    Some(pieces)
}

fn item(letter: char, count: usize, has_era: bool, is_parsing: bool) -> Option<Item> {
    let number =
        |unit, least, most, style| Item::Number(Number { unit, least, most, style, reserved: 0 });
    let unit = match letter {
        'G' => Unit::Era,
        'y' if has_era => Unit::YearOfEra,
        'y' => Unit::Year,
        'Q' | 'q' => Unit::Quarter,
        'M' | 'L' => Unit::Month,
        'd' => Unit::Day,
        'D' => Unit::DayOfYear,
        'F' => Unit::AlignedDay,
        'E' => Unit::Weekday,
        'g' => Unit::JulianDay,
        'a' => Unit::HalfDay,
        'H' => Unit::Hour,
        'k' => Unit::ClockHour,
        'K' => Unit::HourOfHalf,
        'h' => Unit::ClockHourOfHalf,
        'm' => Unit::Minute,
        's' => Unit::Second,
        'S' => Unit::Nanosecond,
        'V' => return (count == 2).then_some(Item::ZoneId),
        'z' => return (count <= 4).then_some(Item::ZoneName { is_long: count == 4 }),
        _ => return OffsetStyle::of(letter, count).map(Item::Offset),
    };
    Some(match (letter, count) {
        ('G' | 'E', 1..=4) | ('Q' | 'q' | 'M' | 'L', 3..=4) | ('a', 1) => {
            Item::Name(unit, count == 4)
        }
        ('y', 2) => number(unit, 2, 2, Style::Century),
        ('y', 4..=6) => number(unit, count, MOST_DIGITS, Style::PlusIfWide),
        ('S', 1..=9) => number(unit, if is_parsing { 1 } else { count }, count, Style::Fraction),
        ('D', 2..=3) => number(unit, count, 3, Style::Unsigned),
        ('y', 3) | ('g', ..=MOST_DIGITS) | (_, 1) => {
            number(unit, count, MOST_DIGITS, Style::Signed)
        }
        ('a' | 'F', _) => return None,
        (_, 2) => number(unit, 2, 2, Style::Unsigned),
        _ => return None,
    })
}

/// Lets `yyyyMMdd` be read, where the year could take all the digits.
fn reserve_digits(items: &mut [Item]) {
    // Java forgets what a number reserved if one of no fixed width follows.
    let mut following = Some(0);
    for item in items.iter_mut().rev() {
        following = match item {
            Item::Number(number) if number.least == number.most => {
                following.map(|digits| digits + number.most)
            }
            Item::Number(number) if number.style != Style::Fraction => {
                number.reserved = following.unwrap_or(0);
                None
            }
            _ => Some(0),
        };
    }
}
