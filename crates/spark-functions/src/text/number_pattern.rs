//! The patterns of `to_number` and `to_char`, such as `S$9,990.00`.

use penstock_core::{Error, Result, quoted};
use penstock_masks::java;
use penstock_spark_values::{Type, format};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    /// `S`
    Either,
    /// `MI`
    Minus,
    /// `PR`, which puts a negative number between `<` and `>`.
    Brackets,
}

const SIGNS: [(&str, Sign); 3] = [("S", Sign::Either), ("MI", Sign::Minus), ("PR", Sign::Brackets)];

/// Digits between two commas.
struct Group {
    width: usize,
    /// It starts with a 0, so that all its digits are always there.
    is_full: bool,
}

pub struct NumberPattern {
    leading: Option<Sign>,
    has_dollar: bool,
    groups: Vec<Group>,
    has_point: bool,
    scale: usize,
    trailing: Option<Sign>,
}

impl NumberPattern {
    pub fn new(text: &str) -> Result<Self> {
        let invalid = |condition: &str, why: &str| {
            Err(Error::invalid(format!("the number format {} {why}", quoted(text)))
                .condition(&format!("INVALID_FORMAT.{condition}"))
                .hint(
                    "its parts are, in order: S or MI, $, digits with commas, a point, digits, \
                       and S, MI or PR",
                ))
        };
        let upper = text.to_uppercase().replace('G', ",").replace('D', ".");
        let leading = SIGNS[..2].iter().find(|sign| upper.starts_with(sign.0));
        let rest = &upper[leading.map_or(0, |sign| sign.0.len())..];
        let trailing = SIGNS.iter().find(|sign| rest.ends_with(sign.0));
        let rest = &rest[..rest.len() - trailing.map_or(0, |sign| sign.0.len())];
        let number = rest.strip_prefix('$').unwrap_or(rest);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if text.is_empty() {
            return invalid("EMPTY", "is empty");
        } else if !number.contains(['0', '9', ',']) {
            return invalid("WRONG_NUM_DIGIT", "has no 0 or 9");
        } else if number.contains('$') {
            return invalid("CUR_MUST_BEFORE_DIGIT", "has a $ that is not at its start");
        } else if !whole.is_empty() && whole.split(',').any(str::is_empty) {
            return invalid("CONT_THOUSANDS_SEPS", "has a comma that is not between digits");
        } else if fraction.contains(',') {
            return invalid("THOUSANDS_SEPS_MUST_BEFORE_DEC", "has a comma after the point");
        } else if fraction.contains('.') || leading.is_some() && leading == trailing {
            return invalid("WRONG_NUM_TOKEN", "has a point or a sign twice");
        } else if number.contains(|own| !matches!(own, '0' | '9' | ',' | '.')) {
            return invalid("UNEXPECTED_TOKEN", "has a character out of place");
        }
        let group = |own: &str| Group { width: own.len(), is_full: own.starts_with('0') };
        Ok(Self {
            leading: leading.map(|sign| sign.1),
            has_dollar: rest.starts_with('$'),
            groups: whole.split_terminator(',').map(group).collect(),
            has_point: number.contains('.'),
            scale: fraction.len(),
            trailing: trailing.map(|sign| sign.1),
        })
    }

    fn whole_width(&self) -> usize {
        self.groups.iter().map(|group| group.width).sum()
    }

    /// What [`read`](Self::read) gives.
    pub fn data_type(&self) -> Result<Type> {
        match self.whole_width() + self.scale {
            precision @ ..=38 => Ok(Type::Decimal(precision as u8, self.scale as u8)),
            precision => {
                Err(Error::invalid(format!("a decimal has at most 38 digits, not {precision}"))
                    .condition("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION"))
            }
        }
    }

