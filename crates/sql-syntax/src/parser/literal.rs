//! Literals other than intervals.

use penstock_core::Result;
use penstock_spark_values::{Type, Value};

use super::Parser;
use crate::ast::ExprKind;
use crate::lexer::TokenKind;

impl Parser<'_> {
    pub(super) fn is_at_number(&self) -> bool {
        self.peek(usize::from(self.at("-"))).kind == TokenKind::Number
    }

    /// Takes a literal, if one comes next.
    pub(super) fn literal(&mut self) -> Result<Option<ExprKind>> {
        let (value, data_type) = if self.is_at_number() {
            let sign = if self.eat("-") { "-" } else { "" };
            let number = self.number(&format!("{sign}{}", self.peek(0).text.to_uppercase()))?;
            self.advance();
            number
        } else if self.is_at_string() {
            (Value::String(self.string()?), Type::String)
        } else if self.eat("NULL") {
            (Value::Null, Type::Null)
        } else if let Some(value) = self.choose(&[("TRUE", true), ("FALSE", false)]) {
            (Value::Boolean(value), Type::Boolean)
        } else if self.is_at_interval() {
            self.interval()?
        } else if self.peek(1).kind != TokenKind::String {
            return Ok(None);
        } else if self.eat("X") {
            (Value::Binary(self.hexadecimal()?), Type::Binary)
        } else if self.at("TIME") {
            return Err(self.unsupported("the type TIME"));
        } else {
            let Some(data_type) = self.choose(&[
                ("DATE", Type::Date),
                ("TIMESTAMP", Type::Timestamp),
                ("TIMESTAMP_LTZ", Type::Timestamp),
                ("TIMESTAMP_NTZ", Type::TimestampNtz),
            ]) else {
                return Ok(None);
            };
            return Ok(Some(ExprKind::TypedLiteral(data_type, self.string()?)));
        };
        Ok(Some(ExprKind::Literal(value, data_type)))
    }

    fn hexadecimal(&mut self) -> Result<Vec<u8>> {
        let error = self.invalid("INVALID_TYPED_LITERAL", "X'...' takes hexadecimal digits only");
        let digits = self.string()?;
        let padding = "0".repeat(digits.len() % 2);
        hex::decode(padding + &digits).map_err(|_| error)
    }

    fn number(&self, text: &str) -> Result<(Value, Type)> {
        let digits = text.trim_end_matches(|own: char| own.is_ascii_alphabetic());
        let double = || digits.parse().ok().filter(|own: &f64| own.is_finite()).map(Value::Double);
        let (value, data_type) = match &text[digits.len()..] {
            "Y" => (digits.parse::<i8>().ok().map(|own| Value::Integer(own.into())), Type::Byte),
            "S" => (digits.parse::<i16>().ok().map(|own| Value::Integer(own.into())), Type::Short),
            "L" => (digits.parse().ok().map(Value::Integer), Type::Long),
            "F" => {
                let float = digits.parse().ok().filter(|own: &f32| own.is_finite());
                (float.map(|own| Value::Double(own.into())), Type::Float)
            }
            "D" => (double(), Type::Double),
            "" if digits.contains('E') => (double(), Type::Double),
            "" if let Ok(whole) = digits.parse::<i64>() => {
                let is_int = i32::try_from(whole).is_ok();
                (Some(Value::Integer(whole)), if is_int { Type::Int } else { Type::Long })
            }
            _ => self.decimal(digits)?,
        };
        let Some(value) = value else {
            let message = format!("{digits} is out of the range of {data_type}");
            return Err(self.invalid("INVALID_NUMERIC_LITERAL_RANGE", message));
        };
        Ok((value, data_type))
    }

    fn decimal(&self, text: &str) -> Result<(Option<Value>, Type)> {
        let (mantissa, exponent) = text.split_once('E').unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let scale = fraction.len() as i64 - i64::from(exponent.parse().unwrap_or(i32::MAX));
        let digits = format!("{whole}{fraction}");
        let precision = digits.trim_start_matches(['-', '0']).len().max(1) as i64;
        let zeros = (-scale).max(0);
        let data_type = self.decimal_of((precision + zeros).max(scale), scale.max(0))?;
        let unscaled = digits.parse::<i128>().ok().map(|own| own * 10i128.pow(zeros as u32));
        Ok((unscaled.map(Value::Decimal), data_type))
    }
}
