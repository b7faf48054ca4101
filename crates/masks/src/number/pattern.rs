//! Reading a number pattern.

use std::iter::Peekable;
use std::num::NonZeroUsize;
use std::str::Chars;

use crate::NumberSymbols;

type Input<'a> = Peekable<Chars<'a>>;
type Problem = &'static str;

/// The text around the digits.
#[derive(Clone, Debug, Default)]
pub(super) struct Affixes {
    pub prefix: String,
    pub suffix: String,
}

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    pub positive: Affixes,
    pub negative: Affixes,
    pub min_integer: usize,
    /// The digit positions before the point. They limit the digits only in scientific notation.
    pub integer_positions: usize,
    pub min_fraction: usize,
    pub max_fraction: usize,
    pub group_size: Option<NonZeroUsize>,
    pub always_show_point: bool,
    /// The least number of exponent digits, in scientific notation.
    pub exponent_digits: Option<usize>,
    /// The power of ten that a value is multiplied by: 2 for per cent, 3 for per mille.
    pub shift: u32,
    pub monetary: bool,
}

impl Pattern {
    pub fn compile(text: &str, symbols: &NumberSymbols) -> Result<Self, Problem> {
        let mut input = text.chars().peekable();
        let mut positive = Subpattern::read(&mut input, false)?;
        let negative = if positive.ends_with_separator { input } else { text.chars().peekable() };
        let negative = Some(negative).filter(|rest| rest.clone().next().is_some());
        let negative = negative.map(|mut rest| Subpattern::read(&mut rest, true)).transpose()?;
        let monetary =
            positive.has_currency() || negative.as_ref().is_some_and(Subpattern::has_currency);
        let negative = match negative {
            Some(negative) if negative.affixes != positive.affixes => negative.affixes,
            _ => {
                let mut affixes = positive.affixes.clone();
                affixes[0].insert(0, Piece::Minus);
                affixes
            }
        };

        positive.digits.settle()?;
        let Digits { leading, zeros, trailing, point, last_group, exponent_digits } =
            positive.digits;
        let total = leading + zeros + trailing;
        let integer_positions = point.unwrap_or(total);
        let mut pattern = Self {
            positive: expand(&positive.affixes, symbols),
            negative: expand(&negative, symbols),
            min_integer: integer_positions - leading,
            integer_positions,
            min_fraction: leading + zeros - integer_positions,
            max_fraction: total - integer_positions,
            group_size: last_group.and_then(NonZeroUsize::new),
            always_show_point: point == Some(0) || point == Some(total),
            exponent_digits,
            shift: positive.shift,
            monetary,
        };
        if text.is_empty() {
            // Java keeps the grouping of the locale's own pattern, and sets no limit.
            pattern.group_size = NonZeroUsize::new(3);
            pattern.max_fraction = i32::MAX as usize;
        }
        Ok(pattern)
    }