    /// The unscaled value, if the text fits. The pattern must have a type.
    pub fn read(&self, mut text: &str) -> Option<i128> {
        let rest = &mut text;
        let is_opened = self.trailing == Some(Sign::Brackets) && eat(rest, '<');
        let mut is_negative = eat_sign(rest, self.leading);
        if self.has_dollar && !eat(rest, '$') {
            return None;
        }
        let whole = if self.groups.is_empty() { "" } else { eat_digits(rest) };
        let mut widths = whole.rsplit(',').map(|group| digits(group).count());
        let fits = self.groups.iter().rev().all(|group| {
            let width = widths.next().unwrap_or(0);
            width == group.width || width < group.width && !group.is_full
        });
        let has_fraction = self.has_point && eat(rest, '.') && self.scale > 0;
        let fraction = if has_fraction { eat_digits(rest) } else { "" };
        let zeros = self.scale.checked_sub(digits(fraction).count())?;
        is_negative ^= eat_sign(rest, self.trailing) ^ is_opened;
        let is_closed = !is_opened || eat(rest, '>');
        let has_more = !whole.is_empty() && widths.next().is_some() || fraction.contains(',');
        if !fits || has_more || !is_closed || !rest.is_empty() {
            return None;
        }
        let all = digits(whole).chain(digits(fraction)).map(|digit| i128::from(digit - b'0'));
        let value = all.reduce(|value, digit| value * 10 + digit)? * 10i128.pow(zeros as u32);
        Some(if is_negative { -value } else { value })
    }

    /// `out` must be empty. A number that does not fit is written as `#`s.
    pub fn write(&self, unscaled: i128, scale: u8, out: &mut Vec<u8>) {
        let is_negative = unscaled < 0;
        let (whole, fraction) = self.fitted_digits(unscaled.abs(), scale);
        if is_negative && self.trailing == Some(Sign::Brackets) {
            out.push(b'<');
        }
        out.extend(self.leading.map(|sign| symbol(sign, is_negative)));
        out.extend(self.has_dollar.then_some(b'$'));
        self.write_whole(whole.as_bytes(), out);
        if self.has_point {
            if let Some(last @ b' ') = out.last_mut() {
                *last = b'0';
            }
            out.push(if fraction.is_empty() { b' ' } else { b'.' });
            out.extend_from_slice(fraction.as_bytes());
        }
        match self.trailing.map(|sign| (sign, symbol(sign, is_negative))) {
            Some((Sign::Brackets, b' ')) => out.extend_from_slice(b"  "),
            Some((_, symbol)) => out.insert(out.trim_ascii_end().len(), symbol),
            None => {}
        }
    }

    /// The digits before the point, after spaces, and those behind it, before zeros.
    fn fitted_digits(&self, magnitude: i128, scale: u8) -> (String, String) {
        let text = java::text_of(|out| format::decimal(magnitude, scale, out));
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        match (self.whole_width().checked_sub(whole.len()), self.scale.checked_sub(fraction.len()))
        {
            (Some(spaces), Some(zeros)) => {
                (" ".repeat(spaces) + whole, fraction.to_owned() + &"0".repeat(zeros))
            }
            _ => ("#".repeat(self.whole_width()), "#".repeat(self.scale)),
        }
    }

    fn write_whole(&self, digits: &[u8], out: &mut Vec<u8>) {
        // A sign stays next to the first digit.
        let push = |byte: u8, out: &mut Vec<u8>| {
            let signs = out.iter().rev().take_while(|own| byte == b' ' && b"+-<".contains(own));
            out.insert(out.len() - signs.count(), byte);
        };
        let mut digits = digits.iter().copied();
        for (index, group) in self.groups.iter().enumerate() {
            if index > 0 {
                push(if out.last().is_some_and(u8::is_ascii_digit) { b',' } else { b' ' }, out);
            }
            for digit in digits.by_ref().take(group.width) {
                push(if digit == b' ' && group.is_full { b'0' } else { digit }, out);
            }
        }
    }
}

fn symbol(sign: Sign, is_negative: bool) -> u8 {
    match (sign, is_negative) {
        (Sign::Brackets, true) => b'>',
        (_, true) => b'-',
        (Sign::Either, false) => b'+',
        (_, false) => b' ',
    }
}

fn eat(rest: &mut &str, character: char) -> bool {
    rest.strip_prefix(character).map(|after| *rest = after).is_some()
}

/// Whether it is a minus.
fn eat_sign(rest: &mut &str, sign: Option<Sign>) -> bool {
    match sign {
        Some(Sign::Either) => !eat(rest, '+') && eat(rest, '-'),
        Some(Sign::Minus) => eat(rest, '-'),
        _ => false,
    }
}

/// With the commas and white space among them.
fn eat_digits<'a>(rest: &mut &'a str) -> &'a str {
    let end = rest.find(|own: char| !own.is_ascii_digit() && own != ',' && !own.is_whitespace());
    let taken;
    (taken, *rest) = rest.split_at(end.unwrap_or(rest.len()));
    taken
}

fn digits(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(u8::is_ascii_digit)
}
