//! Makes columns that are not nested of JSON values.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, BooleanArray, NullArray, StringViewBuilder};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use penstock_core::Result;
use penstock_spark_values::Type;
use penstock_spark_values::calendar::MICROS_PER_SECOND;

use super::copy::write_text;
use super::decode::Columns;
use super::lexer::SPECIAL_NUMBERS;
use super::tape::{ABSENT, Kind, Slot, Token};
use super::variant;
use crate::numbers::{self, Read, read_all, with_missing};
use crate::times;

impl Columns<'_> {
    pub(super) fn scalars(&self, slots: &[Slot], of: &Type) -> Result<Read> {
        let (tokens, times) = (slots.iter().map(|&slot| self.tape.value(slot)), &self.json.times);
        match *of {
            Type::Null => Ok((Arc::new(NullArray::new(slots.len())), Vec::new())),
            Type::String => Ok((self.strings(slots), Vec::new())),
            Type::Boolean => with_missing(Arc::new(BooleanArray::from_iter(tokens.map(boolean)))),
            Type::Variant => {
                let encode = |&slot| (slot != ABSENT).then(|| variant::encode(self.tape, slot))?;
                with_missing(Arc::new(BinaryViewArray::from_iter(slots.iter().map(encode))))
            }
            Type::Binary => {
                let bytes = |token| BASE64_STANDARD.decode(string(token)?.as_bytes()).ok();
                with_missing(Arc::new(BinaryViewArray::from_iter(tokens.map(bytes))))
            }
            // Spark takes a byte with or without a sign.
            Type::Byte => read_all(tokens, of, |token| {
                integer::<i16>(token).filter(|value| (-128..=255).contains(value)).map(|v| v as i8)
            }),
            Type::Short => read_all(tokens, of, integer::<i16>),
            Type::Int => read_all(tokens, of, integer::<i32>),
            Type::Long => read_all(tokens, of, integer::<i64>),
            Type::Float => read_all(tokens, of, |token| self.numeric(token)?.float::<f32>()),
            Type::Double => read_all(tokens, of, |token| self.numeric(token)?.float::<f64>()),
            Type::Decimal(precision, scale) => read_all(tokens, of, |token| {
                let token = token.filter(|own| !matches!(own.kind, Kind::Array | Kind::Object))?;
                numbers::decimal(token.string().as_bytes(), precision, scale)
            }),
            // Early versions of Spark wrote a date as its days.
            Type::Date => read_all(tokens, of, |token| {
                let text = string(token)?;
                let days =
                    || numbers::integer(text.as_bytes()).filter(|_| !times.has_date_pattern());
                times.date(text.as_bytes()).or_else(days)
            }),
            Type::Timestamp => read_all(tokens, of, |token| match integer::<i64>(token) {
                Some(seconds) => Some(seconds.wrapping_mul(MICROS_PER_SECOND)),
                None => times.timestamp(&string(token)?),
            }),
            Type::TimestampNtz => read_all(tokens, of, |token| times.local(&string(token)?)),
            _ => times::read_intervals(&mut tokens.map(|token| Some(string(token)?.into())), of),
        }
    }

    fn numeric<'t, 'a>(&self, token: Option<&'t Token<'a>>) -> Option<&'t Token<'a>> {
        token.filter(|token| match token.kind {
            Kind::Integer | Kind::Float => true,
            Kind::String => {
                self.json.grammar.special_numbers && SPECIAL_NUMBERS.contains(&token.text)
            }
            _ => false,
        })
    }

    /// Any value can be a string.
    fn strings(&self, slots: &[Slot]) -> ArrayRef {
        let (mut builder, mut text) = (StringViewBuilder::with_capacity(slots.len()), Vec::new());
        for &slot in slots {
            match self.tape.value(slot) {
                None => builder.append_null(),
                Some(token) if self.keeps_spelling || token.kind == Kind::String => {
                    builder.append_value(token.string());
                }
                Some(_) => {
                    text.clear();
                    write_text(self.tape, slot, &mut text);
                    builder.append_value(String::from_utf8_lossy(&text));
                }
            }
        }
        Arc::new(builder.finish())
    }
}

fn boolean(token: Option<&Token<'_>>) -> Option<bool> {
    let kind = token?.kind;
    matches!(kind, Kind::True | Kind::False).then_some(kind == Kind::True)
}

#[inline]
fn integer<T: TryFrom<i64>>(token: Option<&Token<'_>>) -> Option<T> {
    numbers::integer(token.filter(|token| token.kind == Kind::Integer)?.text.as_bytes())
}

fn string<'a>(token: Option<&Token<'a>>) -> Option<Cow<'a, str>> {
    token.filter(|token| token.kind == Kind::String).map(Token::string)
}