    pub fn affixes(&self, negative: bool) -> &Affixes {
        if negative { &self.negative } else { &self.positive }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Literal(char),
    Minus,
    Percent,
    PerMille,
    Currency,
    CurrencyCode,
}

fn expand(affixes: &[Vec<Piece>; 2], symbols: &NumberSymbols) -> Affixes {
    let [prefix, suffix] = affixes.each_ref().map(|pieces| {
        let mut text = String::new();
        for piece in pieces {
            match piece {
                Piece::Literal(c) => text.push(*c),
                Piece::Minus => text += symbols.minus,
                Piece::Percent => text += symbols.percent,
                Piece::PerMille => text += symbols.per_mille,
                Piece::Currency => text += &symbols.currency,
                Piece::CurrencyCode => text += symbols.currency_code,
            }
        }
        text
    });
    Affixes { prefix, suffix }
}

/// One side of the semicolon.
#[derive(Default)]
struct Subpattern {
    /// The prefix and the suffix.
    affixes: [Vec<Piece>; 2],
    digits: Digits,
    shift: u32,
    ends_with_separator: bool,
}

impl Subpattern {
    /// The digits of a negative subpattern mean nothing, and are skipped.
    fn read(input: &mut Input, negative: bool) -> Result<Self, Problem> {
        let mut this = Self::default();
        let (mut in_suffix, mut quoted) = (false, false);
        while let Some(&c) = input.peek() {
            if !quoted && is_digit_symbol(c) {
                if negative {
                    while input.next_if(|c| is_digit_symbol(*c) || *c == 'E').is_some() {}
                } else {
                    this.digits.read(input)?;
                }
                in_suffix = true;
                continue;
            }
            input.next();
            let piece = match c {
                '\'' if input.next_if_eq(&'\'').is_none() => {
                    quoted = !quoted;
                    continue;
                }
                _ if quoted => Piece::Literal(c),
                ';' if !in_suffix || negative => {
                    return Err("a `;` may only stand between two number patterns");
                }
                ';' => {
                    this.ends_with_separator = true;
                    break;
                }
                '¤' if input.next_if_eq(&'¤').is_some() => Piece::CurrencyCode,
                '¤' => Piece::Currency,
                '%' | '‰' if this.shift != 0 => {
                    return Err("it has more than one per cent or per mille sign");
                }
                '%' => {
                    this.shift = 2;
                    Piece::Percent
                }
                '‰' => {
                    this.shift = 3;
                    Piece::PerMille
                }
                '-' => Piece::Minus,
                _ => Piece::Literal(c),
            };
            this.affixes[usize::from(in_suffix)].push(piece);
        }
        if quoted { Err("a quote is not closed") } else { Ok(this) }
    }

    fn has_currency(&self) -> bool {
        self.affixes
            .iter()
            .flatten()
            .any(|piece| matches!(piece, Piece::Currency | Piece::CurrencyCode))
    }
}

fn is_digit_symbol(c: char) -> bool {
    matches!(c, '#' | '0' | ',' | '.')
}

/// The digit positions: some `#`, then some `0`, then some `#`, with the point among them.
#[derive(Default)]
struct Digits {
    leading: usize,
    zeros: usize,
    trailing: usize,
    /// The number of positions before the point.
    point: Option<usize>,
    /// The number of integer positions after the last comma.
    last_group: Option<usize>,
    exponent_digits: Option<usize>,
}

impl Digits {
    fn read(&mut self, input: &mut Input) -> Result<(), Problem> {
        while let Some(c) = input.next_if(|c| is_digit_symbol(*c)) {
            match c {
                '#' if self.zeros == 0 => self.leading += 1,
                '#' => self.trailing += 1,
                '0' if self.trailing > 0 => return Err("a `#` stands between two `0`"),
                '0' => self.zeros += 1,
                ',' => self.last_group = Some(0),
                _ if self.point.is_some() => {
                    return Err(
                        "it has more than one `.`; a mask always has `.` for decimals and `,` for groups",
                    );
                }
                _ => self.point = Some(self.leading + self.zeros + self.trailing),
            }
            if let ('#' | '0', None, Some(size)) = (c, self.point, &mut self.last_group) {
                *size += 1;
            }
        }
        if input.next_if_eq(&'E').is_some() {
            let zeros = std::iter::from_fn(|| input.next_if_eq(&'0')).count();
            if self.exponent_digits.replace(zeros).is_some()
                || zeros == 0
                || self.leading + self.zeros == 0
            {
                return Err(
                    "an exponent is one `E` with digit positions before it and `0` after it",
                );
            }
        }
        Ok(())
    }

    /// Reads `##.##` as `#0.##` and `.##` as `.0#`, and checks the order of the positions.
    fn settle(&mut self) -> Result<(), Problem> {
        if let (0, 1.., Some(point)) = (self.zeros, self.leading, self.point) {
            let through_zero = point.max(1);
            (self.leading, self.zeros, self.trailing) =
                (through_zero - 1, 1, self.leading - through_zero);
        }
        let point = self.point.unwrap_or(self.leading + self.zeros + self.trailing);
        if !(self.leading..=self.leading + self.zeros).contains(&point) {
            return Err("a `#` stands between a `0` and the decimal point");
        }
        if self.last_group == Some(0) {
            return Err(
                "a `,` needs integer digits after it; a mask always has `.` for decimals and `,` for groups",
            );
        }
        Ok(())
    }
}
