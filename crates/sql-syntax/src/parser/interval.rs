//! Interval literals.

use penstock_core::{Error, Result, quoted};
use penstock_spark_values::{CastMode, IntervalUnit, Settings, Type, Value, cast_array};

use super::Parser;
use super::types::{INTERVAL_UNITS, interval_type};
use crate::lexer::TokenKind;

const SECOND: i128 = 1_000_000;

/// Each with the field that it belongs to, and its size in months or microseconds.
const UNITS: [(&str, IntervalUnit, i128); 9] = [
    ("YEAR", IntervalUnit::Year, 12),
    ("MONTH", IntervalUnit::Month, 1),
    ("WEEK", IntervalUnit::Day, 7 * 86_400 * SECOND),
    ("DAY", IntervalUnit::Day, 86_400 * SECOND),
    ("HOUR", IntervalUnit::Hour, 3_600 * SECOND),
    ("MINUTE", IntervalUnit::Minute, 60 * SECOND),
    ("SECOND", IntervalUnit::Second, SECOND),
    ("MILLISECOND", IntervalUnit::Second, 1_000),
    ("MICROSECOND", IntervalUnit::Second, 1),
];

impl Parser<'_> {
    pub(super) fn is_at_interval(&self) -> bool {
        self.at("INTERVAL") && (self.peek(1).kind == TokenKind::String || self.is_at_amount(1))
    }

    /// Whether a value and a unit are `ahead`.
    fn is_at_amount(&self, ahead: usize) -> bool {
        let value = ahead + usize::from(self.peek(ahead).is_any(&["+", "-"]));
        matches!(self.peek(value).kind, TokenKind::String | TokenKind::Number)
            && unit(self.peek(value + 1).text).is_some()
    }

    pub(super) fn interval(&mut self) -> Result<(Value, Type)> {
        let position = self.position();
        self.expect("INTERVAL")?;
        self.interval_body().map_err(|error| self.locate(error, &position))
    }

    fn interval_body(&mut self) -> Result<(Value, Type)> {
        if !self.is_at_amount(0) {
            return sum(&self.string()?, "INVALID_TYPED_LITERAL");
        }
        let mut text = String::new();
        while self.is_at_amount(0) {
            let amount = self.amount()?;
            if text.is_empty()
                && self.peek(1).is("TO")
                && let Some(from) = self.choose(&INTERVAL_UNITS)
            {
                let data_type = self.interval_type_from(from)?;
                let text = Value::array([&Value::String(amount)], &Type::String)?;
                let (mode, settings) = (CastMode::Explicit, Settings::new(0));
                let value = cast_array(&text, &Type::String, &data_type, mode, &settings)?;
                return Ok((Value::at(&value, &data_type, 0), data_type));
            }
            text.push_str(&format!("{amount} {} ", self.advance().text));
        }
        sum(text.trim_end(), "INVALID_INTERVAL_FORMAT")
    }

    fn amount(&mut self) -> Result<String> {
        let is_negated = self.choose(&[("-", true), ("+", false)]) == Some(true);
        let text = if self.is_at_string() { self.string()? } else { self.advance().text.into() };
        Ok(match text.strip_prefix('-') {
            _ if !is_negated => text,
            Some(positive) => positive.to_owned(),
            None => format!("-{text}"),
        })
    }
}

fn unit(word: &str) -> Option<(IntervalUnit, i128)> {
    let word = word.strip_suffix(['s', 'S']).unwrap_or(word);
    UNITS.iter().find(|unit| unit.0.eq_ignore_ascii_case(word)).map(|unit| (unit.1, unit.2))
}

/// Adds up text such as `1 day -2 hours`.
fn sum(text: &str, condition: &str) -> Result<(Value, Type)> {
    let invalid = |why: &str| {
        Error::invalid(format!("the interval {} {why}", quoted(text))).condition(condition)
    };
    let malformed = || {
        invalid("is not amounts with units")
            .hint("write as in INTERVAL 1 DAY 2 HOURS; only seconds may have a fraction")
    };
    let mut words = text.split_whitespace().peekable();
    words.next_if(|word| word.eq_ignore_ascii_case("INTERVAL"));
    let (mut total, mut fields) = (0i128, Vec::new());
    while let Some(word) = words.next() {
        let detached = if matches!(word, "+" | "-") { words.next() } else { None };
        let amount = format!("{word}{}", detached.unwrap_or_default());
        let (field, size) = words.next().and_then(unit).ok_or_else(malformed)?;
        total = total.saturating_add(scaled(&amount, size).ok_or_else(malformed)?);
        fields.push(field);
    }
    let (from, to) = fields.iter().min().zip(fields.iter().max()).ok_or_else(malformed)?;
    let data_type = interval_type(*from, *to).ok_or_else(|| {
        invalid("mixes years or months with smaller units").hint("add two intervals one by one")
    })?;
    let total = match data_type {
        Type::YearMonth(..) => i32::try_from(total).map(i64::from),
        _ => i64::try_from(total),
    };
    Ok((Value::Integer(total.map_err(|_| invalid("is too large"))?), data_type))
}

fn scaled(amount: &str, size: i128) -> Option<i128> {
    let Some((whole, fraction)) = amount.split_once('.') else {
        return Some(i128::from(amount.parse::<i64>().ok()?) * size);
    };
    let is_valid = size == SECOND && fraction.len() <= 9 && amount.contains(char::is_numeric);
    let nanos: i128 = format!("{whole}{fraction:0<9}").parse().ok()?;
    is_valid.then_some(nanos / 1_000)
}
