//! Interval literals.

use penstock_core::{Code, Error, Result, quoted};
use penstock_spark_values::{IntervalUnit, Type, Value, parse};

use super::Parser;
use super::types::{INTERVAL_UNITS, interval_type};
use crate::lexer::TokenKind;

/// Those that are not fields of a type, each with the field that it belongs to.
const OTHER_UNITS: [(&str, IntervalUnit); 3] = [
    ("WEEK", IntervalUnit::Day),
    ("MILLISECOND", IntervalUnit::Second),
    ("MICROSECOND", IntervalUnit::Second),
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
        self.interval_body().map_err(|error| self.locate(error.with_code(Code::Invalid), &position))
    }

    fn interval_body(&mut self) -> Result<(Value, Type)> {
        if !self.is_at_amount(0) {
            return sum(&self.string()?).map_err(|error| error.condition("INVALID_TYPED_LITERAL"));
        }
        let mut text = String::new();
        while self.is_at_amount(0) {
            let amount = self.amount()?;
            if text.is_empty()
                && self.peek(1).is("TO")
                && let Some(from) = self.choose(&INTERVAL_UNITS)
            {
                let data_type = self.interval_type_from(from)?;
                let count = match data_type {
                    Type::DayTime(_, to) => parse::day_time_interval(&amount, from, to)?,
                    _ => parse::year_month_interval(&amount, from, IntervalUnit::Month)?.into(),
                };
                return Ok((Value::Integer(count), data_type));
            }
            text.push_str(&format!("{amount} {} ", self.advance().text));
        }
        sum(text.trim_end())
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

fn unit(word: &str) -> Option<IntervalUnit> {
    let word = word.strip_suffix(['s', 'S']).unwrap_or(word);
    let mut units = INTERVAL_UNITS.iter().chain(&OTHER_UNITS);
    units.find(|unit| unit.0.eq_ignore_ascii_case(word)).map(|unit| unit.1)
}

/// Adds up text such as `1 day -2 hours`.
fn sum(text: &str) -> Result<(Value, Type)> {
    let invalid = |why: &str| {
        Error::invalid(format!("the interval {} {why}", quoted(text)))
            .condition("INVALID_INTERVAL_FORMAT")
    };
    let (months, days, micros) = parse::calendar_interval(text)?;
    let fields = || text.split_whitespace().filter_map(unit);
    let data_type =
        fields().min().zip(fields().max()).and_then(|(from, to)| interval_type(from, to));
    let data_type = data_type.ok_or_else(|| {
        invalid("mixes years or months with smaller units").hint("add two intervals one by one")
    })?;
    let total = match data_type {
        Type::YearMonth(..) => Some(months.into()),
        _ => IntervalUnit::Day
            .size()
            .checked_mul(days.into())
            .and_then(|own| own.checked_add(micros)),
    };
    Ok((Value::Integer(total.ok_or_else(|| invalid("is too large"))?), data_type))
}
