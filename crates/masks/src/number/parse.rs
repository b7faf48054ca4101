//! Reading any number under any mask.

use super::{NumberMask, Parsed};
use crate::Decimal;
use crate::digits::{EXACT_POWERS, MAX_EXACT_INTEGER, digit_value};

/// What the text holds between the affixes.
enum Scanned<'a> {
    Nan,
    Infinity,
    /// The digits in `mantissa`, without its separators, divided by ten to the power of `scale`.
    Finite {
        mantissa: &'a str,
        scale: i64,
    },
}

impl NumberMask {
    /// Reads a number from the start of `text`, and says how many bytes it took. The value is a
    /// [`Parsed::Long`] if it is whole and fits, and otherwise a [`Parsed::Double`].
    pub fn parse(&self, text: &str) -> Option<(Parsed, usize)> {
        self.parse_with(text, |negative, mantissa, scale| {
            Some(self.long_or_double(negative, mantissa, scale))
        })
    }

    /// Like [`NumberMask::parse`] after `setParseBigDecimal(true)`: the value is a [`Parsed::Big`],
    /// or a [`Parsed::Double`] for NaN and infinity. `None` also past the limits of a [`Decimal`].
    pub fn parse_big(&self, text: &str) -> Option<(Parsed, usize)> {
        self.parse_with(text, |negative, mantissa, scale| {
            let mut value = Decimal::from_digits(negative, digits_of(mantissa), scale).ok()?;
            if self.pattern.shift > 0 {
                value = value.div(&10_i64.pow(self.pattern.shift).into(), 0, self.rounding).ok()?;
            }
            Some(Parsed::Big(value))
        })
    }

    fn parse_with(
        &self,
        text: &str,
        finite: impl FnOnce(bool, &str, i64) -> Option<Parsed>,
    ) -> Option<(Parsed, usize)> {
        let (negative, scanned, rest) = self.scan(text)?;
        let value = match scanned {
            Scanned::Nan => Parsed::Double(f64::NAN),
            Scanned::Infinity => {
                Parsed::Double(if negative { f64::NEG_INFINITY } else { f64::INFINITY })
            }
            Scanned::Finite { mantissa, scale } => finite(negative, mantissa, scale)?,
        };
        Some((value, text.len() - rest.len()))
    }

    /// Whether the number is negative, the number, and the text after it.
    fn scan<'a>(&self, text: &'a str) -> Option<(bool, Scanned<'a>, &'a str)> {
        if let Some(rest) = text.strip_prefix(self.symbols.nan) {
            return Some((false, Scanned::Nan, rest));
        }
        let (positive, negative) = (&self.pattern.positive, &self.pattern.negative);
        let (if_positive, if_negative) =
            longer_match(text, Some(&positive.prefix), Some(&negative.prefix));
        let body = if_positive.or(if_negative)?;
        let (scanned, rest) = match body.strip_prefix(self.symbols.infinity) {
            Some(rest) => (Scanned::Infinity, rest),
            None => self.scan_finite(body)?,
        };
        match longer_match(
            rest,
            if_positive.and(Some(&positive.suffix)),
            if_negative.and(Some(&negative.suffix)),
        ) {
            (Some(rest), None) => Some((false, scanned, rest)),
            (None, Some(rest)) => Some((true, scanned, rest)),
            _ => None,
        }
    }

    fn scan_finite<'a>(&self, text: &'a str) -> Option<(Scanned<'a>, &'a str)> {
        let (mut in_fraction, mut has_digits, mut scale) = (false, false, 0_i64);
        // A grouping separator that no digit follows is not part of the number.
        let mut dangling_group = None;
        let mut end = text.len();
        for (at, c) in text.char_indices() {
            if digit_value(c).is_some() {
                (has_digits, dangling_group) = (true, None);
                scale += i64::from(in_fraction);
            } else if c == self.decimal && !in_fraction {
                in_fraction = true;
            } else if self.grouping_separator() == Some(c) && !in_fraction {
                dangling_group = Some(at);
            } else {
                end = at;
                break;
            }
        }
        let (mantissa, rest) = text.split_at(end);
        let (exponent, rest) = self.scan_exponent(rest).unwrap_or((0, rest));
        let rest = dangling_group.map_or(rest, |at| &text[at..]);
        has_digits.then_some((Scanned::Finite { mantissa, scale: scale - exponent }, rest))
    }

    fn scan_exponent<'a>(&self, text: &'a str) -> Option<(i64, &'a str)> {
        let signed = text.strip_prefix(self.symbols.exponent)?;
        let (sign, unsigned) =
            signed.strip_prefix(self.symbols.minus).map_or((1, signed), |rest| (-1, rest));
        let rest = unsigned.trim_start_matches(|c| digit_value(c).is_some());
        let digits = &unsigned[..unsigned.len() - rest.len()];
        let magnitude = digits_of(digits)
            .fold(0, |value, digit| (value * 10 + i64::from(digit)).min(i32::MAX.into()));
        (!digits.is_empty()).then_some((sign * magnitude, rest))
    }

    fn long_or_double(&self, negative: bool, mantissa: &str, scale: i64) -> Parsed {
        let (significand, exponent) = significand(mantissa, scale);
        let sign = if negative { -1 } else { 1 };
        let long = match significand {
            Some(0) => (!negative).then_some(0),
            _ => significand.and_then(|digits| {
                let magnitude =
                    digits.checked_mul(10_u64.checked_pow(exponent.try_into().ok()?)?)?;
                i64::try_from(i128::from(magnitude) * i128::from(sign)).ok()
            }),
        };
        let divisor = 10_i64.pow(self.pattern.shift);
        let double = match long {
            Some(long) if long % divisor == 0 => return Parsed::Long(long / divisor),
            Some(long) => long as f64,
            None => nearest_double(mantissa, scale, significand, exponent) * sign as f64,
        } / divisor as f64;
        let is_whole = double == double as i64 as f64 && !(double == 0.0 && negative);
        if divisor > 1 && is_whole { Parsed::Long(double as i64) } else { Parsed::Double(double) }
    }
}

/// The text after the positive and after the negative affix. If both match, only the longer counts.
fn longer_match<'a>(
    text: &'a str,
    positive: Option<&str>,
    negative: Option<&str>,
) -> (Option<&'a str>, Option<&'a str>) {
    let after = |affix: Option<&str>| text.strip_prefix(affix?);
    match (after(positive), after(negative)) {
        (Some(positive), Some(negative)) if positive.len() < negative.len() => {
            (Some(positive), None)
        }
        (Some(positive), Some(negative)) if positive.len() > negative.len() => {
            (None, Some(negative))
        }
        both => both,
    }
}

fn digits_of(mantissa: &str) -> impl Iterator<Item = u8> + Clone {
    mantissa.chars().filter_map(digit_value)
}

/// The digits without trailing zeros, if they fit, and the power of ten that they are multiplied by.
fn significand(mantissa: &str, scale: i64) -> (Option<u64>, i64) {
    let trimmed = mantissa.trim_end_matches(|c| digit_value(c).is_none_or(|digit| digit == 0));
    let zeros = digits_of(&mantissa[trimmed.len()..]).count() as i64;
    (
        digits_of(trimmed)
            .try_fold(0_u64, |value, digit| value.checked_mul(10)?.checked_add(digit.into())),
        zeros - scale,
    )
}

fn nearest_double(mantissa: &str, scale: i64, significand: Option<u64>, exponent: i64) -> f64 {
    if let (Some(digits @ ..=MAX_EXACT_INTEGER), Some(power)) =
        (significand, EXACT_POWERS.get(exponent.unsigned_abs() as usize))
    {
        return if exponent < 0 { digits as f64 / power } else { digits as f64 * power };
    }
    let digits: String = digits_of(mantissa).map(|digit| char::from(b'0' + digit)).collect();
    format!("{digits}e{}", -scale).parse().unwrap_or(f64::NAN)
}
